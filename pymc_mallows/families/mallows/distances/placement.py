"""Distances that are a sum over the items of a cost for the gap between two ranks."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.distances.rows import weighted_blocks
from pymc_mallows.numerics.jit import jit_methods, jitable, kernel


@jitable
def _cost(first: int, second: int, cap: int) -> int:
    """What one item costs, given its two ranks or its two positions."""
    return min(abs(first - second), cap)


@jit_methods
class PlacementKernels(NamedTuple):
    """See ``DistanceKernels``. ``table[item, position]`` is the total cost of that placement."""

    n_items: int
    cap: int  # the most that one item can cost

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        total = 0
        for item in range(self.n_items):
            total += _cost(other[item], ranks[item], self.cap)
        return total

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        # The positions that the two items have in the other ranking.
        leaving = other[order[source]] - 1
        arriving = other[order[target]] - 1
        before = _cost(leaving, source, self.cap) + _cost(arriving, target, self.cap)
        after = _cost(leaving, target, self.cap) + _cost(arriving, source, self.cap)
        return after - before

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        total = 0.0
        for item in range(self.n_items):
            total += table[item, ranks[item] - 1]
        return total

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        leaving = order[source]
        arriving = order[target]
        change = table[leaving, target] - table[leaving, source]
        return change + (table[arriving, source] - table[arriving, target])

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        step = 1 if target > source else -1
        change = table[order[source], target] - table[order[source], source]
        for passed in range(1, abs(target - source) + 1):
            position = source + step * passed
            change += table[order[position], position - step] - table[order[position], position]
        return change


class PlacementDistance(Distance):
    """An item costs the gap between its two ranks, up to a cap.

    All such distances have one class of kernels, so a sampler is compiled once for them all.
    """

    @abstractmethod
    def _cap(self, n_items: int) -> int:
        """The most that one item can cost."""

    @abstractmethod
    def _total_costs(self, counts: np.ndarray) -> np.ndarray:
        """``counts @ placement_costs``, in time proportional to the size of ``counts``."""

    def kernels(self, n_items: int) -> PlacementKernels:
        return PlacementKernels(n_items=n_items, cap=self._cap(n_items))

    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        n_items = ranks.shape[1]
        counts = np.zeros((n_items, n_items))
        for block_ranks, block_weights in weighted_blocks(ranks, weights):
            _add_placements(counts, block_ranks, block_weights)
        return self._total_costs(counts)

    def placement_costs(self, n_items: int) -> np.ndarray:
        positions = np.arange(n_items)
        return np.minimum(np.abs(positions[:, None] - positions), self._cap(n_items))


@kernel
def _add_placements(counts: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> None:
    """Add the weight of each ranking to ``counts[item, position]``, for all its items."""
    for row in range(len(ranks)):
        for item in range(len(counts)):
            counts[item, ranks[row, item] - 1] += weights[row]
