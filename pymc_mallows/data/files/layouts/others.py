"""The columns that are not the answers: assessors, counts, weights and covariates."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pymc_mallows.data.building import from_matrix, is_blank_row
from pymc_mallows.data.files import words
from pymc_mallows.data.files.description import Description
from pymc_mallows.data.files.layouts.ballots import Ballots
from pymc_mallows.data.files.sheets.sheet import Sheet
from pymc_mallows.data.items import listed
from pymc_mallows.data.parts import Notes, Parts
from pymc_mallows.data.rows import NO_ROWS, group_assessors, name_row, take_column
from pymc_mallows.errors import RankingError

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_BLANK = {"", "NA", "N/A", "n/a", "NaN", "nan"}


def other_columns(sheet: Sheet, description: Description) -> pd.DataFrame:
    """The covariates, counts and weights. A column without a heading or a cell is none of them."""
    used = {*(description.columns or ()), *description.columns_with_a_role()}
    used -= {description.counts, description.weights, description.higher_is_better}
    columns = {
        key: typed(sheet.body[key]).array
        for key, column in sheet.columns.items()
        if key not in used and (column.name or sheet.body[key].notna().any())
    }
    others = pd.DataFrame(columns, sheet.body.index)
    if description.weights in others:
        others[description.weights] = _with_decimal_points(others[description.weights])
    return others


def typed(cells: pd.Series) -> pd.Series:
    """Numbers that heading rows or "NA" turned into text, as numbers again; "007" stays text."""
    if not (cells.dtype == object or isinstance(cells.dtype, pd.StringDtype)):
        return cells
    cells = cells.infer_objects()
    if cells.dtype.kind != "O":
        return cells
    codes, distinct = pd.factorize(cells)
    texts = [str(cell).strip() for cell in distinct.to_numpy(object)]
    if all(_NUMBER.fullmatch(text) or text in _BLANK for text in texts):
        numbers = [None if text in _BLANK else text for text in texts]
        values = pd.to_numeric(pd.Series(numbers, dtype=object))
    else:
        values = pd.Series([text or np.nan for text in texts])
    return pd.Series(values.array.take(codes, allow_fill=True), cells.index)


def _with_decimal_points(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind != "O" or not words.has_decimal_commas(list(map(str, cells.unique()))):
        return cells
    return cells.astype("string").str.replace(",", ".")


def joined(sheet: Sheet, keys: Sequence[str]) -> pd.Series:
    """The name that each row has in one column, or in several together."""
    if len(keys) > 1:
        texts = [sheet.body[key].map(words.text_of).astype(object) for key in keys]
        names = texts[0].str.cat(texts[1:], sep=" ").str.strip()
        return names.mask(names == "")
    names = typed(sheet.body[keys[0]])
    if names.dtype.kind == "f" and ((names == names.round()) & (names.abs() < 2**53)).all():
        return names.astype(np.int64)
    return names


def without_empty_rows(sheet: Sheet, keys: Sequence[str]) -> Sheet:
    """For a table whose rows are only parts of answers: those with a cell in these columns."""
    is_empty = np.ones(len(sheet.body), bool)
    for key in keys:
        rows = np.flatnonzero(is_empty)
        is_empty[rows] = typed(sheet.body[key].iloc[rows]).isna().to_numpy()
    if is_empty.all():
        raise RankingError(NO_ROWS)
    if not is_empty.any():
        return sheet
    notes = sheet.notes | {"empty rows left out": int(is_empty.sum())}
    return sheet._replace(body=sheet.body[~is_empty], notes=notes)


def with_assessors(others: pd.DataFrame, sheet: Sheet, description: Description) -> pd.DataFrame:
    """For a table with a row for each answer: the rows under their assessors' labels."""
    if not description.assessor:
        return others
    labels = joined(sheet, description.assessor)
    is_repeat = (labels.duplicated() & labels.notna()).to_numpy()
    if is_repeat.any():
        row = is_repeat.argmax()
        raise RankingError(
            f"In {name_row(others.index, row)}, the assessor {listed(labels.iloc[[row]].tolist())} "
            "has a second answer. In this layout each row is an assessor, so their names differ."
        )
    return others.set_axis(pd.Index(labels, name="assessor"))


def assemble(ballots: Ballots, others: pd.DataFrame, description: Description) -> Parts:
    """Join ranks to the other columns, which have the same rows."""
    counts = description.counts or None
    covariates, row_counts = take_column(others, counts, "counts")
    covariates, weights = take_column(covariates, description.weights, "weights")
    if isinstance(row_counts, pd.Series):
        is_empty = is_blank_row(ballots.ranks) & row_counts.isna().to_numpy()
        if is_empty.any():  # such a row is one blank answer, and not a missing count
            row_counts = row_counts.astype(object).mask(is_empty, 1)
    parts = from_matrix(
        ballots.ranks,
        ballots.all_items,
        others.index,
        row_counts,
        description.unranked,
        weights=weights,
        covariates=covariates,
        noted_rows=ballots.noted_rows,
        skipped_last=ballots.skipped_last,
    )
    if isinstance(row_counts, pd.Series):
        parts = parts.with_notes(before=added_by_counts(row_counts, "assessors"))
    has_row_numbers = others.index.name == "row"
    return parts._replace(assessors=None) if has_row_numbers else parts


def added_by_counts(counts: pd.Series, what: str) -> Notes:
    """A note on how many more there are than rows. The counts must have been checked."""
    n_added = (pd.to_numeric(counts) - 1).clip(lower=0).sum()
    return {f"{what} added by the counts in {counts.name!r}": int(n_added)}


def owners(sheet: Sheet, description: Description) -> tuple[np.ndarray, pd.Index]:
    """Which assessor gave each row of a long table, and the assessors."""
    if not description.assessor:
        raise RankingError(
            "A table with a row for each item needs a column that says who gave the row, or a "
            "column for each assessor."
        )
    return group_assessors(joined(sheet, description.assessor))


def without_names(others: pd.DataFrame, taken: Sequence[str]) -> pd.DataFrame:
    """The covariates under headings that a constructor does not take for a role."""
    return others.rename(columns=lambda key: f"{key} (2)" if key.lower() in taken else key)


def unused_weights(covariates: pd.DataFrame | None) -> Notes:
    """A note on the columns that are named like survey weights."""
    columns = [] if covariates is None else covariates.columns
    names = [name for name in columns if words.role_of(name) == "survey weight"]
    if not names:
        return {}
    return {f"weight columns not used (to use one, pass weights={names[0]!r})": len(names)}


def of_transposed(sheet: Sheet, description: Description) -> tuple[pd.DataFrame, Notes]:
    """No covariates, for assessors who are columns, and a note on the columns left over."""
    if description.counts or description.weights or description.assessor:
        raise RankingError(
            "In a transposed table each column is an assessor, so no column can hold counts, "
            "weights or the assessors' names."
        )
    keys = description.columns or ()
    names = description.labels or sheet.item_names(keys)
    assessors = pd.Index(names if all(names) else keys, name="assessor")
    n_left = other_columns(sheet, description).shape[1]
    return pd.DataFrame(index=assessors), {"columns left out that are no assessors": n_left}
