"""The posterior of up to seven items and many assessors, by enumeration and quadrature.

Nothing here uses the package.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from tests.enumeration import all_rankings, distance_matrix

_COARSE_STEP = 0.08  # in log theta
_REFINEMENT = 10
_MARGIN = 60.0  # below the highest log density on the coarse grid


class Answer(NamedTuple):
    """A ranking agrees if ``low <= ranks <= high`` and each (winner, loser) is in that order."""

    low: tuple
    high: tuple
    pairs: tuple


class Posterior(NamedTuple):
    rank_probabilities: np.ndarray
    theta_mean: float


@functools.cache
def _from_identity(n, distance):
    return distance_matrix(np.arange(1, n + 1), all_rankings(n), distance)[0]


def log_z(theta, n, distance):
    return _log_sum(theta, _from_identity(n, distance))


def log_z_star(eta, rho0):
    return _log_sum(eta, ((all_rankings(len(rho0)) - rho0) ** 2).sum(axis=1))


def _log_sum(theta, distances):
    values, counts = np.unique(distances, return_counts=True)
    return special.logsumexp(np.log(counts) - np.multiply.outer(theta, values), axis=-1)


def log_jeffreys(theta, n, distance):
    values, counts = np.unique(_from_identity(n, distance), return_counts=True)
    law = special.softmax(np.log(counts) - np.multiply.outer(theta, values), axis=-1)
    deviations = values - (law @ values)[..., None]
    return np.log((law * deviations**2).sum(axis=-1)) / 2


class Likelihood:
    """An answer's probability depends only on what it says of the consensus ranks: its pattern."""

    def __init__(self, answers, n, distance, mistakes=False):
        """``answers`` maps each distinct answer to its count."""
        self.n = n
        self.distance = distance
        self.mistakes = mistakes
        rankings = all_rankings(n) - 1
        rng = np.random.default_rng(0)
        interval_words = rng.integers(2**56, size=(n + 1, n + 1, n))
        pair_words = rng.integers(2**56, size=(n, n))
        codes = np.zeros((len(rankings), len(answers)), np.int64)
        for column, (low, high, pairs) in zip(codes.T, answers, strict=True):
            column += interval_words[list(low), list(high), rankings].sum(axis=1)
            for winner, loser in pairs:
                column += pair_words[rankings[:, winner], rankings[:, loser]]
        _, first, pattern = np.unique(codes, return_index=True, return_inverse=True)
        rows = np.repeat(np.arange(len(rankings)), len(answers))
        counts = np.tile(np.array(list(answers.values()), float), len(rankings))
        self.counts = sparse.csr_array((counts, (rows, pattern.ravel())))

        listed = list(answers)
        self.n_pairs = sum(len(answer.pairs) * count for answer, count in answers.items())
        self.n_assessors = sum(answers.values())
        shape = _from_identity(n, distance).max() + 1, max(len(a.pairs) for a in listed) + 1
        self.tallies = np.array(
            [self._tally(listed[i % len(listed)], rankings[i // len(listed)], shape) for i in first]
        )

    def _tally(self, answer, rho, shape):
        """The rankings in the answer's intervals, by distance from rho and by contradictions."""
        ranks = _by_item(self.n)[rho]  # relabelled, so that rho is the identity
        inside = np.ones(ranks.shape[1], bool)
        for row, low, high in zip(ranks, answer.low, answer.high, strict=True):
            inside &= (low <= row) & (row <= high)
        broken = np.zeros(ranks.shape[1], int)
        for winner, loser in answer.pairs:
            broken += ranks[winner] > ranks[loser]
        cells = (_from_identity(self.n, self.distance) * shape[1] + broken)[inside]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)

    def __call__(self, theta, mistake=0.0, rows=slice(None)):
        """The log likelihood with axes (consensus, theta)."""
        counts = self.counts[rows]
        used = np.flatnonzero(np.bincount(counts.indices))
        odds = (mistake / (1 - mistake)) ** np.arange(self.tallies.shape[2])
        by_distance = np.tensordot(self.tallies[used], odds, 1)
        steps = np.arange(by_distance.shape[1])
        least = (by_distance > 0).argmax(axis=1)[:, None]
        if least.any():  # count from each pattern's least distance, so that nothing underflows
            padded = np.pad(by_distance, ((0, 0), (0, len(steps))))
            by_distance = np.take_along_axis(padded, least + steps, axis=1)
        log_sums = np.log(by_distance @ np.exp(-np.outer(steps, theta))) - least * theta
        normaliser = self.n_assessors * log_z(theta, self.n, self.distance)
        return counts[:, used] @ log_sums - normaliser + self.n_pairs * np.log1p(-mistake)


@functools.cache
def _by_item(n):
    return np.ascontiguousarray(all_rankings(n).T, np.int8)


def posterior(likelihood, log_prior):
    """``log_prior(theta)`` has the axes (consensus, theta). A mistake rate is Beta(1, 3)."""
    x = np.arange(-14, 4.5, _COARSE_STEP * (1 + likelihood.mistakes))
    z = np.arange(-9, 6, 0.4) if likelihood.mistakes else np.zeros(1)  # logit(2 * mistake)

    def log_joint(x, z, rows):
        theta = np.exp(x)
        prior = np.broadcast_to(log_prior(theta), (len(all_rankings(likelihood.n)), len(x)))
        base = prior[rows] + x
        for value in z:
            if not likelihood.mistakes:
                yield base + likelihood(theta, 0.0, rows)
                continue
            rate = special.expit(value) / 2
            density = 2 * np.log1p(-rate) + np.log(rate * (1 - 2 * rate))
            yield base + likelihood(theta, rate, rows) + density

    coarse = np.array([x.astype(np.float32) for x in log_joint(x, z, slice(None))])
    kept = coarse > coarse.max() - _MARGIN
    rows = np.flatnonzero(kept.any(axis=(0, 2)))
    x = _refined(x, kept.any(axis=(0, 1)), _REFINEMENT)
    z = _refined(z, kept.any(axis=(1, 2)), 4) if likelihood.mistakes else z
    weights = special.softmax(functools.reduce(np.logaddexp, log_joint(x, z, rows)))
    at_rank = all_rankings(likelihood.n)[rows, :, None] == np.arange(1, likelihood.n + 1)
    return Posterior(np.tensordot(weights.sum(axis=1), at_rank, 1), weights.sum(axis=0) @ np.exp(x))


def _refined(grid, kept, factor):
    kept = np.convolve(kept, np.ones(3), "same") > 0
    return np.add.outer(grid[kept], (grid[1] - grid[0]) * np.arange(factor) / factor).ravel()
