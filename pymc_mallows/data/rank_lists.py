"""Rows of ranks that are mostly blank, held as lists of the cells that are not."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers, ListedAnswers
from pymc_mallows.data.items import Label
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.listed_bounds import ListedBounds
from pymc_mallows.data.ragged import owners, starts_of, take_lists
from pymc_mallows.data.rank_answers import (
    RankRows,
    Stating,
    check_unambiguous,
    closes_gaps,
    read_rows,
)
from pymc_mallows.numerics.blocks import IN_MEMORY, blocks
from pymc_mallows.numerics.distinct import Distinct, distinct_lists

# Two blanks are read as any greater number of them is. One would take the rank left over.
_SPARE_COLUMNS = 2


class RankLists(NamedTuple):
    """What a (row, item) table of ranks holds besides its blanks."""

    item: np.ndarray  # (entry,) int16: rising within a row
    rank: np.ndarray  # (entry,) int16: from 1
    start: np.ndarray  # (row + 1,): where the entries of each row start
    n_items: int

    @classmethod
    def from_entries(
        cls, row: np.ndarray, item: np.ndarray, rank: np.ndarray, n_rows: int, n_items: int
    ) -> "RankLists":
        """From entries in any order."""
        order = np.argsort(row * n_items + item)
        start = starts_of(np.bincount(row, minlength=n_rows))
        return cls(item[order].astype(np.int16), rank[order].astype(np.int16), start, n_items)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.start)

    def has_repeats(self) -> bool:
        """Whether some row lists an item twice."""
        return bool(((np.diff(self.item) == 0) & (np.diff(owners(self.start)) == 0)).any())

    def distinct(self) -> Distinct:
        entries = (self.rank.astype(np.int32) << 16) | self.item  # two int16 side by side
        return distinct_lists(entries, self.start)

    def select(self, rows: np.ndarray) -> "RankLists":
        entries = take_lists(self.start, rows)
        return self._replace(
            item=self.item[entries.positions],
            rank=self.rank[entries.positions],
            start=entries.start,
        )


class _Narrow(NamedTuple):
    """Some of the rows as a table, whose columns stand for other items in each row."""

    rows: np.ndarray
    ranks: np.ndarray  # (row, column), with 0 for a blank
    item: np.ndarray  # (row, column): the item of each cell that can be listed


def read_lists(
    lists: RankLists,
    items: Sequence[Label],
    *,
    counts: np.ndarray,
    n_skipped_last: np.ndarray,
    unranked: str | None,
    name_answer: Callable[[int], str],
) -> RankRows:
    """``rank_answers.read_table`` for lists."""
    read = read_list_rows(lists, unranked, name_answer)
    if unranked is None and read.is_short.any():
        times_ranked = np.bincount(lists.item, np.repeat(counts, lists.sizes), lists.n_items)
        stating = Stating(lists.sizes, times_ranked.astype(np.int64), counts, n_skipped_last)
        check_unambiguous(read.is_short, stating, items, name_answer)
    return read


def read_list_rows(
    lists: RankLists, unranked: str | None, name_answer: Callable[[int], str]
) -> RankRows:
    """``rank_answers.read_rows`` for lists.

    What a row says does not depend on how many blanks follow its last rank. So it is read in a
    table that is only a little wider than that, and the interval of its blanks is then stretched.
    """
    all_rows = []
    pieces = []
    for narrow in _narrow_tables(lists, closes_gaps(unranked)):
        read = read_rows(narrow.ranks, unranked, _naming(narrow.rows, name_answer))
        all_rows.append(narrow.rows)
        pieces.append(read._replace(answers=_widened(read.answers, narrow.item, lists.n_items)))
    order = np.argsort(np.concatenate(all_rows))
    return RankRows(
        answers=Answers.concat([each.answers for each in pieces]).select(order),
        kinds=np.concatenate([each.kinds for each in pieces])[order],
        is_short=np.concatenate([each.is_short for each in pieces])[order],
        is_filled_in=np.concatenate([each.is_filled_in for each in pieces])[order],
        has_gap=np.concatenate([each.has_gap for each in pieces])[order],
    )


def _naming(rows: np.ndarray, name_answer: Callable[[int], str]) -> Callable[[int], str]:
    return lambda row: name_answer(rows[row])


def _narrow_tables(lists: RankLists, has_gaps_closed: bool) -> Iterator[_Narrow]:
    """The rows that need about the same width go together."""
    n_items = lists.n_items
    # A tie can take as many more ranks as it has items.
    reach = lists.sizes
    if not has_gaps_closed:
        reach = reach + np.maximum.reduceat(lists.rank, lists.start[:-1])
    widths = np.minimum(2 ** np.ceil(np.log2(reach + _SPARE_COLUMNS)).astype(int), n_items)
    for width in np.unique(widths).tolist():
        rows = np.flatnonzero(widths == width)
        check_size(len(rows), width)
        for block in blocks(len(rows), width, IN_MEMORY):
            yield _narrow_table(lists.select(rows[block]), rows[block], width)


def _narrow_table(lists: RankLists, rows: np.ndarray, width: int) -> _Narrow:
    row = owners(lists.start)
    item = np.tile(np.arange(width, dtype=np.int16), (len(rows), 1))
    column = lists.item
    if width < lists.n_items:
        column = np.arange(len(row)) - lists.start[row]
        item[row, column] = lists.item
    ranks = np.zeros(item.shape, np.int16)
    ranks[row, column] = lists.rank
    return _Narrow(rows, ranks, item)


def _widened(answers: Answers, item: np.ndarray, n_items: int) -> Answers:
    """Answers about the columns of a narrow table, as answers about the items."""
    own = ListedBounds.from_tables(answers.low, answers.high)
    listed = own._replace(item=item[own.entry_answers(), own.item], n_items=n_items)
    subsets = answers.blocks
    subsets = subsets._replace(item=item[subsets.entry_answers(), subsets.item])
    return ListedAnswers(listed, answers.stated_pairs, answers.stated_start, subsets)
