"""The probability of any one weak order, on panels that are split until they are fine enough.

The way up gives the density of each tier's highest utility, jointly with the right order of all
below. The way down does the same from the top. Where the two meet, their product is a utility's law
given the whole order. It gives the gradient, and shows which panels matter and are too coarse.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.errors import RankingError
from pymc_mallows.families.scores.normal.curves import (
    LEAST_POWER,
    TINY,
    Curves,
    Span,
    accumulate,
    copy,
    multiply,
    new_curves,
    power_of,
    set_masses,
    two_to,
)
from pymc_mallows.families.scores.normal.grid import (
    CROWD_OF_LISTS,
    LEAST_SPREAD,
    Grid,
    lay_panels,
    new_grid,
    split_panels,
)
from pymc_mallows.families.scores.normal.rule import DOWN, UP, roughness
from pymc_mallows.families.scores.normal.ties import (
    Crossing,
    Tie,
    TieTables,
    add_contacts,
    cross,
    new_tie_tables,
    set_tails,
)
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line
from pymc_mallows.numerics.lanes import filled, load, total

MOST_LISTED = 1_000  # items in one order
TOLERANCE = 1e-5  # of a panel's weighted roughness. The error is a few hundred times smaller

_MOST_PANELS = 8_192
_MOST_CELLS = 2**21  # members times panels
_MOST_SPLITS_WITH_TIES = 1_000  # their time follows the square of the panels
_MOST_ROUNDS = 60
_NEGLIGIBLE = 1e-13  # a panel's share of a utility's law
_NEGLIGIBLE_BITS = 50
_FAR_TOO_COARSE = 0.1  # an error
_NOTICEABLE = 1e-9  # a share that must not end at the edge of a much wider panel
_MOST_WIDENING = 4.0  # from such a panel to the next

# Each tier has these curves, which follow the masses of all the members.
_HIGHEST = 0  # the masses of its highest utility, from the way up
_LOWEST = 1  # those of its lowest, from the way down
_ALL_BELOW = 2  # the running sum of the first
_CURVES_OF_TIER = 3


class Chain(NamedTuple):
    """Scratch space for one order. Its tiers and members count from the worst."""

    grid: Grid
    curves: Curves
    ties: TieTables
    tier_start: np.ndarray  # (tier + 1,): among the members
    spans: np.ndarray  # (tier, 2, 2): the first and stop panels of _HIGHEST and _LOWEST
    is_listed: np.ndarray  # (item,), and all False between calls
    slopes: np.ndarray  # (member, 2): by score and by spread, in standard units
    share: np.ndarray  # (panel,): of one utility's law
    presence: np.ndarray  # (panel,): the sum of those shares
    error: np.ndarray  # (panel,): the same, weighted by roughness
    tolerance: float


class _Size(NamedTuple):
    n_members: int
    n_tiers: int
    n_panels: int


def new_chain(orders: WeakOrders, tolerance: float = TOLERANCE) -> Chain:
    most_listed = int(np.diff(orders.entry_start).max(initial=1))
    if most_listed > MOST_LISTED:
        raise RankingError(
            f"An answer lists {most_listed:,} items, and the limit under Thurstone's model is "
            f'{MOST_LISTED:,}. Keep the top of each list, or use family="plackett-luce".'
        )
    most_members = orders.n_items if orders.is_above_rest.any() else most_listed
    most_tiers = most_listed + 1
    member_cells = most_members * _most_panels(most_members) + most_members
    tier_cells = min(most_tiers * _MOST_PANELS, member_cells)
    return Chain(
        grid=new_grid(most_members, _MOST_PANELS),
        curves=new_curves(member_cells + _CURVES_OF_TIER * tier_cells + _MOST_PANELS),
        ties=new_tie_tables(member_cells, most_members),
        tier_start=np.empty(most_tiers + 1, np.int64),
        spans=np.empty((most_tiers, 2, 2), np.int64),
        is_listed=np.zeros(orders.n_items, bool),
        slopes=np.empty((most_members, 2)),
        share=np.empty(_MOST_PANELS),
        presence=np.empty(_MOST_PANELS),
        error=np.empty(_MOST_PANELS),
        tolerance=tolerance,
    )


@jitable_out_of_line
def chain_log_prob(
    chain: Chain,
    orders: WeakOrders,
    order: int,
    parameters: np.ndarray,
    weight: float,
    gradient: np.ndarray,
) -> float:
    """Of an order with two tiers or more. It adds ``weight`` times the gradient, unless 0."""
    n_tiers = _list_members(chain, orders, order)
    n_members = chain.tier_start[n_tiers]
    unit = chain.grid.standardise(parameters, orders.n_items, n_members)
    n_panels = _first_panels(chain.grid, n_members, n_members - chain.tier_start[1] + 1)
    size = _Size(n_members, n_tiers, n_panels)
    log2_prob = 0.0
    most_panels = _most_panels(n_members)
    if chain.tier_start[n_tiers - 1] - chain.tier_start[1] > n_tiers - 2:  # a tie in the middle
        most_panels = min(most_panels, n_panels + _MOST_SPLITS_WITH_TIES)
    for n_rounds in range(_MOST_ROUNDS):
        size = _Size(n_members, n_tiers, n_panels)
        _go_up(chain, size)
        log2_prob = _go_down(chain, size)
        _mark_neighbours(chain, n_panels, n_rounds)
        n_panels = split_panels(chain.grid, n_panels, chain.error, chain.tolerance, most_panels)
        if n_panels == size.n_panels or n_panels > most_panels:
            break
    if weight:
        _add_slopes_of_ties(chain, size, log2_prob)
        for member in range(n_members):
            item = chain.grid.item[member]
            gradient[item] += weight * chain.slopes[member, 0] / unit
            gradient[orders.n_items + item] += weight * chain.slopes[member, 1] / unit
    return min(log2_prob * math.log(2), 0.0)


@jitable
def _most_panels(n_members: int) -> int:
    return min(_MOST_PANELS, _MOST_CELLS // n_members)


@jitable
def _list_members(chain: Chain, orders: WeakOrders, order: int) -> int:
    """Set the grid's items and ``tier_start``, and return the number of tiers."""
    top = orders.order_start[order]
    stop = orders.order_start[order + 1]
    n_members = 0
    n_tiers = 0
    chain.tier_start[0] = 0
    if orders.is_above_rest[order]:
        for entry in range(orders.tier_start[top], orders.tier_start[stop]):
            chain.is_listed[orders.item[entry]] = True
        for item in range(orders.n_items):
            if not chain.is_listed[item]:
                chain.grid.item[n_members] = item
                n_members += 1
            chain.is_listed[item] = False
        n_tiers = 1
        chain.tier_start[1] = n_members
    for tier in range(stop - 1, top - 1, -1):
        for entry in range(orders.tier_start[tier], orders.tier_start[tier + 1]):
            chain.grid.item[n_members] = orders.item[entry]
            n_members += 1
        n_tiers += 1
        chain.tier_start[n_tiers] = n_members
    return n_tiers


