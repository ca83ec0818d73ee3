"""The truth and the plain bootstrap under Mallows. Neither uses the package's model."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import special

from tests.enumeration import all_rankings, distance_matrix
from tests.surveys.answers import census, possible_answers, resample
from tests.surveys.kemeny import kemeny_ranks

_TIE_BREAKS = 500
_JITTER = 1e-11  # above rounding, and below any real gap
_THETAS = {"spearman": np.geomspace(0.002, 3, 40), "kendall": np.geomspace(0.01, 10, 40)}


class Model(NamedTuple):
    kind: str
    name: str  # a Mallows distance, or a score family
    n_items: int


def true_consensuses(population, model):
    """(consensus, item) ranks that maximise the expected log likelihood: several, if items tie."""
    everyone = census(population, model.kind)
    totals = np.tile(everyone.weights, (_TIE_BREAKS, 1))
    found = most_likely(np.random.default_rng(0), model, everyone.answers, totals)
    return np.unique(found, axis=0)


def bootstrap(rng, survey, model):
    """(resample, item) ranks."""
    return most_likely(rng, model, *resample(rng, survey))


def most_likely(rng, model, answers, totals):
    """The best consensus for each row of (data set, answer) totals. Ties are broken at random."""
    shares = totals / totals.sum(axis=1, keepdims=True)
    if model.kind != "complete":
        return _by_enumeration(rng, model, answers, shares)
    # For complete rankings, the least total distance is best whatever theta is.
    ranks = answers.argsort()
    if model.name == "spearman":
        return _jittered(rng, shares @ ranks).argsort().argsort() + 1
    is_above = ranks[:, :, None] < ranks[:, None, :]
    wins = _jittered(rng, np.tensordot(shares, is_above, axes=1))
    return np.array([kemeny_ranks(table - table.T) for table in wins])


def _by_enumeration(rng, model, answers, shares):
    """Over every consensus, and a grid of theta."""
    consensuses = all_rankings(model.n_items)
    codes = _codes(consensuses[:, answers] - 1, model.n_items)
    profile = np.full((len(shares), len(consensuses)), -np.inf)
    for table in _log_probabilities(model):
        np.maximum(profile, shares @ table[codes.T], out=profile)
    return consensuses[_jittered(rng, profile).argmax(axis=1)]


@functools.cache
def _log_probabilities(model):
    """(theta, code) of an answer, by the consensus ranks of its items, which is all that counts."""
    rankings = all_rankings(model.n_items)
    distances = distance_matrix(rankings[0], rankings, model.name)[0]
    codes = _codes(possible_answers(rankings, model.kind), model.n_items)
    tables = []
    for theta in _THETAS[model.name]:
        law = special.softmax(-theta * distances)
        tables.append(np.bincount(codes.ravel(), np.repeat(law, codes.shape[1])))
    with np.errstate(divide="ignore"):  # no answer has the code of a list that repeats an item
        return np.log(tables)


def _codes(lists, n_items):
    return lists @ n_items ** np.arange(lists.shape[-1])


def _jittered(rng, values):
    return values + _JITTER * rng.standard_normal(values.shape)
