"""Making complete rankings incomplete, through the constructors that users call.

What is asked of an assessor never depends on their ranking, so the model may ignore the choice.
"""

import numpy as np
import pandas as pd

import pymc_mallows as pmm


def _top(rng, ranks, size, mistake):
    """The best `size` items."""
    return pmm.Rankings.from_ranks(np.where(ranks <= size, ranks, np.nan), unranked="below")


def _blanks(rng, ranks, size, mistake):
    """The ranks of all but `size` items."""
    blank = _random_items(rng, ranks.shape, size)
    return pmm.Rankings.from_ranks(np.where(blank, np.nan, ranks), unranked="missing")


def _ties(rng, ranks, size, mistake):
    """Tiers of `size` ranks, apart from the first and the last, which may be shorter."""
    shift = rng.integers(size, size=(len(ranks), 1))
    return pmm.Rankings.from_ranks(np.maximum(ranks - (ranks + shift) % size, 1))


def _subset(rng, ranks, size, mistake):
    """The order of `size` items."""
    shown = _random_items(rng, ranks.shape, size)
    among_shown = np.where(shown, ranks, np.inf).argsort().argsort() + 1
    return pmm.Rankings.from_ranks(np.where(shown, among_shown, np.nan), unranked="unseen")


def _pairs(rng, ranks, size, mistake):
    """`size` different comparisons, each reversed with the probability `mistake`."""
    n_assessors, n_items = ranks.shape
    every_pair = np.triu_indices(n_items, 1)
    who, pair = np.nonzero(_random_items(rng, (n_assessors, len(every_pair[0])), size))
    first, second = (items[pair] for items in every_pair)
    wins = (ranks[who, first] < ranks[who, second]) ^ (rng.random(len(who)) < mistake)
    winner, loser = np.where(wins, [first, second], [second, first]) + 1
    table = pd.DataFrame({"assessor": who, "winner": winner, "loser": loser})
    return pmm.Rankings.from_pairs(table, items=range(1, n_items + 1), allow_cycles=mistake > 0)


def _random_items(rng, shape, size):
    return rng.random(shape).argsort() < size


HIDE = {
    "complete": lambda rng, ranks, size, mistake: ranks,
    "top": _top,
    "blanks": _blanks,
    "ties": _ties,
    "subset": _subset,
    "pairs": _pairs,
    "mistakes": _pairs,
}
