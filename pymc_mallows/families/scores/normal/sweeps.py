"""The probabilities of all the orders of a tree, on one grid and in plain floats.

A sweep outward gives each branch's *chance*: that its items are in their order, and all beyond a
point. A sweep back gives the derivative of the weighted log likelihood by each chance, its *pull*.
The two together give the gradient and an estimate of each panel's error.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.scores.normal.gaussian import LOG2_FALL, PEAK, mills_ratio
from pymc_mallows.families.scores.normal.grid import (
    CROWD_OF_LISTS,
    CROWD_OF_SUBSETS,
    Grid,
    lay_panels,
    new_grid,
    split_panels,
)
from pymc_mallows.families.scores.normal.rule import UP, last_term, node_weights, running_sum
from pymc_mallows.families.scores.normal.tree import Tree
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line
from pymc_mallows.numerics.lanes import (
    add_to,
    exp2,
    filled,
    is_negative,
    larger,
    load,
    log2,
    new_table,
    store,
    total,
    with_sign_of,
)

LEAST_LOG_PROB = -570.0  # an order below it may have lost terms to underflow

_TOLERANCE = 2e-4  # of a panel's estimate, for each order. The error is far smaller
_MOST_POOLED = 500  # the orders whose tolerances add up, so that none can take them all
_MOST_PANELS = 256
_MOST_ROUNDS = 5
_LEAST_LOG2_CDF = -2000.0


class Sweeps(NamedTuple):
    """Scratch space. A table has a row for each panel of each slot or member."""

    grid: Grid
    chance: np.ndarray  # by slot
    pull: np.ndarray  # by slot
    mass: np.ndarray  # by member
    presence: np.ndarray  # by member: the derivative by the log of its mass
    log2_cdf: np.ndarray  # by member, and then their sum
    hazard: np.ndarray  # by member: the density over the distribution function
    exposure: np.ndarray  # by member: the derivative by the log cdf. The last part is for all
    error: np.ndarray  # (panel,)
    weight: np.ndarray  # (order + 1,): an input. Orders without weight are left out
    log_prob: np.ndarray  # (order + 1,): the output


def new_sweeps(tree: Tree) -> Sweeps:
    n_members = len(tree.members)
    grid = new_grid(n_members, _MOST_PANELS)
    grid.item[:] = tree.members
    slot_cells = tree.most_slots * _MOST_PANELS
    member_cells = (n_members + 1) * _MOST_PANELS
    return Sweeps(
        grid=grid,
        chance=new_table(slot_cells),
        pull=new_table(slot_cells),
        mass=new_table(member_cells),
        presence=new_table(member_cells),
        log2_cdf=new_table(member_cells),
        hazard=new_table(member_cells),
        exposure=new_table(member_cells),
        error=np.empty(_MOST_PANELS),
        weight=np.zeros(len(tree.orders) + 1),
        log_prob=np.zeros(len(tree.orders) + 1),
    )


class Settled(NamedTuple):
    is_fine: bool  # False if no grid that the sweeps can afford is fine enough
    n_panels: int
    unit: float


@jitable
def settle_grid(sweeps: Sweeps, tree: Tree, parameters: np.ndarray, n_items: int) -> Settled:
    """Sweep and split panels, until their errors are small. No weight may be negative."""
    grid = sweeps.grid
    n_members = len(tree.members)
    unit = grid.standardise(parameters, n_items, n_members)
    n_in_play = tree.longest * (CROWD_OF_LISTS if len(tree.listed) else CROWD_OF_SUBSETS)
    n_panels = lay_panels(grid, n_members, n_in_play, _MOST_PANELS)
    for _ in range(_MOST_ROUNDS):
        if n_panels > _MOST_PANELS:
            break
        sweep(sweeps, tree, n_panels)
        n_split = split_panels(grid, n_panels, sweeps.error, _tolerance(sweeps), _MOST_PANELS)
        if n_split == n_panels:
            return Settled(True, n_panels, unit)
        n_panels = n_split
    return Settled(False, n_panels, unit)


@jitable_out_of_line
def sweep(sweeps: Sweeps, tree: Tree, n_panels: int) -> None:
    """Set ``log_prob`` and ``error``. An order below ``LEAST_LOG_PROB`` counts for nothing."""
    _start(sweeps, tree, n_panels)
    for batch in range(len(tree.batch_start) - 1):
        _sweep_out(sweeps, tree, batch, n_panels)
        _meet(sweeps, tree, batch, n_panels)
        _sweep_back(sweeps, tree, batch, n_panels)


@jitable
def _tolerance(sweeps: Sweeps) -> float:
    weight = 0.0
    n_orders = 0
    for order in range(len(sweeps.weight) - 1):
        weight += sweeps.weight[order]
        n_orders += sweeps.weight[order] > 0
    return _TOLERANCE * weight / max(1.0, n_orders / _MOST_POOLED)


@jitable
def _start(sweeps: Sweeps, tree: Tree, n_panels: int) -> None:
    """Tabulate the members' laws, and clear the sums."""
    grid = sweeps.grid
    everyone = len(tree.members) * n_panels
    for panel in range(n_panels):
        sweeps.error[panel] = 0.0
        store(sweeps.chance, panel, filled(1.0))
        store(sweeps.pull, panel, filled(0.0))
        store(sweeps.log2_cdf, everyone + panel, filled(0.0))
        store(sweeps.exposure, everyone + panel, filled(0.0))
    for member in range(len(tree.members)):
        for panel in range(n_panels):
            cell = member * n_panels + panel
            z = grid.z(member, panel)
            density = PEAK * exp2(LOG2_FALL * z * z)
            weights = node_weights(grid.width(panel) * grid.precision_of(member))
            store(sweeps.mass, cell, density * weights)
            store(sweeps.presence, cell, filled(0.0))
            if not len(tree.listed):
                continue
            # Below the score, the factor exp(-z^2 / 2) is kept apart, since it could underflow.
            is_low = is_negative(z)
            own_density = is_low * PEAK + (1.0 - is_low) * density
            own_cdf = (1.0 - is_low) - with_sign_of(own_density * mills_ratio(abs(z)), z)
            log2_cdf = log2(own_cdf) + is_low * LOG2_FALL * z * z
            is_kept = is_negative(_LEAST_LOG2_CDF - log2_cdf)
            store(sweeps.log2_cdf, cell, larger(log2_cdf, _LEAST_LOG2_CDF))
            store(sweeps.hazard, cell, is_kept * own_density / own_cdf)
            add_to(sweeps.log2_cdf, everyone + panel, load(sweeps.log2_cdf, cell))
            store(sweeps.exposure, cell, filled(0.0))


