"""One spelling for each item, in a table whose cells are names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.items import Label
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import code_items
from pymc_mallows.data.placeholders import AllItems

RESPELLED = "answers with an item in another case or spacing"

_SPELLINGS_PER_ITEM = 4  # allowed for, in holding the distinct cells to the limit on items


class SpelledCells(NamedTuple):
    """A table of names, as codes for the ways in which they were written."""

    codes: np.ndarray  # (row, column)
    written: np.ndarray  # (code,)
    labels: np.ndarray  # (code,): the usual spelling, or "" for a blank
    is_respelled: np.ndarray  # (code,): whether an item was written in another way

    def respelled_rows(self) -> np.ndarray:
        """A mask of the rows that hold a respelled name."""
        return self.is_respelled[self.codes].any(axis=1)


def spelling_key(label: Label) -> str:
    """What the spellings of one name have in common."""
    return words.fold(label).removesuffix(".")


def spell_alike(
    cells: pd.DataFrame, items: Sequence[Label] | None, blank_words: set[str]
) -> SpelledCells:
    """Give names that differ only in case or spacing one spelling, unless a row has both.

    That is the spelling in ``items``, or else the commonest.
    """
    value_codes, values = _factorize(cells)
    check_size(n_items=len(values) // _SPELLINGS_PER_ITEM)
    code_of_value, written = pd.factorize(np.array([*map(words.label_of, values), ""], object))
    codes = code_of_value[value_codes]

    named = set(map(str, items or ()))
    usual_spelling = {spelling_key(item): item for item in items or ()}
    commonest_first = np.argsort(-np.bincount(codes.ravel(), minlength=len(written)), kind="stable")
    labels = written.copy()
    for code in commonest_first.tolist():
        if str(written[code]) in named:
            continue
        key = spelling_key(written[code])
        usual = usual_spelling.setdefault(key, "" if key in blank_words else written[code])
        if usual == written[code]:
            continue
        if usual == "" or not _share_a_row(codes, code, np.flatnonzero(written == usual)):
            labels[code] = usual
    is_respelled = (labels != written) & (labels != "")
    return SpelledCells(codes=codes, written=written, labels=labels, is_respelled=is_respelled)


def _factorize(cells: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """(row, column) codes and their values, in the order in which the rows first hold them."""
    arrays = [np.asarray(column.array, object) for _, column in cells.items()]
    codes, values = pd.factorize(np.column_stack(arrays).ravel())
    return codes.reshape(cells.shape), values


def _share_a_row(codes: np.ndarray, code: int, others: np.ndarray) -> bool:
    return bool(((codes == code).any(axis=1) & np.isin(codes, others).any(axis=1)).any())


def code_labels(
    codes: np.ndarray,
    labels: np.ndarray,
    items: Sequence[Label] | None,
    n_items: int | None,
    rows: pd.Index,
) -> tuple[np.ndarray, AllItems]:
    """``code_items`` for the label of each code in a (row, column) table of codes."""
    first_row = np.zeros(len(labels), int)
    first_row[codes[::-1]] = np.arange(len(codes))[::-1, None]  # the last write stays
    return code_items(labels, items, n_items, rows, first_row)
