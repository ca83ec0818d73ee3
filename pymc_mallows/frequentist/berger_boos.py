"""An upper confidence bound on phi that holds whatever the true ranking is."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import optimize, special

from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.frequentist.tails import SumLaw
from pymc_mallows.frequentist.tally import Tally

_FFT_BUDGET = 100_000


def phi_upper_bound(counted: Tally, miss: float, rng: np.random.Generator) -> float:
    """A bound that is under the true phi with probability at most ``miss``.

    Each half of the assessors is measured against the other half's Borda order. The distance to
    a ranking fitted to the same assessors would be too small.
    """
    rankings = counted.complete_rankings("Berger-Boos")
    size, other_size = len(rankings) // 2, (len(rankings) + 1) // 2
    if not size:
        return 1.0
    # At random, because files often list equal ballots together.
    half = rankings.select(rng.permutation(len(rankings)) < size).pairwise_wins().to_numpy()
    other = counted.wins - half
    return min(_bound(half, size, other, miss / 2), _bound(other, other_size, half, miss / 2))


def _bound(wins: np.ndarray, assessors: int, other_wins: np.ndarray, miss: float) -> float:
    """The largest phi under which so small a total distance has probability ``miss``."""
    n = len(wins)
    order = np.argsort(-other_wins.sum(axis=1), kind="stable")
    ordered = wins[np.ix_(order, order)]
    log_chance: Callable[[float], float]
    if n * np.sqrt(assessors * n**3) <= _FFT_BUDGET:
        log_chance = functools.partial(_log_exact, n, assessors, int(np.triu(ordered).sum()))
    else:
        log_chance = _log_chernoff(n, assessors, np.tril(ordered).sum() / assessors)
    if log_chance(0.0) >= np.log(miss):
        return 1.0
    theta = optimize.brentq(lambda theta: log_chance(theta) - np.log(miss), 0, 40, xtol=1e-10)
    return min(float(np.exp(1e-9 - theta)), 1.0)


def _log_exact(n: int, assessors: int, agreements: int, theta: float) -> float:
    """A ranking's agreements with the truth are independent counts on 0..1, ..., 0..n-1."""
    shortfalls = np.arange(1, n)[:, None] - np.arange(n)
    logs = special.log_softmax(np.where(shortfalls >= 0, -theta * shortfalls, -np.inf), axis=1)
    return SumLaw(logs, np.full(n - 1, assessors)).log_tail(agreements)


def _log_chernoff(n: int, assessors: int, distance: float) -> Callable[[float], float]:
    """An upper bound on the same chance, which for large data gives nearly the same phi."""

    def cumulants(theta: float) -> np.ndarray:
        return get_distance("kendall").cumulants(np.array([theta]), n)[0]

    def log_likelihood(theta: float) -> float:
        return -assessors * (cumulants(theta)[0] + theta * distance)

    distance = min(max(distance, cumulants(35)[1]), cumulants(0)[1])
    best = optimize.brentq(lambda theta: cumulants(theta)[1] - distance, 0, 35, xtol=1e-12)
    return lambda theta: log_likelihood(min(theta, best)) - log_likelihood(best)
