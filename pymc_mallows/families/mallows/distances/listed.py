"""Distances with no sufficient table, which keep the weighted list of distinct rankings.

A row of the table is a block of ``LANES`` rankings: their weights, and then for each item their
ranks less one, as 16-bit lanes. Kernels work on a whole block at once. Spare lanes are all zero.
"""

from typing import Protocol

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.distances.lanes import (
    LANES,
    WORDS,
    aligned_zeros,
    dot,
    load,
    subtract,
)
from pymc_mallows.families.mallows.distances.rows import weighted_blocks
from pymc_mallows.numerics.jit import jitable, kernel


class ListedKernels(Protocol):
    def block_distances(self, table: np.ndarray, row: int, order: np.ndarray) -> np.ndarray:
        """The distances from an ordering to the rankings of one block, as lanes."""


class ListedDistance(Distance):
    def move_cost(self, table: np.ndarray) -> float:
        return 30 + table.size / 2

    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        n_items = ranks.shape[1]
        self.check_size(max(n_items, 2))
        listed, totals = np.empty(ranks.shape, np.int16), np.zeros(len(ranks))
        slots, count = np.zeros(2 << len(ranks).bit_length(), np.int32), 0
        for batch in weighted_blocks(ranks, weights):
            count = _merge(listed, totals, slots, count, *batch)
        table = aligned_zeros(max(-(-count // LANES), 1), LANES + WORDS * n_items)
        _pack(table, table.view(np.int16), listed[:count], totals)
        return table


@jitable
def ranks_of(table: np.ndarray, row: int, item: int) -> np.ndarray:
    """The ranks, less one, that the rankings of a block give to an item."""
    return load(table, row, LANES + WORDS * item)


@jitable
def listed_total(kernels: ListedKernels, table: np.ndarray, order: np.ndarray) -> float:
    total = 0.0
    for row in range(len(table)):
        total += dot(table, row, 0, kernels.block_distances(table, row, order))
    return total


@jitable
def listed_change(
    kernels: ListedKernels, table: np.ndarray, order: np.ndarray, moved: np.ndarray
) -> float:
    """The total distance to ``moved`` less that to ``order``."""
    change = 0.0
    for row in range(len(table)):
        after = kernels.block_distances(table, row, moved)
        change += dot(table, row, 0, subtract(after, kernels.block_distances(table, row, order)))
    return change


@jitable
def write_swapped(moved: np.ndarray, order: np.ndarray, source: int, target: int) -> None:
    for position in range(len(order)):
        moved[position] = order[position]
    moved[source], moved[target] = order[target], order[source]


@jitable
def write_shifted(moved: np.ndarray, order: np.ndarray, source: int, target: int) -> None:
    for position in range(len(order)):
        step = int(source <= position < target) - int(target < position <= source)
        moved[position] = order[position + step]
    moved[target] = order[source]


@kernel
def _merge(
    listed: np.ndarray,
    totals: np.ndarray,
    slots: np.ndarray,
    count: int,
    ranks: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Add rankings to the first ``count`` of a list. ``slots`` is its hash table, from 1."""
    n, mask = ranks.shape[1], len(slots) - 1
    for row in range(len(ranks)):
        if weights[row] == 0.0:
            continue
        code = np.uint64(0)
        for item in range(n):
            listed[count, item] = ranks[row, item]
            code = (code + np.uint64(ranks[row, item])) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        slot = np.int64(code) & mask
        while True:
            if slots[slot] == 0:
                count += 1
                slots[slot] = count
            entry, agreed = slots[slot] - 1, 0
            while agreed < n and listed[entry, agreed] == ranks[row, agreed]:
                agreed += 1
            if agreed == n:
                totals[entry] += weights[row]
                break
            slot = (slot + 1) & mask
    return count


@kernel
def _pack(table: np.ndarray, shorts: np.ndarray, listed: np.ndarray, totals: np.ndarray) -> None:
    for entry in range(len(listed)):
        row, lane = entry // LANES, entry % LANES
        table[row, lane] = totals[entry]
        for item in range(listed.shape[1]):
            shorts[row, LANES * (4 + item) + lane] = listed[entry, item] - 1
