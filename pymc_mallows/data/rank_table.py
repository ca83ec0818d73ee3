"""Answers written out as rows of ranks: the inverse of ``kinds.answers_from_ranks``."""

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.data.kinds import KINDS_WITH_TIES, TOP_K_KINDS, Kind, tie_groups
from pymc_mallows.data.tallies import fixed_ranks
from pymc_mallows.numerics.blocks import blocks


def rank_table(answers: Answers, kinds: np.ndarray, tie_the_rest: bool = False) -> np.ndarray:
    """(answer, item) ranks with 0 for a blank. Incomplete pairwise answers have none.

    The rest of a top-k list is left blank, unless blanks are needed for unseen items.
    """
    if not kinds.any():
        return fixed_ranks(answers, kinds)
    subsets = np.flatnonzero(kinds == Kind.RANKED_SUBSET)
    is_list = np.isin(kinds, TOP_K_KINDS)
    tied = np.isin(kinds, KINDS_WITH_TIES) | is_list
    has_blank_rest = is_list & (not tie_the_rest and len(subsets) == 0)
    ranks = np.empty_like(answers.low)
    for block in blocks(*ranks.shape):
        low, high = answers.low[block], answers.high[block]
        fills_its_interval = np.take_along_axis(tie_groups(low)[0], low, axis=1) == high - low + 1
        is_rest = has_blank_rest[block, None] & (high == ranks.shape[1])
        ranks[block] = low * ((low == high) | (tied[block, None] & fills_its_interval & ~is_rest))
    by_pairs = np.flatnonzero((kinds == Kind.COMPLETE) & (np.diff(answers.pair_start) > 0))
    ranks[by_pairs] = fixed_ranks(answers.select(by_pairs), kinds[by_pairs])
    ranks[subsets] = _subset_ranks(answers.select(subsets))
    return ranks


def _subset_ranks(answers: Answers) -> np.ndarray:
    """The pairs of a subset run from its best place to its worst."""
    ranks = np.zeros_like(answers.low)
    sizes = np.diff(answers.pair_start)
    ranks[sizes == 0] = 1  # it says nothing, as does a tie of all the items
    rows = np.arange(len(sizes))
    for step in range(sizes.max(initial=0)):
        rows = rows[sizes[rows] > step]
        winner, loser = answers.pairs[answers.pair_start[rows] + step].T
        ranks[rows, winner] = np.maximum(ranks[rows, winner], 1)
        ranks[rows, loser] = ranks[rows, winner] + 1
    return ranks
