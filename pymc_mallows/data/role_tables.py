"""Long tables whose columns are known by name, such as ``assessor``, ``winner`` and ``loser``."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import listed
from pymc_mallows.data.ranks import is_labelled
from pymc_mallows.data.rows import NO_ROWS, as_pandas
from pymc_mallows.data.types import Weights
from pymc_mallows.errors import RankingError


class Roles(NamedTuple):
    """The columns of a kind of table."""

    names: tuple[str, ...]  # in the order of a table without headings
    optional: str  # the one that may be absent
    expected: str  # how an error starts


def as_role_table(table: object, roles: Roles) -> pd.DataFrame:
    """The table as a frame with one column named after each role."""
    frame = _as_frame(table, roles.expected)
    if frame.empty:
        raise RankingError(NO_ROWS)
    required = [name for name in roles.names if name != roles.optional]
    for names in (required, list(roles.names)):
        if not is_labelled(frame) and frame.shape[1] == len(names):
            return frame.set_axis(names, axis=1)

    def role_or_heading(heading: Hashable) -> Hashable:
        role = str(heading).strip().lower()
        return role if role in roles.names else heading

    frame = frame.rename(columns=role_or_heading)
    headings = list(frame.columns)
    if any(headings.count(role) != 1 for role in required) or headings.count(roles.optional) > 1:
        raise RankingError(f"{roles.expected}, but the columns are {listed(headings)}.")
    return frame


def weights_by_row(weights: Weights, frame: pd.DataFrame) -> Weights:
    """Weights that are labelled by assessor, as ``Rankings.weights`` are, for each of the rows."""
    is_labelled_by_assessor = (
        isinstance(weights, pd.Series)
        and weights.index.name == "assessor"
        and weights.index.is_unique
    )
    return frame["assessor"].map(weights) if is_labelled_by_assessor else weights


def _as_frame(table: object, expected: str) -> pd.DataFrame:
    frame = as_pandas(table)
    if frame is not None:
        return frame
    try:
        if isinstance(table, dict | np.ndarray):
            return pd.DataFrame(table)
        if np.iterable(table):
            rows = list(table)
            if len({len(row) for row in rows}) <= 1:  # pandas would pad the short ones
                return pd.DataFrame(rows)
    except (TypeError, ValueError):
        pass
    raise RankingError(f"{expected}, in every row. For a file, use read_rankings.")
