"""A tier of several items, whatever its size.

Given the nearest utilities a below the tier and b above it, its items are independent, and all lie
between with the probability prod(F(b) - F(a)). The derivative by b is the density of the tier's
highest utility. So a double integral leads across the tier, and no sum over its orders is needed.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.families.scores.normal.curves import (
    LEAST_POWER,
    TINY,
    Curves,
    Span,
    power_of,
    two_to,
)
from pymc_mallows.families.scores.normal.gaussian import mills_ratio
from pymc_mallows.families.scores.normal.grid import Grid
from pymc_mallows.families.scores.normal.rule import UP, node_weights, share_passed
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line
from pymc_mallows.numerics.lanes import (
    WIDTH,
    Lanes,
    add_to,
    filled,
    is_negative,
    larger,
    load,
    new_table,
    store,
    total,
    with_sign_of,
)

_LEAST_CHANCE = 1e-100  # in place of 0, so that a product can be divided by any of its factors
_NEGLIGIBLE_BITS = 70


class Tie(NamedTuple):
    """Some members in a row. The curve of member m's masses starts at cell ``m * n_panels``."""

    first: int
    stop: int
    n_panels: int


class Crossing(NamedTuple):
    """From the neighbouring utility on one side of a tier to the tier's own last on the other."""

    direction: int
    is_from_end: bool  # whether there is no neighbour
    source: Span  # the neighbour's masses
    target: Span


class TieTables(NamedTuple):
    """Scratch space. All but ``tail`` have a row for each member, and serve two panels."""

    tail: np.ndarray  # by the cells of the masses: F below the score, and F - 1 above it
    # F(b) - F(a) = (far_step - near_step) + (far_tail - near_tail), which loses no digits.
    far_step: np.ndarray
    far_tail: np.ndarray
    near_step: np.ndarray
    near_tail: np.ndarray
    far_mass: np.ndarray
    hazard: np.ndarray  # the member's mass at b over F(b) - F(a)
    last: np.ndarray  # the masses of the tier's last utility, where it is this member's


def new_tie_tables(n_cells: int, most_members: int) -> TieTables:
    return TieTables(new_table(n_cells), *(new_table(most_members) for _ in range(7)))


@jitable
def set_tails(tables: TieTables, curves: Curves, grid: Grid, tie: Tie) -> None:
    for member in range(tie.first, tie.stop):
        for panel in range(tie.n_panels):
            cell = member * tie.n_panels + panel
            z = grid.z(member, panel)
            weights = node_weights(grid.width(panel) * grid.precision_of(member))
            tail = load(curves.value, cell) / weights * mills_ratio(abs(z))
            store(tables.tail, cell, with_sign_of(tail, z) * -1.0)


@jitable
def cross(tables: TieTables, curves: Curves, grid: Grid, tie: Tie, crossing: Crossing) -> None:
    """Write the masses of the target."""
    target = crossing.target
    for panel in range(target.first, target.stop):
        power = _reach(tables, curves, grid, tie, crossing, panel)
        masses = filled(0.0)
        for member in range(tie.first, tie.stop):
            masses += load(tables.last, member)
        shift = power_of(total(abs(masses)) + TINY)
        store(curves.value, target.base + panel, masses * two_to(-shift))
        curves.power[target.base + panel] = power + shift


@jitable
def add_contacts(
    tables: TieTables,
    curves: Curves,
    grid: Grid,
    tie: Tie,
    crossing: Crossing,
    log2_prob: float,
    slopes: np.ndarray,
) -> None:
    """Add one side's part of the (member, 2) derivatives of the log probability.

    The target is now the neighbour on the far side. Moving an item towards it loses probability
    at the rate at which the two are in contact.
    """
    target = crossing.target
    for panel in range(target.first, target.stop):
        power = _reach(tables, curves, grid, tie, crossing, panel)
        power += curves.power[target.base + panel]
        scale = crossing.direction * 2.0 ** min(power - log2_prob, 500.0)
        density = load(curves.value, target.base + panel) / node_weights(grid.width(panel))
        for member in range(tie.first, tie.stop):
            contact = load(tables.last, member) * density * scale
            slopes[member, 0] -= total(contact)
            slopes[member, 1] -= total(contact * grid.z(member, panel))


