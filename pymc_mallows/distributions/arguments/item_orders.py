"""Refusing a model whose parts hold the same items in different orders.

A distribution lines up what it is given by name. That leaves ``pm.Data``, which cannot be
rearranged, and what PyMC puts together without asking it: ``pm.Mixture``, and ``pm.observe`` and
``pm.set_data`` after the model was built.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pymc as pm
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import graph_inputs

from pymc_mallows.data.items import listed
from pymc_mallows.data.labelled import Items
from pymc_mallows.distributions.arguments.item_names import (
    aligned_with,
    current_items,
    declared_items,
    tagged_items,
)
from pymc_mallows.distributions.ops.tensors import uncast
from pymc_mallows.distributions.ranking import is_over_rankings
from pymc_mallows.errors import RankingError


class NamedOrder(NamedTuple):
    """The order of the items in one part of a model."""

    owner: str  # what a message calls that part
    items: Items | None


def check_same_order(orders: Iterable[NamedOrder]) -> None:
    """Refuse variables that meet by position, but list the same items in different orders."""
    first_with_names: dict[frozenset[str], NamedOrder] = {}
    for order in orders:
        earlier = first_with_names.setdefault(frozenset(_names(order)), order)
        if _names(order) != _names(earlier):
            raise RankingError(
                f"The items are in the order {listed(earlier.items or ())} in {earlier.owner}, but "
                f"{listed(order.items or ())} in {order.owner}, and PyMC would match them by "
                "position. Give both one order, as with data.to_numpy(items=...) or frame[items]."
            )


def _names(order: NamedOrder) -> list[str]:
    return [str(item) for item in order.items or ()]


def check_item_orders(model: pm.Model) -> None:
    """Compare the names that each variable over rankings, its value and its centre now have."""
    with model:
        for rv in filter(is_over_rankings, model.basic_RVs):
            check_same_order(_orders(model, rv))


def _orders(model: pm.Model, rv: Variable) -> Iterator[NamedOrder]:
    if rv in model.observed_RVs:
        value = model.rvs_to_values[rv]
        data_name = uncast(value).name
        if all(isinstance(x, Constant) for x in graph_inputs([value])):
            yield NamedOrder(owner=f"the data of {rv.name!r}", items=tagged_items(rv))
        elif data_name in model.named_vars:
            # By name, since pm.observe copies the model's data but not those that it is given.
            yield NamedOrder(owner=repr(data_name), items=declared_items(model[data_name]))
    for part in aligned_with(rv):
        owner = repr(part.name) if part.name else f"a named centre of {rv.name!r}"
        yield NamedOrder(owner=owner, items=current_items(part))
