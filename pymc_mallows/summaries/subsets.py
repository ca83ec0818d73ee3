"""Reading a fit from which ``az.thin``, ``sel``, ``isel`` or ``var_names`` may have taken parts."""

import json
from collections.abc import Iterable, Sequence

import numpy as np
import pymc as pm
import xarray as xr
from pytensor.graph import Variable
from pytensor.graph.traversal import ancestors

from pymc_mallows.data.items import listed
from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.fits import draws_of

THINNING_ADVICE = (
    "az.thin returns the draws without the rest of a fit. To keep the rest, thin with "
    "idata.isel(draw=slice(None, None, 10)), or assign idata['posterior'] = az.thin(idata)."
)


def is_result_of_fit(idata: object) -> bool:
    """Whether the data and the distance are stored with the draws, so that no model is needed."""
    return (
        isinstance(idata, xr.DataTree)
        and "rankings" in idata.children
        and "distance" in idata.attrs
    )


def find_model(idata: object, model: pm.Model | None) -> pm.Model | None:
    """The model given, or else that of the context. A result of ``fit`` ignores the context."""
    if model is not None or is_result_of_fit(idata):
        return model
    return pm.Model.get_context(error_if_none=False)


def missing_model() -> RankingError:
    return RankingError(
        "This is not a whole result of fit, so it does not hold its data and model. Pass model=, "
        f"or call inside `with model:`. {THINNING_ADVICE}"
    )


def check_kept(draws: xr.Dataset, names: Iterable[str]) -> None:
    if missing := [name for name in names if name not in draws]:
        raise RankingError(
            f"The fit has no draws of {listed(missing)}, which this needs. Keep them in "
            "var_names= when you sample or thin."
        )


def check_all_parameters(idata: xr.DataTree) -> None:
    """Refuse a result of ``fit`` that has lost a parameter of its likelihood, or a cluster.

    What is left would pass for the fit of a simpler model.
    """
    draws = draws_of(idata)
    arguments = json.loads(idata.attrs.get("fit_arguments", "{}"))
    n_kept = draws.sizes.get("cluster", 1)
    n_clusters = arguments.get("clusters", n_kept)
    names = ["rho", "theta"]
    if n_clusters > 1:
        names.append("weights")
    if arguments.get("mistakes"):
        names.append("mistake")
    check_kept(draws, names)
    if n_kept != n_clusters:
        raise RankingError(
            f"The fit has {n_kept} of its {n_clusters} clusters, and this needs them all. Select "
            "clusters from the result instead."
        )


def free_parents(model: pm.Model, outputs: Sequence[Variable]) -> list[Variable]:
    """The free variables that fix the values of the outputs, in the model's order."""
    found = set(ancestors(outputs, blockers=model.free_RVs))
    return [rv for rv in model.free_RVs if rv in found]


def in_model_order(draws: xr.Dataset, model: pm.Model, variables: Sequence[Variable]) -> xr.Dataset:
    """The draws, checked to hold these variables in full, and laid out as the model reads them."""
    check_kept(draws, [variable.name for variable in variables])
    for variable in variables:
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


def flat_draws(variable: xr.DataArray) -> np.ndarray:
    """The values with the chains joined into one leading axis."""
    return variable.values.reshape(-1, *variable.shape[2:])


def _cut_down(name: str) -> RankingError:
    return RankingError(
        f"The draws of {name!r} do not have the shape that it has in the model. Pass the model "
        "that was sampled, and select only along chain and draw."
    )
