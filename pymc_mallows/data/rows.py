"""The rows of a user's table: what to call one in a message, and how many assessors it holds."""

from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.limits import MAX_ASSESSORS
from pymc_mallows.errors import RankingError


def as_pandas(table: Any) -> pd.DataFrame | None:
    """A pandas or Polars frame as a pandas frame, and None for anything else."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "get_columns"):  # Polars' own to_pandas needs pyarrow
        return pd.DataFrame({column.name: column.to_numpy() for column in table.get_columns()})
    return None


def is_numbered(assessors: pd.Index) -> bool:
    """Whether the labels are only the positions 0, 1, 2, ..."""
    return assessors.equals(pd.RangeIndex(len(assessors)))


def name_row(rows: pd.Index, position: Any) -> str:
    """Such as "row 2 (counting from 0)" or "assessor 'a7'"."""
    label = rows[[int(position)]].tolist()[0]
    if rows.name is None and isinstance(rows, pd.RangeIndex) and rows.start == 0:
        return f"row {label} (counting from 0)"
    return f"{rows.name or 'row'} {label!r}"


def check_counts(counts: Any, rows: pd.Index) -> np.ndarray:
    """How many assessors gave each row."""
    if np.ndim(counts) != 1 or len(counts) != len(rows):
        raise RankingError(f"counts must hold one whole number for each of the {len(rows)} rows.")
    given = pd.Series(np.asarray(counts))
    values = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := np.flatnonzero(~(values >= 0) | (values != np.floor(values)))).size:
        raise RankingError(
            f"The count in {name_row(rows, bad[0])} is {given[bad[:1]].tolist()[0]!r}. Counts "
            "repeat a row, so they must be whole numbers from 0. Fractional survey weights are "
            "not supported: leave them out, or resample the rows in proportion to them."
        )
    if values.max(initial=0) > MAX_ASSESSORS or values.sum() > MAX_ASSESSORS:
        raise RankingError(
            f"The counts add up to more than the limit of {MAX_ASSESSORS:,} assessors. "
            "For complete rankings, MeanRanks takes any number."
        )
    return values.astype(np.int64)
