"""Functions on a grid, with a power of two for each panel, so that nothing underflows."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.scores.normal.gaussian import LOG2_FALL, PEAK
from pymc_mallows.families.scores.normal.grid import Grid
from pymc_mallows.families.scores.normal.rule import UP, node_weights, running_sum
from pymc_mallows.numerics.jit import jitable, jitable_out_of_line
from pymc_mallows.numerics.lanes import (
    EXPONENT_BIAS,
    MANTISSA_BITS,
    WIDTH,
    exp2,
    filled,
    larger,
    load,
    new_table,
    store,
    total,
)

LEAST_POWER = -(2**60)  # below that of any number here, and safe to add to another
TINY = 1e-290
_MOST_SHIFT = 1000
_STEEPEST_FALL = -300.0  # of a density within one panel, in bits. Such a panel is split anyway


class Curves(NamedTuple):
    """Curves end to end. A *cell* is one panel of one curve, and means ``value * 2**power``."""

    value: np.ndarray  # a table
    power: np.ndarray  # (cell,) int64


class Span(NamedTuple):
    """A curve that is 0 outside some of the panels."""

    base: int  # the cell of panel 0
    first: int
    stop: int


def new_curves(n_cells: int) -> Curves:
    return Curves(new_table(n_cells), np.empty(n_cells, np.int64))


@jitable
def two_to(power: int) -> float:
    """It stays between 2^-1000 and 2^1000."""
    biased = min(max(power, -_MOST_SHIFT), _MOST_SHIFT) + EXPONENT_BIAS
    return np.int64(biased << MANTISSA_BITS).view(np.float64)


@jitable
def power_of(size: float) -> int:
    """The whole part of the binary logarithm of a positive number."""
    return int(np.float64(size).view(np.int64) >> MANTISSA_BITS) - EXPONENT_BIAS


@jitable_out_of_line
def set_masses(curves: Curves, base: int, grid: Grid, member: int, n_panels: int) -> None:
    """Of a member's utility."""
    precision = grid.precision_of(member)
    for panel in range(n_panels):
        z = grid.z(member, panel)
        nearest = max(z[0], -z[WIDTH - 1], 0.0)
        power = math.floor(LOG2_FALL * nearest * nearest)
        height = exp2(larger(LOG2_FALL * z * z - power, _STEEPEST_FALL))
        store(
            curves.value, base + panel, height * node_weights(PEAK * precision * grid.width(panel))
        )
        curves.power[base + panel] = power


@jitable_out_of_line
def accumulate(curves: Curves, masses: Span, direction: int, base: int, n_panels: int) -> Span:
    """Write the mass that has been passed at each node, on the way up or down, from ``base`` on."""
    start = masses.first if direction == UP else masses.stop - 1
    end = n_panels if direction == UP else -1
    passed = 0.0
    power = LEAST_POWER
    panel = start
    for _ in range(masses.stop - masses.first):
        own = load(curves.value, masses.base + panel)
        own_power = curves.power[masses.base + panel]
        new_power = max(power, own_power + power_of(total(abs(own)) + TINY))
        passed *= two_to(power - new_power)
        own = own * two_to(own_power - new_power)
        power = new_power
        store(curves.value, base + panel, passed + running_sum(own, direction))
        curves.power[base + panel] = power
        passed += total(own)
        panel += direction
    while panel != end:
        store(curves.value, base + panel, filled(passed))
        curves.power[base + panel] = power
        panel += direction
    return Span(base, start, n_panels) if direction == UP else Span(base, 0, start + 1)


@jitable
def multiply(curves: Curves, first_base: int, second_base: int, product: Span) -> None:
    for panel in range(product.first, product.stop):
        first = first_base + panel
        second = second_base + panel
        value = load(curves.value, first) * load(curves.value, second)
        store(curves.value, product.base + panel, value)
        curves.power[product.base + panel] = curves.power[first] + curves.power[second]


@jitable
def copy(curves: Curves, source_base: int, target: Span) -> None:
    for panel in range(target.first, target.stop):
        store(curves.value, target.base + panel, load(curves.value, source_base + panel))
        curves.power[target.base + panel] = curves.power[source_base + panel]
