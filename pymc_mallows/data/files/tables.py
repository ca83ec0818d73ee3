"""From a sheet and its question to the parts of a ``Rankings``."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data import building
from pymc_mallows.data.files import words
from pymc_mallows.data.files.ballots import (
    RESPELLED,
    Ballots,
    code_labels,
    read_ballots,
    spell_alike,
)
from pymc_mallows.data.files.columns import counts_column, other_columns, tidy, typed
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.files.questions import Question, Sample, find_question
from pymc_mallows.data.items import Label, check_items, item_indices, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.ranks import rank_matrix
from pymc_mallows.data.rows import check_counts, name_row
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
    sheet = tidy(sheet, options.na_values)
    sample = Sample(sheet, options.counts)
    question = find_question(sheet, sample, options.question, options.items, options.layout)
    if question.rows is not None:
        sheet = sheet._replace(body=sheet.body[question.rows()])
    others = other_columns(sheet, question)
    counts = counts_column(others, options.counts)
    if question.layout == "pairs":
        parts = _pairs(sheet.body[question.columns], others, counts, options)
    elif question.layout == "long":
        parts = _long(sheet.body[question.columns], others, counts, options)
    else:
        parts = _assemble(_wide(sheet, sample, question, options), others, counts, options)
    return parts | {"notes": sheet.notes | parts["notes"]}


def _wide(sheet: Sheet, sample: Sample, question: Question, options: Options) -> Ballots:
    cells, labels, items = sheet.body[question.columns], question.labels, options.items
    if question.layout == "list":
        return _lists(cells.iloc[:, 0], labels[0], items)
    if question.doubt and options.layout is None and items is None:
        raise RankingError(question.doubt)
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
    if separator == ">" and (
        tied := [cell for cell in distinct if re.search("[^>]=|~", str(cell))]
    ):
        raise RankingError(
            f"The answer {listed(tied[:1])} seems to hold a tie. Write such answers as a table of "
            "ranks, or pass them to Rankings.from_orderings with each tie as a set."
        )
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
    people = typed(cells.iloc[:, 2]) if cells.shape[1] > 2 else None
    filled = (typed(cells.iloc[:, 0]).notna() | typed(cells.iloc[:, 1]).notna()).to_numpy()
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
    if counts is not None and cells.shape[1] == 2:  # totals: each comparison is an assessor's
        cells, _, others = _entries(cells, others)
        others, totals = building.take_counts(others, counts)
        rows = np.repeat(np.arange(len(cells)), check_counts(totals, cells.index))
        cells, others, counts = cells.iloc[rows], others.iloc[rows], None
    cells, people, others = _entries(cells, others)
    codes, labels, respelled = spell_alike(cells.iloc[:, :2].to_numpy(), options.items, {""})
    table = others.rename(columns={"assessor": "assessor (2)"}).assign(
        assessor=people.array, winner=labels[codes[:, 0]], loser=labels[codes[:, 1]]
    )
    parts = building.from_pairs(table, options.items, counts, options.allow_cycles)
    parts["notes"][RESPELLED] = people[respelled[codes].any(axis=1)].nunique()
    return parts


def _long(
    cells: pd.DataFrame, others: pd.DataFrame, counts: str | None, options: Options
) -> building.Parts:
    if cells.shape[1] < 3:
        raise RankingError("A table of items and ranks needs an 'assessor' column. Add one.")
    cells, people, others = _entries(cells, others)
    owner, assessors = building.group_assessors(people)
    codes, labels, respelled = spell_alike(cells.iloc[:, :1].to_numpy(), options.items, {""})
    item, items = code_labels(codes, labels, options.items, cells.index)
    item = item[codes[:, 0]]
    events = {RESPELLED: np.bincount(owner, respelled[codes[:, 0]]) > 0}
    rank = _rank_numbers(cells.iloc[:, 1], "the item").astype(float)
    stated = ~np.isnan(rank)
    if (nameless := stated & (item < 0)).any():
        raise RankingError(
            f"In {name_row(cells.index, nameless.argmax())}, the item is blank. Fill it in."
        )
    # This finds an item that is listed twice; the ranks are checked afterwards.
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
    parts = _assemble(
        Ballots(ranks, items, events), covariates.set_axis(assessors), counts, options
    )
    return parts | {"notes": notes | parts["notes"]}
