"""An answer is the set of complete rankings that agree with it."""

from typing import NamedTuple

import numpy as np


class Answers(NamedTuple):
    """m answers about n items.

    A ranking agrees with answer ``a`` when ``low[a] <= ranks <= high[a]`` and it puts the winner
    of each of ``pairs[pair_start[a]:pair_start[a + 1]]`` above the loser.

    ===================  =======================================================================
    Kind                 Coded as
    ===================  =======================================================================
    complete             ``low == high``
    top-k, ties          each group of items shares an interval of ranks
    blank cells          ``low == high`` for the stated items; the rest span the unused ranks
    ranked subset        1 to n for every item, and pairs between neighbouring places
    pairwise comparison  1 to n for every item, and every pair as stated, repeats included
    ===================  =======================================================================
    """

    low: np.ndarray  # (m, n) int16
    high: np.ndarray  # (m, n) int16
    pairs: np.ndarray  # (pairs, 2) int16: the indices of the winner and the loser
    pair_start: np.ndarray  # (m + 1,) int64

    @classmethod
    def complete(cls, ranks: np.ndarray) -> "Answers":
        """One answer for each complete ranking."""
        ranks = np.ascontiguousarray(ranks, dtype=np.int16)
        return cls(ranks, ranks, np.empty((0, 2), np.int16), np.zeros(len(ranks) + 1, np.int64))

    def select(self, rows: np.ndarray) -> "Answers":
        """The answers with these indices."""
        sizes = np.diff(self.pair_start)[rows]
        start = np.concatenate([[0], np.cumsum(sizes)])
        kept = np.repeat(self.pair_start[rows] - start[:-1], sizes) + np.arange(start[-1])
        return Answers(self.low[rows], self.high[rows], self.pairs[kept], start)
