"""Hamming's distance: the number of items to which two rankings give different ranks."""

import functools
import math

import numpy as np
from scipy import special

from pymc_mallows.families.mallows.distances.counts import (
    cumulants_from_counts,
    cumulative_shares,
    first_above,
)
from pymc_mallows.families.mallows.distances.placement import PlacementDistance
from pymc_mallows.families.mallows.distances.rows import CERTAIN, draw_rows
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import below, uniform


class Hamming(PlacementDistance):
    name = "hamming"

    def _cap(self, n_items: int) -> int:
        return 1

    def _total_costs(self, counts: np.ndarray) -> np.ndarray:
        return counts.sum(axis=1, keepdims=True) - counts

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        return cumulants_from_counts(np.asarray(theta, float), _log_counts(n_items))

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        """Pin some items, and shuffle the rest.

        An item in its place weighs e^theta = 1 + (e^theta - 1). Expanding the product over such
        items gives each pinned set a factor e^theta - 1 an item, and leaves the others free.
        """
        pinned = np.arange(n_items + 1.0)
        odds = math.expm1(min(theta, CERTAIN))
        shares = cumulative_shares(special.xlogy(pinned, odds) - special.gammaln(pinned + 1))
        return draw_rows(_draw, rng, n_items, size, shares)


@functools.lru_cache(maxsize=64)
def _log_counts(n_items: int) -> np.ndarray:
    """Choose the displaced items, and derange them."""
    counts, derangements = [], 1
    for displaced in range(n_items + 1):
        counts.append(math.comb(n_items, displaced) * derangements)
        derangements = (displaced + 1) * derangements - (-1) ** displaced
    return np.array([math.log(count) if count else -math.inf for count in counts])


@kernel
def _draw(stream: np.ndarray, out: np.ndarray, pinned_shares: np.ndarray) -> None:
    n = out.shape[1]
    free = np.empty(n, np.int64)
    for row in range(len(out)):
        n_free, found = n - first_above(pinned_shares, uniform(stream)), 0
        for item in range(n):
            out[row, item], free[found] = item + 1, item
            found += below(stream, n - item) < n_free - found
        for index in range(1, found):
            item, partner = free[index], free[below(stream, index + 1)]
            out[row, item], out[row, partner] = out[row, partner], out[row, item]
