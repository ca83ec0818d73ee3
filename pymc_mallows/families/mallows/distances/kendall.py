"""Kendall's distance: the number of pairs of items that two rankings put in opposite orders."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.families.mallows.distances.lanes import count_bits
from pymc_mallows.families.mallows.distances.rows import CERTAIN, draw_rows, weighted_batches
from pymc_mallows.numerics.jit import jit_methods, kernel
from pymc_mallows.numerics.stream import uniform


@jit_methods
class KendallKernels(NamedTuple):
    """``table[a, b]`` is the weight of the rankings that put item a above item b."""

    n_items: int
    scratch: np.ndarray

    def between(self, other: np.ndarray, ranks: np.ndarray) -> int:
        n, scratch = self.n_items, self.scratch
        for item in range(n):
            scratch[ranks[item] - 1] = other[item] - 1
        # Each pass counts the inversions whose smaller rank is one of 32 that share a word.
        total = 0
        for word in range((n + 31) >> 5):
            seen = higher = 0
            for position in range(n):
                rank = scratch[position]
                inside = rank >> 5 == word
                total += inside * (higher + count_bits(seen >> (rank & 31)))
                seen |= inside << (rank & 31)
                higher += rank >> 5 > word
        return total

    def swap_change(
        self, other: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> int:
        first, last = min(source, target), max(source, target)
        upper, lower = other[order[first]], other[order[last]]
        change = 1 if upper < lower else -1
        for position in range(first + 1, last):
            passed = other[order[position]]
            change += 2 * (int(upper < passed) - int(lower < passed))
        return change

    def table_total(self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray) -> float:
        total = 0.0
        for position in range(1, self.n_items):
            item, against = order[position], 0.0
            for above in range(position):
                against += table[item, order[above]]
            total += against
        return total

    def table_swap_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        first, last = min(source, target), max(source, target)
        upper, lower = order[first], order[last]
        change = table[upper, lower] - table[lower, upper]
        for position in range(first + 1, last):
            change += 2.0 * (table[upper, order[position]] - table[lower, order[position]])
        return change

    def table_shift_change(
        self, table: np.ndarray, ranks: np.ndarray, order: np.ndarray, source: int, target: int
    ) -> float:
        step, item = 1 if target > source else -1, order[source]
        weight = table[item, order[target]] + table[order[target], item]
        margin = 0.0
        for passed in range(1, abs(target - source) + 1):
            margin += 2.0 * table[item, order[source + step * passed]] - weight
        return step * margin


class Kendall(Distance):
    """Item j overtakes 0 to j of the items before it, by independent truncated geometric laws."""

    name = "kendall"
    inversion_cost = 1

    def kernels(self, n_items: int) -> KendallKernels:
        return KendallKernels(n_items, np.zeros(n_items, np.int64))

    def tabulate(self, ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        wins = np.zeros((ranks.shape[1], ranks.shape[1]))
        for batch in weighted_batches(ranks, weights):
            _add_wins(wins, *batch)
        return wins

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        # Running sums of positive terms, because the closed forms cancel at small theta.
        overtaken = np.arange(1.0, n_items)
        terms = np.exp(-np.outer(theta, overtaken))
        moved, first, second = (np.cumsum(terms * overtaken**power, axis=1) for power in range(3))
        mean = first / (1 + moved)
        parts = np.log1p(moved), mean, second / (1 + moved) - mean**2
        return np.column_stack([part.sum(axis=1) for part in parts])

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        return draw_rows(_draw, rng, n_items, size, min(float(theta), CERTAIN))


@kernel
def _add_wins(wins: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> None:
    for row in range(len(ranks)):
        weight = weights[row]
        for a in range(len(wins)):
            rank = ranks[row, a]
            for b in range(len(wins)):
                wins[a, b] += weight if rank < ranks[row, b] else 0.0


@kernel
def _draw(stream: np.ndarray, out: np.ndarray, theta: float) -> None:
    """Repeated insertion. It builds an ordering, which has the same law as its ranking."""
    n = out.shape[1]
    cumulative, total = np.empty(n), 0.0
    for overtaken in range(n):
        total += math.exp(-theta * overtaken)
        cumulative[overtaken] = total
    for row in range(len(out)):
        for item in range(n):
            mass, overtaken = uniform(stream) * cumulative[item], 0
            while cumulative[overtaken] < mass:
                out[row, item - overtaken] = out[row, item - overtaken - 1]
                overtaken += 1
            out[row, item - overtaken] = item + 1
