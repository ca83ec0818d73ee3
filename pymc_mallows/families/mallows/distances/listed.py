"""Distances with no sufficient table, which keep the weighted list of distinct rankings.

Every move of the consensus is then measured against the whole list, so the list is laid out for
the processor's vector instructions. A row of the table is a block of ``BLOCK_SIZE`` rankings:

- first their weights, as floats. The last block is filled up with weights of zero;
- then, item by item, the position (the rank less one) that each gives the item, in 16 bits.

The innermost loop of a kernel runs over the members of a block. Numba vectorises it as long as it
has a constant length, no branch, and no index that might be negative.
"""

from abc import abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.costs import LISTED_MOVE
from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.distances.rows import check_range, check_weights
from pymc_mallows.numerics.distinct import distinct_rows
from pymc_mallows.numerics.jit import jitable

BLOCK_SIZE = 64
_POSITIONS_IN_A_FLOAT = 4
_CACHE_LINE = 64  # bytes


class ListedDistance(Distance):
    """A distance whose table is the list of rankings itself."""

    has_linear_table = False

    @abstractmethod
    def _block_cost(self, n_items: int) -> float:
        """Rough nanoseconds to price one move against one block."""

    def move_cost(self, table: np.ndarray) -> float:
        n_blocks, width = table.shape
        n_items = (width - BLOCK_SIZE) * _POSITIONS_IN_A_FLOAT // BLOCK_SIZE
        return LISTED_MOVE + n_blocks * self._block_cost(n_items)

    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        self.check_size(max(ranks.shape[1], 2))
        check_weights(ranks, weights)
        check_range(ranks)
        counted = np.flatnonzero(weights)
        ranks = ranks.astype(np.int16).take(counted, axis=0)
        weights = weights[counted]
        if len(ranks) > BLOCK_SIZE:  # one block costs the same however full it is
            distinct = distinct_rows(ranks)
            ranks = ranks.take(distinct.first, axis=0)
            weights = np.bincount(distinct.inverse, weights)
        return _pack(ranks, weights)


def _pack(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Lay rankings out in blocks, of which there is at least one."""
    n_rankings, n_items = ranks.shape
    n_blocks = max(-(-n_rankings // BLOCK_SIZE), 1)
    all_weights = np.zeros(n_blocks * BLOCK_SIZE)
    all_weights[:n_rankings] = weights
    positions = np.zeros((n_blocks * BLOCK_SIZE, n_items), np.uint16)
    positions[:n_rankings] = ranks - 1
    by_item = positions.reshape(n_blocks, BLOCK_SIZE, n_items).transpose(0, 2, 1)
    as_floats = np.ascontiguousarray(by_item).reshape(n_blocks, -1).view(np.float64)
    return np.concatenate([all_weights.reshape(n_blocks, BLOCK_SIZE), as_floats], axis=1)


@jitable
def position_of(block: np.ndarray, item: int, member: int) -> int:
    """The position that one ranking of a block, viewed as uint16, gives to an item."""
    # An unsigned index spares Numba's test for a negative one, which prevents vectorisation.
    return block[np.uint64((_POSITIONS_IN_A_FLOAT + item) * BLOCK_SIZE + member)]


def block_scratch(dtype: type[np.generic], *leading: int) -> np.ndarray:
    """Zeros whose last axis runs over the members of a block.

    They start on a cache line, since a vector that lies across two takes twice as long to store.
    """
    n_bytes = int(np.prod(leading)) * BLOCK_SIZE * np.dtype(dtype).itemsize
    spare = np.zeros(n_bytes + _CACHE_LINE, np.uint8)
    start = -spare.ctypes.data % _CACHE_LINE
    return spare[start : start + n_bytes].view(dtype).reshape(*leading, BLOCK_SIZE)


class ListScratch(NamedTuple):
    """Working space for a pass over the list."""

    moved: np.ndarray  # (position,): the ordering after a move
    before: np.ndarray  # (member,): the distances of one block from the ordering
    after: np.ndarray  # (member,): and from the moved ordering
    sums: np.ndarray  # (member,): weighted sums over the blocks so far


def list_scratch(n_items: int) -> ListScratch:
    return ListScratch(
        moved=np.zeros(n_items, np.int64),
        before=block_scratch(np.int16),
        after=block_scratch(np.int16),
        sums=block_scratch(np.float64),
    )


class ListedKernels(Protocol):
    """What the functions below need of a distance's kernels."""

    @property
    def scratch(self) -> ListScratch: ...

    def block_distances(self, block: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
        """Write the distance from an ordering to each ranking of a block (a row of the table)."""


@jitable
def listed_total(kernels: ListedKernels, table: np.ndarray, order: np.ndarray) -> float:
    """The weighted total of the distances from the list to an ordering."""
    distances = kernels.scratch.before
    sums = kernels.scratch.sums
    clear_sums(sums)
    for row in range(len(table)):
        kernels.block_distances(table[row], order, distances)
        for member in range(BLOCK_SIZE):
            sums[member] += table[row, member] * distances[member]
    return add_up(sums)


@jitable
def listed_swap_change(
    kernels: ListedKernels, table: np.ndarray, order: np.ndarray, source: int, target: int
) -> float:
    """The change in that total when the items at two positions are exchanged."""
    moved = kernels.scratch.moved
    for position in range(len(order)):
        moved[position] = order[position]
    moved[source] = order[target]
    moved[target] = order[source]
    return _change(kernels, table, order, moved)


@jitable
def listed_shift_change(
    kernels: ListedKernels, table: np.ndarray, order: np.ndarray, source: int, target: int
) -> float:
    """The change in that total when one item moves, and those between close the gap."""
    moved = kernels.scratch.moved
    for position in range(len(order)):
        if source <= position < target:
            moved[position] = order[position + 1]
        elif target < position <= source:
            moved[position] = order[position - 1]
        else:
            moved[position] = order[position]
    moved[target] = order[source]
    return _change(kernels, table, order, moved)


@jitable
def _change(
    kernels: ListedKernels, table: np.ndarray, order: np.ndarray, moved: np.ndarray
) -> float:
    """The total distance to ``moved`` less that to ``order``."""
    before = kernels.scratch.before
    after = kernels.scratch.after
    sums = kernels.scratch.sums
    clear_sums(sums)
    for row in range(len(table)):
        kernels.block_distances(table[row], order, before)
        kernels.block_distances(table[row], moved, after)
        for member in range(BLOCK_SIZE):
            sums[member] += table[row, member] * (after[member] - before[member])
    return add_up(sums)


@jitable
def clear_sums(sums: np.ndarray) -> None:
    """Each member has a sum of its own, since additions to a single float cannot be vectorised."""
    for member in range(BLOCK_SIZE):
        sums[member] = 0.0


@jitable
def add_up(sums: np.ndarray) -> float:
    """The total of the members' sums, added in fours so that few additions wait for another."""
    total = 0.0
    for member in range(0, BLOCK_SIZE, 4):
        total += (sums[member] + sums[member + 1]) + (sums[member + 2] + sums[member + 3])
    return total
