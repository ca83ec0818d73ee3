"""Metropolis moves of a ranking that leave its law given an answer invariant.

Whether a swap is accepted cannot be predicted, so the loops avoid branching on it.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import Constraints
from pymc_mallows.families.mallows.incomplete.sums import Setting
from pymc_mallows.numerics.jit import jitable
from pymc_mallows.numerics.stream import random_bits

_CELLS = 1024
_EXPONENTIAL = np.append(np.inf, np.log(_CELLS / np.arange(1, _CELLS + 1)))  # its upper quantiles


def swap_costs(distance: Distance, n_items: int) -> np.ndarray:
    """How much more a swap across 1, ..., n - 1 places of the consensus costs than across 1."""
    consensus = np.arange(1, n_items + 1)
    swapped = np.tile(consensus, (n_items - 1, 1))
    swapped[:, 0] = consensus[1:]
    swapped[np.arange(n_items - 1), np.arange(1, n_items)] = 1
    costs = distance.between(swapped, consensus)
    return (costs - costs[0]).astype(float)


@jitable
def useful_reach(costs: np.ndarray, theta: float) -> int:
    """The largest gap across which swaps are often accepted."""
    reach = 1
    while reach < len(costs) and theta * costs[reach] < 5.0:
        reach += 1
    return reach


@jitable
def _accepts(bits: np.uint64, loss: float) -> bool:
    """True with probability min(1, exp(-loss)), from the low 42 bits. A table mostly settles it."""
    cell = (bits >> np.uint64(32)) & np.uint64(_CELLS - 1)
    surely, perhaps = loss <= _EXPONENTIAL[cell + np.uint64(1)], loss < _EXPONENTIAL[cell]
    if surely != perhaps:
        return bool((np.int64(bits & np.uint64(2**42 - 1)) + 0.5) * 2.0**-42 < math.exp(-loss))
    return bool(surely)


@jitable
def _swap(ranks: np.ndarray, order: np.ndarray, first: int, last: int, wanted: bool) -> None:
    upper, lower = order[np.uint64(first)], order[np.uint64(last)]
    flip, gap = (upper ^ lower) & -np.int64(wanted), (last - first) & -np.int64(wanted)
    order[np.uint64(first)], order[np.uint64(last)] = upper ^ flip, lower ^ flip
    ranks[np.uint64(upper)], ranks[np.uint64(lower)] = first + 1 + gap, last + 1 - gap


@jitable
def sweep(
    constraints: Constraints,
    answer: int,
    distance: DistanceKernels,
    at: Setting,
    reach: int,
    ranks: np.ndarray,
    order: np.ndarray,
    stream: np.ndarray,
) -> tuple[int, int]:
    """Propose a swap at each slot. Returns the changes in the distance and the contradictions."""
    count, widest = constraints.n_slots[answer] - 1, constraints.widest[answer]
    bits = random_bits(stream)
    # Now and then a sweep takes any gap, since some answers need a long swap to be connected.
    reach = widest if bits & np.uint64(15) == 0 else min(reach, widest)
    # A sweep in which every swap is accepted would be periodic, so one slot sits out.
    resting = (np.int64(bits >> np.uint64(32)) * (count + 1)) >> 32
    upwards = bits & np.uint64(16) == 0
    moved = contradicted = 0
    if widest == 1 and count == len(ranks) - 1 and len(constraints.margins):
        margins, half = constraints.margins[answer], (count + 1) // 2
        for step in range(count):  # even slots and then odd, so that no swap waits for the last
            first = max(2 * step - (step >= half) * (2 * half - 1), 0)
            broken = margins[np.uint64(order[first]), np.uint64(order[first + 1])]
            change = distance.swap_change(at.rho, ranks, order, first, first + 1)
            loss = at.theta * change + at.penalty * broken
            taken = _accepts(random_bits(stream), loss) & (step != resting)
            _swap(ranks, order, first, first + 1, taken)
            moved, contradicted = moved + taken * change, contradicted + taken * broken
        return moved, contradicted

    slots, has_pairs = constraints.slots[answer], len(constraints.all_links(answer)) > 0
    for step in range(count):
        bits = random_bits(stream)
        gap = 1 + (np.int64(bits >> np.uint64(42)) * min(reach, count - step) >> 22)
        slot = count - step - gap if upwards else step
        top, bottom = slots[np.uint64(slot)], slots[np.uint64(slot + gap)]
        upper, lower = order[np.uint16(top)], order[np.uint16(bottom)]
        if (constraints.high[answer, np.uint64(upper)] <= bottom) | (
            constraints.low[answer, np.uint64(lower)] > top + 1
        ):
            continue
        broken = constraints.contradiction_change(answer, ranks, upper, lower) if has_pairs else 0
        change = distance.swap_change(at.rho, ranks, order, top, bottom)
        taken = _accepts(bits, at.theta * change + at.penalty * broken) & (step != resting)
        _swap(ranks, order, top, bottom, taken)
        moved, contradicted = moved + taken * change, contradicted + taken * broken
    return moved, contradicted
