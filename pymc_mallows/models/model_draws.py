"""Draws as the values of a PyMC model's variables."""

from collections.abc import Sequence

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pytensor.graph import Variable, graph_replace, vectorize_graph
from pytensor.graph.traversal import ancestors

from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.draws import check_kept, flat_draws


class FunctionOfDraws:
    """Computes some expressions of a model from the values of its free variables.

    Attributes
    ----------
    parents : list of Variable
        The free variables that fix the expressions, in the model's order.
    """

    def __init__(self, model: pm.Model, outputs: Sequence[Variable]) -> None:
        self.parents = free_parents(model, outputs)
        above = set(ancestors(outputs, blockers=model.basic_RVs))
        observed = {rv: model.rvs_to_values[rv] for rv in model.observed_RVs if rv in above}
        self._outputs = (
            graph_replace(list(outputs), observed, strict=False) if observed else list(outputs)
        )
        self._function = pytensor.function(
            self.parents, self._outputs, mode="FAST_COMPILE", on_unused_input="ignore"
        )

    def inputs(self, draws: xr.Dataset) -> list[np.ndarray]:
        """All the draws of each parent, which are laid out by `in_model_order`."""
        return [flat_draws(draws[rv.name]).astype(rv.dtype, copy=False) for rv in self.parents]

    def at_draw(self, inputs: list[np.ndarray], draw: int) -> list[np.ndarray]:
        return self._function(*(values[draw] for values in inputs))

    def at_all_draws(self, inputs: list[np.ndarray], n_draws: int) -> list[np.ndarray]:
        """Each expression with a leading axis of draws."""
        if not all(isinstance(rv, pt.TensorVariable) for rv in self.parents):  # as in pymc.dims
            by_draw = [self.at_draw(inputs, draw) for draw in range(n_draws)]
            return [np.array(values) for values in zip(*by_draw, strict=True)]
        draws = dict(zip(self.parents, map(pt.as_tensor, inputs), strict=True))
        batched = pytensor.function([], vectorize_graph(self._outputs, draws), mode="FAST_COMPILE")
        return [
            np.broadcast_to(values, (n_draws, *values.shape[values.ndim - output.ndim :]))
            for values, output in zip(batched(), self._outputs, strict=True)
        ]


def free_parents(model: pm.Model, outputs: Sequence[Variable]) -> list[Variable]:
    """The free variables that fix the values of the outputs, in the model's order."""
    found = set(ancestors(outputs, blockers=model.free_RVs))
    return [rv for rv in model.free_RVs if rv in found]


def in_model_order(draws: xr.Dataset, model: pm.Model, variables: Sequence[Variable]) -> xr.Dataset:
    """The draws, checked to hold these variables in full, and laid out as the model reads them."""
    check_kept(draws, [variable.name for variable in variables])
    for variable in variables:
        draws = _order_variable(draws, model, variable)
    return draws


def _order_variable(draws: xr.Dataset, model: pm.Model, variable: Variable) -> xr.Dataset:
    name = variable.name
    if draws[name].ndim != variable.ndim + 2:
        raise _cut_down(name)
    dims = model.named_vars_to_dims.get(name, ())
    if dims and set(dims) == set(draws[name].dims[2:]):
        draws = draws.assign({name: draws[name].transpose(..., *dims)})
    for dim in dims:
        labels = model.coords.get(dim)
        if labels is None or dim not in draws.indexes:
            continue
        kept = draws.indexes[dim]
        if len(kept) != len(labels):
            raise _cut_down(name)
        if kept.is_unique and set(kept) == set(labels):
            draws = draws.isel({dim: kept.get_indexer(list(labels))})
    lengths = zip(variable.type.shape, draws[name].shape[2:], strict=True)
    if any(wanted not in (None, length) for wanted, length in lengths):
        raise _cut_down(name)
    return draws


def _cut_down(name: str) -> RankingError:
    return RankingError(
        f"The draws of {name!r} do not have the shape that it has in the model. Pass the model "
        "that was sampled, and select only along chain and draw."
    )
