"""Telling what a sheet's columns hold, from some of its rows."""

import numpy as np

from pymc_mallows.data.files import words
from pymc_mallows.data.files.headings import Sheet

_MOST_ROWS = 2_000
_LEAST_ROWS = 50
_CELLS = 100_000  # aimed at, between those numbers of rows
_LARGEST_VALUE = 1e9  # far from any rank, and safe in arithmetic


class SheetSample:
    """Rows from all over a sheet.

    Attributes
    ----------
    cells : DataFrame
    values : (row, column) float
        The cells as numbers, with NaN for a blank or for other text.
    is_text : (row, column) bool
        The cells that hold such text.
    free_columns : list of int
        The columns other than those that the user named for the counts and the weights.
    """

    def __init__(self, sheet: Sheet, counts: str | bool | None, weights: str | None) -> None:
        n_rows = max(min(_CELLS // len(sheet.columns), _MOST_ROWS), _LEAST_ROWS)
        stride = max(len(sheet.body) // n_rows, 1)
        self.cells = sheet.body.iloc[::stride].dropna(how="all")
        columns = [words.rank_values(cells) for _, cells in self.cells.items()]
        values = np.column_stack([column.values for column in columns]).astype(float)
        self.values = np.clip(values, -_LARGEST_VALUE, _LARGEST_VALUE)
        self.is_text = np.column_stack([column.is_text for column in columns])
        self.free_columns = [
            i for i, column in enumerate(sheet.columns) if column.name not in (counts, weights)
        ]

    def holds_text(self, columns: list[int]) -> bool:
        """Whether the columns hold more text than numbers."""
        return bool(self.is_text[:, columns].sum() > (~np.isnan(self.values[:, columns])).sum())

    def looks_ranked(self, columns: list[int], labels: list[str]) -> bool:
        """Whether most rows are rankings, and so not ratings or ticks."""
        if not self.holds_text(columns):
            return are_ranks(self.values[:, columns], are_places=bool(words.places_of(labels)))
        names = self.cells[columns].where(self.is_text[:, columns]).dropna(how="all")
        return _most(names.nunique(axis=1) == names.count(axis=1))


def are_ranks(values: np.ndarray, are_places: bool = False) -> bool:
    """Whether most rows of numbers are rankings, perhaps with ties.

    If the columns are places, the numbers may be items, of which there can be any number.
    """
    n_columns = values.shape[1]
    values = np.sort(np.where(values > 0, values, np.nan))  # blanks go last
    values = values[~np.isnan(values[:, 0])]
    steps = np.nan_to_num(np.diff(values), nan=1)
    has_no_ties = (steps != 0).all(axis=1)
    if are_places:
        return _most(has_no_ties)
    is_in_range = ~(values > n_columns).any(axis=1)
    # Ties are written as 1, 1, 2 or as 1, 1, 3.
    follows_on = (steps <= 1) | (values[:, 1:] == np.arange(2, n_columns + 1))
    has_proper_ties = (values[:, 0] == 1) & follows_on.all(axis=1)
    are_only_ticks = not (values > 1).any()
    return _most(is_in_range & (has_no_ties | has_proper_ties)) and not are_only_ticks


def _most(mask: np.ndarray) -> bool:
    return bool(2 * mask.sum() > len(mask))
