"""Checks of the numbers that users pass."""

import math
import numbers
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from pymc_mallows.errors import RankingError

if TYPE_CHECKING:
    import xarray as xr


def is_data_array(value: object) -> TypeGuard["xr.DataArray"]:
    """Whether it is an xarray ``DataArray``. None exists before xarray, which is slow, loads."""
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(value, xarray.DataArray)


def check_amount(value: object, name: str) -> float:
    """A finite number that is not negative. ``name`` is what a message calls it."""
    if (isinstance(value, np.ndarray) or is_data_array(value)) and value.ndim == 0:
        value = value.item()
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not 0 <= float(value) < math.inf
    ):
        raise RankingError(f"{name} must be a finite number, zero or more, not {value!r}.")
    return float(value)


def check_weights(weights: Iterable[object]) -> np.ndarray:
    """Weights that are not negative, and not all zero."""
    values = np.array([check_amount(weight, "Each weight") for weight in weights])
    if not values.any():
        raise RankingError("All the weights are zero. Make at least one positive.")
    return values


def check_probability(value: float, name: str) -> float:
    """A number strictly between 0 and 1. ``name`` is what a message calls it."""
    if not isinstance(value, numbers.Real) or not 0 < value < 1:
        raise RankingError(
            f"{name} must lie strictly between 0 and 1, not {value!r}. Write 80% as 0.8, and "
            "near certainty as 0.99."
        )
    return float(value)
