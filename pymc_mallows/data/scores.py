"""From a table of scores to the parts of a ``Rankings``."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pymc_mallows.data.building import from_matrix, split_columns
from pymc_mallows.data.items import Label, listed
from pymc_mallows.data.limits import check_size
from pymc_mallows.data.parts import Parts
from pymc_mallows.data.placeholders import AllItems
from pymc_mallows.data.ranks import as_table, ranks_of_keys
from pymc_mallows.data.rows import check_row_order, name_row, take_column
from pymc_mallows.data.types import Counts, ItemNames, TableLike, Weights
from pymc_mallows.errors import RankingError

type Directions = bool | ArrayLike | pd.Series | str
"""Whether a higher score is better: in all rows, in each, or the column that says so."""


def from_scores(
    table: TableLike,
    higher_is_better: Directions,
    items: ItemNames | None,
    counts: Counts | None,
    weights: Weights | None,
    unranked: str,
) -> Parts:
    """See ``Rankings.from_scores``."""
    frame, counts = take_column(as_table(table), counts, "counts")
    frame, weights = take_column(frame, weights, "weights")
    frame, higher_is_better = take_column(frame, higher_is_better, "directions")
    columns = split_columns(frame, items)
    scores = _score_matrix(columns.cells, columns.items)
    return from_matrix(
        ranks_of_scores(scores, higher_is_better, frame.index),
        AllItems(columns.items),
        frame.index,
        counts,
        unranked,
        weights=weights,
        covariates=columns.covariates,
    )


def ranks_of_scores(scores: np.ndarray, higher_is_better: object, rows: pd.Index) -> np.ndarray:
    """The ranks in each row of floats, which are overwritten."""
    scores[check_directions(higher_is_better, rows)] *= -1
    return ranks_of_keys(scores)


def check_directions(given: Directions, rows: pd.Index) -> np.ndarray:
    """Whether a higher score is better in each row."""
    if isinstance(given, bool | np.bool_):
        return np.full(len(rows), given)
    directions = np.asarray(given, object)
    if directions.shape != (len(rows),):
        raise RankingError(
            f"higher_is_better must be True, False, or one of them for each of the {len(rows):,} "
            "rows. Pass True for marks or accuracies, and False for ranks, times or errors."
        )
    if isinstance(given, pd.Series):
        check_row_order(given.index, rows, "higher_is_better")
    for row, cell in enumerate(directions.tolist()):
        if not isinstance(cell, bool | np.bool_):
            raise RankingError(
                f"higher_is_better is {listed([cell])} in {name_row(rows, row)}. "
                "Write True or False."
            )
    return directions.astype(bool)


def _score_matrix(frame: pd.DataFrame, items: Sequence[Label]) -> np.ndarray:
    """A new array of the cells as floats, with NaN for a missing score."""
    check_size(*frame.shape)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in set(frame.dtypes)):
        return np.array(frame, float, order="C")
    scores = np.empty(frame.shape)
    for item, (_, cells) in enumerate(frame.items()):
        if cells.dtype.kind == "m":
            cells = cells.dt.total_seconds()
        elif isinstance(cells.dtype, pd.CategoricalDtype) or cells.dtype.kind not in "biuf":
            cells = cells.astype("string").str.strip().replace("", None)
        numbers = pd.to_numeric(cells, errors="coerce")
        is_text = (numbers.isna() & cells.notna()).to_numpy()
        if is_text.any():
            row = is_text.argmax()
            raise RankingError(
                f"For {name_row(frame.index, row)}, item {items[item]!r} has the score "
                f"{listed([cells.iloc[row]])}. Scores are numbers, with NaN where one is missing. "
                "If the column is not an item, name the items with items=."
            )
        scores[:, item] = numbers.to_numpy(float, na_value=np.nan)
    return scores
