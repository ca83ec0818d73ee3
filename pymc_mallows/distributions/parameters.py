"""Checking parameters, and lining up their items by name, before PyMC casts anything."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor import TensorVariable

from pymc_mallows.data.items import Label, check_items, match_items
from pymc_mallows.errors import RankingError

type Items = tuple[Label, ...]


def is_symbolic(value: Any) -> bool:
    return isinstance(value, Variable) and not isinstance(value, Constant)


def as_numbers(value: Any, name: str) -> np.ndarray:
    """A parameter that is not symbolic, as floats."""
    if isinstance(value, dict):
        value = list(value.values())
    try:
        return np.asarray(value.data if isinstance(value, Constant) else value, dtype=float)
    except (TypeError, ValueError) as error:
        raise RankingError(f"{name} must be numbers or a PyMC variable ({error}).") from None


def holds_variables(value: Any) -> bool:
    return is_symbolic(value) or (
        isinstance(value, list | tuple) and any(map(holds_variables, value))
    )


def non_negative(value: Any, name: str) -> TensorVariable:
    if not holds_variables(value):
        value = as_numbers(value, name)
        if (wrong := value[~(np.isfinite(value) & (value >= 0))]).size:
            raise RankingError(
                f"{name} must be finite and at least 0, not {wrong[0]:g}. "
                "Zero makes every ranking equally likely."
            )
    return pt.as_tensor(value).astype("float64")


def with_static_items(value: Any, name: str) -> TensorVariable:
    """A tensor whose last length is known, since it picks the normaliser."""
    tensor = pt.as_tensor(value)
    if tensor.ndim == 0:
        raise RankingError(f"{name} needs a rank for each item, not a single number.")
    if tensor.type.shape[-1] is not None:
        return tensor
    n_items = int(tensor.shape[-1].eval(mode="FAST_COMPILE"))
    return pt.specify_shape(tensor, (*[None] * (tensor.ndim - 1), n_items))


def check_length(n_items: int, shape: Any, name: str) -> None:
    """Compare with the last length of a ``shape`` that dims or data gave, which PyMC ignores."""
    last = (tuple(shape) or [n_items])[-1] if isinstance(shape, tuple | list) else shape
    if isinstance(last, Variable):
        last = np.ravel(last.eval(mode="FAST_COMPILE"))[-1]
    if last is not None and last != n_items:
        raise RankingError(
            f"{name} has {n_items} items, but the data, dims or shape have {last}. "
            "Items go along the last axis, and all must have the same number."
        )


def own_items(value: Any) -> Items | None:
    """The item names that a parameter or data set carries. Plain numbering is not a name."""
    if isinstance(value, dict):
        return check_items(value)
    if isinstance(value, xr.DataArray) and value.ndim and value.dims[-1] in value.coords:
        return check_items(value.indexes[value.dims[-1]])
    labels = {pd.Series: "index", pd.DataFrame: "columns"}.get(type(value))
    if labels is not None:
        index = getattr(value, labels)
        return None if index.equals(pd.RangeIndex(len(index))) else check_items(index)
    if isinstance(value, Variable):
        named = (getattr(v.tag, "item_names", None) for v in _ranking_sources(value))
        return next(filter(None, named), None)
    return None


def model_items(dims: Any, *others: Any) -> Items | None:
    """The order of the items in a model: that of the last dim, or else of ``others``."""
    last = dims if isinstance(dims, str) or not dims else dims[-1]
    model = pm.modelcontext(None)
    if (coords := model.coords.get(last)) is not None:
        return check_items(coords)
    return next(filter(None, map(own_items, others)), None)


def name_items(variable: Any, items: Items | None) -> None:
    """Remember the order of a consensus' items, so that later data are matched to it."""
    if items is not None and isinstance(variable, Variable):
        for source in _ranking_sources(variable):
            if getattr(source.tag, "item_names", None) is None:
                source.tag.item_names = items


def by_name(own: Items | None, wanted: Items | None) -> bool:
    """Whether to match by name. Against other names, 1..n are only positions."""
    if own is None or wanted is None:
        return False
    numbered = any(x in (tuple(range(1, len(x) + 1)), tuple(range(len(x)))) for x in (own, wanted))
    return not numbered or set(map(str, own)) == set(map(str, wanted))


def in_item_order(value: Any, wanted: Items | None, name: str) -> Any:
    """A labelled parameter as an array in the model's order, and anything else as it is."""
    own = own_items(value)
    if own is None or wanted is None or not by_name(own, wanted):
        return value
    order = match_items(own, wanted)
    if not isinstance(value, Variable):
        return as_numbers(value, name)[..., order]
    return value if own == wanted else value[..., order]


def _ranking_sources(variable: Variable) -> Sequence[Variable]:
    """The nearest model variables that hold the consensus."""
    model_variables = pm.modelcontext(None).basic_RVs
    return [
        source
        for source in ancestors([variable], blockers=model_variables)
        if source in model_variables and hasattr(source.owner.op, "centre_is_ranking")
    ]


def check_keywords(kwargs: dict[str, Any], own: str) -> None:
    if unknown := sorted(set(kwargs) - {"shape", "size", "rng", "return_next_rng", "initval"}):
        raise RankingError(f"Unknown keyword {unknown[0]!r}. The parameters are {own}.")


def check_batch(batch: tuple[int, ...], **parameters: tuple[Any, int]) -> None:
    """Each parameter, given with its number of core axes, is shared or has one value a row."""
    for name, (value, core) in parameters.items():
        tensor = pt.as_tensor(value if holds_variables(value) else as_numbers(value, name))
        shape = tensor.type.shape[: max(tensor.ndim - core, 0)]
        if None in shape:
            shape = tuple(tensor.shape.eval(mode="FAST_COMPILE").tolist())[: len(shape)]
        pairs = zip(shape[::-1], batch[::-1], strict=False)
        if len(shape) > len(batch) or any(own not in (1, rows) for own, rows in pairs):
            raise RankingError(
                f"{name} has the batch shape {shape}, but the data have {batch}. Give one {name} "
                f"for all assessors, or one for each, as in {name}[group] with a group for each."
            )
