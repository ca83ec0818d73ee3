"""The Plackett-Luce probability that all the items of a tier come before all of some others.

An item arrives after an exponential time whose rate is its worth. With the others' total worth as
the unit, the probability is the integral of exp(-t) * prod(1 - exp(-worth * t)) over t. A small
tier has an exact recursion over its subsets. A large one takes the trapezoid rule in log t, whose
relative error is below 1e-8.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.scores.worths import SMALLEST_PRODUCT
from pymc_mallows.numerics.jit import jit_methods, jitable, jitable_out_of_line

_MOST_BY_SUBSETS = 7
_STEP = 0.4  # in widths of the integrand's peak
_NEGLIGIBLE = 22.0  # the fall in the log integrand at which the rule stops
_NEWTON_STEPS = 8
_CERTAIN = 1e18  # a greater ratio changes nothing, and could overflow


class _Peak(NamedTuple):
    time: float
    width: float  # in log time


@jit_methods
class Tier(NamedTuple):
    """Scratch space for one tier. ``log_prob`` leaves its derivatives in ``slope``."""

    ratio: np.ndarray  # each item's worth over the others' total
    slope: np.ndarray  # by the log of each ratio
    share: np.ndarray
    forward: np.ndarray  # (subset,): the probability that its items come first
    backward: np.ndarray  # (subset,): the probability that the tier's other items come next
    left: np.ndarray  # (subset,): the worth that remains after it

    def log_prob(self, worth: np.ndarray, items: np.ndarray, others: float) -> float:
        for k in range(len(items)):
            self.ratio[k] = min(worth[items[k]] / others, _CERTAIN)
            self.slope[k] = 0.0
        if len(items) <= _MOST_BY_SUBSETS:
            return _by_subsets(self, len(items))
        return _by_quadrature(self, len(items))


def new_tier(most_items: int) -> Tier:
    by_item = (np.empty(most_items) for _ in range(3))
    by_subset = (np.empty(1 << _MOST_BY_SUBSETS) for _ in range(3))
    return Tier(*by_item, *by_subset)


@jitable_out_of_line
def _by_subsets(tier: Tier, size: int) -> float:
    """Every path multiplies the same ratios, so they are kept out, where they cannot underflow."""
    full = (1 << size) - 1
    tier.backward[full] = 1.0
    for subset in range(full - 1, -1, -1):
        left = 1.0
        onward = 0.0
        for k in range(size):
            if not subset >> k & 1:
                left += tier.ratio[k]
                onward += tier.backward[subset | 1 << k]
        tier.left[subset] = left
        tier.backward[subset] = onward / left
    whole = tier.backward[0]
    for subset in range(full):
        reached = 0.0 if subset else 1.0
        for k in range(size):
            if subset >> k & 1:
                reached += tier.forward[subset ^ 1 << k] / tier.left[subset ^ 1 << k]
        tier.forward[subset] = reached
        pull = reached * (tier.backward[subset] / whole) / tier.left[subset]
        for k in range(size):
            if not subset >> k & 1:
                tier.slope[k] -= pull * tier.ratio[k]
    log_prob = math.log(whole)
    for k in range(size):
        tier.slope[k] += 1.0
        log_prob += math.log(tier.ratio[k])
    return log_prob


@jitable_out_of_line
def _by_quadrature(tier: Tier, size: int) -> float:
    peak = _find_peak(tier, size)
    step = _STEP * min(peak.width, 1 / (1 + math.log(size) / 2))
    highest = _log_integrand(tier, size, peak.time)
    total = 0.0
    for direction in (1, -1):
        node = 0 if direction == 1 else -1
        fall = 0.0
        while fall < _NEGLIGIBLE:
            fall = highest - _log_integrand(tier, size, peak.time * math.exp(node * step))
            height = math.exp(-fall)
            total += height
            for k in range(size):
                tier.slope[k] += height * tier.share[k]
            node += direction
    for k in range(size):
        tier.slope[k] /= total
    return highest + math.log(total * step)


@jitable_out_of_line
def _log_integrand(tier: Tier, size: int, time: float) -> float:
    """It leaves each factor's derivative by log time in ``share``."""
    log_value = math.log(time) - time
    product = 1.0
    for k in range(size):
        exposure = tier.ratio[k] * time
        arrived = -math.expm1(-exposure)
        tier.share[k] = exposure * (1 - arrived) / arrived
        product *= arrived
        if product < SMALLEST_PRODUCT:
            log_value += math.log(product)
            product = 1.0
    return log_value + math.log(product)


@jitable
def _find_peak(tier: Tier, size: int) -> _Peak:
    """The log integrand's slope is convex and falls with time, so Newton's steps from 1 rise."""
    time = 1.0
    curvature = 1.0
    for _ in range(_NEWTON_STEPS):
        _log_integrand(tier, size, time)
        slope = 1.0 - time
        curvature = time
        for k in range(size):
            share = tier.share[k]
            slope += share
            curvature += share * (tier.ratio[k] * time + share - 1)
        time *= 1 + slope / curvature
    return _Peak(time, 1 / math.sqrt(curvature))
