"""The numbers and shapes in arguments, which may be given plainly or as variables."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pytensor.tensor as pt
import xarray as xr
from pymc.distributions.shape_utils import Shape
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, Variable
from pytensor.tensor import TensorLike, TensorVariable

from pymc_mallows.data import Rankings
from pymc_mallows.data.labelled import as_floats
from pymc_mallows.errors import RankingError

type RanksLike = TensorLike | Mapping | pd.Series | pd.DataFrame | xr.DataArray | Rankings
"""A number for each item along the last axis, with or without the items' names."""

_PYMC_KEYWORDS = {"shape", "size", "rng", "return_next_rng", "initval"}


def is_symbolic(value: object) -> bool:
    """Whether it is a variable whose value can change, unlike a constant's."""
    return isinstance(value, Variable) and not isinstance(value, Constant)


def holds_variables(value: object) -> bool:
    """Whether it is symbolic, or a list with something symbolic at any depth."""
    if isinstance(value, list | tuple):
        return any(map(holds_variables, value))
    return is_symbolic(value)


def as_numbers(value: object, name: str) -> np.ndarray:
    """An argument that holds no variables, as floats."""
    return as_floats(value.data if isinstance(value, Constant) else value, name)


def non_negative(value: TensorLike, name: str) -> TensorVariable:
    """A precision or a number of assessors as a tensor, checked if it holds no variables."""
    if not holds_variables(value):
        value = as_numbers(value, name)
        wrong = value[~(np.isfinite(value) & (value >= 0))]
        if wrong.size:
            raise RankingError(
                f"{name} must be finite and at least 0, not {wrong[0]:g}. "
                "Zero makes every ranking equally likely."
            )
    return pt.as_tensor(value).astype("float64")


def check_keywords(keywords: Iterable[str], parameter_names: str) -> None:
    """Refuse those that PyMC's ``dist`` does not know, and say what the distribution takes."""
    unknown = sorted(set(keywords) - _PYMC_KEYWORDS)
    if unknown:
        raise RankingError(f"Unknown keyword {unknown[0]!r}. The parameters are {parameter_names}.")


def check_length(n_items: int, shape: Shape | None, name: str) -> None:
    """Compare with the last length of a ``shape`` that dims or data gave, which PyMC ignores."""
    last = _last_length(shape)
    if last is not None and last != n_items:
        raise RankingError(
            f"{name} has {n_items} items, but the data, dims or shape have {last}. "
            "Items go along the last axis, and all must have the same number."
        )


def _last_length(shape: Shape | None) -> int | None:
    if isinstance(shape, tuple | list):
        return _last_length(shape[-1]) if shape else None
    if isinstance(shape, SharedVariable):  # the length of a dim, which needs no compiling
        return np.ravel(shape.get_value())[-1]
    if isinstance(shape, Variable):
        return np.ravel(shape.eval(mode="FAST_COMPILE"))[-1]
    return shape
