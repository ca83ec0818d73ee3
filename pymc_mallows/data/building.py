"""From a table of ranks or of orderings to the parts of a ``Rankings``."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.items import Label, check_items, item_indices
from pymc_mallows.data.limits import MAX_COUNTED
from pymc_mallows.data.orderings import Placings, RankCells, code_items, ordering_cells
from pymc_mallows.data.parts import Parts, merge_equal_answers
from pymc_mallows.data.placeholders import AllItems, with_placeholders
from pymc_mallows.data.rank_answers import check_unranked, closes_gaps, read_table
from pymc_mallows.data.rank_lists import RankLists, read_lists
from pymc_mallows.data.ranks import as_table, is_labelled, rank_matrix
from pymc_mallows.data.rows import NO_ROWS, as_pandas, check_counts, name_row, take_column
from pymc_mallows.data.types import Counts, ItemNames, TableLike, Weights
from pymc_mallows.data.weight_columns import check_weights, refuse_weights_as_items
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import Distinct, distinct_rows, distinct_values


class ItemColumns(NamedTuple):
    """A table with a column for each item."""

    items: tuple[Label, ...]
    cells: pd.DataFrame
    covariates: pd.DataFrame | None  # its other columns


def from_ranks(
    table: TableLike,
    items: ItemNames | None,
    n_items: int | None,
    counts: Counts | None,
    weights: Weights | None,
    unranked: str | None,
) -> Parts:
    """See ``Rankings.from_ranks``."""
    frame, counts = take_column(as_table(table), counts, "counts")
    frame, weights = take_column(frame, weights, "weights")
    columns = split_columns(frame, items)
    all_items = with_placeholders(columns.items, n_items)
    return from_matrix(
        rank_matrix(columns.cells, columns.items, len(all_items.items)),
        all_items,
        frame.index,
        counts,
        unranked,
        weights=weights,
        covariates=columns.covariates,
    )


def split_columns(frame: pd.DataFrame, items: ItemNames | None) -> ItemColumns:
    """``items`` names the columns of an array, and picks those of a labelled frame."""
    if frame.empty:
        raise RankingError(NO_ROWS)
    if not is_labelled(frame):
        return ItemColumns(check_items(items, frame.shape[1]), frame, None)
    if items is None:
        refuse_weights_as_items(frame.columns)
        return ItemColumns(check_items(frame.columns), frame, None)
    labels = check_items(items)
    picked = item_indices(check_items(frame.columns), labels)
    return ItemColumns(labels, frame.iloc[:, picked], frame.drop(columns=frame.columns[picked]))


def from_orderings(
    orderings: TableLike,
    items: ItemNames | None,
    n_items: int | None,
    counts: Counts | None,
    weights: Weights | None,
    unranked: str | None,
) -> Parts:
    """See ``Rankings.from_orderings``."""
    frame = as_pandas(orderings)
    if frame is not None:
        frame, counts = take_column(frame, counts, "counts")
        orderings, weights = take_column(frame, weights, "weights")
        if items is None:
            refuse_weights_as_items(orderings.columns)
    cells = ordering_cells(orderings)
    if len(cells.label) == 0:
        raise RankingError(NO_ROWS)
    item, all_items = code_items(cells.label, items, n_items, cells.row_names, cells.row)
    is_stated = item != BLANK_CODE
    placings = Placings(row=cells.row[is_stated], item=item[is_stated], rank=cells.rank[is_stated])
    ranks = placings.to_ranks(cells.row_names, all_items.items, has_gaps=closes_gaps(unranked))
    return from_matrix(ranks, all_items, cells.row_names, counts, unranked, weights=weights)


def from_matrix(
    ranks: RankCells,
    all_items: AllItems,
    rows: pd.Index,
    counts: Counts | None,
    unranked: str | None,
    *,
    weights: Weights | None = None,
    covariates: pd.DataFrame | None = None,
    noted_rows: dict[str, np.ndarray] | None = None,
    skipped_last: np.ndarray | None = None,
) -> Parts:
    """The parts of a ``Rankings``, without the rows that are blank or have a count of 0.

    Parameters
    ----------
    ranks : (row, item) int16, or RankLists
        From 1 to n, with 0 for a blank. A table need not have columns for the placeholders.
    rows
        The rows' labels, which name them in messages and become the assessors' labels.
    counts, unranked, weights
        As in ``Rankings.from_ranks``, but they cannot name a column.
    covariates
        With the same rows.
    noted_rows
        For each note, a mask of the rows that it counts.
    skipped_last
        A mask of the ballots that say that they skipped the last place.
    """
    check_unranked(unranked)
    row_counts = (
        np.ones(len(rows), int) if counts is None else check_counts(counts, rows, MAX_COUNTED)
    )
    items = all_items.items
    if isinstance(ranks, np.ndarray) and ranks.shape[1] < len(items):
        ranks = Placings.from_ranks(ranks).to_ranks(rows, items)
    distinct = ranks.distinct() if isinstance(ranks, RankLists) else distinct_rows(ranks)
    is_blank = is_blank_row(ranks)
    noted_rows = {"blank answers left out": is_blank} | (noted_rows or {})
    notes = {note: int(row_counts[mask].sum()) for note, mask in noted_rows.items()}

    notes["rows left out for a count of 0"] = int((row_counts == 0).sum())
    is_kept = ~is_blank & (row_counts > 0)
    kept = np.flatnonzero(is_kept)
    if not kept.size:
        raise RankingError(
            "There are no answers: every row is blank or has a count of 0. "
            "Give at least one assessor's answer."
        )
    assessors = rows
    if len(kept) < len(rows):
        distinct = _among(distinct, kept)
        row_counts = row_counts[kept]
        assessors = rows[kept]

    if skipped_last is None:
        n_skipped_last = np.zeros(len(distinct.first))
    else:
        n_skipped_last = np.bincount(distinct.inverse, np.where(skipped_last[kept], row_counts, 0))
    distinct_counts = np.bincount(distinct.inverse, row_counts).astype(np.int64)
    if isinstance(ranks, RankLists):
        read_distinct = functools.partial(read_lists, ranks.select(distinct.first))
    else:
        read_distinct = functools.partial(read_table, ranks.take(distinct.first, axis=0))
    read = read_distinct(
        items,
        counts=distinct_counts,
        n_skipped_last=n_skipped_last,
        unranked=unranked,
        name_answer=lambda answer: name_row(rows, distinct.first[answer]),
    )
    notes |= read.notes(distinct_counts)

    answers = read.answers
    kinds = read.kinds
    answer_index = distinct.inverse
    # Different rows can say the same thing.
    if read.has_gap.any() or not answers.is_from_complete_ranks:
        answers, kinds, merged_index = merge_equal_answers(answers, kinds)
        answer_index = merged_index[answer_index]
    parts = Parts(
        **all_items._asdict(),
        answers=answers,
        kinds=kinds,
        answer_index=answer_index,
        assessors=assessors,
        covariates=None if covariates is None else covariates.take(kept),
        notes=notes,
        weights=None if weights is None else check_weights(weights, rows, is_kept)[kept],
    )
    if row_counts.max() == 1:
        return parts
    return parts._replace(repeats=row_counts, assessors=None)  # a label would stand for several


def is_blank_row(ranks: RankCells) -> np.ndarray:
    if isinstance(ranks, RankLists):
        return ranks.sizes == 0
    return np.einsum("ai->a", ranks, dtype=np.int32) == 0  # quicker than sum on short rows


def _among(distinct: Distinct, kept: np.ndarray) -> Distinct:
    """The distinct rows among those kept. ``first`` still counts rows of the whole table."""
    remaining = distinct_values(distinct.inverse[kept])
    return Distinct(first=kept[remaining.first], inverse=remaining.inverse)