@jitable
def _sweep_out(sweeps: Sweeps, tree: Tree, batch: int, n_panels: int) -> None:
    everyone = len(tree.members) * n_panels
    own = n_panels
    for rest in range(tree.batch_start[batch, 1], tree.batch_start[batch + 1, 1]):
        first = tree.listed_start[rest]
        stop = tree.listed_start[rest + 1]
        for panel in range(n_panels):
            log2_chance = load(sweeps.log2_cdf, everyone + panel)
            for entry in range(first, stop):
                log2_chance -= load(sweeps.log2_cdf, tree.listed[entry] * n_panels + panel)
            store(sweeps.chance, own + panel, exp2(log2_chance))
            store(sweeps.pull, own + panel, filled(0.0))
        own += n_panels
    for branch in range(tree.batch_start[batch, 2], tree.batch_start[batch + 1, 2]):
        shorter = tree.branches[branch, 0] * n_panels
        added = tree.branches[branch, 1] * n_panels
        direction = tree.branches[branch, 2]
        panel = 0 if direction == UP else n_panels - 1
        passed = 0.0
        for _ in range(n_panels):
            masses = load(sweeps.chance, shorter + panel) * load(sweeps.mass, added + panel)
            store(sweeps.chance, own + panel, passed + running_sum(masses, direction))
            store(sweeps.pull, own + panel, filled(0.0))
            passed += total(masses)
            panel += direction
        own += n_panels


