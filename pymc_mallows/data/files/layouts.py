"""The layouts in which a sheet can hold a ranking question, and how each is recognised."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.files import plain, words
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.files.sample import SheetSample, are_ranks
from pymc_mallows.data.items import listed
from pymc_mallows.errors import RankingError

LIST_SEPARATORS = ";>|,"
_SEPARATED_SHARE = 0.3  # a separator is in more of a column's cells than this
_STRICT_SHARE = 0.9  # of the rows of a plain table that is beyond doubt a ranking

type Layout = Literal["grid", "list", "long", "pairs"]
"""Which columns a question has.

grid
    One for each item, holding ranks, or one for each place, holding items.
list
    One, with cells such as "B;A;C".
long
    The item, its rank, and the assessor if there is one.
pairs
    The winner, the loser, and the assessor if there is one.
"""

_ROLES_OF_LAYOUT: dict[Layout, tuple[words.Role, words.Role]] = {
    "pairs": ("winner", "loser"),
    "long": ("item", "rank"),
}
_AMOUNTS = ("count", "weight", "survey weight")  # roles of columns that cannot name the assessors


class StackedRows(NamedTuple):
    """The rows of one question, in a table that holds several."""

    codes: np.ndarray  # (row,): the question that each row answers
    own_code: int

    def mask(self) -> np.ndarray:
        return self.codes == self.own_code


class SheetQuestion(NamedTuple):
    """Columns of a sheet that may hold the answers to one ranking question."""

    name: str
    layout: Layout
    columns: list[int]
    labels: tuple[str, ...] = ()  # in a grid, the item or place that heads each column
    separator: str | None = None  # between the items of a list
    is_evident: bool = True  # whether the cells look like rankings
    code: str | None = None  # Qualtrics' name for it
    doubt: str | None = None  # why its columns may not all be items
    rows: StackedRows | None = None


def long_or_pair_questions(sheet: Sheet, sample: SheetSample) -> list[SheetQuestion]:
    """The questions of a table whose headings name roles, such as "winner" and "loser"."""
    is_all_ranks = not sample.is_text.any() and plain.strict_share(sample.values) == 1
    if is_all_ranks and len(sheet.columns) > 2:
        return []  # "Item" and "Rank" are among the things being ranked
    roles = [words.role_of(column.name) for column in sheet.columns]
    for layout, needed in _ROLES_OF_LAYOUT.items():
        if any(roles.count(role) != 1 for role in needed):
            continue
        columns = [roles.index(role) for role in needed]
        others = [
            i
            for i in sample.free_columns
            if sheet.columns[i].name and i not in columns and roles[i] not in _AMOUNTS
        ]
        assessor = _assessor_column(sheet, layout, roles, others)
        if assessor is not None:
            columns.append(assessor)
        table = SheetQuestion(name=layout, layout=layout, columns=columns)
        if "question" in roles:
            return _unstack(table, sheet.body[roles.index("question")])
        return [table]
    return []


def _assessor_column(
    sheet: Sheet, layout: Layout, roles: list[words.Role | None], others: list[int]
) -> int | None:
    """The column that says who gave each row, if any does."""
    named = [i for i, role in enumerate(roles) if role == "assessor"]
    if named:
        # A bare "id" may only number the rows.
        return next((i for i in named if sheet.columns[i].name.lower() != "id"), named[0])
    if not others:
        return None
    if len(others) == 1 and layout == "long":
        return others[0]
    raise RankingError(
        f"Cannot tell which of the columns {listed(sheet.columns[i].name for i in others)} "
        "says who gave each row. Name that column 'assessor'."
    )


def _unstack(table: SheetQuestion, question_cells: pd.Series) -> list[SheetQuestion]:
    """A long or pair table can hold several questions, with a column that says which."""
    codes, names = pd.factorize(question_cells, use_na_sentinel=False)
    return [
        table._replace(
            name=words.text_of(name),
            rows=StackedRows(codes=codes, own_code=code),
            is_evident=pd.notna(name),
        )
        for code, name in enumerate(names)
    ]


def grid_questions(sheet: Sheet, sample: SheetSample) -> Iterator[SheetQuestion]:
    """Columns whose headings share a question's wording, or name the places of one."""
    by_wording: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    by_place: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(sheet.columns):
        if column.question:
            by_wording[words.fold(column.question), column.code].append(index)
        place_heading = words.split_place(column.name)
        if place_heading is not None:
            by_place[place_heading.question].append(index)

    for columns in by_wording.values():
        first = sheet.columns[columns[0]]
        labels = [sheet.columns[i].label for i in columns]
        if len(columns) > 1 and (words.name_places(labels) or not sample.holds_text(columns)):
            yield _grid(first.question or "", columns, labels, sample)._replace(code=first.code)
    for name, columns in by_place.items():
        is_in_a_grid = any(set(columns) <= set(grid) for grid in by_wording.values())
        if len(columns) < 2 or is_in_a_grid:
            continue
        labels = [sheet.columns[i].name for i in columns]
        if sample.holds_text(columns) or words.places_of(labels):
            stem = labels[0].rstrip("0123456789 _#")
            yield _grid(name or stem or labels[0], columns, labels, sample)


