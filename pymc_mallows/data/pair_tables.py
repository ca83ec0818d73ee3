"""From a table of pairwise comparisons to the parts of a ``Rankings``."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.orderings import code_items
from pymc_mallows.data.pairs import answers_from_pairs
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.ranks import is_labelled
from pymc_mallows.data.rows import (
    NO_ROWS,
    as_pandas,
    check_counts,
    group_assessors,
    name_row,
    per_assessor,
    take_column,
)
from pymc_mallows.data.types import Counts, ItemNames, TableLike, Weights
from pymc_mallows.data.weight_columns import check_weights, weight_of_each_assessor
from pymc_mallows.errors import RankingError

_ROLES = ["assessor", "winner", "loser"]
_EXPECTED = "Pairs need the three columns assessor, winner and loser"


def from_pairs(
    table: TableLike,
    items: ItemNames | None,
    counts: Counts | None,
    weights: Weights | None,
    allow_cycles: bool,
) -> Parts:
    """See ``Rankings.from_pairs``."""
    frame, counts = take_column(_with_role_columns(_as_frame(table)), counts, "counts")
    frame, weights = take_column(frame, weights, "weights")
    row_counts = np.ones(len(frame), int) if counts is None else check_counts(counts, frame.index)
    row_weights = None
    if weights is not None:
        row_weights = check_weights(_by_row(weights, frame), frame.index, row_counts > 0)
        row_weights = np.repeat(row_weights, row_counts)
    if counts is not None:
        frame = frame.iloc[np.repeat(np.arange(len(frame)), row_counts)]
    if frame.empty:
        raise RankingError(NO_ROWS)

    cells = frame[["winner", "loser"]].to_numpy().ravel()
    codes, labels = code_items(cells, items, frame.index, row=np.arange(len(cells)) // 2)
    pairs = codes.reshape(-1, 2)
    owner, assessors = group_assessors(frame["assessor"])
    _check_pairs(pairs, labels, frame.index)

    coded = answers_from_pairs(owner, pairs, labels, assessors, allow_cycles)
    covariates, notes = per_assessor(frame.drop(columns=_ROLES), owner)
    return Parts(
        items=labels,
        answers=coded.answers,
        kinds=coded.kinds,
        answer_index=coded.answer_index,
        assessors=assessors,
        covariates=covariates,
        notes=notes,
        weights=None
        if row_weights is None
        else weight_of_each_assessor(row_weights, owner, frame.index),
    )


def _by_row(weights: Weights, frame: pd.DataFrame) -> Weights:
    """Weights that are labelled by assessor, as ``Rankings.weights`` are, for each of the rows."""
    is_labelled_by_assessor = (
        isinstance(weights, pd.Series)
        and weights.index.name == "assessor"
        and weights.index.is_unique
    )
    return frame["assessor"].map(weights) if is_labelled_by_assessor else weights


def _check_pairs(pairs: np.ndarray, items: tuple[Label, ...], rows: pd.Index) -> None:
    """Each row must name two different items."""
    has_blank = (pairs == BLANK_CODE).any(axis=1)
    if has_blank.any():
        raise RankingError(
            f"In {name_row(rows, has_blank.argmax())}, the winner or the loser is blank. "
            "Fill it in, or remove the row."
        )
    winner, loser = pairs.T
    is_same = winner == loser
    if is_same.any():
        row = is_same.argmax()
        raise RankingError(
            f"In {name_row(rows, row)}, item {items[winner[row]]!r} is compared with "
            "itself. Correct or remove the row."
        )


def _as_frame(table: object) -> pd.DataFrame:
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
    raise RankingError(f"{_EXPECTED}, in every row. For a file, use read_rankings.")


def _with_role_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with exactly one column named after each role."""
    if frame.empty:
        raise RankingError(NO_ROWS)
    if not is_labelled(frame) and frame.shape[1] == len(_ROLES):
        return frame.set_axis(_ROLES, axis=1)
    frame = frame.rename(columns=_role_or_heading)
    headings = list(frame.columns)
    if any(headings.count(role) != 1 for role in _ROLES):
        raise RankingError(f"{_EXPECTED}, but the columns are {listed(headings)}.")
    return frame


def _role_or_heading(heading: Hashable) -> Hashable:
    role = str(heading).strip().lower()
    return role if role in _ROLES else heading
