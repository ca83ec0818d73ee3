"""Spearman's distance: the sum of the squared differences of the ranks."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows import spearman_series
from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.extended import draw_extended
from pymc_mallows.families.mallows.normaliser import Normaliser
from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class SpearmanKernels(NamedTuple):
    """See ``DistanceKernels``.

    The total distance is linear in the ranks. So a table has one row: a slope for each item, and
    then the intercept.
    """

    n_items: int

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        total = 0
        for item in range(self.n_items):
            total += (other[item] - ranks[item]) ** 2
        return total

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        return 2 * (target - source) * (other[order[target]] - other[order[source]])

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        slopes = table[0]
        total = slopes[self.n_items]  # the intercept
        for item in range(self.n_items):
            total += slopes[item] * ranks[item]
        return total

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        slopes = table[0]
        return (target - source) * (slopes[order[source]] - slopes[order[target]])

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        slopes = table[0]
        step = 1 if target > source else -1
        change = (target - source) * slopes[order[source]]
        for passed in range(1, abs(target - source) + 1):
            change -= step * slopes[order[source + step * passed]]
        return change


class Spearman(Distance):
    """The extended Mallows law, where its centre is a ranking."""

    name = "spearman"

    def kernels(self, n_items: int) -> SpearmanKernels:
        return SpearmanKernels(n_items=n_items)

    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The rows may also be points of the permutohedron."""
        n = ranks.shape[1]
        squared_norms = np.einsum("mi,mi->m", ranks, ranks, dtype=float)
        consensus_squared_norm = n * (n + 1) * (2 * n + 1) / 6
        intercept = weights @ (squared_norms + consensus_squared_norm)
        slopes = -2.0 * np.einsum("m,mi->i", weights, ranks, dtype=float)
        return np.append(slopes, intercept)[None]

    def tabulate_means(self, mean_ranks: np.ndarray, n_assessors: float) -> np.ndarray:
        """The table of any rankings that have these means."""
        n = len(mean_ranks)
        squared_norm = n * (n + 1) * (2 * n + 1) / 6
        return 2 * n_assessors * np.append(-mean_ranks, squared_norm)[None]

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        return spearman_series.cumulants(theta, n_items)

    def normaliser(self, n_items: int) -> Normaliser:
        self.check_size(n_items)
        return spearman_series.spearman_normaliser(int(n_items))

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        return draw_extended(rng, theta, np.arange(1.0, n_items + 1), size)

    def placement_costs(self, n_items: int) -> np.ndarray:
        return np.subtract.outer(np.arange(n_items), np.arange(n_items)) ** 2