def _grid(name: str, columns: list[int], labels: list[str], sample: SheetSample) -> SheetQuestion:
    return SheetQuestion(
        name=name,
        layout="grid",
        columns=columns,
        labels=tuple(labels),
        is_evident=sample.looks_ranked(columns, labels),
    )


def list_questions(sheet: Sheet, sample: SheetSample) -> Iterator[SheetQuestion]:
    """Columns whose cells are lists, such as "B;A;C;"."""
    for index, column in enumerate(sheet.columns):
        is_in_a_grid = column.question or words.split_place(column.name)
        if is_in_a_grid or not sample.holds_text([index]):
            continue
        cells = sample.cells[index].dropna()
        separator = _list_separator(cells)
        if separator is None:
            continue
        orders = [_names_in(str(cell), separator) for cell in cells]
        sets = pd.Series(map(frozenset, orders))
        is_reordered = len(set(orders)) > sets.nunique()
        # The answers to a tick-box question are lists too, but of different items.
        has_same_items = 2 * sets.value_counts().iloc[0] > len(orders) and len(orders[0]) > 1
        if is_reordered or separator in ";>":
            yield SheetQuestion(
                name=column.name,
                layout="list",
                columns=[index],
                separator=separator,
                is_evident=is_reordered and (has_same_items or separator == ">"),
            )


def _list_separator(cells: pd.Series) -> str | None:
    text = cells.astype(str)
    for separator in LIST_SEPARATORS:
        if text.str.contains(separator, regex=False).mean() > _SEPARATED_SHARE:
            return separator
    return None


def _names_in(cell: str, separator: str) -> tuple[str, ...]:
    names = map(words.fold, cell.split(separator))
    return tuple(name for name in names if name)


def with_plain_table(
    sheet: Sheet, sample: SheetSample, found: list[SheetQuestion], layout: str | None
) -> list[SheetQuestion]:
    """Add the question that has no wording: columns that are simply named after the items."""
    evident = [each for each in found if each.is_evident]
    taken = {i for each in evident if not _may_be_items(sheet, each) for i in each.columns}
    pool = [i for i in sample.free_columns if i not in taken]
    names = [sheet.columns[i].name for i in pool]
    if not evident and sample.holds_text(pool) and (layout == "orderings" or not any(names)):
        return [_plain_orderings(sheet, sample, pool)]

    chosen = plain.item_columns(names, sample.values[:, pool], sample.is_text[:, pool])
    columns = [pool[i] for i in chosen.columns]
    if len(columns) < 2 or any(set(columns) <= set(each.columns) for each in found):
        return found
    values = sample.values[:, columns]
    is_ranking = (
        plain.strict_share(values) >= _STRICT_SHARE and len(columns) > 2 and (values == 1).any()
    )
    if not is_ranking and (evident or any(each.layout == "list" for each in found)):
        return found
    if 2 * len(columns) <= len(pool) and not are_ranks(values):
        return found  # a few numeric columns of some other table

    inside = [each for each in found if set(each.columns) <= set(columns)]
    added = sorted(set(columns).difference(*(each.columns for each in inside)))
    if inside and (not is_ranking or np.isnan(sample.values[:, added]).all()):
        return found
    labels = tuple(sheet.columns[i].item_name for i in columns)
    table = SheetQuestion(
        name=labels[0],
        layout="grid",
        columns=columns,
        labels=labels,
        doubt=_doubt(values, labels, [names[i] for i in chosen.doubtful]),
    )
    return [table, *(each for each in found if each not in inside)]


def _may_be_items(sheet: Sheet, question: SheetQuestion) -> bool:
    """Headings such as "Alien - 1979" and "Alien - 1986" can be two of a plain table's items."""
    return " - " in sheet.columns[question.columns[0]].name and question.code is None


def _plain_orderings(sheet: Sheet, sample: SheetSample, pool: list[int]) -> SheetQuestion:
    """Columns of names as places, leaving out any that describe or number the assessors."""
    columns = [
        i
        for i in pool
        if words.role_of(sheet.columns[i].name) is None
        and (sample.holds_text([i]) or not sample.cells[i].is_unique)
    ]
    return SheetQuestion(name="", layout="grid", columns=columns, labels=("",) * len(columns))


def _doubt(values: np.ndarray, labels: tuple[str, ...], suspects: list[str]) -> str | None:
    if plain.is_transposed(values):
        return (
            f"Each of the columns {listed(labels, most=4)} is a whole ranking, so they seem to be "
            "assessors and the rows items. Transpose the table, as pd.read_csv(path, "
            "index_col=0).T does, or pass layout='ranks' if the columns are the items."
        )
    if suspects:
        return (
            f"The column {listed(suspects)} could be an item whose ranks tie with the others or "
            "leave gaps, or a covariate. Name the columns that are items with items=[...], or "
            "pass layout='ranks' if it is one of them."
        )
    return None
