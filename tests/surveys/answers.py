"""What each kind of survey asks. An answer is a list of items, best first.

`top` is the best three. `subset` is the order of three random items, and `pair` that of two.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

import pymc_mallows as pmm

KINDS = ("complete", "top", "subset", "pair")
RESAMPLES = 200  # the least number of bags, so that both are about as noisy
_LISTED = {"top": 3, "subset": 3, "pair": 2}


class Survey(NamedTuple):
    answers: np.ndarray  # (assessor, place)
    weights: np.ndarray


class Resamples(NamedTuple):
    answers: np.ndarray  # (answer, place)
    totals: np.ndarray  # (resample, answer): the weight of those who gave it


def possible_answers(ranks, kind):
    """(row, question, place) items. An assessor gets one question, and all are equally likely."""
    if kind in ("complete", "top"):
        return ranks.argsort()[:, None, : _LISTED.get(kind)]
    shown = np.array(list(itertools.combinations(range(ranks.shape[1]), _LISTED[kind])))
    return np.take_along_axis(shown[None], ranks[:, shown].argsort(), axis=-1)


def census(population, kind):
    """Each distinct answer, weighted by its share of the whole population's."""
    possible = possible_answers(population.ranks, kind)
    _, n_questions, n_places = possible.shape
    answers, codes = np.unique(possible.reshape(-1, n_places), axis=0, return_inverse=True)
    shares = np.repeat(population.shares / n_questions, n_questions)
    return Survey(answers, np.bincount(codes, shares))


def draw_survey(rng, population, kind, size):
    """Independent assessors, with inverse-probability weights."""
    chances = population.shares * population.rates
    rows = rng.choice(len(chances), size, p=chances / chances.sum())
    possible = possible_answers(population.ranks[rows], kind)
    questions = rng.integers(possible.shape[1], size=size)
    return Survey(possible[np.arange(size), questions], 1 / population.rates[rows])


def resample(rng, survey):
    """The assessors are drawn with replacement, and each keeps their weight."""
    size = len(survey.weights)
    assessors = np.column_stack([survey.answers, survey.weights])
    _, first, counts = np.unique(assessors, axis=0, return_index=True, return_counts=True)
    totals = rng.multinomial(size, counts / size, RESAMPLES) * survey.weights[first]
    return Resamples(survey.answers[first], totals)


def as_rankings(survey, kind, n_items):
    """Through the constructors that users call."""
    size, n_places = survey.answers.shape
    weighting = {} if (survey.weights == 1).all() else {"weights": survey.weights}
    if kind == "pair":
        winner, loser = survey.answers.T + 1
        pairs = pd.DataFrame({"assessor": np.arange(size), "winner": winner, "loser": loser})
        return pmm.Rankings.from_pairs(pairs, items=range(1, n_items + 1), **weighting)
    ranks = np.full((size, n_items), np.nan)
    np.put_along_axis(ranks, survey.answers, np.arange(1, n_places + 1), axis=1)
    unranked = "unseen" if kind == "subset" else "below"
    return pmm.Rankings.from_ranks(ranks, unranked=unranked, **weighting)
