"""Matching a table of covariates to the assessors."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from pymc_mallows.data.items import listed
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.rows import as_pandas, is_numbered, name_row
from pymc_mallows.errors import RankingError

_UNMATCHED = "rows of covariates without an assessor"


def attach_covariates(parts: Parts, assessors: pd.Index, table: object, on: Hashable) -> Parts:
    """See ``Rankings.with_covariates``."""
    parts = parts.expanded()
    frame = _as_frame(table)
    if on is None and "assessor" in frame.columns:
        on = "assessor"
    if on is not None:
        if on not in frame.columns:
            raise RankingError(f"There is no column {on!r}. They are {listed(frame.columns)}.")
        frame = frame.set_index(on)

    has_no_labels = frame.index.name is None and is_numbered(frame.index)
    if has_no_labels:
        _check_positions(frame, assessors, is_plain=isinstance(table, Mapping))
        matched = frame
    else:
        matched = frame.iloc[_match_labels(frame.index, assessors)]

    new = matched.reset_index(drop=True)
    if parts.covariates is not None:
        old = parts.covariates.reset_index(drop=True)
        new = pd.concat([old.loc[:, ~old.columns.isin(new.columns)], new], axis=1)
    n_unmatched = parts.notes.get(_UNMATCHED, 0) + len(frame) - len(matched)
    return parts._replace(covariates=new).with_notes(after={_UNMATCHED: n_unmatched})


def _as_frame(table: object) -> pd.DataFrame:
    frame = as_pandas(table)
    if frame is None and isinstance(table, pd.Series) and table.name is not None:
        frame = table.to_frame()
    if frame is None and isinstance(table, Mapping):
        try:
            frame = pd.DataFrame(table)
        except (TypeError, ValueError) as error:
            raise RankingError(
                f"Give each covariate a value for each assessor ({error})."
            ) from None
    if frame is None:
        raise RankingError(
            "Covariates need names. Pass a data frame, a named Series, or a dict such as "
            "{'age': [31, 45]}."
        )
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()]
        raise RankingError(f"Several columns are named {listed(repeated)}. Rename them.")
    return frame


def _check_positions(frame: pd.DataFrame, assessors: pd.Index, is_plain: bool) -> None:
    """The row numbers that pandas makes up could be taken for other assessors' labels."""
    advice = (
        "Name the column of assessors' labels with on=. If the rows' own numbers are those labels, "
        "pass table.rename_axis('assessor')."
    )
    if len(frame) != len(assessors):
        raise RankingError(
            f"There are {len(frame):,} rows of covariates for {len(assessors):,} assessors. "
            f"{advice}"
        )
    if not is_plain and not is_numbered(assessors):
        raise RankingError(
            f"The assessors have labels, such as {listed(assessors[:3].tolist())}, and the "
            f"covariates have none. {advice} If they are in the assessors' order, pass "
            "table.set_axis(data.assessors)."
        )


def _match_labels(labels: pd.Index, assessors: pd.Index) -> np.ndarray:
    if labels.dtype == object and not all(map(pd.api.types.is_hashable, labels)):
        raise RankingError("Assessors must be names or numbers. Name their column with on=.")
    if not labels.is_unique:
        repeated = labels[labels.duplicated()][:1].tolist()
        raise RankingError(
            f"Assessor {listed(repeated)} has several rows of covariates. Give each one row."
        )
    rows = labels.get_indexer(assessors)
    is_absent = rows < 0
    if is_absent.any():
        raise RankingError(
            f"{is_absent.sum():,} of {len(assessors):,} assessors have no row of covariates, such "
            f"as {name_row(assessors, is_absent.argmax())}. The rows are labelled "
            f"{listed(labels[:3].tolist())} and so on. Add a row for each, even an empty one."
        )
    return rows
