"""Cells that pick one of the items in their row: a duel's winner, or the best of those shown."""

import os
import string
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.layouts.spelling import spelling_key

# What a cell can say in place of the position of a column.
NOTHING = -1
DRAW = -2
UNKNOWN = -3

_SIDES = {"first": 0, "second": 1, "draw": DRAW, "skipped": NOTHING}


def picked(options: pd.DataFrame, picks: pd.Series, marks: Mapping[Any, Any] | None) -> np.ndarray:
    """The position among the columns of ``options`` that each row picks.

    All the cells name an item, or else all name a column: by its heading, by the part in which the
    headings differ ("b" for "model_b"), or by ``marks``. Where both readings hold but disagree, the
    row is ``UNKNOWN``.
    """
    codes, distinct = pd.factorize(picks)
    texts = [*map(words.fold, distinct), ""]  # the last is for the blank cells
    positions = _column_names(list(options.columns)) | _marked(marks)
    by_column = np.array([positions.get(text, _other_meaning(text)) for text in texts])[codes]

    keys = np.array([*map(spelling_key, distinct), None], object)[codes]
    by_item = np.where(by_column >= 0, UNKNOWN, by_column)
    for position, (_, cells) in enumerate(options.items()):
        own_codes, names = pd.factorize(cells)
        by_item[np.array([*map(spelling_key, names), ""], object)[own_codes] == keys] = position

    n_unknown_items = (by_item == UNKNOWN).sum()
    n_unknown_columns = (by_column == UNKNOWN).sum()
    if marks or n_unknown_columns < n_unknown_items:
        return np.where(by_column == UNKNOWN, by_item, by_column) if marks else by_column
    if n_unknown_columns == 0:
        return np.where(by_item == by_column, by_item, UNKNOWN)
    return by_item


def listed_options(cells: pd.Series, separator: str) -> pd.DataFrame:
    """A column for each place in cells that list the items shown."""
    options = cells.astype("string").str.split(separator, expand=True, regex=False)
    options = options.apply(lambda names: names.str.strip()).replace("", None)
    return options.rename(columns=lambda place: f"option {place + 1}")


def differing_parts(headings: Sequence[str]) -> list[str]:
    """Such as "a" and "b", for "model_a" and "model_b"."""
    folded = [words.fold(heading) for heading in headings]
    start = len(os.path.commonprefix(folded))  # noqa: RUF071
    end = len(os.path.commonprefix([text[start:][::-1] for text in folded]))  # noqa: RUF071
    return [text[start : len(text) - end].strip(" _") for text in folded]


def _column_names(headings: list[str]) -> dict[str, int]:
    parts = {part: position for position, part in enumerate(differing_parts(headings)) if part}
    if len(headings) > 2 and all(map(str.isdigit, parts)):  # as in trials of varieties A, B and C
        parts |= dict(zip(string.ascii_lowercase, range(len(headings)), strict=False))
    return parts | {words.fold(heading): position for position, heading in enumerate(headings)}


def _marked(marks: Mapping[Any, Any] | None) -> dict[str, int]:
    return {
        words.fold(cell): _SIDES.get(meaning, UNKNOWN) for cell, meaning in (marks or {}).items()
    }


def _other_meaning(text: str) -> int:
    if text in words.MISSING:
        return NOTHING
    return DRAW if text.split()[0] in words.DRAW else UNKNOWN
