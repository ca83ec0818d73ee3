"""From a sheet and its question to the parts of a ``Rankings``."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data import building
from pymc_mallows.data.items import Label, check_items, item_indices, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings, code_items
from pymc_mallows.data.ranks import rank_matrix
from pymc_mallows.data.reading import words
from pymc_mallows.data.reading.ballots import Ballots, read_ballots, spell_alike
from pymc_mallows.data.reading.headings import Sheet
from pymc_mallows.data.reading.questions import Question, Sample, find_question
from pymc_mallows.data.rows import name_row
from pymc_mallows.errors import RankingError


class Options(NamedTuple):
    """The arguments of ``read_rankings`` that say what a table means."""

    question: str | None
    unranked: str | None
    items: tuple[Label, ...] | None
    counts: str | bool | None
    layout: str | None
    na_values: Any
    allow_cycles: bool


def read_sheet(sheet: Sheet, options: Options) -> building.Parts:
    sheet = _tidy(sheet, options.na_values)
    sheet = _without_repeated_headings(sheet)
    sample = Sample(sheet, options.counts)
    question = find_question(sheet, sample, options.question, options.items, options.layout)
    others = _other_columns(sheet, question)
    counts = _counts_column(others, options.counts)
    if question.layout == "pairs":
        parts = _pairs(sheet.body[question.columns], others, counts, options)
    elif question.layout == "long":
        parts = _long(sheet.body[question.columns], others, counts, options)
    else:
        parts = _assemble(_wide(sheet, sample, question, options), others, counts, options)
    return parts | {"notes": sheet.notes | parts["notes"]}


def _tidy(sheet: Sheet, na_values: Any) -> Sheet:
    body = sheet.body
    if body.empty:
        raise RankingError("The table has no rows under its headings. Give at least one answer.")
    nested = {
        index: cells.map(_as_list_text)
        for index, cells in body.items()
        if cells.dtype == object and not all(map(pd.api.types.is_hashable, cells))
    }
    body = body.copy(deep=False)
    for index, cells in nested.items():
        body[index] = cells
    if na_values is not None:
        texts = [words.text_of(value) for value in np.ravel(np.array(na_values, object))]
        body = body.mask(body.isin([*texts, *pd.to_numeric(pd.Series(texts), errors="coerce")]))
    last = max((i for i, column in enumerate(sheet.columns) if column.name), default=None)
    if last is not None and (surplus := body.iloc[:, last + 1 :].dropna(how="all")).size:
        filled = surplus.map(words.text_of).ne("").any(axis=1).to_numpy()
        if filled.any():
            raise RankingError(
                f"{name_row(surplus.index, filled.argmax()).capitalize()} has more cells than "
                "there are headings. Give every column a heading, put quotes round names that "
                "hold the separator, or name the separator with sep=."
            )
    return sheet._replace(body=body)


def _without_repeated_headings(sheet: Sheet) -> Sheet:
    """Files that were joined end to end have their headings more than once."""
    named = [(index, column.name) for index, column in enumerate(sheet.columns) if column.name]
    repeats = sheet.body.set_axis(range(len(sheet.body)))
    if len(named) < 2 or any(repeats[index].dtype.kind != "O" for index, _ in named):
        return sheet
    for index, name in named:
        repeats = repeats[repeats[index].isin([name])]
    if not 0 < len(repeats) < len(sheet.body):
        return sheet
    body = sheet.body.iloc[np.delete(np.arange(len(sheet.body)), repeats.index)]
    return Sheet(sheet.columns, body, sheet.notes | {"repeated headings left out": len(repeats)})


def _as_list_text(cell: Any) -> Any:
    return ";".join(map(str, cell)) if pd.api.types.is_list_like(cell) else cell


def _other_columns(sheet: Sheet, question: Question) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    seen: Counter[str] = Counter()
    used = set(question.columns)
    for index, column in enumerate(sheet.columns):
        if index not in used and (column.name or sheet.body[index].notna().any()):
            name = column.name or f"column {index + 1}"
            seen[name] += 1
            columns[name if seen[name] == 1 else f"{name} ({seen[name]})"] = _typed(
                sheet.body[index]
            )
    return pd.DataFrame({name: cells.array for name, cells in columns.items()}, sheet.body.index)


def _typed(cells: pd.Series) -> pd.Series:
    """Numbers that heading rows or "NA" turned into text, as numbers again; "007" stays text."""
    if not (cells.dtype == object or isinstance(cells.dtype, pd.StringDtype)):
        return cells
    cells = cells.infer_objects()
    if cells.dtype.kind != "O":
        return cells
    text = cells.astype("string").str.strip().replace("", None)
    stated = text.mask(text.isin(["NA", "N/A", "NaN", "nan"]))
    number = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?"
    if all(part.str.fullmatch(number).all() for part in (stated.head(20), stated)):
        return pd.to_numeric(stated.astype(object).where(stated.notna(), np.nan))
    text = text.str.replace(words.FORMULA_GUARD, "", regex=True)
    return text.astype(object).where(text.notna(), np.nan).infer_objects()


def _counts_column(others: pd.DataFrame, counts: str | bool | None) -> str | None:
    if counts is False or isinstance(counts, str):
        return counts or None
    roles = {name: words.role_of(name) for name in others.columns}
    names = [name for name, role in roles.items() if role in ("count", "weight")]
    names = [name for name in names if not others[name].dropna().eq(1).all()] or [
        name for name in names[:1] if roles[name] == "count"
    ]
    if len(names) > 1 or (names and roles[names[0]] == "weight"):
        raise RankingError(
            f"The column {listed(names)} could say how many assessors gave each row. Pass "
            f"counts={names[0]!r} to repeat the rows, or counts=False to keep it as a covariate. "
            "Counts must be whole numbers: fractional survey weights are not supported."
        )
    return names[0] if names else None


def _wide(sheet: Sheet, sample: Sample, question: Question, options: Options) -> Ballots:
    cells, labels, items = sheet.body[question.columns], question.labels, options.items
    if question.layout == "list":
        return _lists(cells.iloc[:, 0], labels[0], items)
    if question.doubtful and options.layout is None:
        raise RankingError(
            f"The column {listed(question.doubtful)} could be an item that is always tied with "
            "another, or a covariate. Name the columns that are items with items=[...]."
        )
    places = words.places_of(labels) if any(labels) else list(range(1, len(labels) + 1))
    layout = options.layout
    if layout is None and sample.holds_text(question.columns):
        layout = "orderings" if places or all(map(words.split_place, labels)) else "ranks"
        if layout == "orderings" and not places:
            raise RankingError(
                f"The columns {listed(labels)} do not name each of the places from first onwards "
                "once. Correct the headings, or pass layout='orderings' to take them in this order."
            )
    if layout is None and places and question.name != words.RANK_OF:
        headings = f"the headings {listed(labels, 4)}" if any(labels) else "no headings"
        raise RankingError(
            f"Whole numbers under {headings} could be ranks or items. Pass layout='ranks' if each "
            "column is an item and its cells are ranks, or layout='orderings' if each column is "
            "a place and its cells are items."
        )
    if layout == "orderings":
        order = np.argsort(places or range(len(labels)))
        return read_ballots(cells.iloc[:, order].to_numpy(), cells.index, items)

    if not any(labels):
        own = check_items(items, len(labels))
    else:
        own = check_items(map(words.label_of, labels))
    return _ranks(cells, own, items)


def _ranks(cells: pd.DataFrame, own: tuple[Label, ...], items: tuple[Label, ...] | None) -> Ballots:
    check_size(*cells.shape)
    skipped = np.zeros(len(cells), bool)
    numbers = {}
    for item, (_, column) in zip(own, cells.items(), strict=True):
        numbers[item] = _rank_numbers(column, f"item {item!r}")
        if column.dtype.kind == "O":
            skipped |= column.isin(
                [c for c in column.unique() if words.fold(c) in words.SKIPPED]
            ).to_numpy()
    items = items or own
    if items != own:  # items without a column are ranked by nobody
        place = item_indices(items, own)
        numbers = dict.fromkeys(items, np.full(len(cells), np.nan)) | {
            items[i]: values for i, values in zip(place, numbers.values(), strict=True)
        }
    ranks = rank_matrix(pd.DataFrame(numbers, cells.index, copy=False), items)
    return Ballots(ranks, items, {"ballots with a skipped place": skipped}, skipped)


def _rank_numbers(cells: pd.Series, what: str) -> np.ndarray:
    values, text = words.rank_values(cells)
    if text.any():
        raise RankingError(
            f"In {name_row(cells.index, text.argmax())}, {what} has the rank "
            f"{listed([cells.iloc[text.argmax()]])}, which is not a number. Correct it, or list it "
            "in na_values= if it means unranked. If the column is no item, name those with items=."
        )
    return values


def _lists(cells: pd.Series, separator: str, items: tuple[Label, ...] | None) -> Ballots:
    codes, distinct = pd.factorize(cells)
    lists = [str(cell).strip().removesuffix(separator).split(separator) for cell in distinct]
    check_size(len(cells), width := max(map(len, lists), default=1))
    table = np.array([each + [""] * (width - len(each)) for each in [*lists, []]], object)
    return read_ballots(table[codes], cells.index, items)


def _assemble(
    ballots: Ballots, others: pd.DataFrame, counts: str | None, options: Options
) -> building.Parts:
    others, weights = building.take_counts(others, counts)
    if weights is not None:
        blank = ~ballots.ranks.any(axis=1) & weights.isna().to_numpy()
        weights = weights.astype(object).mask(blank, 1) if blank.any() else weights
    parts = building.from_matrix(
        ballots.ranks,
        ballots.items,
        others.index,
        weights,
        options.unranked,
        covariates=others,
        events=ballots.events,
        skipped_last=ballots.skipped_last,
    )
    names = parts["covariates"].get("assessor")
    if names is not None and names.is_unique and names.notna().all():
        parts["assessors"] = pd.Index(parts["covariates"].pop("assessor"))
    elif others.index.name == "row":
        parts["assessors"] = None
    return parts


def _entries(
    cells: pd.DataFrame, others: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """The rows of a long or pair table that are not empty, and who gave each."""
    people = _typed(cells.iloc[:, 2]) if cells.shape[1] > 2 else None
    filled = cells.iloc[:, :2].apply(_typed).notna().any(axis=1).to_numpy()
    if people is None:
        people = pd.Series(np.cumsum(filled) - 1, cells.index)
    else:
        filled = filled | people.notna().to_numpy()
    if not filled.any():
        raise RankingError(building.NO_ROWS)
    people = people[filled]
    if people.dtype.kind == "f" and (people % 1 == 0).all():
        people = people.astype(np.int64)
    return cells[filled], people, others[filled]


def _pairs(
    cells: pd.DataFrame, others: pd.DataFrame, counts: str | None, options: Options
) -> building.Parts:
    cells, people, others = _entries(cells, others)
    codes, labels, _ = spell_alike(cells.iloc[:, :2].to_numpy(), options.items, {""})
    table = others.rename(columns={"assessor": "assessor (2)"}).assign(
        assessor=people.array, winner=labels[codes[:, 0]], loser=labels[codes[:, 1]]
    )
    return building.from_pairs(table, options.items, counts, options.allow_cycles)


def _long(
    cells: pd.DataFrame, others: pd.DataFrame, counts: str | None, options: Options
) -> building.Parts:
    if cells.shape[1] < 3:
        raise RankingError("A table of items and ranks needs an 'assessor' column. Add one.")
    cells, people, others = _entries(cells, others)
    owner, assessors = building.group_assessors(people)
    codes, labels, _ = spell_alike(cells.iloc[:, :1].to_numpy(), options.items, {""})
    item, items = code_items(labels[codes[:, 0]], options.items, cells.index, np.arange(len(cells)))
    rank = _rank_numbers(cells.iloc[:, 1], "the item").astype(float)
    stated = ~np.isnan(rank)
    if (nameless := stated & (item < 0)).any():
        raise RankingError(
            f"In {name_row(cells.index, nameless.argmax())}, the item is blank. Fill it in."
        )
    # Placing the entries by their own numbers finds repeats; the ranks are checked afterwards.
    Placings(owner[stated], item[stated], np.ones(stated.sum(), int)).to_ranks(assessors, items)
    values = np.full((len(assessors), len(items)), np.nan)
    values[owner[stated], item[stated]] = rank[stated]
    ranks = rank_matrix(pd.DataFrame(values, assessors, copy=False), items)
    covariates, notes = building.per_assessor(others, owner)
    if counts in others and counts not in covariates:
        raise RankingError(
            f"The column {counts!r} varies within an assessor, so it cannot count them. "
            "Correct it, or pass counts=False."
        )
    parts = _assemble(Ballots(ranks, items, {}), covariates.set_axis(assessors), counts, options)
    return parts | {"notes": notes | parts["notes"]}
