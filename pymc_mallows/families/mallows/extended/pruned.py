"""The lattice of every ranking that has weight: all of it, or a band about the nearest ranking."""

import functools
import math

import numpy as np

from pymc_mallows import costs
from pymc_mallows.families.mallows.extended.builder import LatticeBuilder
from pymc_mallows.families.mallows.extended.centre import LARGEST_ETA, Centre
from pymc_mallows.families.mallows.extended.subset_lattice import SubsetLattice
from pymc_mallows.families.mallows.extended.whole import whole_lattice
from pymc_mallows.numerics.jit import kernel

EXACT_ITEMS = 20
MOST_EDGES = EXACT_ITEMS * 2 ** (EXACT_ITEMS - 1)  # the whole lattice of that many items
DEPTH = 36.0  # an edge goes if its best ranking has under exp(-DEPTH) of the top probability


_TOO_SMALL_TO_PRUNE = 2**11  # states
_MOST_COUNTS = 2**28  # edges times groups, at one level, which bounds the builder's memory

_small_whole_lattice = functools.lru_cache(maxsize=256)(whole_lattice)
_large_whole_lattice = functools.lru_cache(maxsize=2)(whole_lattice)


def pruned_lattice(
    centre: Centre, eta: float, most_edges: int = MOST_EDGES
) -> SubsetLattice | None:
    """A lattice that is exact to rounding at this eta and above, or None if it is too large."""
    sizes = tuple(centre.sizes.tolist())
    if centre.n_states <= _TOO_SMALL_TO_PRUNE:
        return _small_whole_lattice(sizes)

    whole_edges = sum(centre.n_states // (size + 1) * size for size in sizes)
    whole_fits = whole_edges <= most_edges
    if eta * centre.mean_excess > 2 * DEPTH:  # or else the band would hold most of the states
        worthwhile_edges = whole_edges // costs.BAND_EDGE_RATIO if whole_fits else most_edges
        band = band_lattice(centre, DEPTH / _round_down(eta), worthwhile_edges)
        if band is not None:
            return band
    return _large_whole_lattice(sizes) if whole_fits else None


def _round_down(eta: float) -> float:
    """To a power of sqrt(2), so that neighbouring values of eta share a band."""
    return 2.0 ** (math.floor(2 * math.log2(min(eta, LARGEST_ETA))) / 2)


@functools.lru_cache(maxsize=4)
def band_lattice(centre: Centre, most_excess: float, most_edges: int) -> SubsetLattice | None:
    """The edges of the rankings with at most this excess, or None if there are too many."""
    builder = LatticeBuilder(centre.sizes)
    least_excess = np.zeros(1)  # of the rankings that pass through each state of the latest level
    # No level of a whole lattice holds more than its share of the edges times sqrt(n).
    most_in_level = min(most_edges / math.sqrt(centre.n_items), _MOST_COUNTS / len(centre.sizes))
    for _ in range(centre.n_items):
        room = int(min(builder.unranked.size, most_in_level, most_edges - builder.n_edges))
        source = np.empty(room, np.int32)
        group = np.empty(room, np.int16)
        edge_excess = np.empty(room)
        count = _list_band_edges(
            builder.unranked, least_excess, centre.values, most_excess, source, group, edge_excess
        )
        if count is None:
            return None
        target = builder.add_level(source[:count], group[:count])
        least_excess = np.full(len(builder.unranked), math.inf)
        np.minimum.at(least_excess, target, edge_excess[:count])
    return builder.finish()


@kernel
def _list_band_edges(
    unranked: np.ndarray,
    least_excess: np.ndarray,
    values: np.ndarray,
    most_excess: float,
    edge_source: np.ndarray,
    edge_group: np.ndarray,
    edge_excess: np.ndarray,
) -> int | None:
    """List the edges out of a level. Returns their number, or None if they lack the room.

    Each edge gets its source, its group, and the least excess of the rankings through it. An item
    that takes the next rank inverts its pair with every unranked item of lower rho0, so that excess
    rises from one group to the next.
    """
    first_group = len(values)  # the first that any state has not used up
    for state in range(len(unranked)):
        for group in range(first_group):
            if unranked[state, group] > 0:
                first_group = group
                break

    count = 0
    for state in range(len(unranked)):
        excess = least_excess[state]
        n_overtaken = 0
        previous_value = 0.0
        for group in range(first_group, len(values)):
            if unranked[state, group] == 0:
                continue
            excess += 2.0 * n_overtaken * (values[group] - previous_value)
            if excess > most_excess:
                break
            if count == len(edge_source):
                return None
            edge_source[count] = state
            edge_group[count] = group
            edge_excess[count] = excess
            count += 1
            n_overtaken += unranked[state, group]
            previous_value = values[group]
    return count
