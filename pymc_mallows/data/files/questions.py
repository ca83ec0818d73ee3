"""Finding the ranking questions among a sheet's columns."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.files import plain, words
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.items import Label, listed, suggest
from pymc_mallows.errors import RankingError

SAMPLE_CELLS = 100_000
LIST_SEPARATORS = ";>|,"


class Question(NamedTuple):
    name: str
    layout: str  # "grid" (of ranks or of items), "list", "long" or "pairs"
    columns: list[int]
    labels: list[str]
    evident: bool = True  # whether the cells look like rankings
    code: str = ""
    doubt: str = ""  # why its columns may not all be items
    rows: Callable[[], np.ndarray] | None = None  # picks its rows, where questions are stacked


class NoQuestionError(RankingError):
    """A sheet with nothing in it that could be a ranking."""


class Sample:
    """Rows from all over a sheet, for telling what its columns hold."""

    def __init__(self, sheet: Sheet, counts: str | bool | None) -> None:
        size = max(SAMPLE_CELLS // max(len(sheet.columns), 50), 50)
        self.cells = sheet.body.iloc[:: max(len(sheet.body) // size, 1)].dropna(how="all")
        values, text = zip(*(words.rank_values(c) for _, c in self.cells.items()), strict=True)
        self.values = np.clip(np.column_stack(values).astype(float), -1e9, 1e9)
        self.text = np.column_stack(text)
        self.free = [i for i, column in enumerate(sheet.columns) if column.name != counts]

    def holds_text(self, columns: list[int]) -> bool:
        return self.text[:, columns].sum() > (~np.isnan(self.values[:, columns])).sum()

    def looks_ranked(self, columns: list[int], labels: list[str]) -> bool:
        """Whether most rows are rankings, and so not ratings or ticks."""
        if not self.holds_text(columns):
            return _are_ranks(self.values[:, columns], labels)
        names = self.cells[columns].where(self.text[:, columns]).dropna(how="all")
        return bool((names.nunique(axis=1) == names.count(axis=1)).mean() > 0.5)


def find_question(
    sheet: Sheet,
    sample: Sample,
    wanted: str | None,
    items: tuple[Label, ...] | None,
    layout: str | None,
) -> Question:
    """The question that the user asked for, or else the only one."""
    if by_roles := _long_or_pairs(sheet, sample):
        found = _stacked(sheet, by_roles)
    else:
        found = [*_grids(sheet, sample), *_lists(sheet, sample)]
    if wanted is not None:
        return _named(sheet, found, wanted)
    if items is not None and layout != "orderings" and (named := _columns_named(sheet, items)):
        return named
    if not by_roles:
        found = _with_plain_table(sheet, sample, found, layout)
    if not found:
        raise NoQuestionError(
            f"Found no ranking among the columns {listed(c.name for c in sheet.columns)}. Name "
            "the question with question=, the columns of ranks with items=, or the separator "
            "with sep=; or pass layout='orderings' if each row lists items from best to worst."
        )
    return _only([each for each in found if each.evident] or found)


def _only(questions: list[Question]) -> Question:
    if len(questions) > 1:
        names = "".join(f"\n  {_title(each)}" for each in questions[:50])
        raise RankingError(
            f"There are {len(questions)} possible ranking questions. Pick one with question=, "
            f"by its first words or its code:{names}"
        )
    return questions[0]


def _title(question: Question) -> str:
    return f"{question.code}: {question.name!r}" if question.code else repr(question.name)


def _named(sheet: Sheet, found: list[Question], wanted: str) -> Question:
    key = words.fold(wanted)
    names = [words.fold(each.name) for each in found]
    for hits in (
        [key in (name, words.fold(q.code)) for q, name in zip(found, names, strict=True)],
        [name.startswith(key) for name in names],
        [key in name for name in names],
    ):
        if matches := [each for each, hit in zip(found, hits, strict=True) if hit]:
            return _only([each for each in matches if each.evident] or matches)
    headings = [column.name for column in sheet.columns]
    columns = [i for i, name in enumerate(headings) if name.lower().startswith(wanted.lower())]
    if len(columns) > 1:
        labels = [headings[i][len(wanted) :].lstrip(" _.:-") for i in columns]
        return Question(wanted, "grid", columns, labels)
    known = [each.name for each in found] or headings
    raise NoQuestionError(f"There is no ranking question {wanted!r}. {suggest(wanted, known)}")


def _columns_named(sheet: Sheet, items: tuple[Label, ...]) -> Question | None:
    headings = [column.name for column in sheet.columns]
    labels = list(map(str, items))
    if any(headings.count(label) != 1 for label in labels):
        return None
    return Question("", "grid", [headings.index(label) for label in labels], labels)


def _long_or_pairs(sheet: Sheet, sample: Sample) -> Question | None:
    if not sample.text.any() and len(sheet.columns) > 2 and plain.strict_share(sample.values) == 1:
        return None  # "Item" and "Rank" are among the things being ranked
    by_role = defaultdict(list)
    for index, column in enumerate(sheet.columns):
        by_role[words.role_of(column.name)].append(index)
    for layout, roles in {"pairs": ("winner", "loser"), "long": ("item", "rank")}.items():
        if not all(len(by_role[role]) == 1 for role in roles):
            continue
        columns = [by_role[role][0] for role in roles]
        others = [i for i in sample.free if sheet.columns[i].name and i not in columns]
        others = [i for i in others if i not in by_role["count"]]
        # A bare "id" may only number the rows.
        people = sorted(by_role["assessor"], key=lambda i: sheet.columns[i].name.lower() == "id")
        if not people and others and not (len(others) == 1 and layout == "long"):
            raise RankingError(
                f"Cannot tell which of the columns {listed(sheet.columns[i].name for i in others)} "
                "says who gave each row. Name that column 'assessor'."
            )
        return Question(layout, layout, columns + (people or others)[:1], [])
    return None


def _stacked(sheet: Sheet, table: Question) -> list[Question]:
    """A long or pair table can hold several questions, with a column that says which."""
    for index, column in enumerate(sheet.columns):
        if words.role_of(column.name) == "question":
            codes, names = pd.factorize(sheet.body[index], use_na_sentinel=False)
            return [
                table._replace(
                    name=words.text_of(name),
                    rows=partial(np.equal, codes, code),
                    evident=pd.notna(name),
                )
                for code, name in enumerate(names)
            ]
    return [table]


def _grids(sheet: Sheet, sample: Sample) -> Iterator[Question]:
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    by_place: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(sheet.columns):
        if column.question:
            groups[words.fold(column.question), column.code].append(index)
        if split := words.split_place(column.name):
            by_place[split[0]].append(index)

    for columns in groups.values():
        first, labels = sheet.columns[columns[0]], [sheet.columns[i].label for i in columns]
        is_text = sample.holds_text(columns)
        if len(columns) > 1 and (all(map(words.split_place, labels)) or not is_text):
            evident = sample.looks_ranked(columns, labels)
            yield Question(first.question, "grid", columns, labels, evident, first.code)
    for name, columns in by_place.items():
        labels = [sheet.columns[i].name for i in columns]
        if len(columns) > 1 and not any(set(columns) <= set(each) for each in groups.values()):
            is_text, places = sample.holds_text(columns), words.places_of(labels)
            if is_text or places:
                evident = sample.looks_ranked(columns, labels)
                name = name or labels[0].rstrip("0123456789 _#") or labels[0]
                yield Question(name, "grid", columns, labels, evident)


def _are_ranks(values: np.ndarray, labels: list[str]) -> bool:
    """Whether most rows of numbers are rankings, perhaps with ties."""
    values = np.sort(np.where(values > 0, values, np.nan))
    values = values[~np.isnan(values[:, 0])]
    steps = np.nan_to_num(np.diff(values), nan=1)
    if words.places_of(labels):  # the numbers may be items, of which there can be any number
        return bool(2 * steps.all(axis=1).sum() > len(values))
    in_range = ~(values > len(labels)).any(axis=1)
    tied = (values[:, 0] == 1) & (
        (steps <= 1) | (values[:, 1:] == np.arange(2, len(labels) + 1))
    ).all(1)
    return bool(
        2 * (in_range & (steps.all(axis=1) | tied)).sum() > len(values) and (values > 1).any()
    )


def list_separator(cells: pd.Series) -> str | None:
    """What parts the items in cells such as "B;A;C;"."""
    text = cells.dropna().astype(str)
    for separator in LIST_SEPARATORS:
        if text.str.contains(separator, regex=False).mean() > 0.3:
            return separator
    return None


def _lists(sheet: Sheet, sample: Sample) -> Iterator[Question]:
    for index, column in enumerate(sheet.columns):
        in_grid = column.question or words.split_place(column.name)
        cells = sample.cells[index]
        if in_grid or not sample.holds_text([index]) or not (separator := list_separator(cells)):
            continue
        orders = [
            tuple(name for part in str(cell).split(separator) if (name := words.fold(part)))
            for cell in cells.dropna()
        ]
        sets = pd.Series(map(frozenset, orders))
        reordered = len(set(orders)) > sets.nunique()
        # The answers to a tick-box question are lists too, but of different items.
        same_items = 2 * sets.value_counts().iloc[0] > len(orders) and len(orders[0]) > 1
        if reordered or separator in ";>":
            evident = reordered and (same_items or separator == ">")
            yield Question(column.name, "list", [index], [separator], evident)


def _with_plain_table(
    sheet: Sheet, sample: Sample, found: list[Question], layout: str | None
) -> list[Question]:
    """Add the question that has no wording: columns that are simply named after the items."""
    evident = [each for each in found if each.evident]
    # "Alien - 1979" and "Alien - 1986" can be two of a plain table's items.
    dashed = [q for q in evident if " - " in sheet.columns[q.columns[0]].name and not q.code]
    taken = {i for each in evident if each not in dashed for i in each.columns}
    pool = [i for i in sample.free if i not in taken]
    names = [sheet.columns[i].name for i in pool]
    if not evident and sample.holds_text(pool) and (layout == "orderings" or not any(names)):
        listing = [i for i in pool if not words.role_of(sheet.columns[i].name)]
        listing = [i for i in listing if not sample.cells[i].is_unique or sample.holds_text([i])]
        return [Question("", "grid", listing, [""] * len(listing))]

    chosen, doubtful = plain.item_columns(names, sample.values[:, pool], sample.text[:, pool])
    columns = [pool[i] for i in chosen]
    values = sample.values[:, columns]
    if len(columns) < 2 or any(set(columns) <= set(each.columns) for each in found):
        return found
    is_ranking = plain.strict_share(values) >= 0.9 and len(columns) > 2 and (values == 1).any()
    if found and not is_ranking and (evident or any(each.layout == "list" for each in found)):
        return found
    if 2 * len(columns) <= len(pool) and not _are_ranks(values, [""] * len(columns)):
        return found  # a few numeric columns of some other table
    labels = [c.label if c.own_row else c.name for c in (sheet.columns[i] for i in columns)]
    doubt = _doubt(values, labels, [names[i] for i in doubtful])
    table = Question(labels[0], "grid", columns, labels, doubt=doubt)
    inside = [each for each in found if set(each.columns) <= set(columns)]
    rest = sorted(set(columns).difference(*(each.columns for each in inside)))
    if inside and (not is_ranking or np.isnan(sample.values[:, rest]).all()):
        return found
    return [table, *(each for each in found if each not in inside)]


def _doubt(values: np.ndarray, labels: list[str], suspects: list[str]) -> str:
    if plain.is_transposed(values):
        return (
            f"Each of the columns {listed(labels, 4)} is a whole ranking, so they seem to be "
            "assessors and the rows items. Transpose the table, as pd.read_csv(path, "
            "index_col=0).T does, or pass layout='ranks' if the columns are the items."
        )
    if suspects:
        return (
            f"The column {listed(suspects)} could be an item whose ranks tie with the others or "
            "leave gaps, or a covariate. Name the columns that are items with items=[...], or "
            "pass layout='ranks' if it is one of them."
        )
    return ""
