"""An answer is the set of complete rankings that agree with it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pymc_mallows.data.item_blocks import Blocks
from pymc_mallows.data.limits import check_pairs, is_sparse
from pymc_mallows.data.listed_bounds import ListedBounds
from pymc_mallows.data.ragged import owners, ranges, starts_of, take_lists
from pymc_mallows.numerics.distinct import Distinct, distinct_lists, distinct_rows


class Answers:
    """m answers about n items.

    A ranking agrees with answer ``a`` when ``low[a] <= ranks <= high[a]`` and it puts the winner
    of each of ``pairs[pair_start[a]:pair_start[a + 1]]`` above the loser. Those are the pairs that
    were stated, and then the pairs that the answer's blocks imply.

    ===================  =======================================================================
    Kind                 Coded as
    ===================  =======================================================================
    complete             ``low == high``
    top-k, ties          each group of items shares an interval of ranks
    blank cells          ``low == high`` for the stated items; the rest span the unused ranks
    ranked subset        1 to n for every item, and one block
    best-worst           1 to n for every item, and a block for each set of items shown
    pairwise comparison  1 to n for every item, every pair as stated, and a block for each draw
    ===================  =======================================================================

    The subclass `ListedAnswers` makes ``low`` and ``high`` only on demand. Code that must suit very
    many items uses ``listed``, ``n_answers`` and ``n_items`` in their place.

    Parameters
    ----------
    low, high : (m, n) int16
    pairs : (pair, 2) int16
        The indices of the winner and the loser of each stated pair.
    pair_start : (m + 1,) int64
    blocks : Blocks, optional
    """

    is_listed = False

    def __init__(
        self,
        low: np.ndarray,
        high: np.ndarray,
        pairs: np.ndarray,
        pair_start: np.ndarray,
        blocks: Blocks | None = None,
    ) -> None:
        self.low = low
        self.high = high
        self.n_answers, self.n_items = low.shape
        self.stated_pairs = pairs
        self.stated_start = pair_start
        self.blocks = Blocks.none(len(low)) if blocks is None else blocks

    @classmethod
    def bounded(cls, low: np.ndarray, high: np.ndarray, blocks: Blocks | None = None) -> "Answers":
        """Answers that state no pair."""
        return cls(low, high, np.empty((0, 2), np.int16), np.zeros(len(low) + 1, np.int64), blocks)

    @classmethod
    def complete(cls, ranks: np.ndarray) -> "Answers":
        """One answer for each complete ranking."""
        ranks = np.ascontiguousarray(ranks, dtype=np.int16)
        return cls.bounded(ranks, ranks)

    @staticmethod
    def unbounded(
        n_items: int, pairs: np.ndarray, pair_start: np.ndarray, blocks: Blocks
    ) -> "Answers":
        """Answers that allow every item every rank."""
        listed = ListedBounds.none(len(pair_start) - 1, n_items)
        return ListedAnswers(listed, pairs, pair_start, blocks)

    @staticmethod
    def concat(sets: Sequence["Answers"]) -> "Answers":
        pairs = np.concatenate([each.stated_pairs for each in sets])
        pair_start = starts_of(np.concatenate([each.stated_counts for each in sets]))
        blocks = Blocks.concat([each.blocks for each in sets])
        if _are_best_listed(sets):
            listed = ListedBounds.concat([each.listed for each in sets])
            return ListedAnswers(listed, pairs, pair_start, blocks)
        low = np.concatenate([each.low for each in sets])
        high = np.concatenate([each.high for each in sets])
        return Answers(low, high, pairs, pair_start, blocks)

    @cached_property
    def listed(self) -> ListedBounds:
        """The bounds as lists."""
        return ListedBounds.from_tables(self.low, self.high)

    @cached_property
    def pairs(self) -> np.ndarray:
        """(pair, 2) int16. They are listed only on demand, since large ties make very many."""
        if not self.blocks.item.size:
            return self.stated_pairs
        check_pairs(self.pair_start[-1])
        is_stated = np.zeros(self.pair_start[-1], bool)
        is_stated[ranges(self.pair_start[:-1], self.stated_counts).positions] = True
        pairs = np.empty((len(is_stated), 2), np.int16)
        pairs[is_stated] = self.stated_pairs
        pairs[~is_stated] = self.blocks.pairs()
        return pairs

    @cached_property
    def pair_start(self) -> np.ndarray:
        """(m + 1,): where the ``pairs`` of each answer start."""
        if not self.blocks.item.size:
            return self.stated_start
        return self.stated_start + starts_of(self.blocks.pair_counts())

    @property
    def is_from_complete_ranks(self) -> bool:
        """Whether both bounds are one array, as ``complete`` makes them. It needs no search."""
        return not self.is_listed and self.low is self.high

    @property
    def pair_counts(self) -> np.ndarray:
        """How many pairs each answer states or implies."""
        return np.diff(self.pair_start)

    @property
    def stated_counts(self) -> np.ndarray:
        """How many pairs each answer states."""
        return np.diff(self.stated_start)

    @property
    def is_one_block(self) -> np.ndarray:
        """Whether each answer is one block and nothing else, so that its places say it all."""
        return (self.blocks.counts == 1) & (self.stated_counts == 0)

    @property
    def is_bounds_only(self) -> np.ndarray:
        """Whether each answer has neither pairs nor blocks."""
        return (self.blocks.counts == 0) & (self.stated_counts == 0)

    def pair_owners(self) -> np.ndarray:
        """The answer that each pair belongs to."""
        return owners(self.pair_start)

    def is_compared(self) -> np.ndarray:
        """(answer, item): whether the item is in one of the answer's pairs or blocks."""
        is_compared = np.zeros(self.low.shape, bool)
        is_compared[owners(self.stated_start)[:, None], self.stated_pairs] = True
        is_compared[self.blocks.entry_answers(), self.blocks.item] = True
        return is_compared

    def equals(self, other: "Answers") -> bool:
        """Whether both hold the same bounds and pairs, in the same order."""
        if self.is_listed and other.is_listed:
            has_same_bounds = self.listed.equals(other.listed)
        else:
            has_same_bounds = np.array_equal(self.low, other.low) and np.array_equal(
                self.high, other.high
            )
        return (
            has_same_bounds
            and np.array_equal(self.pair_start, other.pair_start)
            and np.array_equal(self.pairs, other.pairs)
        )

    def select(self, rows: np.ndarray) -> "Answers":
        """The answers with these indices."""
        stated = take_lists(self.stated_start, rows)
        pairs = self.stated_pairs[stated.positions]
        blocks = self.blocks.select(rows)
        if self.is_listed:
            return ListedAnswers(self.listed.select(rows), pairs, stated.start, blocks)
        return Answers(self.low[rows], self.high[rows], pairs, stated.start, blocks)

    def with_blocks(self, blocks: Blocks) -> "Answers":
        if self.is_listed:
            return ListedAnswers(self.listed, self.stated_pairs, self.stated_start, blocks)
        return Answers(self.low, self.high, self.stated_pairs, self.stated_start, blocks)

    def reorder(self, order: np.ndarray) -> "Answers":
        """The same answers, with the item that had the index ``order[i]`` at index i."""
        new_index = np.argsort(order).astype(np.int16)
        pairs = new_index[self.stated_pairs]
        blocks = self.blocks._replace(item=new_index[self.blocks.item])
        if self.is_listed:
            listed = self.listed._replace(item=new_index[self.listed.item])
            return ListedAnswers(listed, pairs, self.stated_start, blocks)
        low = self.low.take(order, axis=1)
        high = self.high.take(order, axis=1)
        return Answers(low, high, pairs, self.stated_start, blocks)


