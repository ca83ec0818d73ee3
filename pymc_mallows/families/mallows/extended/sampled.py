"""A sample of the lattice by sequential Monte Carlo, where even a band is too large.

The doubly stochastic matrix of ``saddle.py`` approximates the rank probabilities. The product over
the unranked items of the probability of ranking later then predicts the weight of the ways to
finish from a state. Edges are sampled in proportion to their predicted weight and divided by their
chances, so the total is unbiased. Paths that meet are merged, which removes most of the noise from
a narrow band.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.extended.builder import LatticeBuilder
from pymc_mallows.families.mallows.extended.centre import Centre
from pymc_mallows.families.mallows.extended.saddle import SinkhornScaling
from pymc_mallows.families.mallows.extended.subset_lattice import Solution, solve_weighted
from pymc_mallows.numerics.jit import kernel
from pymc_mallows.numerics.stream import uniform

MOST_PATHS = 30_000
_MOST_ITEMS_FOR_ALL_PATHS = 200  # more items get fewer paths, to keep the lattice's size
_PATHS_PER_VARIANCE = 7e5  # measured to give a standard error of about 0.003
_NEGLIGIBLE = 1e-8  # a rank probability


def sampled_solution(
    centre: Centre, scaling: SinkhornScaling, paths: float, seed: int = 0
) -> Solution:
    """Estimate the law from this many paths, or as many as the limit allows."""
    return _LatticeSampler(centre, scaling, paths, seed).run()


def refined_solution(
    centre: Centre, scaling: SinkhornScaling, paths: float, seed: int = 0
) -> Solution:
    """Estimate the law from this many paths, and again from more if log Z* needs them."""
    sampler = _LatticeSampler(centre, scaling, paths, seed)
    solved = sampler.run()
    needed = _PATHS_PER_VARIANCE * sampler.relative_variance
    if paths < MOST_PATHS and needed > paths:
        return sampled_solution(centre, scaling, needed, seed + 1)
    return solved


class _SampledEdges(NamedTuple):
    """Room for the edges out of one level."""

    source: np.ndarray
    group: np.ndarray
    weight: np.ndarray


class _LatticeSampler:
    """One sample of the lattice, grown level by level.

    Attributes
    ----------
    relative_variance : float
        Of the errors of the predictions, summed over the levels so far.
    """

    def __init__(self, centre: Centre, scaling: SinkhornScaling, paths: float, seed: int) -> None:
        self._n_items = centre.n_items
        self._paths = min(paths, MOST_PATHS * min(1.0, _MOST_ITEMS_FOR_ALL_PATHS / centre.n_items))
        self._stream = np.array([seed], np.uint64)

        # All with the axes (rank, group). A tiny chance of no rank at all keeps the ratios finite.
        at_rank = np.where(scaling.matrix > _NEGLIGIBLE, scaling.matrix, 0.0)
        with_no_rank = np.vstack([at_rank, np.full(len(centre.sizes), _NEGLIGIBLE)])
        at_or_after = np.cumsum(with_no_rank[::-1], axis=0)[::-1]
        self._odds = at_rank / at_or_after[1:]  # of taking this rank against a later one
        self._log_survival = np.log(at_or_after[1:] / at_or_after[:-1])  # of passing it up
        self._log_factor = scaling.log_factor + centre.sizes @ np.log(at_or_after[0])

        self._builder = LatticeBuilder(centre.sizes)
        self._mass = np.ones(1)  # the predicted probability of each state of the latest level
        self.relative_variance = 0.0

    def run(self) -> Solution:
        edge_weight = np.concatenate([self._add_level(rank) for rank in range(self._n_items)])
        return solve_weighted(self._builder.finish(), edge_weight, self._log_factor)

    def _add_level(self, rank: int) -> np.ndarray:
        """Sample the edges that give out one rank, and return their weights."""
        candidates = np.flatnonzero(self._odds[rank])  # the groups that may take it
        band = slice(candidates[0], candidates[-1] + 1)
        odds = self._odds[rank, band]
        # Single precision halves the cost of the two products, which are most of the work.
        unranked = np.ascontiguousarray(self._builder.unranked[:, band], dtype=np.float32)
        survival = np.exp(unranked @ self._log_survival[rank, band].astype(np.float32), dtype=float)
        total_odds = (unranked @ odds.astype(np.float32)).astype(float)

        growth = survival * total_odds  # of a state's predicted weight, over this rank
        mean_growth = self._mass @ growth
        self.relative_variance += self._mass @ (growth / mean_growth - 1) ** 2
        share_of_paths = self._mass * growth * (self._paths / mean_growth)

        room = len(self._mass) + 2 * math.ceil(self._paths)
        edges = _SampledEdges(
            source=np.empty(room, np.int32), group=np.empty(room, np.int16), weight=np.empty(room)
        )
        count = _sample_edges(self._stream, unranked, odds, total_odds, share_of_paths, edges)
        source = edges.source[:count]
        weight = edges.weight[:count] * survival[source]
        target = self._builder.add_level(source, edges.group[:count] + np.int16(band.start))
        mass = np.bincount(target, weight * self._mass[source])
        self._mass = mass / mass.sum()
        return weight


@kernel
def _sample_edges(
    stream: np.ndarray,
    unranked: np.ndarray,
    odds: np.ndarray,
    total_odds: np.ndarray,
    share_of_paths: np.ndarray,
    edges: _SampledEdges,
) -> int:
    """Give each state about its share of the paths. Returns the number of edges.

    Systematic sampling is used twice: to choose which of the states with less than one path
    survive, and to spread the paths of each state over its edges.
    """
    count = 0
    until_survivor = uniform(stream)
    for state in range(len(unranked)):
        # Rounding to whole numbers spares most states the noise of being dropped or doubled.
        share = share_of_paths[state]
        expected_paths = math.floor(share + 0.5) if share > 0.5 else 2 * share
        if expected_paths < 1.0:
            until_survivor -= expected_paths
            if until_survivor >= 0.0:
                continue
            until_survivor += 1.0

        paths_left = max(expected_paths, 1.0)
        weight_of_a_path = total_odds[state] / expected_paths
        spacing = total_odds[state] / paths_left
        until_path = uniform(stream) * spacing
        for group in range(len(odds)):
            until_path -= unranked[state, group] * odds[group]
            if until_path < 0.0:
                n_paths = math.ceil(-until_path / spacing)
                until_path += n_paths * spacing
                edges.source[count] = state
                edges.group[count] = group
                edges.weight[count] = n_paths * weight_of_a_path
                count += 1
                paths_left -= n_paths
                if paths_left <= 0:
                    break
    return count