@jitable
def _first_panels(grid: Grid, n_members: int, n_placed: int) -> int:
    """Panels that would do for a probable order. The crowd in a large last tier matters little."""
    most_panels = _most_panels(n_members)
    most_precision = 1 / LEAST_SPREAD
    while True:
        n_panels = lay_panels(grid, n_members, CROWD_OF_LISTS * n_placed, most_panels)
        if n_panels <= most_panels:
            return n_panels
        # There is no room for so many narrow peaks, so the narrowest are widened.
        most_precision /= 2
        grid.limit_precision(n_members, most_precision)


@jitable
def _base(size: _Size, tier: int, curve: int) -> int:
    return (size.n_members + _CURVES_OF_TIER * tier + curve) * size.n_panels


@jitable
def _span(chain: Chain, size: _Size, tier: int, curve: int) -> Span:
    return Span(_base(size, tier, curve), chain.spans[tier, curve, 0], chain.spans[tier, curve, 1])


@jitable
def _keep(chain: Chain, tier: int, curve: int, span: Span) -> None:
    chain.spans[tier, curve, 0] = span.first
    chain.spans[tier, curve, 1] = span.stop


@jitable
def _tie(chain: Chain, size: _Size, tier: int) -> Tie:
    return Tie(chain.tier_start[tier], chain.tier_start[tier + 1], size.n_panels)


