"""The order of the items in scores that are an expression, such as ``X @ beta``.

The expression has no names of its own. But some variable in it often has a dim for the items, or
has met their names in earlier data.
"""

from collections.abc import Iterator

import pymc as pm
from pytensor.graph import Variable
from pytensor.graph.traversal import walk

from pymc_mallows.data.labelled import Items
from pymc_mallows.distributions.arguments.item_names import (
    is_inside_model,
    own_items,
    picks_items,
    tag_items,
    tagged_items,
)
from pymc_mallows.distributions.ops.tensors import current_shape


def inherited_items(value: object, names: Items | None) -> Items | None:
    """The value's own items, or else the order of ``names`` in its nearest part that has them."""
    own = own_items(value)
    if own is not None or names is None or not isinstance(value, Variable):
        return own
    if not is_inside_model():
        return None
    model = pm.modelcontext(None)
    wanted = set(map(str, names))
    for part in _parts(model, value):
        dims = model.named_vars_to_dims.get(part.name, ())
        for order in (*(model.coords.get(dim) for dim in reversed(dims)), tagged_items(part)):
            if order is not None and set(map(str, order)) == wanted:
                return tuple(order)
    return None


def remember_score_items(value: object, items: Items | None) -> None:
    """Tag the variables that have an axis for the items, so that later data match them."""
    if items is None or not isinstance(value, Variable):
        return
    if inherited_items(value, items) not in (None, items):  # its parts keep an order of their own
        return
    model = pm.modelcontext(None)
    stored = {*model.free_RVs, *model.deterministics}
    for part in _parts(model, value):
        is_untagged = part in stored and tagged_items(part) is None
        if is_untagged and len(items) in current_shape(part):
            tag_items(part, items)


def _parts(model: pm.Model, value: Variable) -> Iterator[Variable]:
    """The variables of an expression, nearest first, as far as its items keep their order."""
    random_variables = set(model.basic_RVs)

    def inputs(part: Variable) -> list[Variable]:
        if part in random_variables or part.owner is None or picks_items(part):
            return []
        return part.owner.inputs

    return walk([value], inputs, bfs=True)
