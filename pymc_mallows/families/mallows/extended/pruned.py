"""The lattice of every ranking that has weight: all of it, or a band about the nearest ranking."""

import functools
import math

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.lattice import Growth, Lattice
from pymc_mallows.families.mallows.extended.whole import whole_lattice
from pymc_mallows.numerics.jit import kernel

EXACT_ITEMS = 20
MOST_EDGES = EXACT_ITEMS * 2 ** (EXACT_ITEMS - 1)  # the whole lattice of that many items
DEPTH = 36.0  # an edge goes if its best ranking has under exp(-DEPTH) of the top probability
_TOO_SMALL_TO_PRUNE = 2**11  # states
_COST_OF_PRUNING = 24  # growing an edge of a band, against summing over one
_MOST_COUNTS = 2**28  # edges times groups, at one level


def pruned_lattice(centre: Centre, eta: float, most_edges: int = MOST_EDGES) -> Lattice | None:
    """A lattice that is exact to rounding at this eta and above, or None if it is too large."""
    sizes, states = tuple(centre.sizes.tolist()), centre.n_states
    if states <= _TOO_SMALL_TO_PRUNE:
        return _small_lattice(sizes)
    edges = sum(states // (size + 1) * size for size in sizes)
    if eta * centre.mean_excess > 2 * DEPTH:  # or else the band would hold most of the states
        rounded = 2.0 ** (math.floor(2 * math.log2(min(eta, 1e290))) / 2)  # so neighbours share it
        worthwhile = most_edges if edges > most_edges else edges // _COST_OF_PRUNING
        if (band := _band(centre, DEPTH / rounded, worthwhile)) is not None:
            return band
    return _large_lattice(sizes) if edges <= most_edges else None


_small_lattice = functools.lru_cache(maxsize=256)(whole_lattice)
_large_lattice = functools.lru_cache(maxsize=2)(whole_lattice)


@functools.lru_cache(maxsize=4)
def _band(centre: Centre, most_excess: float, most_edges: int) -> Lattice | None:
    sizes, values = centre.sizes, centre.values
    n_items, growth, least = centre.n_items, Growth(sizes), np.zeros(1)
    # No level of a whole lattice holds more than its share of the edges times sqrt(n).
    most_in_level = min(most_edges / math.sqrt(n_items), _MOST_COUNTS / len(sizes))
    for _ in range(n_items):
        room = int(min(growth.left.size, most_in_level, most_edges - growth.n_edges))
        source, group, excess = np.empty(room, np.int32), np.empty(room, np.int16), np.empty(room)
        count = _children(growth.left, least, values, most_excess, source, group, excess)
        if count < 0:
            return None
        target = growth.extend(source[:count], group[:count])
        least = np.full(len(growth.left), math.inf)
        np.minimum.at(least, target, excess[:count])
    return growth.finish()


@kernel
def _children(
    left: np.ndarray,
    least: np.ndarray,
    values: np.ndarray,
    most_excess: float,
    source: np.ndarray,
    group: np.ndarray,
    excesses: np.ndarray,
) -> int:
    """List the edges out of a level with the least excess through each; -1 if they overflow."""
    count, start = 0, len(values)
    for state in range(len(left)):
        for g in range(start):
            if left[state, g] > 0:
                start = g
                break
    for state in range(len(left)):
        excess, passed, before = least[state], 0, 0.0
        for g in range(start, len(values)):
            if left[state, g] > 0:
                excess += 2.0 * passed * (values[g] - before)
                if excess > most_excess:
                    break
                if count == len(source):
                    return -1
                source[count], group[count], excesses[count] = state, g, excess
                count, passed, before = count + 1, passed + left[state, g], values[g]
    return count
