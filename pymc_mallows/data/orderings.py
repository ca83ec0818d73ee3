"""Tables whose cells are items: orderings, long tables and pairs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.choices import MEANINGS_OF_UNRANKED, ChoiceNeeded
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.items import Label, as_label, check_items, listed, suggest
from pymc_mallows.data.limits import check_size, is_sparse
from pymc_mallows.data.placeholders import AllItems, with_placeholders
from pymc_mallows.data.ragged import owners
from pymc_mallows.data.rank_lists import RankLists
from pymc_mallows.data.rows import as_pandas, name_row
from pymc_mallows.data.types import ItemNames
from pymc_mallows.errors import RankingError

type RankCells = np.ndarray | RankLists
"""A (row, item) table of ranks with 0 for a blank, or lists of its other cells."""


class OrderingCells(NamedTuple):
    """The cells of some orderings, one row after another."""

    row_names: pd.Index  # (row,)
    row: np.ndarray  # (cell,)
    label: np.ndarray  # (cell,): what the user wrote there
    rank: np.ndarray  # (cell,): tied cells share the best of their ranks


class Placings(NamedTuple):
    """Entries that each say: in this row, this item has this rank."""

    row: np.ndarray
    item: np.ndarray  # indices into the items
    rank: np.ndarray

    @classmethod
    def from_ranks(cls, ranks: RankCells) -> "Placings":
        """The inverse of `to_ranks`."""
        if isinstance(ranks, RankLists):
            return cls(row=owners(ranks.start), item=ranks.item, rank=ranks.rank)
        row, item = np.nonzero(ranks)
        return cls(row=row, item=item, rank=ranks[row, item])

    def to_ranks(self, rows: pd.Index, items: Sequence[Label], has_gaps: bool = False) -> RankCells:
        """The table, or lists if it would be large and mostly blank.

        If it ``has_gaps``, which are closed later, a rank may pass the number of items.
        """
        n_items = len(items)
        rank = np.minimum(self.rank, np.iinfo(np.int16).max)
        ranks: RankCells
        if is_sparse(len(rows), n_items, len(self.row)):
            check_size(n_rows=len(rows))
            ranks = RankLists.from_entries(self.row, self.item, rank, len(rows), n_items)
            has_repeats = ranks.has_repeats()
        else:
            check_size(len(rows), n_items)
            ranks = np.zeros((len(rows), n_items), np.int16)
            ranks[self.row, self.item] = rank
            has_repeats = bool(np.count_nonzero(ranks) < len(self.row))
        if has_repeats:
            entry = pd.Index(self.row * n_items + self.item).duplicated().argmax()
            raise RankingError(
                f"For {name_row(rows, self.row[entry])}, item {items[self.item[entry]]!r} is "
                "listed more than once. List each item once."
            )
        is_beyond = self.rank > n_items
        if is_beyond.any() and not has_gaps:
            entry = is_beyond.argmax()
            raise ChoiceNeeded(
                f"For {name_row(rows, self.row[entry])}, item {items[self.item[entry]]!r} is in "
                f"place {self.rank[entry]}, but there are only {n_items} items.",
                MEANINGS_OF_UNRANKED,
                advice="Name the items that nobody ranked with items=, or count them in n_items=.",
            )
        return ranks


def code_items(
    cells: np.ndarray, items: ItemNames | None, n_items: int | None, rows: pd.Index, row: np.ndarray
) -> tuple[np.ndarray, AllItems]:
    """Each cell as an index into the items or as ``BLANK_CODE``, and the items.

    Without ``items``, numbers are put in order and names come as they first occur. ``row`` holds
    the position in ``rows`` of each cell, for messages.
    """
    try:
        codes, values = pd.factorize(cells)
    except TypeError as error:
        raise RankingError(f"Items must be names or whole numbers ({error}).") from None
    check_size(n_items=len(values) - 1)  # one of them may be a blank
    labels = [as_label(value) for value in values]
    are_stated = items is not None
    items = check_items(_items_found(labels) if items is None else items)

    index_of = {str(item): index for index, item in enumerate(items)}
    index_of[""] = BLANK_CODE
    for code, label in enumerate(labels):
        if str(label) not in index_of:
            where = name_row(rows, row[(codes == code).argmax()])
            raise RankingError(
                f"In {where}, {listed([label])} is not one of the items. {suggest(label, items)}"
            )
    item_of_code = [index_of[str(label)] for label in labels]
    all_items = with_placeholders(items, n_items, are_stated)
    return np.array([*item_of_code, BLANK_CODE])[codes], all_items


def _items_found(labels: Sequence[Label]) -> list[Label]:
    found = [label for label in dict.fromkeys(labels) if label != ""]
    return sorted(found) if all(isinstance(label, int) for label in found) else found


def ordering_cells(orderings: object) -> OrderingCells:
    """The cells of a frame, a matrix, some lists or a single list."""
    if isinstance(orderings, np.ndarray) and orderings.ndim == 2:
        return _frame_cells(pd.DataFrame(orderings, copy=False))
    frame = as_pandas(orderings)
    if frame is not None:
        return _frame_cells(frame)
    lists = _as_lists(orderings)
    if isinstance(orderings, pd.Series) and len(orderings) == len(lists):
        return _list_cells(lists, orderings.index)
    return _list_cells(lists, pd.RangeIndex(len(lists)))


def _frame_cells(frame: pd.DataFrame) -> OrderingCells:
    n_rows, n_places = frame.shape
    check_size(n_rows, n_places)
    return OrderingCells(
        row_names=frame.index,
        row=np.repeat(np.arange(n_rows), n_places),
        label=frame.to_numpy().ravel(),
        rank=np.tile(np.arange(1, n_places + 1, dtype=np.int16), n_rows),
    )


def _as_lists(orderings: object) -> list[Sequence[object]]:
    """A list for each assessor. A flat list is the ordering of a single one."""
    if not np.iterable(orderings) or isinstance(orderings, str | bytes | dict | set | frozenset):
        raise RankingError(
            f"Expected lists of items, best first, not {listed([orderings])}. "
            "For a file, use read_rankings."
        )
    rows = list(orderings)
    is_list = [isinstance(row, list | tuple | np.ndarray | pd.Series | range) for row in rows]
    if not any(is_list):
        return [rows]
    if not all(is_list):
        stray = is_list.index(False)
        raise RankingError(
            f"Row {stray} (counting from 0) is not a list of items, but {listed([rows[stray]])}. "
            "Give a list for each assessor, and write a tie as a set."
        )
    return rows


def _list_cells(lists: Sequence[Sequence[object]], row_names: pd.Index) -> OrderingCells:
    """Each place of a list holds an item, or a collection of tied items."""
    n_places = np.array([len(each) for each in lists], int)
    row_of_place = np.repeat(np.arange(len(lists)), n_places)
    cells = _flatten(lists, n_places.sum())
    place_sizes = np.ones(len(cells), int)
    if any(issubclass(kind, list | tuple | set | frozenset) for kind in set(map(type, cells))):
        ties = [_tied_items(cell) for cell in cells]
        place_sizes = np.array([len(tie) for tie in ties])
        cells = _flatten(ties, place_sizes.sum())

    first_cell_of_place = np.cumsum(place_sizes) - place_sizes
    first_place_of_row = np.cumsum(n_places) - n_places
    rank = first_cell_of_place - first_cell_of_place[first_place_of_row[row_of_place]] + 1
    return OrderingCells(
        row_names=row_names,
        row=np.repeat(row_of_place, place_sizes),
        label=cells,
        rank=np.repeat(rank, place_sizes),
    )


def _flatten(lists: Iterable[Iterable[object]], size: int) -> np.ndarray:
    return np.fromiter((cell for each in lists for cell in each), object, size)


def _tied_items(cell: object) -> Sequence[object]:
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)  # a set's own order changes from run to run
    return cell if isinstance(cell, list | tuple) else [cell]
