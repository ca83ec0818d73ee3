"""From rankings to posterior draws in one call."""

import inspect
import warnings
from typing import Any

import pymc as pm
import xarray as xr

from pymc_mallows.data import MeanRanks
from pymc_mallows.data.items import suggest
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.models.build import build_model
from pymc_mallows.models.inputs import ThetaPrior, as_data, match_prior, record_inputs
from pymc_mallows.permutations.distances import get_distance
from pymc_mallows.step import PermutationMetropolis
from pymc_mallows.summaries.diagnostics import convergence_problems


def fit(
    data: Any,
    *,
    prior: ConsensusPrior | None = None,
    theta_prior: ThetaPrior = "jeffreys",
    distance: str = "spearman",
    mistakes: bool = False,
    method: str = "auto",
    keep_latent: bool = False,
    **sample_kwargs: Any,
) -> xr.DataTree:
    """Sample the posterior of the model that ``build_model`` builds.

    Parameters
    ----------
    data, prior, theta_prior, distance, mistakes, method
        As for ``build_model``.
    keep_latent : bool, default False
        Whether to store ``R_latent``, the complete rankings behind incomplete answers.
    **sample_kwargs
        For ``pymc.sample``, such as ``draws`` and ``random_seed``. There are 4 chains by default.

    Returns
    -------
    xarray.DataTree
        The draws of ``rho`` and ``theta``. It also holds the data and the prior on the consensus,
        so ``summary`` and ``loo`` need nothing else, also after ``to_netcdf``.

    Warns
    -----
    UserWarning
        If the chains disagree, or are too short.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3]], items=["tea", "coffee", "milk"])
    >>> idata = pmm.fit(data, random_seed=1, quiet=True)
    >>> dict(idata.posterior["rho"].sizes)
    {'chain': 4, 'draw': 1000, 'item': 3}
    """
    _check_keywords(sample_kwargs)
    data = as_data(data)
    model = build_model(
        data,
        prior=prior,
        theta_prior=theta_prior,
        distance=distance,
        mistakes=mistakes,
        method=method,
        keep_latent=keep_latent,
    )
    options = {"chains": 4} | sample_kwargs
    if isinstance(data, MeanRanks) or (data.is_complete and data.n_items <= 100):
        options.setdefault("cores", 1)  # such a draw costs less than passing it between processes
    # PyMC's own checks take a rank that is certain for a chain that is stuck.
    check = options.pop("compute_convergence_checks", True)
    with model:
        if "step" not in options:
            options["step"] = PermutationMetropolis(model.free_RVs)
        idata = pm.sample(compute_convergence_checks=False, **options)

    record_inputs(idata, data, match_prior(prior, data.items), get_distance(distance).name)
    if check and (problems := convergence_problems(idata)):
        warnings.warn("\n".join(problems), stacklevel=2)
    return idata


def _check_keywords(sample_kwargs: dict[str, Any]) -> None:
    """``pm.sample`` would take a misspelt keyword for the name of a step method."""
    known = [*inspect.signature(fit).parameters, *inspect.signature(pm.sample).parameters]
    for keyword in sample_kwargs:
        if keyword not in known and "step" not in sample_kwargs:
            raise RankingError(f"Unknown keyword {keyword!r}. {suggest(keyword, known)}")
