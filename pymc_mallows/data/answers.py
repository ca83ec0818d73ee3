"""An answer is the set of complete rankings that agree with it."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.distinct import Distinct, distinct_lists, distinct_rows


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


def is_complete(answers: Answers) -> np.ndarray:
    """Whether each answer fixes every rank and states no pair."""
    return (answers.low == answers.high).all(axis=1) & (np.diff(answers.pair_start) == 0)


def is_top_list(answers: Answers) -> np.ndarray:
    """Whether each answer fixes ranks 1 to k, for some k, and says nothing else."""
    n, fixed = answers.low.shape[1], answers.low == answers.high
    rest = (answers.low == fixed.sum(axis=1, keepdims=True) + 1) & (answers.high == n)
    return (fixed | rest).all(axis=1) & (np.diff(answers.pair_start) == 0)


def distinct_pair_lists(pairs: np.ndarray, pair_start: np.ndarray) -> Distinct:
    """Lists that hold the same pairs in any order are the same."""
    codes = pairs[:, 0].astype(np.int32) << 16 | pairs[:, 1]
    return distinct_lists(codes, pair_start)


def distinct_answers(answers: Answers, groups: np.ndarray) -> Distinct:
    """Answers in different ``groups`` count as different. The order of their pairs does not."""
    keys = [
        groups,
        distinct_rows(answers.low).inverse,
        distinct_rows(answers.high).inverse,
        distinct_pair_lists(answers.pairs, answers.pair_start).inverse,
    ]
    return distinct_rows(np.column_stack(keys))
