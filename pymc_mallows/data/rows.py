"""The rows of a user's table: what to call one in a message, and which assessors it holds."""

from typing import SupportsIndex

import numpy as np
import pandas as pd

from pymc_mallows.data.choices import Choice, ChoiceNeeded
from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.items import listed
from pymc_mallows.data.limits import MAX_ASSESSORS, check_size
from pymc_mallows.data.parts import Notes
from pymc_mallows.data.types import Counts
from pymc_mallows.errors import RankingError

NO_ROWS = "There are no rows. Give at least one assessor's answer."


def as_pandas(table: object) -> pd.DataFrame | None:
    """A pandas or Polars frame as a pandas frame, and None for anything else."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "get_columns"):  # Polars' own to_pandas needs pyarrow
        return pd.DataFrame({column.name: column.to_numpy() for column in table.get_columns()})
    return None


def is_numbered(assessors: pd.Index) -> bool:
    """Whether the labels are only the positions 0, 1, 2, ..."""
    return assessors.equals(pd.RangeIndex(len(assessors)))


def name_row(rows: pd.Index, position: SupportsIndex) -> str:
    """Such as "row 2 (counting from 0)" or "assessor 'a7'"."""
    label = rows[[int(position)]].tolist()[0]  # a Python value, for a plain repr
    if rows.name is None and isinstance(rows, pd.RangeIndex) and rows.start == 0:
        return f"row {label} (counting from 0)"
    return f"{rows.name or 'row'} {label!r}"


def take_column[T](frame: pd.DataFrame, given: T, what: str) -> tuple[pd.DataFrame, T | pd.Series]:
    """If ``given`` names a column, the frame without it and that column. Else both unchanged."""
    if not isinstance(given, str):
        return frame, given
    if given not in frame.columns:
        raise RankingError(
            f"There is no column {given!r} of {what}. The columns are {listed(frame.columns)}."
        )
    return frame.drop(columns=given), frame[given]


def check_row_order(labels: pd.Index, rows: pd.Index, name: str) -> None:
    """Position and label would match such a Series differently, and either could be meant."""
    if not labels.equals(rows) and labels.isin(rows).all() and rows.isin(labels).all():
        raise RankingError(
            f"{name} has the labels of the table's rows, in another order. Pass "
            f"{name}.loc[table.index] to match them by label, or {name}.to_numpy() by position."
        )


def check_counts(counts: Counts, rows: pd.Index, most: int = MAX_ASSESSORS) -> np.ndarray:
    """How many assessors gave each row. ``most`` is the limit on their sum."""
    if np.shape(counts) != (len(rows),):
        raise RankingError(f"counts must hold one whole number for each of the {len(rows)} rows.")
    given = pd.Series(np.asarray(counts))
    values = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    is_valid = (values >= 0) & (values == np.floor(values))
    if not is_valid.all():
        row = is_valid.argmin()
        column = getattr(counts, "name", None)
        raise ChoiceNeeded(
            f"The count in {name_row(rows, row)} is {given.iloc[[row]].tolist()[0]!r}. Counts "
            "repeat a row, so they must be whole numbers from 0.",
            [
                Choice({"counts": False, "weights": column}, "if these are survey weights"),
                Choice({"counts": False}, "if the column is a covariate"),
            ],
            advice="If these are survey weights, pass them as weights=.",
        )
    if values.max(initial=0) > most or values.sum() > most:
        raise RankingError(
            f"The counts add up to more than the limit of {most:,}. Check that they are counts."
        )
    return values.astype(np.int64)


def group_assessors(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Which assessor each row belongs to, and the assessors in order of appearance."""
    try:
        owner, assessors = pd.factorize(cells)
    except TypeError as error:
        raise RankingError(f"Assessors must be names or numbers ({error}).") from None
    is_blank = owner == BLANK_CODE
    if is_blank.any():
        raise RankingError(
            f"In {name_row(cells.index, is_blank.argmax())}, the assessor is blank. "
            "Name the assessor in every row."
        )
    check_size(n_rows=len(assessors))
    return owner, pd.Index(assessors, name="assessor")


def per_assessor(columns: pd.DataFrame, owner: np.ndarray) -> tuple[pd.DataFrame, Notes]:
    """The columns that have one value for each assessor, and a note that counts the others."""
    groups = columns.groupby(owner)
    is_constant = (groups.nunique() <= 1).all().to_numpy()
    notes = {"columns left out because they vary within an assessor": int((~is_constant).sum())}
    return groups.first().loc[:, is_constant], notes
