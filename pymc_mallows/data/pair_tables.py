"""From a table of pairwise comparisons to the parts of a ``Rankings``."""

import numpy as np
import pandas as pd

from pymc_mallows.data.codes import BLANK_CODE
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.orderings import code_items
from pymc_mallows.data.pairs import code_comparisons, gather_pairs, refuse_cycles
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.role_tables import Roles, as_role_table, weights_by_row
from pymc_mallows.data.rows import (
    NO_ROWS,
    check_counts,
    group_assessors,
    name_row,
    per_assessor,
    take_column,
)
from pymc_mallows.data.types import Counts, ItemNames, TableLike, Weights
from pymc_mallows.data.weight_columns import check_weights, weight_of_each_assessor
from pymc_mallows.errors import RankingError

_ROLES = Roles(
    names=("assessor", "winner", "loser", "draw"),
    optional="draw",
    expected="Pairs need the three columns assessor, winner and loser, and perhaps draw",
)


def from_pairs(
    table: TableLike,
    items: ItemNames | None,
    n_items: int | None,
    counts: Counts | None,
    weights: Weights | None,
    allow_cycles: bool,
) -> Parts:
    """See ``Rankings.from_pairs``."""
    frame, counts = take_column(as_role_table(table, _ROLES), counts, "counts")
    frame, weights = take_column(frame, weights, "weights")
    row_counts = np.ones(len(frame), int) if counts is None else check_counts(counts, frame.index)
    row_weights = None
    if weights is not None:
        row_weights = check_weights(weights_by_row(weights, frame), frame.index, row_counts > 0)
        row_weights = np.repeat(row_weights, row_counts)
    if counts is not None:
        frame = frame.iloc[np.repeat(np.arange(len(frame)), row_counts)]
    if frame.empty:
        raise RankingError(NO_ROWS)

    cells = frame[["winner", "loser"]].to_numpy().ravel()
    codes, all_items = code_items(cells, items, n_items, frame.index, np.arange(len(cells)) // 2)
    labels = all_items.items
    pairs = codes.reshape(-1, 2)
    owner, assessors = group_assessors(frame["assessor"])
    _check_pairs(pairs, labels, frame.index)

    is_draw = _check_draws(frame)
    coded = code_comparisons(gather_pairs(owner, pairs, is_draw, len(assessors), len(labels)))
    if not allow_cycles:
        refuse_cycles(coded, labels, assessors, "pairs")
    covariates, notes = per_assessor(frame.drop(columns=list(_ROLES.names), errors="ignore"), owner)
    return Parts(
        **all_items._asdict(),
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


def _check_draws(frame: pd.DataFrame) -> np.ndarray:
    """Whether each row is a draw."""
    if "draw" not in frame.columns:
        return np.zeros(len(frame), bool)
    is_valid = frame["draw"].isin([True, False, 1, 0]).to_numpy()
    if not is_valid.all():
        row = is_valid.argmin()
        raise RankingError(
            f"In {name_row(frame.index, row)}, draw is {listed(frame['draw'].iloc[[row]].tolist())}"
            ". Write True for a draw and False otherwise, or give the column another name."
        )
    return frame["draw"].to_numpy(bool)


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
