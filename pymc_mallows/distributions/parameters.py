"""Checking parameters, and lining up their items by name, before PyMC casts anything."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.pytensorf import resolve_shapes
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors, walk
from pytensor.tensor import TensorVariable
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor
from pytensor.xtensor.indexing import Index
from pytensor.xtensor.type import XTensorVariable

from pymc_mallows.data.items import check_items, listed, match_items
from pymc_mallows.data.labelled import Items, as_floats, by_name, first_names, named_items
from pymc_mallows.distributions.ranking import NumPyRV
from pymc_mallows.errors import RankingError


class NamedOrder(NamedTuple):
    owner: str  # what a message calls it
    items: Items | None


def is_symbolic(value: Any) -> bool:
    return isinstance(value, Variable) and not isinstance(value, Constant)


def as_numbers(value: Any, name: str) -> np.ndarray:
    """A parameter that is not symbolic, as floats."""
    return as_floats(value.data if isinstance(value, Constant) else value, name)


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
    return pt.specify_shape(tensor, (*[None] * (tensor.ndim - 1), current_shape(tensor)[-1]))


def current_shape(tensor: Variable) -> tuple[int, ...]:
    """Found without drawing, which an improper prior cannot do."""
    if None not in tensor.type.shape:
        return tensor.type.shape
    [shape] = resolve_shapes([tensor.shape])
    return tuple(shape.eval(mode="FAST_COMPILE").tolist())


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
    if isinstance(value, Constant) and tagged_items(value):
        return tagged_items(value)
    if isinstance(value, Variable) and pm.Model.get_context(error_if_none=False):
        # Data further up may be covariates, whose last axis is not that of the items.
        parts = [x for x in aligned_with(value) if isinstance(x, Constant) or is_over_rankings(x)]
        return first_names(declared_items(value), *map(current_items, parts))
    return named_items(value)


def current_items(variable: Variable) -> Items | None:
    """A variable's coords, or if they name nothing, the names that it has met."""
    return first_names(declared_items(variable), tagged_items(variable))


def tagged_items(variable: Variable) -> Items | None:
    """The order of the items that a variable had when it entered the model."""
    return getattr(variable.tag, "item_names", None)


def declared_items(variable: Variable) -> Items | None:
    """The coords along the last axis of a named variable, such as ``pm.Data``, or of its rows."""
    model = pm.modelcontext(None)
    while _is_indexed(variable) and not _picks_items(variable) and variable.name is None:
        variable = variable.owner.inputs[0]
    is_named = model.named_vars.get(variable.name) is variable
    return _coords(model.named_vars_to_dims.get(variable.name)) if is_named else None


def _coords(dims: Any) -> Items | None:
    last = dims if isinstance(dims, str) or not dims else dims[-1]
    coords = pm.modelcontext(None).coords.get(last)
    return None if coords is None else check_items(coords)


def model_items(dims: Any, centre: Any = None, observed: Any = None) -> Items | None:
    """The order of the items in a model: that of the last dim, or else of the centre.

    ``pm.Data`` cannot be rearranged, so its order comes before that of a fixed centre.
    """
    shared = own_items(observed) if is_symbolic(observed) and not is_symbolic(centre) else None
    return first_names(_coords(dims), shared, own_items(centre))


def name_items(variable: Any, items: Items | None) -> None:
    """Remember the order of a consensus' items, so that later data are matched to it."""
    if items is not None and isinstance(variable, Variable):
        items = first_names(own_items(variable), items)
        for source in _ranking_sources(variable):
            source.tag.item_names = first_names(tagged_items(source), items)


def named_constant(numbers: np.ndarray, items: Items | None) -> TensorVariable:
    """A constant that remembers its items, for what is matched to it or mixed with it later."""
    constant = pt.constant(numbers)
    constant.tag.item_names = items
    return constant


def check_same_order(orders: Iterable[NamedOrder]) -> None:
    """Refuse variables that meet by position, but list the same items in different orders."""
    first: dict[frozenset[str], NamedOrder] = {}
    for order in orders:
        names = list(map(str, order.items or ()))
        earlier = first.setdefault(frozenset(names), order)
        if names != list(map(str, earlier.items or ())):
            raise RankingError(
                f"The items are in the order {listed(earlier.items or ())} in {earlier.owner}, but "
                f"{listed(order.items or ())} in {order.owner}, and PyMC would match them by "
                "position. Give both one order, as with data.to_numpy(items=...) or frame[items]."
            )


def in_item_order(value: Any, wanted: Items | None, name: str) -> Any:
    """A labelled parameter in the model's order, and anything else as it is."""
    own = own_items(value)
    if own is None or wanted is None or not by_name(own, wanted):
        return value
    order = match_items(own, wanted)
    if not is_symbolic(value):
        return named_constant(as_numbers(value, name)[..., order], wanted)
    return value if own == wanted else value[..., order]


