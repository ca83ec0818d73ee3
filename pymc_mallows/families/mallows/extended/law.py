"""Z*, moments and probabilities: exact where the lattice is small enough, and estimated beyond."""

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.families.mallows.distances.spearman_series import cumulants
from pymc_mallows.families.mallows.extended.centre import Centre, sorted_centre
from pymc_mallows.families.mallows.extended.lattice import Solution, solve
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS, MOST_EDGES, pruned_lattice
from pymc_mallows.families.mallows.extended.saddle import balance, expanded_log_total
from pymc_mallows.families.mallows.extended.sampled import (
    MOST_PATHS,
    refined_solution,
    sampled_solution,
)

_FEW_PATHS = 1000  # enough for gradients


def extended_log_z(eta: float, rho0: ArrayLike) -> float:
    """log Z*."""
    centre = sorted_centre(rho0)
    if centre.is_vertex:
        return float(cumulants(np.array([min(eta, 1e290)]), centre.n_items)[0, 0])
    return log_total(centre, eta) - eta * centre.nearest


def extended_moments(eta: float, rho0: ArrayLike) -> tuple[float, float, np.ndarray]:
    """log Z*, the mean of |rho - rho0|^2, and the mean rank of each item."""
    centre = sorted_centre(rho0)
    if eta == 0:
        total, excess = centre.near_uniform(0.0)
        return total, centre.nearest + excess, np.full(centre.n_items, (centre.n_items + 1) / 2)
    solved = solution(centre, eta, _FEW_PATHS)
    table = solved.placements(centre)
    mean_ranks = (np.arange(1.0, centre.n_items + 1) @ table / centre.sizes)[centre.group]
    if centre.is_vertex and centre.n_items > EXACT_ITEMS:
        log_z, mean, _ = cumulants(np.array([min(eta, 1e290)]), centre.n_items)[0]
        return log_z, mean, mean_ranks
    excess = float(np.vdot(table, centre.placement_excess))
    return solved.log_total - eta * centre.nearest, centre.nearest + excess, mean_ranks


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


def log_total(centre: Centre, eta: float) -> float:
    """The log of the sum over all rankings of exp(-eta * excess)."""
    if eta * centre.excess_variance**0.5 < 1e-3:
        return centre.near_uniform(eta)[0]
    if (solved := _affordable_solution(centre, eta)) is not None:
        return solved.log_total
    guide = balance(centre, eta)
    if (expanded := expanded_log_total(centre, guide)) is not None:
        return expanded
    return refined_solution(centre, guide, _FEW_PATHS).log_total


def rank_probabilities(solved: Solution, centre: Centre) -> np.ndarray:
    return (solved.placements(centre) / centre.sizes).T[centre.group]


def pairwise_probabilities(solved: Solution, centre: Centre) -> np.ndarray:
    pairs = solved.precedences(centre)
    np.fill_diagonal(pairs, 1.0)
    above = (pairs / (pairs + pairs.T))[np.ix_(centre.group, centre.group)]
    np.fill_diagonal(above, 0.0)
    return above


def solution(centre: Centre, eta: float, paths: int = MOST_PATHS) -> Solution:
    """The exact law, or else one sampled with at least this many paths."""
    if (solved := _affordable_solution(centre, eta)) is not None:
        return solved
    guide = balance(centre, eta)
    if (expanded := expanded_log_total(centre, guide)) is not None:
        return sampled_solution(centre, guide, paths)._replace(log_total=expanded)
    return refined_solution(centre, guide, paths)


def _affordable_solution(centre: Centre, eta: float) -> Solution | None:
    """The exact law if there are few items, or it costs less than a sampled one."""
    return exact_solution(centre, eta, MOST_EDGES if centre.n_items <= EXACT_ITEMS else 2**21)


def exact_solution(centre: Centre, eta: float, most_edges: int = MOST_EDGES) -> Solution | None:
    """The exact law, or None if its lattice is too large."""
    lattice = pruned_lattice(centre, float(eta), most_edges)
    return None if lattice is None else solve(lattice, centre, float(eta))
