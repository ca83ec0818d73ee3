"""How one survey's draws of the consensus stand to the truth.

Where items tie there are several true consensuses, and the slightest change to the population
could make any of them the only one. So a method is held to each of them:

- An order is wrong if some true consensus has it the other way. For a tie, both orders are wrong.
- Each true rank of an item has its own coverage, and the worst of them counts. To accept any true
  rank would pass a method that picks one by a coin. To ask for all at once would be harsher
  than any near tie.
"""

from typing import NamedTuple

import numpy as np

SURE = 0.99
INTERVAL = 0.89


class Score(NamedTuple):
    wrong: bool  # whether some wrong order has a probability over SURE
    covered: list[list[bool]]  # for each item, whether its interval holds each of its true ranks
    width: float  # the number of ranks in an interval, high - low + 1, averaged over the items
    span: float  # high - low, likewise


class ScoreIntervals(NamedTuple):
    """Of the items' scores under a score family, averaged over the items."""

    covered: float
    width: float


def score(draws, truths):
    """Both are (ranking, item) ranks."""
    is_stated = _share_above(draws) > SURE
    is_true = _share_above(truths) == 1
    low, high = intervals(draws)
    covered = []
    for item, true_ranks in enumerate(truths.T):
        covered.append([bool(low[item] <= rank <= high[item]) for rank in np.unique(true_ranks)])
    span = float(np.mean(high - low))
    return Score(bool((is_stated & ~is_true).any()), covered, span + 1, span)


def score_intervals(draws, true_scores):
    """Both are centred scores, and `draws` have a first axis."""
    low, high = intervals(draws)
    is_covered = (low <= true_scores) & (true_scores <= high)
    return ScoreIntervals(float(is_covered.mean()), float(np.mean(high - low)))


def intervals(draws):
    """The equal-tailed bounds of `pmm.rank_intervals`, which cut off as much as they may."""
    n_cut = int(len(draws) * (1 - INTERVAL) / 2 + 1e-9)
    ordered = np.sort(draws, axis=0)
    return ordered[n_cut], ordered[-1 - n_cut]


def _share_above(ranks):
    return (ranks[:, :, None] < ranks[:, None, :]).mean(axis=0)