@jitable
def _go_up(chain: Chain, size: _Size) -> None:
    """Set the masses of the members, and the upward curves of every tier but the best."""
    curves = chain.curves
    n_panels = size.n_panels
    for tier in range(size.n_tiers):
        tie = _tie(chain, size, tier)
        is_single = tie.stop - tie.first == 1
        for member in range(tie.first, tie.stop):
            set_masses(curves, member * n_panels, chain.grid, member, n_panels)
        if not is_single:
            set_tails(chain.ties, curves, chain.grid, tie)
        if tier == size.n_tiers - 1:
            return
        highest = Span(_base(size, tier, _HIGHEST), 0, n_panels)
        if not is_single:
            source = Span(_base(size, tier - 1, _HIGHEST), 0, n_panels)
            cross(chain.ties, curves, chain.grid, tie, Crossing(UP, tier == 0, source, highest))
        elif tier == 0:
            copy(curves, tie.first * n_panels, highest)
        else:
            multiply(curves, tie.first * n_panels, _base(size, tier - 1, _ALL_BELOW), highest)
        _keep(chain, tier, _HIGHEST, highest)
        accumulate(curves, highest, UP, _base(size, tier, _ALL_BELOW), n_panels)


@jitable
def _go_down(chain: Chain, size: _Size) -> float:
    """Return the binary log of the probability. Set the errors, and the slopes of untied items."""
    curves = chain.curves
    n_panels = size.n_panels
    best = size.n_tiers - 1
    for panel in range(n_panels):
        chain.presence[panel] = 0.0
        chain.error[panel] = 0.0
    log2_prob = 0.0
    above = Span(0, 0, n_panels)  # the masses of the lowest utility of the tier above
    for tier in range(best, -1, -1):
        tie = _tie(chain, size, tier)
        is_single = tie.stop - tie.first == 1
        lowest = Span(_base(size, tier, _LOWEST), 0, above.stop)
        if tier < best:
            all_above = accumulate(curves, above, DOWN, _base(size, size.n_tiers, 0), n_panels)
            highest = Span(_base(size, tier, _HIGHEST), 0, above.stop)
            law = _weigh(chain, highest, all_above.base)
            _keep(chain, tier, _HIGHEST, law.span)
            if is_single:
                _set_slopes(chain, tie.first, law, all_above.base)
                lowest = Span(lowest.base, law.span.first, law.span.stop)
                multiply(curves, tie.first * n_panels, all_above.base, lowest)
                _add_errors(chain, lowest)
        elif is_single:
            copy(curves, tie.first * n_panels, lowest)
        if tier and not is_single:
            cross(chain.ties, curves, chain.grid, tie, Crossing(DOWN, tier == best, above, lowest))
        if tier == best or (tier and not is_single):
            all_below = _base(size, tier - 1, _ALL_BELOW)
            law = _weigh(chain, lowest, all_below)
            lowest = law.span
            if tier == best:
                log2_prob = law.power + math.log2(abs(law.mass) + TINY)
            if is_single:
                _set_slopes(chain, tie.first, law, all_below)
        _keep(chain, tier, _LOWEST, lowest)
        above = lowest
    return log2_prob


class _Law(NamedTuple):
    """The law of one utility given the order, before it is divided by its mass."""

    span: Span  # of its first factor, cut to the panels that matter
    mass: float
    power: int


