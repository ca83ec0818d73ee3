"""What ArviZ's power-scaling checks need from a fit."""

import itertools
from collections.abc import Container
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr
from pymc.model.transform.conditioning import remove_value_transforms

from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.models.build import likelihood_model
from pymc_mallows.summaries.fits import SAMPLE_DIMS, SampledLaw, scalar_names
from pymc_mallows.summaries.subsets import (
    THINNING_ADVICE,
    check_all_parameters,
    in_model_order,
    is_result_of_fit,
)

_SETTLED = 0.95  # the share of draws at one value that makes a rank as good as certain
_JITTER = 1e-5


def prepare_psense(idata: xr.DataTree, model: pm.Model | None = None) -> xr.DataTree:
    """A copy of a fit for ``az.psense``, ``az.psense_summary`` and their plots.

    It holds the log prior and the total log likelihood of each draw. A rank that has one value in
    over 95% of the draws is left out, because ArviZ's figure for it is erratic or NaN.

    Parameters
    ----------
    idata : xarray.DataTree
    model : pymc.Model, optional
        With it, all the priors are scaled. Without it, ``idata`` is a result of `fit`, and its
        ``ConsensusPrior`` is scaled.

    Returns
    -------
    xarray.DataTree
        Each rank is a variable of its own, such as ``rho[tuna]``. ``attrs["settled"]`` names
        those that were left out. xarray allows no ``/`` in such a name, so it becomes ``|``.

    Examples
    --------
    >>> import arviz as az, pymc_mallows as pmm
    >>> data = pmm.MeanRanks({"tuna": 1.2, "eel": 2.39, "egg": 2.41}, n_assessors=40)
    >>> prior = pmm.elicit.from_top(["tuna"], items=data.items, n0=1)
    >>> idata = pmm.fit(data, prior=prior, random_seed=1, quiet=True)
    >>> sorted(az.psense_summary(pmm.prepare_psense(idata)).index)
    ['rho[eel]', 'rho[egg]', 'theta']
    """
    law = SampledLaw(idata)
    if model is None:
        if is_result_of_fit(idata):
            check_all_parameters(idata)
        if not is_result_of_fit(idata) or law.prior is None or law.rho.ndim > 3:
            raise RankingError(
                "This fit does not hold one ConsensusPrior to scale. Pass its model too. For a "
                "result of fit, build_model with the same arguments gives it. " + THINNING_ADVICE
            )
        prior, model = _consensus_log_prior(law), likelihood_model(idata)
    else:
        prior = _log_densities(law.variables, model, model.free_RVs)
    likelihood = _log_densities(law.variables, model, model.observed_RVs)

    moving: dict[str, xr.DataArray] = {}
    settled = []
    for variable in law.variables.values():
        for at, label in scalar_names(variable).items():
            entry = variable[:, :, *at].reset_coords(drop=True)
            if np.unique(entry, return_counts=True)[1].max() > _SETTLED * entry.size:
                settled.append(label)
            else:
                moving[_variable_name(label, moving)] = entry
    groups = {"posterior": xr.Dataset(moving), "log_prior": prior, "log_likelihood": likelihood}
    prepared = xr.DataTree.from_dict(groups)
    prepared.attrs["settled"] = settled
    return prepared


def _variable_name(label: str, taken: Container[str]) -> str:
    """A name that a DataTree accepts, and that no other entry has."""
    name = label.replace("/", "|")
    numbered = (f"{name} ({number})" for number in itertools.count(2))
    return next(x for x in itertools.chain([name], numbered) if x not in taken)


def _consensus_log_prior(law: SampledLaw) -> xr.Dataset:
    """log P(rho | theta), with what the prior has seen. The prior on theta plays no part."""
    assert law.prior is not None
    with pm.Model(coords={"item": law.rho.indexes["item"].tolist()}, model=None) as model:
        ConsensusPrior.from_json(law.prior.to_json()).to_pymc(theta=pm.HalfFlat("theta"))
    return _log_densities(law.variables, model, model.basic_RVs[1:])


def _log_densities(draws: xr.Dataset, model: pm.Model, variables: list[Any]) -> xr.Dataset:
    """Each variable's total at each draw. That of every draw and assessor might not fit memory."""
    model = remove_value_transforms(model)
    names = [value.name for value in model.value_vars]
    draws = in_model_order(draws, model, model.free_RVs)
    terms = model.logp([model[variable.name] for variable in variables], sum=False)
    function = model.compile_fn(
        [term.sum() for term in terms], inputs=model.value_vars, on_unused_input="ignore"
    )
    shape, arrays = [draws.sizes[dim] for dim in SAMPLE_DIMS], [draws[x].values for x in names]
    totals = np.array(
        [
            function({name: array[at] for name, array in zip(names, arrays, strict=True)})
            for at in np.ndindex(*shape)
        ]
    )
    # ArviZ refuses equal values in the tail, as the density of a ranking has.
    totals += _JITTER * np.random.default_rng(0).random(totals.shape)
    columns = zip(variables, totals.T, strict=True)
    return xr.Dataset(
        {variable.name: (SAMPLE_DIMS, column.reshape(shape)) for variable, column in columns},
        {dim: draws[dim] for dim in SAMPLE_DIMS},
    )
