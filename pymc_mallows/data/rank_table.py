"""Answers written out as rows of ranks: the inverse of ``rank_answers.answers_from_ranks``."""

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import KINDS_WITH_TIES, TOP_K_KINDS, Kind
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
    ranks[subsets] = _subset_ranks(answers.select(subsets))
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
        # Tied items fill their interval. Blanks around a stated rank do not.
        fills_its_interval = np.take_along_axis(tie_sizes(low), low, axis=1) == high - low + 1
        is_written_as_tie = may_have_ties[block, None] & fills_its_interval
        if leave_rest_blank:
            is_written_as_tie &= ~(is_top_k[block, None] & (high == n_items))
        ranks[block] = np.where((low == high) | is_written_as_tie, low, 0)
    return ranks


def _subset_ranks(answers: Answers) -> np.ndarray:
    """The dense ranks of ranked subsets, whose pairs run from the best place to the worst."""
    ranks = np.zeros_like(answers.low)
    pair_counts = answers.pair_counts
    ranks[pair_counts == 0] = 1  # it says nothing, as does a tie of all the items
    rows = np.arange(len(pair_counts))
    for pair in range(pair_counts.max(initial=0)):
        rows = rows[pair_counts[rows] > pair]
        winner, loser = answers.pairs[answers.pair_start[rows] + pair].T
        ranks[rows, winner] = np.maximum(ranks[rows, winner], 1)
        ranks[rows, loser] = ranks[rows, winner] + 1
    return ranks
