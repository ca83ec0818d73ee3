"""From rankings to posterior draws in one call."""

import inspect
import json
import warnings
from collections.abc import Sequence
from typing import Any

import pymc as pm
import xarray as xr

from pymc_mallows.data import MeanRanks
from pymc_mallows.data.items import suggest
from pymc_mallows.elicit import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.models.build import build_model, data_to_sample
from pymc_mallows.models.clusters import cluster_priors, prior_kinds
from pymc_mallows.models.inputs import ThetaPrior, as_data, record_inputs
from pymc_mallows.models.running import sample_or_stop, workers_rerun_script
from pymc_mallows.step import PermutationMetropolis
from pymc_mallows.summaries.clusters import align_clusters
from pymc_mallows.summaries.diagnostics import convergence_problems


def fit(
    data: Any,
    *,
    prior: ConsensusPrior | Sequence[ConsensusPrior | None] | None = None,
    theta_prior: ThetaPrior | Sequence[ThetaPrior] = "jeffreys",
    distance: str = "spearman",
    clusters: int = 1,
    weights_prior: float | Sequence[float] = 1.0,
    mistakes: bool = False,
    method: str = "auto",
    keep_latent: bool = False,
    **sample_kwargs: Any,
) -> xr.DataTree:
    """Sample the posterior of the model that ``build_model`` builds.

    Parameters
    ----------
    data, prior, theta_prior, distance, clusters, weights_prior, mistakes, method
        As for ``build_model``.
    keep_latent : bool, default False
        Whether to store ``R_latent``, the complete rankings behind incomplete answers.
    **sample_kwargs
        For ``pymc.sample``, such as ``draws`` and ``random_seed``. There are 4 chains by default.
        In a script on Windows or macOS they run one after another. To pass ``cores`` there, put
        the script's work under ``if __name__ == "__main__":``.

    Returns
    -------
    xarray.DataTree
        The draws of ``rho`` and ``theta``. It also holds the data and the prior on the consensus,
        so ``summary`` and ``loo`` need nothing else, also after ``to_netcdf``. A mixture's
        clusters have been through ``align_clusters``.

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
    check_sample_keywords(sample_kwargs)
    data = as_data(data)
    model = build_model(
        data_to_sample(data, keep_latent, sample_kwargs),
        prior=prior,
        theta_prior=theta_prior,
        distance=distance,
        clusters=clusters,
        weights_prior=weights_prior,
        mistakes=mistakes,
        method=method,
        keep_latent=keep_latent,
    )
    options: dict[str, Any] = {"chains": 4} | sample_kwargs
    # Such a draw costs less than passing it between processes.
    is_cheap = isinstance(data, MeanRanks) or (data.is_complete and data.n_items <= 100)
    if is_cheap or workers_rerun_script(sample_kwargs.get("mp_ctx")):
        options.setdefault("cores", 1)
    # PyMC's own checks take a rank that is certain for a chain that is stuck.
    check = options.pop("compute_convergence_checks", True)
    # Aligning a mixture's clusters needs the consensuses, even if the user does not.
    wanted = options.get("var_names") or ["rho"]
    borrows_rho = clusters > 1 and "rho" not in wanted
    if borrows_rho:
        options["var_names"] = [*wanted, "rho"]
    with model:
        if "step" not in options:
            options["step"] = PermutationMetropolis(
                model.free_RVs, anneal="initvals" not in options
            ).stop_at_interrupt()
        idata = sample_or_stop(compute_convergence_checks=False, **options)

    priors = cluster_priors(data, clusters, prior, theta_prior, weights_prior)
    shared = priors[0].consensus if len({each.consensus for each in priors}) == 1 else None
    record_inputs(idata, data, shared, get_distance(distance).name)
    arguments = {"distance": idata.attrs["distance"], "clusters": len(priors), "method": method}
    arguments |= {"mistakes": bool(mistakes), "weights_prior": [p.concentration for p in priors]}
    not_stored = ["prior"] if shared is None and any(p.consensus for p in priors) else []
    if isinstance(theta_prior, str):
        arguments["theta_prior"] = theta_prior
    else:
        not_stored.append("theta_prior")
    idata.attrs["fit_arguments"] = json.dumps(arguments | {"not_stored": not_stored})
    if clusters > 1:
        idata = align_clusters(idata, kinds=prior_kinds(priors))
    if check and (problems := convergence_problems(idata)):
        warnings.warn("\n".join(problems), stacklevel=2)
    if borrows_rho:
        for group in {"posterior", "warmup_posterior"}.intersection(idata.children):
            del idata[group]["rho"]
    return idata


def check_sample_keywords(sample_kwargs: dict[str, Any]) -> None:
    """``pm.sample`` would take a misspelt keyword for the name of a step method."""
    if not sample_kwargs.get("return_inferencedata", True):
        raise RankingError(
            "fit returns a DataTree. For another trace, use build_model and pm.sample."
        )
    known = [*inspect.signature(fit).parameters, *inspect.signature(pm.sample).parameters]
    for keyword in sample_kwargs:
        if keyword not in known and "step" not in sample_kwargs:
            raise RankingError(f"Unknown keyword {keyword!r}. {suggest(keyword, known)}")
