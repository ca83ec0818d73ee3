"""An upper confidence bound on phi that holds whatever the true ranking is."""

import numpy as np
from scipy import optimize

from pymc_mallows.frequentist.tails import SumLaw
from pymc_mallows.frequentist.tally import Tally

_FFT_BUDGET = 1_000_000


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
    agreements = int(np.triu(wins[np.ix_(order, order)]).sum())
    # A ranking's agreements with the truth are independent counts on 0..1, 0..2, ..., 0..n-1.
    shortfalls = np.arange(1, n)[:, None] - np.arange(n)
    exact = n * np.sqrt(assessors * n**3) <= _FFT_BUDGET  # past this Chernoff's bound loses little

    def excess(log_phi: float) -> float:
        logs = np.where(shortfalls >= 0, shortfalls * log_phi, -np.inf)
        logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
        law = SumLaw(logs, np.full(n - 1, assessors))
        return (law.log_tail if exact else law.log_chernoff)(agreements) - np.log(miss)

    if excess(0.0) >= 0:
        return 1.0
    return min(float(np.exp(optimize.brentq(excess, -30, 0, xtol=1e-9) + 1e-8)), 1.0)
