"""The names of the items along an argument's last axis, and putting it in the model's order.

A variable may have names in two ways. They are *declared* by the coords of its last dim. Or it is
*tagged* with the names that it first met, such as those of the data observed about a consensus.
"""

from collections.abc import Iterator

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.shape_utils import Dims
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import walk
from pytensor.tensor import TensorVariable
from pytensor.tensor.subtensor import AdvancedSubtensor, Subtensor

from pymc_mallows.data.items import check_items, match_items
from pymc_mallows.data.labelled import Items, by_name, first_names, named_items
from pymc_mallows.distributions.arguments.numbers import RanksLike, as_numbers, is_symbolic
from pymc_mallows.distributions.ranking import centres_of, is_over_rankings


def is_inside_model() -> bool:
    return pm.Model.get_context(error_if_none=False) is not None


def own_items(value: object) -> Items | None:
    """The item names that a parameter or data set carries. Plain numbering is not a name."""
    if isinstance(value, Constant) and tagged_items(value):
        return tagged_items(value)
    if isinstance(value, Variable) and is_inside_model():
        # Data further up may be covariates, whose last axis is not that of the items.
        parts = [x for x in aligned_with(value) if isinstance(x, Constant) or is_over_rankings(x)]
        return first_names(declared_items(value), *map(current_items, parts))
    return named_items(value)


def model_items(dims: Dims | None, centre: object = None, observed: object = None) -> Items | None:
    """The order of the items in a model: that of the last dim, or else of the centre.

    ``pm.Data`` cannot be rearranged, so its order comes before that of a fixed centre.
    """
    of_data = own_items(observed) if is_symbolic(observed) and not is_symbolic(centre) else None
    return first_names(_last_coords(dims), of_data, own_items(centre))


def in_item_order(
    value: RanksLike, wanted: Items | None, name: str, own: Items | None = None
) -> RanksLike:
    """A labelled parameter in the order ``wanted``, and anything else as it is.

    ``own`` is its present order, if the caller knows more than ``own_items`` does.
    """
    own = own or own_items(value)
    if own is None or wanted is None or not by_name(own, wanted):
        return value
    order = match_items(own, wanted)
    if not is_symbolic(value):
        return tagged_constant(as_numbers(value, name)[..., order], wanted)
    variable: Variable = value
    return variable if own == wanted else variable[..., order]


def current_items(variable: Variable) -> Items | None:
    """A variable's coords, or if they name nothing, the names that it has met."""
    return first_names(declared_items(variable), tagged_items(variable))


def declared_items(variable: Variable) -> Items | None:
    """The coords along the last axis of a named variable, such as ``pm.Data``, or of its rows."""
    model = pm.modelcontext(None)
    while variable.name is None and _is_indexed(variable) and not picks_items(variable):
        variable = variable.owner.inputs[0]
    if model.named_vars.get(variable.name) is not variable:
        return None
    return _last_coords(model.named_vars_to_dims.get(variable.name))


def _last_coords(dims: Dims | None) -> Items | None:
    if not dims:
        return None
    last = dims if isinstance(dims, str) else dims[-1]
    coords = pm.modelcontext(None).coords.get(last)
    return None if coords is None else check_items(coords)


def tagged_items(variable: Variable) -> Items | None:
    """The order of the items that a variable had when it entered the model."""
    return getattr(variable.tag, "item_names", None)


def tag_items(variable: Variable, items: Items | None) -> None:
    variable.tag.item_names = items


def tagged_constant(numbers: np.ndarray, items: Items | None) -> TensorVariable:
    """A constant that remembers its items, for what is matched to it or mixed with it later."""
    constant = pt.constant(numbers)
    tag_items(constant, items)
    return constant


def remember_items(value: object, items: Items | None) -> None:
    """Tag the ranking variables that share a value's order, so that later data match them."""
    if items is None or not isinstance(value, Variable):
        return
    items = first_names(own_items(value), items)
    for source in filter(is_over_rankings, aligned_with(value)):
        tag_items(source, first_names(tagged_items(source), items))


def aligned_with(variable: Variable) -> Iterator[Variable]:
    """The ranking variables, data and constants with an expression's item order, nearest first."""
    model = pm.modelcontext(None)
    random_variables = set(model.basic_RVs)
    last_axis = variable.type.shape[-1:]  # empty for a scalar, and (None,) if not static

    def inputs_in_same_order(node: Variable) -> list[Variable]:
        if is_over_rankings(node):
            return centres_of(node)
        if node in random_variables or node.owner is None or picks_items(node):
            return []
        return node.owner.inputs[:1] if _is_indexed(node) else node.owner.inputs

    def lists_items(node: Variable) -> bool:
        if node in model.data_vars:
            data = node.get_value(borrow=True) if is_symbolic(node) else node.data
            return data.shape[-1:] == last_axis and last_axis != (1,)
        is_ranking_variable = node in random_variables and is_over_rankings(node)
        is_tagged_input = node.owner is None and tagged_items(node) is not None
        if not (is_ranking_variable or is_tagged_input):
            return False
        return last_axis in ((None,), node.type.shape[-1:])

    return filter(lists_items, walk([variable], inputs_in_same_order, bfs=True))


def _is_indexed(variable: Variable) -> bool:
    return isinstance(variable.owner_op, Subtensor | AdvancedSubtensor)


def picks_items(variable: Variable) -> bool:
    """Whether it indexes a last axis, after which the old order of the items no longer holds."""
    if not _is_indexed(variable):
        return False
    indices = variable.owner.op.idx_list
    return len(indices) >= variable.owner.inputs[0].ndim and indices[-1] != slice(None)
