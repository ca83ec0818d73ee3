"""From a sheet to the parts of a ``Rankings``."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.building import from_matrix
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.files.ballots import Ballots
from pymc_mallows.data.files.columns import (
    counts_column,
    other_columns,
    tidy,
    typed,
    unused_weights,
    with_decimal_points,
)
from pymc_mallows.data.files.headings import Sheet
from pymc_mallows.data.files.questions import find_question
from pymc_mallows.data.files.sample import SheetSample
from pymc_mallows.data.files.spelling import RESPELLED, code_labels, spell_alike
from pymc_mallows.data.files.wide import rank_numbers, read_grid, read_lists
from pymc_mallows.data.items import Label, suggest
from pymc_mallows.data.orderings import Placings
from pymc_mallows.data.pair_tables import from_pairs
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.ranks import rank_matrix
from pymc_mallows.data.rows import (
    NO_ROWS,
    check_counts,
    group_assessors,
    name_row,
    per_assessor,
    take_column,
)
from pymc_mallows.data.weight_columns import check_weights, weight_of_each_assessor
from pymc_mallows.errors import RankingError


class ReadOptions(NamedTuple):
    """The arguments of ``read_rankings`` that say what a table means."""

    question: str | None
    unranked: str | None
    items: tuple[Label, ...] | None
    counts: str | bool | None
    weights: str | None
    layout: str | None
    na_values: object
    allow_cycles: bool


class _Entries(NamedTuple):
    """The rows of a long table or of a table of pairs."""

    cells: pd.DataFrame  # the item and its rank, or the winner and the loser
    assessors: pd.Series | None  # who gave each row, if the table says
    others: pd.DataFrame


def read_sheet(sheet: Sheet, options: ReadOptions) -> Parts:
    """Find the sheet's ranking question, and read its answers with the other columns."""
    sheet = tidy(sheet, options.na_values)
    sample = SheetSample(sheet, options.counts, options.weights)
    question = find_question(sheet, sample, options.question, options.items, options.layout)
    if question.rows is not None:
        sheet = sheet._replace(body=sheet.body[question.rows.mask()])
    others = other_columns(sheet, question.columns)
    if options.weights is not None:
        if options.weights not in others:
            raise RankingError(
                f"There is no column {options.weights!r} of weights beside the ranking. "
                f"{suggest(options.weights, sheet.names)}"
            )
        others[options.weights] = with_decimal_points(others[options.weights])
    counts = counts_column(others, options.counts, options.weights)
    cells = sheet.body[question.columns]
    if question.layout == "pairs":
        parts = _read_pairs(cells, others, counts, options)
    elif question.layout == "long":
        parts = _read_long(cells, others, counts, options)
    elif question.layout == "list":
        assert question.separator is not None
        ballots = read_lists(cells.iloc[:, 0], question.separator, options.items)
        parts = _assemble(ballots, others, counts, options)
    else:
        holds_text = sample.holds_text(question.columns)
        ballots = read_grid(cells, question, options.items, options.layout, holds_text)
        parts = _assemble(ballots, others, counts, options)
    return parts.with_notes(
        before=sheet.notes, after=unused_weights(others) if options.weights is None else None
    )


def _assemble(
    ballots: Ballots, others: pd.DataFrame, counts: str | None, options: ReadOptions
) -> Parts:
    """Join the ranks to the other columns, which hold covariates, counts, weights and labels."""
    covariates, row_counts = take_column(others, counts, "counts")
    covariates, weights = take_column(covariates, options.weights, "weights")
    if isinstance(row_counts, pd.Series):
        is_empty = ~ballots.ranks.any(axis=1) & row_counts.isna().to_numpy()
        if is_empty.any():  # such a row is one blank answer, and not a missing count
            row_counts = others[counts].astype(object).mask(is_empty, 1)
    parts = from_matrix(
        ballots.ranks,
        ballots.items,
        covariates.index,
        row_counts,
        options.unranked,
        weights=weights,
        covariates=covariates,
        noted_rows=ballots.noted_rows,
        skipped_last=ballots.skipped_last,
    )
    assert parts.covariates is not None
    labels = parts.covariates.get("assessor")
    if labels is not None and labels.is_unique and labels.notna().all():
        return parts._replace(
            assessors=pd.Index(labels), covariates=parts.covariates.drop(columns="assessor")
        )
    has_row_numbers = covariates.index.name == "row"
    return parts._replace(assessors=None) if has_row_numbers else parts


