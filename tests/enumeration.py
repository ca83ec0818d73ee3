"""Brute-force answers for small n. Nothing here uses the package."""

import itertools

import numpy as np
from scipy import stats


def all_rankings(n):
    return np.array(list(itertools.permutations(range(1, n + 1))))


def _cayley(a, b):
    a, swaps = list(a), 0
    for i, rank in enumerate(b):
        if a[i] != rank:
            j = a.index(rank)
            a[i], a[j], swaps = a[j], a[i], swaps + 1
    return swaps


def _ulam(a, b):
    sequence, longest = a[np.argsort(b)], []
    for i, rank in enumerate(sequence):
        longest.append(1 + max((longest[j] for j in range(i) if sequence[j] < rank), default=0))
    return len(a) - max(longest)


DISTANCES = {
    "spearman": lambda a, b: ((a - b) ** 2).sum(),
    "kendall": lambda a, b: ((a[:, None] < a) & (b[:, None] > b)).sum(),
    "footrule": lambda a, b: np.abs(a - b).sum(),
    "hamming": lambda a, b: (a != b).sum(),
    "cayley": _cayley,
    "ulam": _ulam,
}


def distance_matrix(first, second, distance="spearman"):
    measure = DISTANCES[distance]
    return np.array([[measure(a, b) for b in np.atleast_2d(second)] for a in np.atleast_2d(first)])


def frequencies(draws):
    """How often each of ``all_rankings(n)`` was drawn."""
    draws = np.asarray(draws).reshape(-1, np.shape(draws)[-1])
    place_values = (draws.shape[1] + 1) ** np.arange(draws.shape[1])[::-1]
    codes, drawn = all_rankings(draws.shape[1]) @ place_values, draws @ place_values
    assert np.isin(drawn, codes).all(), "a draw is not a ranking"
    return np.bincount(np.searchsorted(codes, drawn), minlength=len(codes))


def assert_independent_draws_follow(draws, probabilities):
    """A chi-squared test at level 1e-4, with the rare rankings pooled."""
    counts = frequencies(draws)
    expected = probabilities * counts.sum()
    rare = expected < 5
    counts = np.append(counts[~rare], counts[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    statistic = ((counts - expected) ** 2 / np.maximum(expected, 1)).sum()
    assert stats.chi2.sf(statistic, len(counts) - 1) > 1e-4, statistic


def assert_chain_mean(values, expected, sigmas=4.5):
    """The means of (chain, draw, ...) values are right to Monte Carlo error, by batch means.

    Chains that mix badly have a large error, which would excuse any mean. So each batch must be
    worth four independent draws.
    """
    values = np.asarray(values, dtype=float)
    chains, draws = values.shape[:2]
    batches = values[:, : draws // 25 * 25].reshape(chains * 25, draws // 25, *values.shape[2:])
    error = batches.mean(axis=1).std(axis=0, ddof=1) / np.sqrt(len(batches))

    # The floor is for an event that is too rare for its ESS to be estimated.
    variance = values.var(axis=(0, 1)) + (np.ptp(values, axis=(0, 1)) / 20) ** 2
    ess = (variance + 1e-20) / (error**2 + 1e-30)
    assert (ess >= 4 * len(batches)).all(), f"the ESS is only {ess.min():.0f}"

    unseen = 12 / (chains * draws) * np.ptp(values)  # events too rare to show in the batches
    gap = np.abs(values.mean(axis=(0, 1)) - expected)
    assert (gap <= sigmas * error + unseen + 1e-12).all(), (gap.max(), error.max())
