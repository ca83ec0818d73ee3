"""Every answer of each kind that a design allows, and their probabilities by enumeration."""

import itertools

import numpy as np
from numpy.polynomial import chebyshev
from scipy import stats

from pymc_mallows import Rankings
from tests.enumeration import all_rankings


def plackett_luce_law(score):
    """The probability of each of ``all_rankings``."""
    worth = np.exp(score)[np.argsort(all_rankings(len(score)))]
    return (worth / np.cumsum(worth[:, ::-1], axis=1)[:, ::-1]).prod(axis=1)


def thurstone_law(score, spread, n_nodes=160):
    """The same, after any batch axes, by one Chebyshev series over the whole range."""
    x = chebyshev.chebpts2(n_nodes)
    to_series = np.linalg.inv(chebyshev.chebvander(x, n_nodes - 1))
    reach = np.max(np.abs(score) + 8 * spread)
    running_sum = reach * chebyshev.chebval(x, chebyshev.chebint(to_series, lbnd=-1))
    density = stats.norm.pdf(reach * x, score[..., None], spread[..., None])
    below = 1.0
    for items in np.argsort(-all_rankings(score.shape[-1])).T:
        below = np.tensordot(density[..., items, :] * below, running_sum, 1)
    return below[..., -1]


def _distinct_rows(table):
    return np.unique(table, axis=0)


def _from_places(places, unranked):
    places = _distinct_rows(places).astype(float)
    return Rankings.from_ranks(np.where(places == 0, np.nan, places), unranked=unranked)


def _subset(ranks, size):
    places = np.zeros_like(ranks)
    places[:, :size] = ranks[:, :size].argsort().argsort() + 1
    return places


def _duels(n_items):
    duels = [(1, 2), (2, 3), (1, 3), (1, 2)]
    rows = [
        (assessor, *duel[::direction])
        for assessor, directions in enumerate(itertools.product((1, -1), repeat=len(duels)))
        for duel, direction in zip(duels, directions, strict=True)
    ]
    return Rankings.from_pairs(rows, items=range(1, n_items + 1), allow_cycles=True)


def _best_worst(n_items):
    shown = [(1, 2, 3, 4), (2, 4, 5)]
    choices = itertools.product(*(itertools.permutations(block, 2) for block in shown))
    rows = [
        (assessor, block, item, int(item == best) - int(item == worst))
        for assessor, choice in enumerate(choices)
        for block, (best, worst) in enumerate(choice)
        for item in shown[block]
    ]
    return Rankings.from_best_worst(rows, items=range(1, n_items + 1), allow_cycles=True)


N_ITEMS = 5
_RANKS = all_rankings(N_ITEMS)

# For each kind, one assessor for each possible outcome, so that their probabilities add up to 1.
EVERY_OUTCOME = {
    "complete": lambda: Rankings.from_ranks(_RANKS),
    "top-1": lambda: _from_places(_RANKS * (_RANKS <= 1), "below"),
    "top-3": lambda: _from_places(_RANKS * (_RANKS <= 3), "below"),
    "subset": lambda: _from_places(_subset(_RANKS, 3), "unseen"),
    "ties": lambda: _from_places(np.array([0, 1, 1, 3, 3, 5])[_RANKS], None),
    "tied last": lambda: _from_places(np.array([0, 1, 1, 1, 4, 4])[_RANKS], None),
    "top with ties": lambda: _from_places(np.array([0, 1, 2, 2, 0, 0])[_RANKS], "below"),
    "subset with ties": lambda: _from_places(
        np.array([0, 1, 1, 3, 3])[_subset(_RANKS, 4)], "unseen"
    ),
    "blank cells": lambda: _from_places(np.array([0, 0, 2, 0, 0, 5])[_RANKS], "missing"),
    "blank cells with ties": lambda: _from_places(np.array([0, 0, 2, 2, 0, 0])[_RANKS], "missing"),
    "pairs with cycles": lambda: _duels(N_ITEMS),
    "best-worst": lambda: _best_worst(N_ITEMS),
}


def enumerated_log_probs(data, law):
    """Of each distinct answer. Each pair or block is about a ranking of its own."""
    ranks = all_rankings(data.n_items)
    answers = data.answers
    blocks = answers.blocks
    log_probs = []
    for answer in range(len(data.answer_kinds)):
        events = [((answers.low[answer] <= ranks) & (ranks <= answers.high[answer])).all(axis=1)]
        for winner, loser in answers.stated_pairs[slice(*answers.stated_start[answer:][:2])]:
            events.append(ranks[:, winner] < ranks[:, loser])
        for block in range(*blocks.block_start[answer:][:2]):
            entries = slice(*blocks.entry_start[block:][:2])
            own = ranks[:, blocks.item[entries]]
            is_above = blocks.place[entries][:, None] < blocks.place[entries]
            events.append(((own[:, :, None] < own[:, None, :]) | ~is_above).all(axis=(1, 2)))
        log_probs.append(sum(np.log(law[event].sum()) for event in events))
    return np.array(log_probs)
