"""Checks of the single numbers that users pass."""

import math
import numbers
from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.errors import RankingError


def check_amount(value: Any, name: str) -> float:
    """A finite number that is not negative."""
    if isinstance(value, np.ndarray | xr.DataArray) and value.ndim == 0:
        value = value.item()
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 <= float(value) < math.inf
    ):
        raise RankingError(f"{name} must be a finite number, zero or more, not {value!r}.")
    return float(value)


def check_probability(value: float, name: str) -> float:
    """A number strictly between 0 and 1."""
    if not isinstance(value, numbers.Real) or not 0 < value < 1:
        raise RankingError(
            f"{name} must lie strictly between 0 and 1, not {value!r}. Write 80% as 0.8, and "
            "near certainty as 0.99."
        )
    return float(value)