class ListedAnswers(Answers):
    """Answers whose bounds are held as lists. Tables of them that are too large are refused."""

    is_listed = True

    def __init__(
        self, listed: ListedBounds, pairs: np.ndarray, pair_start: np.ndarray, blocks: Blocks
    ) -> None:
        self.listed = listed
        self.n_answers = len(listed.rest_low)
        self.n_items = listed.n_items
        self.stated_pairs = pairs
        self.stated_start = pair_start
        self.blocks = blocks

    @cached_property
    def low(self) -> np.ndarray:  # type: ignore[override]
        return self.listed.low_table()

    @cached_property
    def high(self) -> np.ndarray:  # type: ignore[override]
        return self.listed.high_table()


def _are_best_listed(sets: Sequence[Answers]) -> bool:
    """Whether the answers of several sets together are better held as lists than as tables."""
    if all(each.is_listed for each in sets):
        return True
    n_answers = sum(each.n_answers for each in sets)
    if not is_sparse(n_answers, sets[0].n_items, n_entries=0):
        return False
    n_entries = sum(
        each.listed.item.size if each.is_listed else np.count_nonzero(each.high < each.n_items)
        for each in sets
    )
    return is_sparse(n_answers, sets[0].n_items, int(n_entries))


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


def distinct_comparisons(answers: Answers) -> Distinct:
    """Answers with the same stated pairs and blocks, in any order, are the same."""
    winner, loser = answers.stated_pairs.T
    codes = (winner.astype(np.int32) << 16) | loser  # two int16 side by side
    by_pairs = distinct_lists(codes, answers.stated_start)
    if not answers.blocks.item.size:
        return by_pairs
    return distinct_rows(np.column_stack([by_pairs.inverse, answers.blocks.distinct().inverse]))


def distinct_answers(answers: Answers, groups: np.ndarray) -> Distinct:
    """Answers in different ``groups`` count as different. The order of their pairs does not."""
    if answers.is_listed:
        by_bounds = answers.listed.keys()
    else:
        by_bounds = [distinct_rows(answers.low).inverse, distinct_rows(answers.high).inverse]
    keys = [groups, *by_bounds, distinct_comparisons(answers).inverse]
    return distinct_rows(np.column_stack(keys))
