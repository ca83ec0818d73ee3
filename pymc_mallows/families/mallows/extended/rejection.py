"""Exact draws with almost no set-up, by rejection.

Ranks are given out in turn. With F the items still unranked at rank k, a product
``C[k] * prod(U[k, j] for j in F)`` bounds the total weight of the ways to finish. Each next item is
chosen with its share of the bound, and what the shares leave over means starting again.

Let ``x[j] = weight[k, j] / U[k + 1, j]`` and ``U[k, j] = U[k + 1, j] * growth(x[j])``. The shares
are ``e * x[j] / prod(growth(x))``. They sum to at most 1 for every F, whatever the scale of each
row, because growth(x) is at least exp(x) up to 1 and is e * x above it.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import uniform

_TUNING_PASSES = 5
_NEGLIGIBLE = 1e-18


class Rejection:
    """A sampler for one law."""

    def __init__(self, centre: Centre, eta: float) -> None:
        excess = centre.placement_excess.repeat(centre.sizes, axis=1)
        weights = np.exp(np.maximum(-eta * excess, -200.0))
        self._order = centre.order
        self._appeal, self._shrinkage = np.empty_like(weights), np.empty_like(weights)
        _tune(weights, _TUNING_PASSES, self._appeal, self._shrinkage)
        # The items past a rank's end are too far down to take it, and need no scan.
        n = centre.n_items
        self._ends = np.maximum.accumulate(n - (self._appeal[:, ::-1] > _NEGLIGIBLE).argmax(axis=1))
        self.scanned = self._ends.sum() / n - (n - 1) / 2  # items in a step, on average

    def draw(self, stream: np.ndarray, steps: int, ranks: np.ndarray) -> int:
        """Fill the first rows of ``ranks`` in about this many steps. Returns how many."""
        return _draw(stream, self._appeal, self._shrinkage, self._ends, self._order, steps, ranks)


@kernel
def _tune(weights: np.ndarray, passes: int, appeal: np.ndarray, shrinkage: np.ndarray) -> None:
    """Scale the rows towards the least bound, where each expects the x of F to sum to 1."""
    n = len(weights)
    space = np.empty((3, n))
    scales, bound, unranked = space[0], space[1], space[2]
    for rank in range(n):
        total = 0.0
        for j in range(n):
            total += weights[rank, j]
        scales[rank] = 1.0 / total
    for _ in range(passes):
        for j in range(n):
            bound[j], unranked[j] = 1e-100, 1.0
        for rank in range(n - 1, -1, -1):
            for j in range(n):
                x = scales[rank] * weights[rank, j] / bound[j]
                series = 1.0 + x * (1.0 + x * (0.5 + x * (1 / 6 + x * (math.e - 8 / 3))))
                growth = series if x < 1.0 else math.e * x
                appeal[rank, j], shrinkage[rank, j] = x, 1.0 / growth
                bound[j] *= growth
        for rank in range(n):
            expected = 0.0
            for j in range(n):
                chance = unranked[j] * min(appeal[rank, j], 1.0)
                expected += chance
                unranked[j] -= chance
            scales[rank] /= math.sqrt(min(max(expected, 0.25), 4.0))


@kernel
def _draw(
    stream: np.ndarray,
    appeal: np.ndarray,
    shrinkage: np.ndarray,
    ends: np.ndarray,
    order: np.ndarray,
    steps: int,
    ranks: np.ndarray,
) -> int:
    n, done, end = len(order), 0, len(order)
    free = np.empty(n, np.uint32)
    while done < len(ranks) and steps > 0:  # an attempt is never cut short, which would bias it
        for j in range(end):
            free[j] = j
        for rank in range(n):
            steps -= 1
            total, scale, end = 0.0, math.e, ends[rank]
            for i in range(rank, end):
                total += appeal[rank, free[i]]
                scale *= shrinkage[rank, free[i]]
            until = uniform(stream) / scale
            if until >= total:
                break
            chosen = rank
            while chosen < end - 1 and until >= appeal[rank, free[chosen]]:
                until -= appeal[rank, free[chosen]]
                chosen += 1
            free[rank], free[chosen] = free[chosen], free[rank]
        else:
            for rank in range(n):
                ranks[done, order[free[rank]]] = rank + 1
            done += 1
    return done
