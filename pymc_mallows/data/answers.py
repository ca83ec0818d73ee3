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
        return cls(
            low=ranks,
            high=ranks,
            pairs=np.empty((0, 2), np.int16),
            pair_start=np.zeros(len(ranks) + 1, np.int64),
        )

    @property
    def is_from_complete_ranks(self) -> bool:
        """Whether both bounds are one array, as ``complete`` makes them. It needs no search."""
        return self.low is self.high

    @property
    def pair_counts(self) -> np.ndarray:
        """How many pairs each answer states."""
        return np.diff(self.pair_start)

    def pair_owners(self) -> np.ndarray:
        """The answer that each pair belongs to."""
        return np.repeat(np.arange(len(self.low)), self.pair_counts)

    def select(self, rows: np.ndarray) -> "Answers":
        """The answers with these indices."""
        pair_counts = self.pair_counts[rows]
        pair_start = starts_of(pair_counts)
        shift = self.pair_start[rows] - pair_start[:-1]  # from a pair's new position to its old
        kept = np.repeat(shift, pair_counts) + np.arange(pair_start[-1])
        return Answers(
            low=self.low[rows], high=self.high[rows], pairs=self.pairs[kept], pair_start=pair_start
        )


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where lists of these sizes start when they are laid end to end, and where the last ends."""
    return np.append(0, np.cumsum(sizes))


def is_complete(answers: Answers) -> np.ndarray:
    """Whether each answer fixes every rank and states no pair."""
    return (answers.low == answers.high).all(axis=1) & (answers.pair_counts == 0)


def is_top_list(answers: Answers) -> np.ndarray:
    """Whether each answer fixes ranks 1 to k, for some k, and says nothing else."""
    n_items = answers.low.shape[1]
    is_fixed = answers.low == answers.high
    n_fixed = is_fixed.sum(axis=1, keepdims=True)
    is_in_the_rest = (answers.low == n_fixed + 1) & (answers.high == n_items)
    return (is_fixed | is_in_the_rest).all(axis=1) & (answers.pair_counts == 0)


def distinct_pair_lists(pairs: np.ndarray, pair_start: np.ndarray) -> Distinct:
    """Lists that hold the same pairs in any order are the same."""
    winner, loser = pairs.T
    codes = (winner.astype(np.int32) << 16) | loser  # two int16 side by side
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
