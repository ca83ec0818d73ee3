"""Spearman's footrule: the sum of the absolute differences of the ranks.

Cut the consensus after its first i items. If k of them have ranks beyond the cut, k ranks before
it are open too, and the cut adds 2k to the distance. From one cut to the next, k rises in one
way, stays in 2k + 1 ways and falls in k^2 ways, so sums over rankings are sums over these paths.
A path falls from k as often as it rises to k, so each of the two steps is given a factor k. That
keeps the weights at one cut within the range of a float.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.distances.placement import PlacementDistance
from pymc_mallows.families.mallows.distances.rows import draw_rows
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import below, uniform

_NEGLIGIBLE = 1e-150  # beside the weight of k = 0


class Footrule(PlacementDistance):
    name = "footrule"

    def _cap(self, n_items: int) -> int:
        return n_items

    def _total_costs(self, counts: np.ndarray) -> np.ndarray:
        costs = np.zeros_like(counts)
        costs[:, 1:] += counts[:, :-1].cumsum(axis=1).cumsum(axis=1)
        costs[:, -2::-1] += counts[:, :0:-1].cumsum(axis=1).cumsum(axis=1)
        return costs

    def cumulants(self, theta: np.ndarray, n_items: int) -> np.ndarray:
        out, paths = np.empty((len(theta), 3)), _Paths(n_items)
        moments = np.zeros((4, paths.weights.shape[1]))
        for row, value in zip(out, theta, strict=True):
            paths.weigh(value)
            _cumulants(paths.weights, paths.heights, moments, row)
        return out

    def draw(self, rng: np.random.Generator, theta: float, n_items: int, size: int) -> np.ndarray:
        paths = _Paths(n_items)
        paths.weigh(theta)
        return draw_rows(_draw, rng, n_items, size, paths.weights)


class _Paths:
    """``weights[cut, k + 1]`` is the weight of the paths to k at a cut, over that of those to 0.

    Only k <= ``heights[cut]`` counts. The cell before those and the two after them hold zero.
    """

    def __init__(self, n_items: int) -> None:
        self.weights = np.empty((n_items + 1, n_items // 2 + 4))
        self.heights = np.empty(n_items + 1, np.int64)

    def weigh(self, theta: float) -> None:
        _weigh(self.weights, self.heights, float(theta))


@jitable
def _arrivals(weights: np.ndarray, cut: int, k: int) -> tuple[float, float, float]:
    """The weights of the paths that rise to k, stay at k and fall to k after a cut."""
    return k * weights[cut, k], (2 * k + 1) * weights[cut, k + 1], (k + 1) * weights[cut, k + 2]


@kernel
def _weigh(weights: np.ndarray, heights: np.ndarray, theta: float) -> None:
    n = len(heights) - 1
    decay = np.empty(n // 2 + 1)
    for k in range(len(decay)):
        decay[k] = math.exp(-2.0 * k * theta) if k else 1.0
    height = 0
    for cut in range(n + 1):
        if cut:
            height, scale = min(height + 1, n - cut), 1.0 / (1.0 + weights[cut - 1, 2])
            for k in range(height + 1):
                rise, stay, fall = _arrivals(weights, cut - 1, k)
                weights[cut, k + 1] = (rise + stay + fall) * scale * decay[k]
        weights[cut, 0], weights[cut, 1] = 0.0, 1.0
        while weights[cut, height + 1] < _NEGLIGIBLE:
            height -= 1
        heights[cut] = height
        weights[cut, height + 2] = weights[cut, height + 3] = 0.0


@kernel
def _cumulants(
    weights: np.ndarray, heights: np.ndarray, moments: np.ndarray, out: np.ndarray
) -> None:
    """Carry the mean and the variance of the paths to each k, which needs no large differences."""
    mean, variance, next_mean, next_variance = moments[0], moments[1], moments[2], moments[3]
    log_z = mean[1] = variance[1] = 0.0
    for cut in range(len(heights) - 1):
        log_z += math.log1p(weights[cut, 2])
        for k in range(heights[cut + 1] + 1):
            rise, stay, fall = _arrivals(weights, cut, k)
            scale = 1.0 / (rise + stay + fall)
            centre = (rise * mean[k] + stay * mean[k + 1] + fall * mean[k + 2]) * scale
            low, level, high = mean[k] - centre, mean[k + 1] - centre, mean[k + 2] - centre
            next_mean[k + 1] = centre + 2 * k
            next_variance[k + 1] = scale * (
                rise * (variance[k] + low * low)
                + stay * (variance[k + 1] + level * level)
                + fall * (variance[k + 2] + high * high)
            )
        mean, variance, next_mean, next_variance = next_mean, next_variance, mean, variance
    out[0], out[1], out[2] = log_z, mean[1], variance[1]


@kernel
def _draw(stream: np.ndarray, out: np.ndarray, weights: np.ndarray) -> None:
    """Walk a path from its end, and match open items to open ranks uniformly."""
    n = out.shape[1]
    items, ranks = np.empty(n + 1, np.int64), np.empty(n + 1, np.int64)
    for row in range(len(out)):
        k = 0
        for cut in range(n - 1, -1, -1):
            closes, stays, opens = _arrivals(weights, cut, k)
            mass = uniform(stream) * (closes + stays + opens)
            items[k], ranks[k] = cut, cut + 1
            if mass < closes:
                item, rank = below(stream, k), below(stream, k)
                out[row, items[item]], out[row, cut] = cut + 1, ranks[rank]
                k -= 1
                items[item], ranks[rank] = items[k], ranks[k]
            elif mass <= closes + stays:
                # One match, of the new item to any open rank or of an older item to the new rank.
                way = below(stream, 2 * k + 1)
                item, rank = (k, way) if way <= k else (way - k - 1, k)
                out[row, items[item]] = ranks[rank]
                items[item], ranks[rank] = items[k], ranks[k]
            else:
                k += 1
