"""How far a real survey is from the model's repeats of it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

LEVEL = 0.01  # of each comparison. There are four, so at most 4% of right models fail
RANGE = 0.95  # the share of the repeats between ``low`` and ``high``
_SIGMAS_BEYOND_DOUBT = 5
_ROUNDING = 1e-9


class Gap(NamedTuple):
    """The outcome of one comparison."""

    size: float  # a share, with the part that is due to chance taken out
    pvalue: float
    is_extreme: bool  # no repeat comes as far
    is_beyond_doubt: bool  # nor anywhere near, so few repeats are enough to show it
    least_large: float  # the size from which it matters
    where: str  # the case in which the model is furthest off
    observed: float  # in that case
    predicted: float

    @property
    def fails(self) -> bool:
        return self.pvalue <= LEVEL

    @property
    def is_large(self) -> bool:
        return self.size >= self.least_large


class Comparison(NamedTuple):
    gap: Gap
    table: pd.DataFrame  # what was observed and predicted, case by case


class Excess(NamedTuple):
    """The first four fields of a `Gap`."""

    size: float
    pvalue: float
    is_extreme: bool
    is_beyond_doubt: bool


def residuals(values: np.ndarray) -> np.ndarray:
    """Each survey's values less the mean of all the others', along the first axis.

    The real survey is treated like any repeat, so its residual has their law if the model holds.
    """
    n_surveys = len(values)
    return (values - values.mean(axis=0)) * n_surveys / (n_surveys - 1)


def excess(distances: np.ndarray) -> Excess:
    """Compare how far the real survey is from the prediction with how far the repeats are."""
    real = distances[0]
    repeats = distances[1:]
    n_as_far = np.count_nonzero(distances >= real - _ROUNDING)  # the real survey is one of them
    is_outlier = real > repeats.mean() + _SIGMAS_BEYOND_DOUBT * repeats.std()
    return Excess(
        # Independent errors add in squares.
        size=float(np.sqrt(max(real**2 - np.mean(repeats**2), 0))),
        pvalue=n_as_far / len(distances),
        is_extreme=n_as_far == 1,
        is_beyond_doubt=bool(n_as_far == 1 and is_outlier),
    )


def predicted_ranges(values: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """A row for each column of (survey, case) values: the real one, and what the repeats give."""
    low, high = np.quantile(values[1:], [(1 - RANGE) / 2, (1 + RANGE) / 2], axis=0)
    columns = {
        "observed": values[0],
        "predicted": values[1:].mean(axis=0),
        "low": low,
        "high": high,
    }
    return pd.DataFrame(columns, index)