def _filled_entries(columns: pd.DataFrame, others: pd.DataFrame) -> _Entries:
    """The rows that are not empty. A third column, if there is one, names the assessors."""
    cells = columns.iloc[:, :2]
    is_filled = np.zeros(len(cells), bool)
    for _, column in cells.items():
        is_filled |= typed(column).notna().to_numpy()
    assessors = None
    if columns.shape[1] > cells.shape[1]:
        assessors = typed(columns.iloc[:, -1])
        is_filled |= assessors.notna().to_numpy()
        assessors = assessors[is_filled]
        if assessors.dtype.kind == "f" and (assessors % 1 == 0).all():
            assessors = assessors.astype(np.int64)  # only the empty rows made them floats
    if not is_filled.any():
        raise RankingError(NO_ROWS)
    return _Entries(cells=cells[is_filled], assessors=assessors, others=others[is_filled])


def _read_pairs(
    columns: pd.DataFrame, others: pd.DataFrame, counts: str | None, options: ReadOptions
) -> Parts:
    cells, assessors, others = _filled_entries(columns, others)
    if assessors is None:  # each comparison is then made by an assessor of its own
        if counts is not None:
            others, totals = take_column(others, counts, "counts")
            rows = np.repeat(np.arange(len(cells)), check_counts(totals, cells.index))
            if not rows.size:
                raise RankingError(NO_ROWS)
            cells = cells.iloc[rows]
            others = others.iloc[rows]
            counts = None
        assessors = pd.Series(np.arange(len(cells)), cells.index)
    spelled = spell_alike(cells.to_numpy(), options.items, blank_words={""})
    winner, loser = spelled.codes.T
    table = others.rename(columns={"assessor": "assessor (2)"}).assign(
        assessor=assessors.array, winner=spelled.labels[winner], loser=spelled.labels[loser]
    )
    parts = from_pairs(table, options.items, counts, options.weights, options.allow_cycles)
    return parts.with_notes(after={RESPELLED: assessors[spelled.respelled_rows()].nunique()})


def _read_long(
    columns: pd.DataFrame, others: pd.DataFrame, counts: str | None, options: ReadOptions
) -> Parts:
    has_assessors = columns.shape[1] > 2
    if not has_assessors:
        raise RankingError("A table of items and ranks needs an 'assessor' column. Add one.")
    entries = _filled_entries(columns, others)
    owner, assessors = group_assessors(entries.assessors)
    ballots = _pivot(entries.cells, owner, assessors, options.items)
    others, row_weights = take_column(entries.others, options.weights, "weights")
    covariates, notes = per_assessor(others, owner)
    if row_weights is not None:
        has_answer = ballots.ranks.any(axis=1)
        checked = check_weights(row_weights, others.index, has_answer[owner])
        covariates[options.weights] = weight_of_each_assessor(checked, owner, others.index)
    if counts in entries.others and counts not in covariates:
        raise RankingError(
            f"The column {counts!r} varies within an assessor, so it cannot count them. "
            "Correct it, or pass counts=False."
        )
    parts = _assemble(ballots, covariates.set_axis(assessors), counts, options)
    return parts.with_notes(before=notes)


def _pivot(
    cells: pd.DataFrame, owner: np.ndarray, assessors: pd.Index, items: tuple[Label, ...] | None
) -> Ballots:
    """From a row for each item and its rank to a row for each assessor."""
    (_, item_cells), (_, rank_cells) = cells.items()
    spelled = spell_alike(item_cells.to_numpy()[:, None], items, blank_words={""})
    item_of_code, items = code_labels(spelled.codes, spelled.labels, items, cells.index)
    item = item_of_code[spelled.codes.ravel()]
    rank = rank_numbers(rank_cells, "the item").astype(float)
    is_stated = ~np.isnan(rank)
    is_nameless = is_stated & (item == BLANK_CODE)
    if is_nameless.any():
        raise RankingError(
            f"In {name_row(cells.index, is_nameless.argmax())}, the item is blank. Fill it in."
        )
    # This finds an item that is listed twice. The ranks, still any floats, are checked afterwards.
    Placings(
        row=owner[is_stated], item=item[is_stated], rank=np.ones(is_stated.sum(), int)
    ).to_ranks(assessors, items)
    values = np.full((len(assessors), len(items)), np.nan)
    values[owner[is_stated], item[is_stated]] = rank[is_stated]
    return Ballots(
        ranks=rank_matrix(pd.DataFrame(values, assessors, copy=False), items),
        items=items,
        noted_rows={RESPELLED: np.bincount(owner, spelled.respelled_rows()) > 0},
    )
