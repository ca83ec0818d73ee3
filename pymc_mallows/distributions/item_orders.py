"""Refusing a model whose parts hold the same items in different orders.

A distribution lines up what it is given by name. That leaves what PyMC puts together without
asking it: ``pm.Mixture``, and ``pm.observe`` and ``pm.set_data`` after the model was built.
"""

from collections.abc import Iterator

import pymc as pm
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import graph_inputs

from pymc_mallows.distributions import parameters
from pymc_mallows.distributions.ops import uncast
from pymc_mallows.distributions.parameters import NamedOrder


def check_item_orders(model: pm.Model) -> None:
    """Compare the names that each variable over rankings, its value and its centre now have."""
    with model:
        for rv in filter(parameters.is_over_rankings, model.basic_RVs):
            parameters.check_same_order(_orders(model, rv))


def _orders(model: pm.Model, rv: Variable) -> Iterator[NamedOrder]:
    if rv in model.observed_RVs:
        inputs = list(graph_inputs([model.rvs_to_values[rv]]))
        if all(isinstance(x, Constant) for x in inputs):
            yield NamedOrder(f"the data of {rv.name!r}", parameters.tagged_items(rv))
        elif (name := uncast(model.rvs_to_values[rv]).name) in model.named_vars:
            # By name, since pm.observe copies the model's data but not those that it is given.
            yield NamedOrder(repr(name), parameters.declared_items(model[name]))
    for part in parameters.aligned_with(rv):
        label = repr(part.name) if part.name else f"a named centre of {rv.name!r}"
        yield NamedOrder(label, parameters.current_items(part))