@jitable
def _weigh(chain: Chain, masses: Span, other: int) -> _Law:
    """Set each panel's ``share`` of the product of two curves, and add to the errors."""
    value = chain.curves.value
    power = chain.curves.power
    peak = masses.first
    peak_power = 2 * LEAST_POWER
    for panel in range(masses.first, masses.stop):
        own_power = power[masses.base + panel] + power[other + panel]
        if own_power > peak_power:
            peak = panel
            peak_power = own_power
    at_peak = load(value, masses.base + peak) * load(value, other + peak)
    peak_power += power_of(total(abs(at_peak)) + TINY)

    mass = filled(0.0)
    size = TINY
    for panel in range(masses.first, masses.stop):
        shift = power[masses.base + panel] + power[other + panel] - peak_power
        chain.share[panel] = 0.0
        if shift > -_NEGLIGIBLE_BITS:
            product = load(value, masses.base + panel) * load(value, other + panel) * two_to(shift)
            mass += product
            chain.share[panel] = total(abs(product))
            size += chain.share[panel]

    first = masses.first
    stop = masses.stop
    while first + 1 < stop and chain.share[first] < _NEGLIGIBLE * size:
        first += 1
    while first + 1 < stop and chain.share[stop - 1] < _NEGLIGIBLE * size:
        stop -= 1
    for panel in range(first, stop):
        chain.share[panel] /= size
        chain.presence[panel] += chain.share[panel]
    span = Span(masses.base, first, stop)
    _add_errors(chain, span)
    return _Law(span, total(mass), peak_power)


@jitable
def _add_errors(chain: Chain, masses: Span) -> None:
    for panel in range(masses.first, masses.stop):
        own = load(chain.curves.value, masses.base + panel)
        chain.error[panel] += chain.share[panel] * roughness(own)


@jitable
def _set_slopes(chain: Chain, member: int, law: _Law, other: int) -> None:
    """They are the means of z / spread and of (z^2 - 1) / spread, given the order."""
    curves = chain.curves
    mass = filled(0.0)
    first_moment = filled(0.0)
    second_moment = filled(0.0)
    for panel in range(law.span.first, law.span.stop):
        cell = law.span.base + panel
        scale = two_to(curves.power[cell] + curves.power[other + panel] - law.power)
        product = load(curves.value, cell) * load(curves.value, other + panel) * scale
        z = chain.grid.z(member, panel)
        mass += product
        first_moment += product * z
        second_moment += product * (z * z - 1.0)
    scale = chain.grid.precision_of(member) / (total(mass) + TINY)
    chain.slopes[member, 0] = total(first_moment) * scale
    chain.slopes[member, 1] = total(second_moment) * scale


@jitable
def _add_slopes_of_ties(chain: Chain, size: _Size, log2_prob: float) -> None:
    best = size.n_tiers - 1
    for tier in range(size.n_tiers):
        tie = _tie(chain, size, tier)
        if tie.stop - tie.first == 1:
            continue
        for member in range(tie.first, tie.stop):
            chain.slopes[member, 0] = 0.0
            chain.slopes[member, 1] = 0.0
        below = _span(chain, size, max(tier - 1, 0), _HIGHEST)
        above = _span(chain, size, min(tier + 1, best), _LOWEST)
        for crossing in (
            Crossing(UP, tier == 0, below, above),
            Crossing(DOWN, tier == best, above, below),
        ):
            if 0 <= tier + crossing.direction <= best:
                add_contacts(
                    chain.ties, chain.curves, chain.grid, tie, crossing, log2_prob, chain.slopes
                )


@jitable
def _mark_neighbours(chain: Chain, n_panels: int, n_rounds: int) -> None:
    """Ask to split some more panels, whose own errors say too little."""
    grid = chain.grid
    for panel in range(n_panels):
        # Mass could hide between the edge of a wide panel and its first node.
        for beside in (max(panel - 1, 0), min(panel + 1, n_panels - 1)):
            is_abrupt = grid.width(panel) > _MOST_WIDENING * grid.width(beside)
            if is_abrupt and chain.presence[beside] > _NOTICEABLE:
                chain.error[panel] = max(chain.error[panel], 2 * chain.tolerance)
        # A panel that is far too coarse overstates its share so much that it hides others like
        # it. Without this, each round would find only one of them.
        if chain.error[panel] > _FAR_TOO_COARSE:
            reach = n_rounds * n_rounds
            for other in range(max(panel - reach, 0), min(panel + reach + 1, n_panels)):
                if grid.width(other) > 0.75 * grid.width(panel):
                    chain.error[other] = max(chain.error[other], 2 * chain.tolerance)
