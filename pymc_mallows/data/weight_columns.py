"""From the survey weights that a user gives for a table's rows to one for each assessor."""

import re

import numpy as np
import pandas as pd

from pymc_mallows.data.items import listed
from pymc_mallows.data.rows import check_row_order, name_row
from pymc_mallows.data.types import Weights
from pymc_mallows.errors import RankingError

# Headings that no item would have. A bare "weight" could be an item, or count the rows.
_KINDS_OF_WEIGHT = (
    "s|p|d|w|an|survey|svy|samp|sample|sampling|design|final|base|case|person|respondent|analysis"
    "|pop|population|common|rake|raked|raking|rim|post ?strat[a-z]*"
)
WEIGHT_HEADINGS = (
    rf"({_KINDS_OF_WEIGHT}) ?(weights?|wt)( ?\d+)?|(weights?|wt) ({_KINDS_OF_WEIGHT}|w\d+)"
    r"|\w* ?(wgt|wght) ?\w*"
)


def refuse_weights_as_items(headings: pd.Index) -> None:
    """Small whole weights would pass for the ranks of one more item."""
    for heading in headings:
        if re.fullmatch(WEIGHT_HEADINGS, re.sub("[_.-]", " ", str(heading).lower()).strip()):
            raise RankingError(
                f"The column {heading!r} seems to hold survey weights. Pass weights={heading!r} "
                "to use them, or name the columns that are items with items=."
            )


def check_weights(weights: Weights, rows: pd.Index, is_needed: np.ndarray) -> np.ndarray:
    """Each row's weight as a float. It is NaN in a row that needs none, whatever stood there."""
    if np.shape(weights) != (len(rows),):
        raise RankingError(
            f"weights must hold one number for each of the {len(rows):,} rows, or name a column "
            "of a data frame."
        )
    if isinstance(weights, pd.Series):
        check_row_order(weights.index, rows, "weights")
    given = pd.Series(weights if np.ma.isMaskedArray(weights) else np.asarray(weights))
    numbers = given if given.dtype.kind in "iuf" else given.astype("string")
    values = pd.to_numeric(numbers, errors="coerce").to_numpy(float, na_value=np.nan)
    is_wrong = is_needed & ~(np.isfinite(values) & (values >= 0))
    if is_wrong.any():
        row = is_wrong.argmax()
        cell = given.iloc[[row]].tolist()[0]
        shown = "missing" if pd.isna(cell) else listed([cell])
        raise RankingError(
            f"The weight in {name_row(rows, row)} is {shown}. A survey weight is a finite number, "
            "0 or more, written like 1234.5. Correct it, or write 0 to give the row no say."
        )
    if is_needed.any() and not values[is_needed].any():
        raise RankingError(
            f"Every answer has the weight 0, from {name_row(rows, is_needed.argmax())} on. "
            "Give at least one a positive weight."
        )
    return np.where(is_needed, values, np.nan)


def weight_of_each_assessor(weights: np.ndarray, owner: np.ndarray, rows: pd.Index) -> np.ndarray:
    """The one weight in each assessor's rows, from the result of ``check_weights``."""
    first = pd.Series(weights).groupby(owner).first().to_numpy()  # it passes over NaN
    differs = ~np.isnan(weights) & (weights != first[owner])
    if differs.any():
        row = differs.argmax()
        raise RankingError(
            f"The weight in {name_row(rows, row)} is {weights[row]}, but an earlier row of the "
            f"same assessor has {first[owner[row]]}. Give all of an assessor's rows one weight."
        )
    return first
