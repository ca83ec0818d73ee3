"""Items by place: a column for each place, a list in one cell, or a grid of marks."""

import contextlib
import json
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts import others as other
from pymc_mallows.data.files.layouts.ballots import marks_among, read_ballots
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.items import check_items, item_indices, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError

ITEM_SEPARATORS = ";>|, "
MARKED = {"1", "x", "true", "yes"}
UNMARKED = {"0", "false", "no", *words.MISSING}

_PLACE_NUMBER = re.compile(r"^\s*(\d{1,9})[.):]\s*(?=\D)")


def read_orderings(sheet: Sheet, description: Description) -> Parts:
    cells = sheet.body[list(description.columns or ())]
    if description.transpose:
        others, notes = other.of_transposed(sheet, description)
        ballots = read_ballots(cells.astype(object).T.set_axis(others.index), description)
        return other.assemble(ballots, others, description).with_notes(before=notes)
    if description.item_sep is not None or cells.shape[1] == 1:
        cells = _split_lists(cells, description.item_sep)
    others = other.with_assessors(other.other_columns(sheet, description), sheet, description)
    return other.assemble(read_ballots(cells, description), others, description)


def names_in_lists(cells: Iterable[object], separator: str) -> list[list[str]]:
    """The names in cells such as "B;A;C;", '["B", "A", "C"]' or "1. B, 2. A, 3. C"."""
    texts = [words.text_of(cell) for cell in cells]
    if separator == "," and all(re.fullmatch(r"(\[[^][]*\])?", text) for text in texts):
        return [_in_brackets(text) for text in texts]
    lists = [
        text.split() if separator == " " else text.removesuffix(separator).split(separator)
        for text in texts
    ]
    has_numbers = len(set(texts)) > 1 and any(map(_PLACE_NUMBER.match, texts))
    if has_numbers and all(map(_is_numbered, lists)):
        return [[_PLACE_NUMBER.sub("", name) for name in names] for names in lists]
    return lists


def _in_brackets(text: str) -> list[str]:
    with contextlib.suppress(ValueError, RecursionError):
        return [str(name) for name in json.loads(text) if name is not None]
    return [name.strip(" '\"") for name in text[1:-1].split(",")]


def _is_numbered(names: list[str]) -> bool:
    """Whether each name follows the number of its place, or none has a number to lose."""
    matches = [_PLACE_NUMBER.match(name) for name in names if name]
    numbers = [match and int(match[1]) for match in matches]
    return not any(numbers) or numbers == list(range(1, len(numbers) + 1))


def _split_lists(cells: pd.DataFrame, separator: str | None) -> pd.DataFrame:
    """A column for each place. Each distinct cell is split once."""
    if cells.shape[1] > 1:
        raise RankingError(f"Lists stand in one column, not in {listed(cells.columns)}.")
    codes, distinct = pd.factorize(cells.iloc[:, 0])
    if separator is None:
        text = "".join(map(str, distinct))
        raise ChoiceNeeded(
            f"Nothing says what separates the items in the column {cells.columns[0]!r}.",
            [Choice({"item_sep": each}) for each in ITEM_SEPARATORS if each in text],
        )
    if separator == ">":
        for cell in distinct:
            if re.search("[^>]=|~", str(cell)):
                raise RankingError(
                    f"The answer {listed([cell])} seems to hold a tie. Write such answers as a "
                    "table of ranks, or pass them to Rankings.from_orderings with each tie as a "
                    "set."
                )
    lists = names_in_lists(distinct, separator)
    width = max([1, *map(len, lists)])
    check_size(len(cells), width)
    lists.append([])  # for the blank cells
    table = np.array([names + [""] * (width - len(names)) for names in lists], object)
    return pd.DataFrame(table[codes], cells.index, dtype=object)


def read_marks(sheet: Sheet, description: Description) -> Parts:
    """A column for each item and place, with 1 where the assessor put that item there."""
    labels = description.labels or ()
    if not labels or not all(map(_is_item_and_place, labels)):
        raise RankingError(
            "For the layout 'marks', columns must map each heading to its item and its place "
            "from 1, such as {'Mayor:1:Oak': ('Oak', 1), ...}."
        )
    own_items = check_items(dict.fromkeys(words.label_of(item) for item, _ in labels))
    places = sorted({place for _, place in labels})
    overvote = len(own_items)
    chosen = np.full((len(sheet.body), len(places)), BLANK_CODE, np.int16)
    for key, (item, place) in zip(description.columns or (), labels, strict=True):
        (code,) = item_indices(own_items, [words.label_of(item)])
        in_place = chosen[:, places.index(place)]
        is_marked = marked_cells(sheet.body[key])
        is_free = np.isin(in_place[is_marked], [BLANK_CODE, code])
        in_place[is_marked] = np.where(is_free, code, overvote)
    names = np.array([*own_items, "overvote", ""], object)
    cells = pd.DataFrame(names[chosen], sheet.body.index, dtype=object)
    is_mark = marks_among(np.array(own_items, object), description, description.items).are_words
    items = [item for item, mark in zip(own_items, is_mark, strict=True) if not mark]
    ballots = read_ballots(cells, description, items=description.items or items)
    others = other.with_assessors(other.other_columns(sheet, description), sheet, description)
    return other.assemble(ballots, others, description)


def _is_item_and_place(label: object) -> bool:
    return isinstance(label, tuple | list) and len(label) == 2 and isinstance(label[1], int)


def marked_cells(cells: pd.Series) -> np.ndarray:
    """Which cells of a column of 0 and 1 are marked."""
    codes, distinct = pd.factorize(cells)
    texts = [*map(words.fold, distinct), ""]  # the last is for the blank cells
    is_known = np.array([text in MARKED or text in UNMARKED for text in texts])[codes]
    if not is_known.all():
        row = is_known.argmin()
        raise RankingError(
            f"In {name_row(cells.index, row)}, the column {cells.name!r} has "
            f"{listed(cells.iloc[[row]].tolist())}. A mark is 1, and no mark is 0 or a blank."
        )
    return np.array([text in MARKED for text in texts])[codes]