@jitable_out_of_line
def _reach(
    tables: TieTables, curves: Curves, grid: Grid, tie: Tie, crossing: Crossing, far: int
) -> int:
    """Set ``last`` for one panel, and return its power."""
    source = crossing.source
    direction = crossing.direction
    for member in range(tie.first, tie.stop):
        store(tables.last, member, filled(0.0))
    first = source.first if direction == UP else max(source.first, far)
    stop = min(source.stop, far + 1) if direction == UP else source.stop
    if crossing.is_from_end:
        first = far
        stop = far + 1
    power = LEAST_POWER
    for step in range(stop - first):
        near = stop - 1 - step if direction == UP else first + step
        own_power = _set_factors(tables, curves, grid, tie, crossing, near, far)
        if not crossing.is_from_end:
            own_power += curves.power[source.base + near]
        if own_power < power - _NEGLIGIBLE_BITS:
            continue
        if own_power > power:
            for member in range(tie.first, tie.stop):
                store(tables.last, member, load(tables.last, member) * two_to(power - own_power))
            power = own_power
        for node in range(1 if crossing.is_from_end else WIDTH):
            weight = filled(two_to(own_power - power))
            if not crossing.is_from_end:
                weight = weight * curves.value[source.base + near, node]
                if near == far:
                    weight = weight * share_passed(node, direction)
            _add_node(tables, tie, node, weight)
    return power


@jitable
def _set_factors(
    tables: TieTables,
    curves: Curves,
    grid: Grid,
    tie: Tie,
    crossing: Crossing,
    near: int,
    far: int,
) -> int:
    """Scale each member's F(b) - F(a) to at most about 1, and return the product's power."""
    direction = crossing.direction
    far_node = WIDTH - 1 if direction == UP else 0
    near_node = WIDTH - 1 - far_node
    product_power = 0
    product = 1.0
    for member in range(tie.first, tie.stop):
        far_cell = member * tie.n_panels + far
        near_cell = member * tie.n_panels + near
        far_tail = load(tables.tail, far_cell)
        far_step = is_negative(far_tail)
        power = curves.power[far_cell]
        if crossing.is_from_end:
            near_tail = filled(0.0)
            near_step = filled(0.0 if direction == UP else 1.0)
        else:
            near_tail = load(tables.tail, near_cell)
            near_step = is_negative(near_tail)
            power = max(power, curves.power[near_cell])
        has_score_between = far_step[far_node] != near_step[near_node]
        if has_score_between:
            power = 0
        far_scale = two_to(curves.power[far_cell] - power)
        far_tail = far_tail * far_scale
        near_tail = near_tail * two_to(curves.power[near_cell] - power)
        largest = abs(has_score_between * direction + (far_tail[far_node] - near_tail[near_node]))
        largest = max(largest, 1e-14 * abs(far_tail[far_node]), _LEAST_CHANCE)
        # Whole powers of two, chosen so that the running product stays between 1 and 2.
        shift = power_of(product * largest)
        scale = two_to(-shift)
        product *= largest * scale
        product_power += power + shift
        store(tables.far_mass, member, load(curves.value, far_cell) * (far_scale * scale))
        scale *= direction
        store(tables.far_step, member, far_step * scale)
        store(tables.far_tail, member, far_tail * scale)
        store(tables.near_step, member, near_step * scale)
        store(tables.near_tail, member, near_tail * scale)
    return product_power


@jitable
def _add_node(tables: TieTables, tie: Tie, node: int, weight: Lanes) -> None:
    product = weight
    for member in range(tie.first, tie.stop):
        steps = load(tables.far_step, member) - tables.near_step[member, node]
        chance = steps + (load(tables.far_tail, member) - tables.near_tail[member, node])
        chance = with_sign_of(larger(abs(chance), _LEAST_CHANCE), chance)
        store(tables.hazard, member, load(tables.far_mass, member) / chance)
        product = product * chance
    for member in range(tie.first, tie.stop):
        add_to(tables.last, member, product * load(tables.hazard, member))
