"""The ranks in a table that has a row for each answer: a grid, or a column of lists."""

import re

import numpy as np
import pandas as pd

from pymc_mallows.data.files import words
from pymc_mallows.data.files.ballots import SKIPPED_PLACE, Ballots, read_ballots
from pymc_mallows.data.files.layouts import SheetQuestion
from pymc_mallows.data.items import Label, check_items, item_indices, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.ranks import rank_matrix
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError


def read_grid(
    cells: pd.DataFrame,
    question: SheetQuestion,
    items: tuple[Label, ...] | None,
    layout: str | None,
    holds_text: bool,
) -> Ballots:
    """A column for each item or for each place, as ``layout`` says or as the table shows."""
    if question.doubt is not None and layout is None and items is None:
        raise RankingError(question.doubt)
    labels = question.labels
    places = words.places_of(labels) if any(labels) else list(range(1, len(labels) + 1))
    if layout is None:
        layout = _guess_layout(question, bool(places), holds_text)
    if layout == "orderings":
        order = np.argsort(places or range(len(labels)))
        return read_ballots(cells.iloc[:, order].to_numpy(), cells.index, items)
    if any(labels):
        column_items = check_items(map(words.label_of, labels))
    else:
        column_items = check_items(items, len(labels))
    return _read_ranks(cells, column_items, items or column_items)


def _guess_layout(question: SheetQuestion, could_be_places: bool, holds_text: bool) -> str:
    labels = question.labels
    if holds_text:
        if could_be_places:
            return "orderings"
        if words.name_places(labels):
            raise RankingError(
                f"The columns {listed(labels)} do not name each of the places from first onwards "
                "once. Correct the headings, or pass layout='orderings' to take them in this order."
            )
    elif could_be_places and question.name != words.RANK_OF:
        headings = f"the headings {listed(labels, most=4)}" if any(labels) else "no headings"
        raise RankingError(
            f"Whole numbers under {headings} could be ranks or items. Pass layout='ranks' if each "
            "column is an item and its cells are ranks, or layout='orderings' if each column is "
            "a place and its cells are items."
        )
    return "ranks"


def _read_ranks(
    cells: pd.DataFrame, column_items: tuple[Label, ...], items: tuple[Label, ...]
) -> Ballots:
    check_size(*cells.shape)
    has_skip = np.zeros(len(cells), bool)
    columns = []
    for item, (_, column) in zip(column_items, cells.items(), strict=True):
        columns.append(rank_numbers(column, f"item {item!r}"))
        if column.dtype.kind == "O":
            marks = [cell for cell in column.unique() if words.fold(cell) in words.SKIPPED]
            has_skip |= column.isin(marks).to_numpy()
    if items != column_items:  # items without a column are ranked by nobody
        column_of_item = dict(zip(item_indices(items, column_items), columns, strict=True))
        blanks = np.full(len(cells), np.nan)
        columns = [column_of_item.get(index, blanks) for index in range(len(items))]
    table = pd.DataFrame(dict(zip(items, columns, strict=True)), cells.index, copy=False)
    return Ballots(
        ranks=rank_matrix(table, items),
        items=items,
        noted_rows={SKIPPED_PLACE: has_skip},
        skipped_last=has_skip,
    )


def rank_numbers(cells: pd.Series, what: str) -> np.ndarray:
    """A column of ranks as numbers, with NaN for a blank. ``what`` names their item."""
    column = words.rank_values(cells)
    if column.is_text.any():
        row = column.is_text.argmax()
        raise RankingError(
            f"In {name_row(cells.index, row)}, {what} has the rank "
            f"{listed([cells.iloc[row]])}, which is not a number. Correct it, or list it "
            "in na_values= if it means unranked. If the column is no item, name those with items=."
        )
    return column.values


def read_lists(cells: pd.Series, separator: str, items: tuple[Label, ...] | None) -> Ballots:
    """Cells such as "B;A;C;". Each distinct one is split once."""
    codes, distinct = pd.factorize(cells)
    if separator == ">":
        for cell in distinct:
            if re.search("[^>]=|~", str(cell)):
                raise RankingError(
                    f"The answer {listed([cell])} seems to hold a tie. Write such answers as a "
                    "table of ranks, or pass them to Rankings.from_orderings with each tie as a "
                    "set."
                )
    lists = [str(cell).strip().removesuffix(separator).split(separator) for cell in distinct]
    width = max(map(len, lists), default=1)
    check_size(len(cells), width)
    lists.append([])  # for the blank cells
    table = np.array([names + [""] * (width - len(names)) for names in lists], object)
    return read_ballots(table[codes], cells.index, items)
