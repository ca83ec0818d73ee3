"""Z*, moments and probabilities: exact where the lattice is small enough, and estimated beyond."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.families.mallows.extended.centre import LARGEST_ETA, Centre, sorted_centre
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS, MOST_EDGES, pruned_lattice
from pymc_mallows.families.mallows.extended.saddle import expanded_log_total, sinkhorn_scaling
from pymc_mallows.families.mallows.extended.sampled import (
    MOST_PATHS,
    refined_solution,
    sampled_solution,
)
from pymc_mallows.families.mallows.extended.subset_lattice import Solution, solve
from pymc_mallows.families.mallows.spearman_series import cumulants

_FEW_PATHS = 1000  # enough for gradients
_AFFORDABLE_EDGES = 2**21  # a larger exact lattice costs more than a sampled one
_NEAR_UNIFORM = 1e-3  # of eta times the excess's standard deviation. Below it a series is exact


class ExtendedMoments(NamedTuple):
    """log Z*, and the means that make up its gradients."""

    log_z: float
    mean_distance: float  # of |rho - rho0|^2
    mean_ranks: np.ndarray  # of each item


def extended_log_z(eta: float, rho0: ArrayLike) -> float:
    """log Z*."""
    centre = sorted_centre(rho0)
    if centre.is_vertex:
        log_z, _ = _vertex_log_z_and_mean(eta, centre.n_items)
        return log_z
    return log_total(centre, eta) - eta * centre.least_distance


def extended_moments(eta: float, rho0: ArrayLike) -> ExtendedMoments:
    """log Z*, the mean of |rho - rho0|^2, and the mean rank of each item."""
    centre = sorted_centre(rho0)
    n = centre.n_items
    if eta == 0:
        uniform = centre.near_uniform(0.0)
        return ExtendedMoments(
            log_z=uniform.log_total,
            mean_distance=centre.least_distance + uniform.mean,
            mean_ranks=np.full(n, (n + 1) / 2),
        )

    solved = solution(centre, eta, _FEW_PATHS)
    placements = solved.placements(centre)
    mean_ranks = (np.arange(1.0, n + 1) @ placements / centre.sizes)[centre.group]
    if centre.is_vertex and n > EXACT_ITEMS:  # where log Z is more accurate than a sample
        log_z, mean_distance = _vertex_log_z_and_mean(eta, n)
    else:
        log_z = solved.log_total - eta * centre.least_distance
        mean_distance = centre.least_distance + float(np.vdot(placements, centre.placement_excess))
    return ExtendedMoments(log_z=log_z, mean_distance=mean_distance, mean_ranks=mean_ranks)


def _vertex_log_z_and_mean(eta: float, n_items: int) -> tuple[float, float]:
    """About a ranking, the law is the plain Mallows law with Spearman's distance."""
    [[log_z, mean, _]] = cumulants(np.array([min(eta, LARGEST_ETA)]), n_items)
    return float(log_z), float(mean)


def extended_rank_probabilities(eta: float, rho0: ArrayLike) -> np.ndarray:
    """The (item, rank) probabilities."""
    centre = sorted_centre(rho0)
    if eta == 0:
        return np.full((centre.n_items, centre.n_items), 1 / centre.n_items)
    return rank_probabilities(solution(centre, eta), centre)


def extended_pairwise_probabilities(eta: float, rho0: ArrayLike) -> np.ndarray:
    """``[a, b]`` is the probability that item a ranks above item b. The diagonal is 0."""
    centre = sorted_centre(rho0)
    if eta == 0:
        return (1 - np.eye(centre.n_items)) / 2
    return pairwise_probabilities(solution(centre, eta), centre)


def rank_probabilities(solved: Solution, centre: Centre) -> np.ndarray:
    """The (item, rank) probabilities of a solved lattice."""
    return (solved.placements(centre) / centre.sizes).T[centre.group]


def pairwise_probabilities(solved: Solution, centre: Centre) -> np.ndarray:
    """The (item, other) probabilities that the item ranks above the other, in a solved lattice."""
    pairs = solved.precedences(centre)
    np.fill_diagonal(pairs, 1.0)  # which gives two items of one group a half each
    above = (pairs / (pairs + pairs.T))[np.ix_(centre.group, centre.group)]
    np.fill_diagonal(above, 0.0)
    return above


def log_total(centre: Centre, eta: float) -> float:
    """The log of the sum over all rankings of exp(-eta * excess), by the first method that fits."""
    if eta * centre.excess_variance**0.5 < _NEAR_UNIFORM:
        return centre.near_uniform(eta).log_total
    solved = _affordable_solution(centre, eta)
    if solved is not None:
        return solved.log_total
    scaling = sinkhorn_scaling(centre, eta)
    expanded = expanded_log_total(centre, scaling)
    if expanded is not None:
        return expanded
    return refined_solution(centre, scaling, _FEW_PATHS).log_total


def solution(centre: Centre, eta: float, paths: int = MOST_PATHS) -> Solution:
    """The exact law, or else one sampled with at least this many paths."""
    solved = _affordable_solution(centre, eta)
    if solved is not None:
        return solved
    scaling = sinkhorn_scaling(centre, eta)
    expanded = expanded_log_total(centre, scaling)
    if expanded is not None:
        return sampled_solution(centre, scaling, paths)._replace(log_total=expanded)
    return refined_solution(centre, scaling, paths)


def exact_solution(centre: Centre, eta: float, most_edges: int = MOST_EDGES) -> Solution | None:
    """The exact law, or None if its lattice is too large."""
    lattice = pruned_lattice(centre, float(eta), most_edges)
    return None if lattice is None else solve(lattice, centre, float(eta))


def _affordable_solution(centre: Centre, eta: float) -> Solution | None:
    """The exact law if there are few items, or it costs less than a sampled one."""
    most_edges = MOST_EDGES if centre.n_items <= EXACT_ITEMS else _AFFORDABLE_EDGES
    return exact_solution(centre, eta, most_edges)
