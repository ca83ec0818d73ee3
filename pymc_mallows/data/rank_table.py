"""Answers written out as rows of ranks: the inverse of ``rank_answers.read_rows``."""

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import KINDS_WITH_BLANKS, KINDS_WITH_TIES, TOP_K_KINDS, Kind
from pymc_mallows.data.rank_answers import tie_sizes
from pymc_mallows.data.tallies import fixed_ranks
from pymc_mallows.numerics.blocks import blocks


def rank_table(answers: Answers, kinds: np.ndarray, tie_the_rest: bool = False) -> np.ndarray:
    """(answer, item) ranks with 0 for a blank. Incomplete pairwise answers have none.

    The rest of a top-k list is left blank. It is written as a tie in the last place if
    ``tie_the_rest`` says so, or if blanks are needed for the unseen items of ranked subsets.
    """
    if (kinds == Kind.COMPLETE).all():
        return fixed_ranks(answers, kinds)
    subsets = np.flatnonzero(kinds == Kind.RANKED_SUBSET)
    leave_rest_blank = not tie_the_rest and len(subsets) == 0
    ranks = _ranks_from_bounds(answers, kinds, leave_rest_blank)
    fixed_by_pairs = np.flatnonzero((kinds == Kind.COMPLETE) & (answers.pair_counts > 0))
    ranks[fixed_by_pairs] = fixed_ranks(answers.select(fixed_by_pairs), kinds[fixed_by_pairs])
    ranks[subsets] = answers.blocks.select(subsets).place_table(ranks.shape[1])
    return ranks


def _ranks_from_bounds(answers: Answers, kinds: np.ndarray, leave_rest_blank: bool) -> np.ndarray:
    """Each fixed rank, and the best rank of each tie."""
    n_items = answers.low.shape[1]
    is_top_k = np.isin(kinds, TOP_K_KINDS)
    may_have_ties = np.isin(kinds, KINDS_WITH_TIES) | is_top_k
    ranks = np.empty_like(answers.low)
    for block in blocks(*ranks.shape):
        low = answers.low[block]
        high = answers.high[block]
        is_written_as_tie = may_have_ties[block, None] & _fills_its_interval(low, high)
        if leave_rest_blank:
            is_written_as_tie &= ~(is_top_k[block, None] & (high == n_items))
        ranks[block] = np.where((low == high) | is_written_as_tie, low, 0)
    return ranks


def blank_cells(low: np.ndarray, high: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """(answer, item): which items the answers with these bounds left blank.

    Beside ties, blanks that fill an interval look like one more tie. The first is taken for them.
    """
    is_open = low < high
    surrounds_a_rank = is_open & ~_fills_its_interval(low, high)
    first_open = np.where(is_open, low, low.shape[1]).min(axis=1, keepdims=True)
    is_blank = np.select(
        [np.isin(kinds, TOP_K_KINDS)[:, None], surrounds_a_rank.any(axis=1, keepdims=True)],
        [high == low.shape[1], surrounds_a_rank],
        is_open & (low == first_open),
    )
    return is_blank & np.isin(kinds, KINDS_WITH_BLANKS)[:, None]


def _fills_its_interval(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Tied items do. Blanks around a stated rank do not."""
    return np.take_along_axis(tie_sizes(low), low, axis=1) == high - low + 1
