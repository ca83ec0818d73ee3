"""Some rows of a sheet, as numbers and as names."""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.spelling import spelling_key
from pymc_mallows.data.files.sheets.sheet import Sheet

_MOST_ROWS = 1_000
_LEAST_ROWS = 50
_CELLS = 50_000  # aimed at, between those numbers of rows
_ROWS_OF_A_RARE_COLUMN = 3
_LARGEST_VALUE = 1e15  # safe in arithmetic
_LEAST_OVERLAP = 0.1  # less is chance, as with the few cities that are also countries


def _some_rows(body: pd.DataFrame) -> pd.DataFrame:
    """Random rows, as a stride could fall in step with the blocks of a long table."""
    n_rows = max(min(_CELLS // body.shape[1], _MOST_ROWS), _LEAST_ROWS)
    if len(body) <= n_rows:
        return body
    rows = np.random.default_rng(0).choice(len(body), n_rows, replace=False)
    # A column that is seldom filled, such as a late place, must not pass for an empty one.
    for key in body.columns[body.iloc[rows].isna().all()]:
        rows = np.append(rows, np.flatnonzero(body[key].notna())[:_ROWS_OF_A_RARE_COLUMN])
    return body.iloc[np.unique(rows)]


def _without_spaces(cells: pd.Series) -> pd.Series:
    """A cell of spaces is a blank."""
    if cells.dtype.kind != "O":
        return cells
    return cells.mask(np.array([isinstance(cell, str) and not cell.strip() for cell in cells]))


class Sample:
    """Rows from all over a sheet.

    Attributes
    ----------
    stated : Description
        What the user said.
    cells : DataFrame
    free : list of str
        The columns that may hold answers: not display orders, nor any that the user gave a role.
    """

    def __init__(self, sheet: Sheet, stated: Description) -> None:
        self.sheet = sheet
        self.stated = stated
        self.cells = _some_rows(sheet.body).apply(_without_spaces).dropna(how="all")
        taken = set(stated.columns_with_a_role())
        self.free = [
            key
            for key, column in sheet.columns.items()
            if key not in taken and not column.is_display_order
        ]
        self.column_numbers = functools.cache(self._column_numbers)
        self.column_names = functools.cache(self._column_names)

    def _column_numbers(self, key: str) -> words.NumberCells:
        return words.numbers_in(self.cells[key], self.stated.marks)

    def _column_names(self, key: str) -> np.ndarray:
        codes, distinct = pd.factorize(self.cells[key])
        marks = {spelling_key(cell) for cell in self.stated.marks or ()}
        items = {spelling_key(item) for item in self.stated.items or ()}
        no_names = words.MISSING | marks
        names = [
            name if name in items or not (name in no_names or words.is_mark(name)) else ""
            for name in map(spelling_key, distinct)
        ]
        return np.array([*names, ""], object)[codes]

    def numbers(self, keys: Sequence[str]) -> np.ndarray:
        """(row, column) numbers, with NaN for a blank or for text."""
        columns = [self.column_numbers(key).values for key in keys]
        values = np.array(columns, float).reshape(len(keys), len(self.cells)).T
        return np.clip(values, -_LARGEST_VALUE, _LARGEST_VALUE)

    def names(self, keys: Sequence[str]) -> np.ndarray:
        """(row, column) names without case or spacing, with "" for a blank or a ballot's mark."""
        return np.column_stack([self.column_names(key) for key in keys])

    def distinct(self, key: str) -> set[str]:
        return set(self.column_names(key)) - {""}

    def role(self, key: str) -> words.Role | None:
        column = self.sheet.columns[key]
        return words.role_of(column.name) or words.role_of(column.code or "")

    def with_role(self, *roles: words.Role) -> list[str]:
        return [key for key in self.free if self.role(key) in roles]

    def is_empty(self, key: str) -> bool:
        column = self.column_numbers(key)
        return not column.is_text.any() and bool(np.isnan(column.values).all())

    def holds_bare_numbers(self, key: str) -> bool:
        """Whether at least half of the column's cells are numbers and nothing more."""
        column = self.column_numbers(key)
        n_numbers = (~np.isnan(column.values)).sum()
        return not column.has_words and n_numbers >= max(column.is_text.sum(), 1)

    def holds_text(self, key: str) -> bool:
        return not self.holds_bare_numbers(key) and not self.is_empty(key)

    def holds_numbers(self, keys: Sequence[str]) -> bool:
        """Whether the columns hold numbers, bare or in one wording such as "2. Wahl"."""
        values = self.numbers(keys)
        is_number = ~np.isnan(values)
        if is_number.sum() <= sum(self.column_numbers(key).is_text.sum() for key in keys):
            return False
        if not self.has_worded_numbers(keys):
            return True
        # Names such as BRCA1 and FOXA1 hold numbers too, but spell one number in many ways.
        return len(set(self.names(keys)[is_number])) < 2 * len(set(values[is_number]))

    def has_worded_numbers(self, keys: Sequence[str]) -> bool:
        return any(self.column_numbers(key).has_words for key in keys)

    def sharing_names(self, keys: Sequence[str]) -> list[list[str]]:
        """The groups of two or more columns that draw on the same names, in the sheet's order."""
        groups: list[tuple[set[str], set[str]]] = []
        for key in keys:
            own = self.distinct(key)
            names = own
            members = {key}
            apart = []
            for other_names, other_members in groups:
                if len(own & other_names) > _LEAST_OVERLAP * min(len(own), len(other_names)):
                    names = names | other_names
                    members |= other_members
                else:
                    apart.append((other_names, other_members))
            groups = [*apart, (names, members)]
        return [
            [key for key in keys if key in members] for _, members in groups if len(members) > 1
        ]

    @functools.cached_property
    def name_groups(self) -> list[list[str]]:
        """``sharing_names`` for the free columns of text."""
        return self.sharing_names([key for key in self.free if self.holds_text(key)])
