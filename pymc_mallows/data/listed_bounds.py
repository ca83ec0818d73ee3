"""Bounds on ranks, in memory that follows the items that the answers list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.limits import check_size
from pymc_mallows.data.ragged import owners, starts_of, take_lists
from pymc_mallows.numerics.distinct import distinct_lists


class ListedBounds(NamedTuple):
    """The ranks that each answer allows each item. An *entry* is an item that an answer lists.

    The *rest* are the items that it does not list. They share the interval from ``rest_low`` to n,
    which is the widest one that ends at n. So equal answers have equal entries: a top-k list has k,
    a complete ranking has all but its last item, and a set of pairs has none.
    """

    item: np.ndarray  # (entry,) int16: sorted by ``low`` within an answer
    low: np.ndarray  # (entry,) int16
    high: np.ndarray  # (entry,) int16
    start: np.ndarray  # (answer + 1,) int64: where the entries of each answer start
    rest_low: np.ndarray  # (answer,) int16
    n_items: int

    @classmethod
    def none(cls, n_answers: int, n_items: int) -> "ListedBounds":
        """Bounds that allow every item every rank."""
        return cls(
            item=np.empty(0, np.int16),
            low=np.empty(0, np.int16),
            high=np.empty(0, np.int16),
            start=np.zeros(n_answers + 1, np.int64),
            rest_low=np.ones(n_answers, np.int16),
            n_items=n_items,
        )

    @classmethod
    def from_tables(cls, low: np.ndarray, high: np.ndarray) -> "ListedBounds":
        """From two (answer, item) tables."""
        n_items = low.shape[1]
        may_be_last = high == n_items
        rest_low = np.where(may_be_last, low, n_items).min(axis=1)
        is_entry = ~may_be_last | (low != rest_low[:, None])
        sizes = is_entry.sum(axis=1)
        by_low = np.argsort(np.where(is_entry, low, np.int32(n_items + 1)), axis=1, kind="stable")
        item = by_low[np.arange(n_items) < sizes[:, None]]
        start = starts_of(sizes)
        answer = owners(start)
        return cls(
            item=item.astype(np.int16),
            low=low[answer, item],
            high=high[answer, item],
            start=start,
            rest_low=rest_low,
            n_items=n_items,
        )

    @classmethod
    def concat(cls, sets: Sequence["ListedBounds"]) -> "ListedBounds":
        return cls(
            item=np.concatenate([each.item for each in sets]),
            low=np.concatenate([each.low for each in sets]),
            high=np.concatenate([each.high for each in sets]),
            start=starts_of(np.concatenate([each.sizes for each in sets])),
            rest_low=np.concatenate([each.rest_low for each in sets]),
            n_items=sets[0].n_items,
        )

    @property
    def sizes(self) -> np.ndarray:
        """How many entries each answer has."""
        return np.diff(self.start)

    def entry_answers(self) -> np.ndarray:
        """The answer that each entry belongs to."""
        return owners(self.start)

    def select(self, rows: np.ndarray) -> "ListedBounds":
        """The bounds of the answers with these indices."""
        if not self.item.size:
            return ListedBounds.none(len(rows), self.n_items)
        entries = take_lists(self.start, rows)
        return ListedBounds(
            item=self.item[entries.positions],
            low=self.low[entries.positions],
            high=self.high[entries.positions],
            start=entries.start,
            rest_low=self.rest_low[rows],
            n_items=self.n_items,
        )

    def low_table(self) -> np.ndarray:
        """(answer, item): the best rank. A table that is too large is refused."""
        return self._table(self.low, self.rest_low[:, None])

    def high_table(self) -> np.ndarray:
        """(answer, item): the worst rank. A table that is too large is refused."""
        return self._table(self.high, self.n_items)

    def _table(self, of_entries: np.ndarray, of_the_rest: np.ndarray | int) -> np.ndarray:
        check_size(len(self.rest_low), self.n_items)
        table = np.full((len(self.rest_low), self.n_items), of_the_rest, np.int16)
        table[self.entry_answers(), self.item] = of_entries
        return table

    def equals(self, other: "ListedBounds") -> bool:
        """Whether both give the same tables. Tied items may come in any order."""
        if self.n_items != other.n_items or not np.array_equal(self.start, other.start):
            return False
        both = np.column_stack(ListedBounds.concat([self, other]).keys())
        return np.array_equal(both[: len(self.rest_low)], both[len(self.rest_low) :])

    def keys(self) -> list[np.ndarray]:
        """Numbers for each answer, which are all equal only for answers with the same bounds."""
        interval = (self.low.astype(np.int64) << 16) | self.high
        entries = (interval << 16) | self.item  # three int16 side by side
        return [self.rest_low, distinct_lists(entries, self.start).inverse]
