"""Applying new labels to all the draws in a fit."""

from collections.abc import Hashable

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.tensor import TensorVariable

from pymc_mallows.errors import RankingError
from pymc_mallows.models.alignment.rules import Permute, Rule
from pymc_mallows.models.model_draws import FunctionOfDraws, in_model_order
from pymc_mallows.summaries.draws import SAMPLE_DIMS, draws_of, flat_draws

# The groups whose draws were computed from those of the posterior, one for one.
_DERIVED_GROUPS = ("log_likelihood", "log_prior", "posterior_predictive", "predictions")


def relabel_fit(
    idata: xr.DataTree,
    draws: xr.Dataset,
    order: np.ndarray,
    rules: dict[str, Rule],
    model: pm.Model | None,
) -> xr.DataTree:
    """A copy of a fit whose posterior ``draws`` take the (chain, draw, cluster) ``order``."""
    relabelled = relabel_draws(draws, order, rules, model)
    result = idata.copy()
    if "posterior" not in idata.children:  # az.thin returns that group alone
        result.dataset = relabelled
        return result
    result["posterior"] = relabelled
    sample_coords = {dim: draws[dim] for dim in SAMPLE_DIMS}
    order_by_draw = xr.DataArray(order, sample_coords, (*SAMPLE_DIMS, "label"))

    if "warmup_posterior" in idata.children and idata["warmup_posterior"].sizes.get("draw"):
        warmup = draws_of(idata["warmup_posterior"])
        result["warmup_posterior"] = _relabel_warmup(warmup, order_by_draw, rules, model)

    cluster_dims = {
        draws[name].dims[rule.axis + 1] for name, rule in rules.items() if isinstance(rule, Permute)
    }
    changed = {name for name in draws if not draws[name].equals(relabelled[name])}
    for name in _DERIVED_GROUPS:
        if changed and name in idata.children:
            # The exchange keeps the densities, so only a prediction can go stale without the dim.
            stale = set() if name.startswith("log_") else changed
            group = idata.children[name]
            result[name] = _relabel_derived(group, order_by_draw, cluster_dims, stale)
    return result


def _relabel_warmup(
    warmup: xr.Dataset, order: xr.DataArray, rules: dict[str, Rule], model: pm.Model | None
) -> xr.Dataset:
    """The clusters are still forming there, so it takes the labels of the first kept draw."""
    if model is not None:
        warmup = in_model_order(warmup, model, model.free_RVs)
    first = order.isel(draw=[0]).reindex(chain=warmup["chain"], method="nearest")
    return relabel_draws(warmup, first.values.repeat(warmup.sizes["draw"], axis=1), rules, model)


def relabel_draws(
    draws: xr.Dataset, order: np.ndarray, rules: dict[str, Rule], model: pm.Model | None
) -> xr.Dataset:
    order = order.reshape(-1, order.shape[-1])
    new_variables = {
        name: _like(draws[name], rule.apply(flat_draws(draws[name]), order))
        for name, rule in rules.items()
        if name in draws
    }
    relabelled = draws.assign(new_variables)
    if model is None:
        return relabelled
    moved = np.flatnonzero((order != np.arange(order.shape[1])).any(axis=1))
    return relabelled.assign(_recompute(model, draws, relabelled, moved))


def computed_variables(model: pm.Model) -> dict[str, TensorVariable]:
    """The deterministics and the transformed values, as functions of the free variables."""
    computed = {variable.name: variable for variable in model.deterministics}
    for rv in model.free_RVs:
        transform = model.rvs_to_transforms[rv]
        if transform is not None:
            computed[model.rvs_to_values[rv].name] = transform.forward(rv, *rv.owner.inputs)
    return computed


def _recompute(
    model: pm.Model, before: xr.Dataset, after: xr.Dataset, moved: np.ndarray
) -> dict[str, xr.DataArray]:
    """The stored `computed_variables`, with new values at the draws that were relabelled."""
    computed = {name: x for name, x in computed_variables(model).items() if name in before}
    if not computed or not len(moved):
        return {}
    function = FunctionOfDraws(model, list(computed.values()))
    arrays = {name: flat_draws(before[name]).copy() for name in computed}

    at_last_draw = function.at_draw(function.inputs(before), -1)
    for name, value in zip(computed, at_last_draw, strict=True):
        stored = arrays[name][-1]
        if value.shape != stored.shape or not np.allclose(value, stored, equal_nan=True):
            raise RankingError(
                f"The model does not give the fit's values of {name!r}, so it cannot relabel "
                "them. Align the clusters before you change the model's data or cut the fit."
            )
    inputs = function.inputs(after)
    for draw in moved:
        for name, value in zip(computed, function.at_draw(inputs, draw), strict=True):
            arrays[name][draw] = value
    return {name: _like(before[name], values) for name, values in arrays.items()}


def _relabel_derived(
    group: xr.DataTree, order: xr.DataArray, dims: set[Hashable], stale: set[Hashable]
) -> xr.Dataset:
    """Permute what has one of the clusters' ``dims``, and refuse what else is ``stale``."""
    derived = group.to_dataset()
    has_same_draws = all(
        dim in derived.dims and derived[dim].isin(order[dim]).all() for dim in SAMPLE_DIMS
    )
    for name, variable in derived.data_vars.items():
        own_dims = [dim for dim in variable.dims if dim in dims]
        if not own_dims and name not in stale:
            continue
        if len(own_dims) != 1 or not has_same_draws:
            raise RankingError(
                f"{name!r} in the group {group.name} depends on the clusters' labels, and cannot "
                "be relabelled. Delete that group, align the clusters, and compute it again."
            )
        own_order = flat_draws(order.sel(chain=derived["chain"], draw=derived["draw"]))
        leading = variable.transpose(*SAMPLE_DIMS, *own_dims, ...)
        permuted = _like(leading, Permute(1).apply(flat_draws(leading), own_order))
        derived = derived.assign({name: permuted.transpose(*variable.dims)})
    return derived


def _like(variable: xr.DataArray, flat: np.ndarray) -> xr.DataArray:
    return variable.copy(data=flat.reshape(variable.shape))
