"""Tables whose cells are items: orderings, long tables and pairs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, as_label, check_items, listed, suggest
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.rows import as_pandas, name_row
from pymc_mallows.errors import RankingError


class Placings(NamedTuple):
    """Entries that each say: in this row, this item has this rank."""

    row: np.ndarray
    item: np.ndarray  # indices into the items
    rank: np.ndarray

    def to_ranks(self, rows: pd.Index, items: Sequence[Label]) -> np.ndarray:
        """The (row, item) table, with 0 for a blank."""
        check_size(len(rows), len(items))
        ranks = np.zeros((len(rows), len(items)), np.int16)
        ranks[self.row, self.item] = np.minimum(self.rank, len(items) + 1)
        if np.count_nonzero(ranks) < len(self.row):
            entry = pd.Index(self.row * len(items) + self.item).duplicated().argmax()
            raise RankingError(
                f"For {name_row(rows, self.row[entry])}, item {items[self.item[entry]]!r} is "
                "listed more than once. List each item once."
            )
        if (beyond := np.flatnonzero(self.rank > len(items))).size:
            entry = beyond[0]
            raise RankingError(
                f"For {name_row(rows, self.row[entry])}, item {items[self.item[entry]]!r} is in "
                f"place {self.rank[entry]}, but there are only {len(items)} items. Name the "
                "items that nobody ranked with items=."
            )
        return ranks


def code_items(
    cells: np.ndarray, items: Iterable[Any] | None, rows: pd.Index, row: np.ndarray
) -> tuple[np.ndarray, tuple[Label, ...]]:
    """Each cell as an index into the items, -1 where it is blank, and the items.

    Without ``items``, numbers are put in order and names come as they first occur.
    """
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise RankingError(f"Items must be names or whole numbers ({error}).") from None
    check_size(0, len(values) - 1)
    labels = [as_label(value) for value in values]
    if items is None:
        found = [label for label in dict.fromkeys(labels) if label != ""]
        items = sorted(found) if all(isinstance(label, int) for label in found) else found
    items = check_items(items)
    place = {"": -1} | {str(item): index for index, item in enumerate(items)}
    for code, label in enumerate(labels):
        if str(label) not in place:
            where = name_row(rows, row[(codes == code).argmax()])
            raise RankingError(
                f"In {where}, {listed([label])} is not one of the items. {suggest(label, items)}"
            )
    return np.array([*(place[str(label)] for label in labels), -1])[codes], items


def ordering_cells(orderings: Any) -> tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]:
    """The names of the rows, and the row, item label and rank of each entry."""
    frame = as_pandas(orderings)
    if isinstance(orderings, np.ndarray) and orderings.ndim == 2:
        frame = pd.DataFrame(orderings, copy=False)
    if frame is not None:
        m, k = frame.shape
        check_size(m, k)
        row, rank = np.repeat(np.arange(m), k), np.tile(np.arange(1, k + 1, dtype=np.int16), m)
        return frame.index, row, frame.to_numpy().ravel(), rank
    if not _is_list(orderings):
        raise RankingError(
            f"Expected lists of items, best first, not {listed([orderings])}. "
            "For a file, use read_rankings."
        )
    lists = list(orderings)
    listing = [isinstance(each, list | tuple | np.ndarray | pd.Series | range) for each in lists]
    if not any(listing):
        lists = [lists]
    elif not all(listing):
        stray = listing.index(False)
        raise RankingError(
            f"Row {stray} (counting from 0) is not a list of items, but {listed([lists[stray]])}. "
            "Give a list for each assessor, and write a tie as a set."
        )
    rows: pd.Index = pd.RangeIndex(len(lists))
    if isinstance(orderings, pd.Series) and len(orderings) == len(lists):
        rows = orderings.index
    lengths = np.array([len(each) for each in lists], int)
    row = np.repeat(np.arange(len(lists)), lengths)
    cells = np.fromiter((cell for each in lists for cell in each), object, lengths.sum())
    sizes = np.ones(len(cells), int)
    if any(issubclass(kind, list | tuple | set | frozenset) for kind in set(map(type, cells))):
        groups = [_tied(cell) for cell in cells]
        sizes = np.array([len(group) for group in groups])
        cells = np.fromiter((cell for group in groups for cell in group), object, sizes.sum())
    before = np.cumsum(sizes) - sizes
    rank = before - before[(np.cumsum(lengths) - lengths)[row]] + 1
    return rows, np.repeat(row, sizes), cells, np.repeat(rank, sizes)


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | bytes | dict | set | frozenset)


def _tied(cell: Any) -> Sequence[Any]:
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)  # a set's own order changes from run to run
    return cell if isinstance(cell, list | tuple) else [cell]
