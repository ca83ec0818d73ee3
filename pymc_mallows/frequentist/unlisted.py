"""The pairs that short lists leave unordered.

Which pairs a list orders depends on its assessor's ranking. Those who order a pair are therefore
no fair sample of the population, and a test cannot simply leave out the others.
"""

from typing import Literal

import numpy as np

from pymc_mallows.data import Rankings
from pymc_mallows.data.kinds import BEST_WORST_KINDS, KINDS_WITH_BLANKS, Kind
from pymc_mallows.data.tallies import count_wins
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks

type Unlisted = Literal["against", "abstain"]


def check_unlisted(unlisted: object) -> None:
    """Refuse a rule for short lists that the tests do not have."""
    if not (isinstance(unlisted, str) and unlisted in ("against", "abstain")):
        raise RankingError(
            f"unlisted must be 'against' or 'abstain', not {unlisted!r}. A list that leaves a pair "
            "unordered either counts against the claim, or abstains as in an election."
        )


def count_unlisted(rankings: Rankings) -> np.ndarray:
    """(a, b): how many top-k lists, rankings with blanks and best-worst answers leave both open.

    A tie within a top-k list is not counted. One beside blank cells is, since the bounds on the
    ranks do not show which items were tied and which were blank.
    """
    kinds = rankings.answer_kinds
    rows = np.flatnonzero(np.isin(kinds, KINDS_WITH_BLANKS) & (kinds != Kind.TOP_K_WITH_TIES))
    weights = rankings.answer_weights[rows]
    wins = count_wins(rankings.answers.select(rows), kinds[rows], weights)
    n_lists = weights.sum()
    unlisted = n_lists - wins - wins.T + _count_below_tied_lists(rankings)
    unlisted += _count_between_best_and_worst(rankings)
    np.fill_diagonal(unlisted, 0)
    return unlisted


def _count_below_tied_lists(rankings: Rankings) -> np.ndarray:
    """(a, b): how many top-k lists with ties hold neither a nor b."""
    rows = np.flatnonzero(rankings.answer_kinds == Kind.TOP_K_WITH_TIES)
    is_last = rankings.answers.high[rows] == rankings.n_items
    return _count_together(is_last, rankings.answer_weights[rows])


def _count_between_best_and_worst(rankings: Rankings) -> np.ndarray:
    """(a, b): how many were shown both items, in any blocks, and did not order them."""
    rows = np.flatnonzero(np.isin(rankings.answer_kinds, BEST_WORST_KINDS))
    answers = rankings.answers.select(rows)
    weights = rankings.answer_weights[rows]
    wins = count_wins(answers, rankings.answer_kinds[rows], weights)
    return _count_together(answers.is_compared(), weights) - wins - wins.T


def _count_together(is_marked: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(a, b): the total weight of the rows that mark both."""
    n_items = is_marked.shape[1]
    together = np.zeros((n_items, n_items), weights.dtype)
    for block in blocks(*is_marked.shape):
        weighted = is_marked[block].T * weights[block].astype(float)  # floats multiply faster
        together += (weighted @ is_marked[block]).astype(together.dtype)
    return together
