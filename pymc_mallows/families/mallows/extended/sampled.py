"""A sample of the lattice, where even a band is too large.

The doubly stochastic matrix of ``saddle.py`` approximates the rank probabilities,
and the product over the unranked items of the probability of ranking later predicts a state's
future. Edges are sampled in proportion to their predicted weight and weighted by their chances,
so the total is unbiased. Paths that meet are merged, which removes most noise from a narrow band.
"""

import math

import numpy as np

from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.lattice import Growth, Solution, sum_paths
from pymc_mallows.families.mallows.extended.saddle import Balance
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import uniform

MOST_PATHS = 30_000  # up to 200 items; fewer beyond, to keep the lattice's size
_PATHS_FOR_SPREAD = 7e5  # measured to give a standard error of about 0.003
_NEGLIGIBLE = 1e-8


def sampled_solution(centre: Centre, guide: Balance, paths: float, seed: int = 0) -> Solution:
    """Estimate the law from this many paths, or as many as the limit allows."""
    return _sample(centre, guide, paths, seed)[0]


def refined_solution(centre: Centre, guide: Balance, paths: float, seed: int = 0) -> Solution:
    """The same, with more paths if log Z* needs them."""
    solved, spread = _sample(centre, guide, paths, seed)
    if paths < MOST_PATHS and (needed := _PATHS_FOR_SPREAD * spread) > paths:
        return sampled_solution(centre, guide, needed, seed + 1)
    return solved


def _sample(centre: Centre, guide: Balance, paths: float, seed: int) -> tuple[Solution, float]:
    """Also returns the relative variance of the guide's errors, summed over the levels."""
    paths = min(paths, MOST_PATHS * min(1.0, 200 / centre.n_items))
    balanced = np.where(guide.matrix > _NEGLIGIBLE, guide.matrix, 0.0)
    later = np.cumsum(np.vstack([balanced, np.full_like(balanced[0], _NEGLIGIBLE)])[::-1], axis=0)
    later = later[::-1]
    appeal, log_waits = balanced / later[1:], np.log(later[1:] / later[:-1])
    log_factor = guide.log_factor + centre.sizes @ np.log(later[0])
    growth, mass, weights = Growth(centre.sizes), np.ones(1), []
    stream, spread = np.array([seed], np.uint64), 0.0
    for rank in range(centre.n_items):
        low, high = np.flatnonzero(balanced[rank])[[0, -1]]
        band = slice(low, high + 1)
        left = np.ascontiguousarray(growth.left[:, band], dtype=np.float32)
        waits = np.exp(left @ log_waits[rank, band].astype(np.float32), dtype=float)
        totals = (left @ appeal[rank, band].astype(np.float32)).astype(float)
        gain = waits * totals
        total = mass @ gain
        spread += mass @ (gain / total - 1) ** 2
        room = len(mass) + 2 * math.ceil(paths)
        source, group, weight = np.empty(room, np.int32), np.empty(room, np.int16), np.empty(room)
        count = _children(
            left,
            appeal[rank, band],
            totals,
            mass * gain * (paths / total),
            stream,
            source,
            group,
            weight,
        )
        source = source[:count]
        weights.append(weight[:count] * waits[source])
        target = growth.extend(source, group[:count] + np.int16(low))
        mass = np.bincount(target, weights[-1] * mass[source])
        mass /= mass.sum()
    lattice = growth.finish(np.concatenate(weights))
    return sum_paths(lattice, np.ones(len(lattice.parent)), log_factor), spread


@kernel
def _children(
    left: np.ndarray,
    appeal: np.ndarray,
    totals: np.ndarray,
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
        wanted = max(quota, 1.0)
        unit, spacing = totals[state] / quota, totals[state] / wanted
        until = uniform(stream) * spacing
        for g in range(len(appeal)):
            until -= left[state, g] * appeal[g]
            if until < 0.0:
                hits = math.ceil(-until / spacing)
                until += hits * spacing
                source[count], group[count], weight[count] = state, g, hits * unit
                count, wanted = count + 1, wanted - hits
                if wanted <= 0:
                    break
    return count