@jitable
def _meet(sweeps: Sweeps, tree: Tree, batch: int, n_panels: int) -> None:
    """Join the branches of each path at its middle."""
    for order in range(tree.batch_start[batch, 0], tree.batch_start[batch + 1, 0]):
        if not sweeps.weight[order]:
            continue
        masses = filled(0.0)
        for path in range(tree.path_start[order], tree.path_start[order + 1]):
            above = tree.paths[path, 0] * n_panels
            middle = tree.paths[path, 1] * n_panels
            below = tree.paths[path, 2] * n_panels
            for panel in range(n_panels):
                chance = load(sweeps.chance, above + panel) * load(sweeps.chance, below + panel)
                masses += chance * load(sweeps.mass, middle + panel)
        probability = abs(total(masses))  # a panel that is far too coarse can give any sign
        sweeps.log_prob[order] = min(math.log(probability), 0.0)
        if not sweeps.log_prob[order] >= LEAST_LOG_PROB:
            continue
        slope = sweeps.weight[order] / probability
        for path in range(tree.path_start[order], tree.path_start[order + 1]):
            above = tree.paths[path, 0] * n_panels
            middle = tree.paths[path, 1] * n_panels
            below = tree.paths[path, 2] * n_panels
            for panel in range(n_panels):
                pull = slope * load(sweeps.mass, middle + panel)
                chance_below = load(sweeps.chance, below + panel)
                pull_below = pull * load(sweeps.chance, above + panel)
                add_to(sweeps.pull, above + panel, pull * chance_below)
                add_to(sweeps.pull, below + panel, pull_below)
                add_to(sweeps.presence, middle + panel, pull_below * chance_below)


@jitable
def _sweep_back(sweeps: Sweeps, tree: Tree, batch: int, n_panels: int) -> None:
    """The error of a running integral follows the last terms of the series on its two sides."""
    everyone = len(tree.members) * n_panels
    first_rest = tree.batch_start[batch, 1]
    stop_rest = tree.batch_start[batch + 1, 1]
    first_branch = tree.batch_start[batch, 2]
    stop_branch = tree.batch_start[batch + 1, 2]
    own = (stop_rest - first_rest + stop_branch - first_branch) * n_panels
    for branch in range(stop_branch - 1, first_branch - 1, -1):
        shorter = tree.branches[branch, 0] * n_panels
        added = tree.branches[branch, 1] * n_panels
        direction = -tree.branches[branch, 2]
        panel = 0 if direction == UP else n_panels - 1
        passed = 0.0
        for _ in range(n_panels):
            pull = load(sweeps.pull, own + panel)
            mass = load(sweeps.mass, added + panel)
            chance = load(sweeps.chance, shorter + panel)
            shorter_pull = (passed + running_sum(pull, direction)) * mass
            add_to(sweeps.pull, shorter + panel, shorter_pull)
            add_to(sweeps.presence, added + panel, shorter_pull * chance)
            sweeps.error[panel] += abs(last_term(pull) * last_term(mass * chance))
            passed += total(pull)
            panel += direction
        own -= n_panels
    for rest in range(stop_rest - 1, first_rest - 1, -1):
        first = tree.listed_start[rest]
        stop = tree.listed_start[rest + 1]
        for panel in range(n_panels):
            pull = load(sweeps.pull, own + panel)
            chance = load(sweeps.chance, own + panel)
            exposure = pull * chance
            add_to(sweeps.exposure, everyone + panel, exposure)
            for entry in range(first, stop):
                add_to(sweeps.exposure, tree.listed[entry] * n_panels + panel, exposure * -1.0)
            sweeps.error[panel] += abs(last_term(pull) * last_term(chance * node_weights(1.0)))
        own -= n_panels


@jitable
def add_gradient(
    sweeps: Sweeps, tree: Tree, settled: Settled, n_items: int, gradient: np.ndarray
) -> None:
    """Of the last sweep."""
    n_panels = settled.n_panels
    grid = sweeps.grid
    everyone = len(tree.members) * n_panels
    for member in range(len(tree.members)):
        by_score = filled(0.0)
        by_spread = filled(0.0)
        for panel in range(n_panels):
            cell = member * n_panels + panel
            z = grid.z(member, panel)
            presence = load(sweeps.presence, cell)
            shift = presence * z
            if len(tree.listed):
                exposure = load(sweeps.exposure, cell) + load(sweeps.exposure, everyone + panel)
                shift -= exposure * load(sweeps.hazard, cell)
            by_score += shift
            by_spread += shift * z - presence
        precision = grid.precision_of(member)
        gradient[grid.item[member]] += total(by_score) * precision / settled.unit
        gradient[n_items + grid.item[member]] += total(by_spread) * precision / settled.unit
