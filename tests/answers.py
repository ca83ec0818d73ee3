"""Answers of every kind, and their probabilities by brute force."""

import functools
from unittest import mock

import numpy as np
from scipy import special

from pymc_mallows.data import Rankings
from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import Kind
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.incomplete import Marginal, marginal
from tests.enumeration import all_rankings, distance_matrix

KINDS = ("complete", "top", "blanks", "ties", "subset", "pairs")


def hide(rng, ranks, kind, size=3):
    """An answer (low, high, pairs) of this kind that agrees with a ranking."""
    n, order = len(ranks), np.argsort(ranks)
    low, high, pairs = np.ones(n, int), np.full(n, n), []
    if kind == "complete":
        low = high = ranks
    elif kind == "top":
        low, high = np.minimum(ranks, size + 1), np.where(ranks <= size, ranks, n)
    elif kind == "blanks":
        blank = rng.permutation(n) < size
        low, high = (
            np.where(blank, ranks[blank].min(), ranks),
            np.where(blank, ranks[blank].max(), ranks),
        )
    elif kind == "ties":
        cuts = np.array([0, *np.sort(rng.choice(np.arange(1, n), size - 1, replace=False)), n])
        group = np.searchsorted(cuts, ranks)
        low, high = cuts[group - 1] + 1, cuts[group]
    elif kind == "subset":
        shown = order[np.sort(rng.choice(n, size, replace=False))]
        pairs = np.column_stack([shown[:-1], shown[1:]])
    elif kind == "pairs":
        pairs = [order[np.sort(rng.choice(n, 2, replace=False))] for _ in range(size)]
    elif kind == "cycles":
        pairs = [rng.choice(n, 2, replace=False) for _ in range(size)] + [[0, 1], [1, 2], [2, 0]]
    return low, high, np.reshape(pairs, (-1, 2))


def stack(answers):
    low, high, pairs = zip(*answers, strict=True)
    start = np.cumsum([0, *map(len, pairs)])
    return Answers(*(np.array(x, np.int16) for x in (low, high, np.concatenate(pairs))), start)


def random_answers(rng, n, kinds, size=3):
    return stack([hide(rng, rng.permutation(n) + 1, kind, size) for kind in kinds])


def agreement(answers, mistake=0.0):
    """P(answer | ranking) for each answer and each of ``all_rankings(n)``."""
    rankings = all_rankings(answers.low.shape[1])
    inside = ((answers.low[:, None] <= rankings) & (rankings <= answers.high[:, None])).all(axis=2)
    weights = inside.astype(float)
    for row, pairs in zip(weights, np.split(answers.pairs, answers.pair_start[1:-1]), strict=True):
        for winner, loser in pairs:
            row *= np.where(rankings[:, winner] < rankings[:, loser], 1 - mistake, mistake)
    return weights


@functools.cache
def distances_from(rho, distance):
    return distance_matrix(np.array(rho), all_rankings(len(rho)), distance)[0]


def log_joint(answers, rho, theta, distance, mistake=0.0):
    """log P(answer, ranking) for each answer and each of ``all_rankings(n)``."""
    with np.errstate(divide="ignore"):
        law = special.log_softmax(-theta * distances_from(tuple(rho), distance))
        return law + np.log(agreement(answers, mistake))


def log_marginal(answers, rho, theta, distance, mistake=0.0):
    return special.logsumexp(log_joint(answers, rho, theta, distance, mistake), axis=1)


def as_data(answers):
    """One assessor for each answer. Only their being complete or not matters of the kinds."""
    m, n = answers.low.shape
    kinds = np.where((answers.low == answers.high).all(axis=1), Kind.COMPLETE, Kind.TIES)
    kinds[np.diff(answers.pair_start) > 0] = Kind.PAIRWISE
    kinds[(kinds == Kind.PAIRWISE) & ~agreement(answers).any(axis=1)] = Kind.PAIRWISE_WITH_A_CYCLE
    return Rankings(items=range(1, n + 1), answers=answers, kinds=kinds, answer_index=np.arange(m))


def estimated(answers, distance, mistakes=False):
    """Sums that are estimated although they could be exact."""
    with mock.patch.object(marginal, "batches", return_value=[]):
        sums = Marginal(answers, get_distance(distance), mistakes)
        assert not sums.is_exact
    return sums
