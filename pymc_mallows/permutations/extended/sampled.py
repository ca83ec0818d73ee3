"""A sample of the lattice, where even a band is too large.

Z* is a permanent. Scaled to be doubly stochastic, its matrix approximates the rank probabilities,
and the product over the unranked items of the probability of ranking later predicts a state's
future. Edges are sampled in proportion to their predicted weight and weighted by their chances,
so the total is unbiased. Paths that meet are merged, which removes most noise from a narrow band.
"""

import math

import numpy as np

from pymc_mallows.permutations.extended.centre import Centre
from pymc_mallows.permutations.extended.lattice import Growth, Solution, sum_paths
from pymc_mallows.permutations.jit import kernel
from pymc_mallows.permutations.stream import uniform

MOST_PATHS = 20_000  # up to 200 items; fewer beyond, to keep the lattice's size
_PATHS_FOR_SPREAD = 5e5  # measured to give a standard error of 0.004 or less
_NEGLIGIBLE = 1e-13


def sampled_solution(centre: Centre, eta: float, least_paths: float, seed: int = 0) -> Solution:
    """Estimate the law, from as many paths as log Z* needs and at least ``least_paths``."""
    guide, most = balance(centre, eta), MOST_PATHS * min(1.0, 200 / centre.n_items)
    paths = min(least_paths, most)
    solved, spread = _sample(centre, *guide, paths, seed)
    if (needed := min(_PATHS_FOR_SPREAD * spread, most)) > paths:
        solved, _ = _sample(centre, *guide, needed, seed + 1)
    return solved


def _sample(
    centre: Centre, balanced: np.ndarray, log_factor: float, paths: float, seed: int
) -> tuple[Solution, float]:
    """Also returns the relative variance of the guide's errors, summed over the levels."""
    later = np.cumsum(np.vstack([balanced, np.full_like(balanced[0], _NEGLIGIBLE)])[::-1], axis=0)
    later = later[::-1]
    appeal, log_waits = balanced / later[1:], np.log(later[1:] / later[:-1])
    log_factor += centre.sizes @ np.log(later[0])
    growth, mass, weights = Growth(centre.sizes), np.ones(1), []
    stream, spread = np.array([seed], np.uint64), 0.0
    for rank in range(centre.n_items):
        low, high = np.flatnonzero(balanced[rank])[[0, -1]]
        band = slice(low, high + 1)
        left = np.ascontiguousarray(growth.left[:, band], dtype=float)
        waits = np.exp(left @ log_waits[rank, band])
        gain = waits * (left @ appeal[rank, band])
        total = mass @ gain
        spread += mass @ (gain / total - 1) ** 2
        room = len(mass) + 2 * math.ceil(paths)
        source, group, weight = np.empty(room, np.int32), np.empty(room, np.int16), np.empty(room)
        count = _children(
            left, appeal[rank, band], mass * gain * (paths / total), stream, source, group, weight
        )
        source = source[:count]
        weights.append(weight[:count] * waits[source])
        target = growth.extend(source, group[:count] + np.int16(low))
        mass = np.bincount(target, weights[-1] * mass[source])
        mass /= mass.sum()
    lattice = growth.finish(np.concatenate(weights))
    return sum_paths(lattice, np.ones(len(lattice.parent)), log_factor), spread


def balance(centre: Centre, eta: float) -> tuple[np.ndarray, float]:
    """Scale exp(-eta * excess) so that each rank and item sums to 1, by Newton's method.

    Returns the (rank, group) matrix, and the log of the factor taken out of its permanent.
    """
    log_matrix, sizes = -min(eta, 1e290) * centre.placement_excess, centre.sizes

    def scaled(log_rows: np.ndarray) -> tuple[np.ndarray, float]:
        logs = log_matrix + log_rows[:, None]
        peaks = logs.max(axis=0)
        matrix = np.exp(np.maximum(logs - peaks, -100.0))
        columns = matrix.sum(axis=0)
        return matrix / columns, sizes @ (peaks + np.log(columns)) - log_rows.sum()

    log_rows = np.zeros(centre.n_items)
    matrix, log_factor = scaled(log_rows)
    for _ in range(50):
        rows = matrix @ sizes
        if np.abs(np.cumsum(rows - 1)).max() < 1e-4:
            break
        step = np.linalg.solve(np.diag(rows + 1e-9) - (matrix * sizes) @ matrix.T, 1 - rows)
        for _ in range(40):
            if (trial := scaled(log_rows + step))[1] <= log_factor:
                log_rows, (matrix, log_factor) = log_rows + step, trial
                break
            step /= 2
    return np.where(matrix > _NEGLIGIBLE, matrix, 0.0), log_factor


@kernel
def _children(
    left: np.ndarray,
    appeal: np.ndarray,
    deserved: np.ndarray,
    stream: np.ndarray,
    source: np.ndarray,
    group: np.ndarray,
    weight: np.ndarray,
) -> int:
    """Give each state about the number of edges that it deserves, by systematic sampling."""
    count, lottery = 0, uniform(stream)
    for state in range(len(left)):
        # Rounding to whole numbers spares most states the noise of being dropped or doubled.
        quota = math.floor(deserved[state] + 0.5) if deserved[state] > 0.5 else 2 * deserved[state]
        if quota < 1.0:
            lottery -= quota
            if lottery >= 0.0:
                continue
            lottery += 1.0
        total = 0.0
        for g in range(len(appeal)):
            total += left[state, g] * appeal[g]
        unit, spacing = total / quota, total / max(quota, 1.0)
        until = uniform(stream) * spacing
        for g in range(len(appeal)):
            until -= left[state, g] * appeal[g]
            if until < 0.0:
                hits = math.ceil(-until / spacing)
                until += hits * spacing
                source[count], group[count], weight[count] = state, g, hits * unit
                count += 1
    return count
