"""Ranks of true values among posterior draws, and a test that they are uniform."""

import numpy as np
from numpy.polynomial import legendre
from scipy import stats

_DEGREE = 4


def randomised_ranks(rng, truth, draws):
    """Uniform on (0, 1) if each truth is exchangeable with its column of draws, ties or not."""
    below, tied = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    return (below + rng.random(below.shape) * (tied + 1)) / (len(draws) + 1)


def uniformity_pvalue(ranks):
    """Neyman's smooth test, which looks for a shift, a wrong spread, skew and heavy tails."""
    means = legendre.legvander(2 * ranks - 1, _DEGREE).mean(axis=0)[1:]
    statistic = len(ranks) * (2 * np.arange(1, _DEGREE + 1) + 1) @ means**2
    return stats.chi2.sf(statistic, _DEGREE)


def autocorrelation(draws, lag=1):
    """Of the ranks within each column of draws, averaged over the columns that vary."""
    draws = stats.rankdata(draws, axis=0)
    variance = draws.var(axis=0, ddof=1)
    jumps = ((draws[lag:] - draws[:-lag]) ** 2).mean(axis=0)
    return 1 - np.mean(jumps[variance > 0] / (2 * variance[variance > 0]))
