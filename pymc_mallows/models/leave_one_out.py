"""Leave-one-out cross-validation, once for each distinct answer."""

import dataclasses
import hashlib
import warnings
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pytensor.graph import Variable, vectorize_graph
from pytensor.graph.traversal import ancestors
from rich.progress import track
from scipy.special import logsumexp

from pymc_mallows.distributions.ops import uncast
from pymc_mallows.errors import RankingError
from pymc_mallows.models.build import likelihood_model
from pymc_mallows.step.graph import core_op
from pymc_mallows.summaries.fits import draws_of
from pymc_mallows.summaries.subsets import (
    check_all_parameters,
    find_model,
    free_parents,
    in_model_order,
    is_result_of_fit,
    missing_model,
)

_CHUNK = 4_000_000  # log likelihoods in memory at once
_SHORTEST_TAIL = 5  # draws to which ArviZ fits a Pareto law


def loo(
    idata: xr.DataTree,
    *,
    model: pm.Model | None = None,
    var_name: str | None = None,
    pointwise: bool = True,
    progressbar: bool = True,
) -> Any:
    """Estimate how well the model predicts a new assessor, by PSIS-LOO.

    The result equals ``arviz.loo`` after ``pymc.compute_log_likelihood``, and goes into
    ``arviz.compare``. But where all assessors share their parameters, each distinct answer is
    handled once, and the array of draws by assessors never exists. ``arviz.compare`` gives
    these results their right weights even where an answer's probability is too small for a float.

    Parameters
    ----------
    idata : xarray.DataTree
    model : pymc.Model, optional
        Needed, or taken from the context, unless ``idata`` is a whole result of ``fit``.
        ``arviz.thin`` returns only its draws.
    var_name : str, optional
        The observed variable, if there are several.
    pointwise : bool, default True
        Whether to return ``elpd_i`` and ``pareto_k`` for each assessor.
    progressbar : bool, default True
        Whether long work shows its progress.

    Returns
    -------
    arviz.ELPDData

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [2, 1, 3], [1, 3, 2]], counts=[50, 30, 20])
    >>> pmm.loo(pmm.fit(data, random_seed=1, quiet=True)).n_data_points
    100
    """
    import arviz_stats as azs

    from pymc_mallows.models.stacking import StackableLOO  # it loads ArviZ, which is slow

    model = find_model(idata, model)
    if model is None:
        if not is_result_of_fit(idata):
            raise missing_model()
        check_all_parameters(idata)
        model = likelihood_model(idata)
    observed = _observed_variable(model, var_name)
    op = core_op(observed)
    posterior = in_model_order(draws_of(idata), model, free_parents(model, [observed]))
    params = _shared_parameters(model, observed, posterior)
    if params is None:
        posterior = in_model_order(posterior, model, model.free_RVs)  # PyMC reads them all
        terms = pm.compute_log_likelihood(
            xr.DataTree.from_dict({"posterior": posterior}),
            var_names=[observed.name],
            model=model,
            extend_inferencedata=False,
            progressbar=progressbar,
        )
        both = xr.DataTree.from_dict({"posterior": posterior, "log_likelihood": terms})
        return StackableLOO.from_arviz(azs.loo(both, pointwise=pointwise))

    ranks = uncast(model.rvs_to_values[observed]).eval(mode="FAST_COMPILE")
    _, rows, answer = np.unique(op.answer_index(ranks), return_index=True, return_inverse=True)
    shape = posterior.sizes["chain"], posterior.sizes["draw"]
    chunks = np.array_split(rows, -(-len(rows) * np.prod(shape) // _CHUNK))
    reff, keys, known = _relative_ess(posterior), [], dict[bytes, np.ndarray]()
    for chunk in track(chunks, "LOO", disable=len(chunks) < 5 or not progressbar, transient=True):
        terms = np.ascontiguousarray(op.log_likelihood(ranks, chunk, *params).T).reshape(-1, *shape)
        # When few consensuses are plausible, many answers are equally far from each of them.
        keys += [hashlib.sha256(row.data).digest() for row in terms]
        new = {key: row for row, key in enumerate(keys[-len(terms) :]) if key not in known}
        if new:
            known |= dict(zip(new, _psis(terms[list(new.values())], reff).T, strict=True))
    elpd_i, pareto_k, p_i = np.array([known[key] for key in keys])[answer].T

    dim = (model.named_vars_to_dims.get(observed.name) or [None])[0] or f"{observed.name}_dim_0"
    labels = model.coords.get(dim)
    coords = {dim: np.arange(len(answer)) if labels is None else np.asarray(labels)}
    result = _summarise(xr.DataArray(elpd_i, coords), xr.DataArray(pareto_k, coords), p_i, shape)
    result = StackableLOO.from_arviz(result)
    return result if pointwise else dataclasses.replace(result, elpd_i=None, pareto_k=None)


def _observed_variable(model: pm.Model, var_name: str | None) -> Variable:
    with_terms = [rv for rv in model.observed_RVs if not hasattr(core_op(rv), "n_assessors")]
    found = [rv for rv in with_terms if var_name in (None, rv.name)]
    if not with_terms:
        raise RankingError("LOO needs the assessors' own answers. Mean ranks are not enough.")
    if len(found) != 1:
        raise RankingError(f"Choose var_name= from {[rv.name for rv in with_terms]}.")
    return found[0]


def _shared_parameters(
    model: pm.Model, observed: Variable, posterior: xr.Dataset
) -> list[np.ndarray] | None:
    """Every draw of each parameter, or None if assessors may have parameters of their own."""
    op = observed.owner.op
    if not hasattr(op, "log_likelihood") or observed.ndim != 2:
        return None
    params = op.dist_params(observed.owner)
    if not all(param.type.broadcastable[0] for param in params):
        return None
    n_draws = posterior.sizes["chain"] * posterior.sizes["draw"]
    draws = {}
    for rv in set(model.basic_RVs).intersection(ancestors(params, blockers=model.basic_RVs)):
        if rv.name not in posterior or hasattr(rv.type, "dims"):
            return None
        values = posterior[rv.name].transpose("chain", "draw", ...).values
        draws[rv] = pt.as_tensor(values.reshape(n_draws, *values.shape[2:]).astype(rv.dtype))
    batched = vectorize_graph([param[0] for param in params], draws)
    return [
        np.broadcast_to(x := values.eval(mode="FAST_COMPILE"), (n_draws, *x.shape[x.ndim - core :]))
        for values, core in zip(batched, op.ndims_params, strict=True)
    ]


def _relative_ess(posterior: xr.Dataset) -> float:
    """The efficiency that ArviZ assumes for the importance ratios."""
    import arviz_stats as azs

    if posterior.sizes["chain"] == 1:
        return 1.0
    sizes = np.hstack([ess.values.ravel() for ess in azs.ess(posterior, method="mean").values()])
    return float(sizes.mean()) / (posterior.sizes["chain"] * posterior.sizes["draw"])


def _psis(terms: np.ndarray, reff: float) -> np.ndarray:
    """elpd, Pareto k and the effective number of parameters for (answer, chain, draw) terms."""
    from arviz_stats.base import array_stats

    def one(own: np.ndarray) -> tuple[float, ...]:
        try:
            return array_stats.loo(own, chain_axis=0, draw_axis=1, r_eff=reff)
        except ValueError:
            if (own == own.min()).sum() < _SHORTEST_TAIL:
                raise
        # With theta fixed the terms are discrete. Ratios with a flat top have no tail to smooth.
        elpd = -logsumexp(-own, b=1 / own.size)
        return elpd, 0.0, logsumexp(own, b=1 / own.size) - elpd

    return np.array([one(own) for own in terms]).T


def _summarise(
    elpd_i: xr.DataArray, pareto_k: xr.DataArray, p_i: np.ndarray, shape: tuple[int, int]
) -> Any:
    from arviz_stats.base import array_stats
    from arviz_stats.utils import ELPDDataLOO

    n_samples = shape[0] * shape[1]
    good_k = min(1 - 1 / np.log10(n_samples), 0.7)
    if unreliable := int((pareto_k > good_k).sum()):
        warnings.warn(
            f"Pareto k is above {good_k:.2f} for {unreliable:,} assessors, so LOO is unreliable "
            "for them. They are few or influential enough to move the posterior.",
            stacklevel=3,
        )
    elpd, se, p, _ = array_stats.loo_summary(elpd_i.values, p_i)
    return ELPDDataLOO(
        elpd=elpd,
        se=se,
        p=p,
        n_samples=n_samples,
        n_data_points=len(elpd_i),
        scale="log",
        warning=bool(unreliable),
        good_k=good_k,
        elpd_i=elpd_i,
        pareto_k=pareto_k,
    )