def is_over_rankings(variable: Variable) -> bool:
    """Whether it is one of our random variables with items, or a ``pm.Mixture`` of them."""
    return bool(_centres(variable))


def _centres(variable: Variable) -> list[Variable]:
    """The inputs of a random variable over rankings that list its items, in its order."""
    op = getattr(variable.owner_op, "core_op", variable.owner_op)
    if isinstance(op, pm.Mixture.rv_type):
        components = variable.owner.inputs[2:]
        return components if all(map(is_over_rankings, components)) else []
    if isinstance(op, NumPyRV) and op.ndim_supp > 0:
        return [variable.owner.inputs[-len(op.ndims_params)]]
    return []


def aligned_with(variable: Variable) -> Iterator[Variable]:
    """The ranking variables, data and constants that share an expression's item order."""
    model = pm.modelcontext(None)
    basic = set(model.basic_RVs)
    length = variable.type.shape[-1:]

    def same_order(node: Variable) -> list[Variable]:
        if is_over_rankings(node):
            return _centres(node)
        if node in basic or node.owner is None or _picks_items(node):
            return []
        return node.owner.inputs[:1] if _is_indexed(node) else node.owner.inputs

    def lists_items(node: Variable) -> bool:
        if node in model.data_vars:
            shape = node.get_value(borrow=True).shape if is_symbolic(node) else node.data.shape
            return shape[-1:] == length and length != (1,)
        is_ranking = node in basic and is_over_rankings(node)
        is_named = node.owner is None and tagged_items(node) is not None
        return (is_ranking or is_named) and length in ((None,), node.type.shape[-1:])

    return filter(lists_items, walk([variable], same_order, bfs=True))


def _ranking_sources(variable: Variable) -> Iterator[Variable]:
    """The ranking variables that share an expression's item order, nearest first."""
    return filter(is_over_rankings, aligned_with(variable))


def _is_indexed(variable: Variable) -> bool:
    return isinstance(variable.owner_op, Subtensor | AdvancedSubtensor)


def _picks_items(variable: Variable) -> bool:
    """Whether it indexes a last axis, after which the old order of the items no longer holds."""
    if not _is_indexed(variable):
        return False
    indices = variable.owner.op.idx_list
    return len(indices) >= variable.owner.inputs[0].ndim and indices[-1] != slice(None)


def check_keywords(kwargs: dict[str, Any], own: str) -> None:
    if unknown := sorted(set(kwargs) - {"shape", "size", "rng", "return_next_rng", "initval"}):
        raise RankingError(f"Unknown keyword {unknown[0]!r}. The parameters are {own}.")


def check_batch(batch: tuple[int, ...], **parameters: tuple[Any, int]) -> None:
    """Each parameter, given with its number of core axes, is shared or has one value a row."""
    for name, (value, core) in parameters.items():
        tensor = pt.as_tensor(value if holds_variables(value) else as_numbers(value, name))
        shape = current_shape(tensor)[: max(tensor.ndim - core, 0)]
        pairs = zip(shape[::-1], batch[::-1], strict=False)
        if len(shape) > len(batch) or any(own not in (1, rows) for own, rows in pairs):
            raise RankingError(
                f"{name} has the batch shape {shape}, but the data have {batch}. Give one {name} "
                f"for all assessors, or one for each, as in {name}[group] with a group for each."
            )
        check_groups(pm.modelcontext(None), tensor, name, batch)


def check_groups(model: pm.Model, value: Variable, name: str, batch: tuple[int, ...]) -> None:
    """Indexing would put an assessor whose group is missing, which pandas codes -1, in the last."""
    basic = set(model.basic_RVs)
    for node in ancestors([value], blockers=basic):
        for indexed, axis, index in _index_arrays(node):
            if not basic.isdisjoint(ancestors([index])):
                continue
            groups, n_groups = index.eval(mode="FAST_COMPILE"), current_shape(indexed)[axis]
            wrong = np.flatnonzero((groups < 0) | (groups >= n_groups))
            if groups.shape == batch and wrong.size:
                raise RankingError(
                    f"{name} puts row {wrong[0]} in group {groups.flat[wrong[0]]}, but the groups "
                    f"are 0 to {n_groups - 1}. Count them from 0, and fill or drop missing labels, "
                    "which pandas.factorize codes as -1."
                )


def _index_arrays(node: Variable) -> list[tuple[Variable, int, Variable]]:
    """What a node indexes, along which axis, and with which array of whole numbers."""
    op, found = node.owner_op, []
    if isinstance(op, AdvancedSubtensor) and op.idx_list[0] == 0:
        found = [(node.owner.inputs[0], 0, node.owner.inputs[1])]
    elif isinstance(op, Index):
        indexed, *indices = node.owner.inputs
        arrays = [(axis, x) for axis, x in enumerate(indices) if isinstance(x, XTensorVariable)]
        found = [(indexed.values, axis, x.values) for axis, x in arrays]
    return [entry for entry in found if entry[2].dtype != "bool"]
