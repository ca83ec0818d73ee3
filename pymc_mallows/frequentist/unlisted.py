"""The pairs that short lists leave unordered.

Which pairs a list orders depends on its assessor's ranking. Those who order a pair are therefore
no fair sample of the population, and a test cannot simply leave out the others.
"""

from typing import Literal

import numpy as np

from pymc_mallows.data import Rankings
from pymc_mallows.data.kinds import KINDS_WITH_BLANKS, Kind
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
    """(a, b): how many top-k lists, and rankings with blank cells, do not order a and b.

    A tie within a top-k list is not counted. One beside blank cells is, since the bounds on the
    ranks do not show which items were tied and which were blank.
    """
    kinds = rankings.answer_kinds
    rows = np.flatnonzero(np.isin(kinds, KINDS_WITH_BLANKS) & (kinds != Kind.TOP_K_WITH_TIES))
    weights = rankings.answer_weights[rows]
    wins = count_wins(rankings.answers.select(rows), kinds[rows], weights)
    n_lists = weights.sum()
    unlisted = n_lists - wins - wins.T + _count_below_tied_lists(rankings)
    np.fill_diagonal(unlisted, 0)
    return unlisted


def _count_below_tied_lists(rankings: Rankings) -> np.ndarray:
    """(a, b): how many top-k lists with ties hold neither a nor b."""
    n_items = rankings.n_items
    rows = np.flatnonzero(rankings.answer_kinds == Kind.TOP_K_WITH_TIES)
    together = np.zeros((n_items, n_items), rankings.answer_weights.dtype)
    for block in blocks(len(rows), n_items):
        is_last = rankings.answers.high[rows[block]] == n_items
        weights = rankings.answer_weights[rows[block]].astype(float)  # floats multiply faster
        together += ((is_last.T * weights) @ is_last).astype(together.dtype)
    return together
