"""Giving the clusters of a mixture steady labels."""

from collections.abc import Hashable, Sequence

import numpy as np
import pymc as pm
import xarray as xr
from scipy import optimize

from pymc_mallows.data.items import listed
from pymc_mallows.errors import RankingError
from pymc_mallows.summaries.fits import SAMPLE_DIMS, SampledLaw, draws_of
from pymc_mallows.summaries.fitted_answers import from_model, observed_mixtures
from pymc_mallows.summaries.relabelled_fits import computed_variables, relabel_fit
from pymc_mallows.summaries.relabelling import Permute, Rule, SimplexCoordinates
from pymc_mallows.summaries.subsets import find_model, in_model_order, is_result_of_fit
from pymc_mallows.summaries.symmetry import find_symmetry

_MOST_PASSES = 30
_DRAWS_FOR_WEIGHTS = 100
_KINDS = "cluster_kinds"  # the attribute of the consensus that lets a later call keep them apart


def align_clusters(
    idata: xr.DataTree,
    *,
    model: pm.Model | None = None,
    var_name: str | None = None,
    others: Sequence[str] | None = None,
    kinds: Sequence[Hashable] | None = None,
) -> xr.DataTree:
    """Relabel the clusters in each draw, so that a label means the same in all draws and chains.

    Each draw takes the labels that bring its consensuses, precisions and weights closest to the
    clusters' means (Celeux 1998). The heaviest cluster comes first. ``fit`` does this itself.

    Given the model, clusters exchange labels only if that leaves the prior and the likelihood of
    every draw as they were. Coefficients of the weights, deterministics, transformed values and
    the warm-up follow.

    Parameters
    ----------
    idata : xarray.DataTree
    model : pymc.Model, optional
        By default that of the context. It is needed unless the fit holds just the consensuses,
        one set of weights, the precisions, ``mistake`` and the ``others``.
    var_name : str, optional
        The consensuses, of shape (cluster, item). By default ``rho``.
    others : list of str, optional
        Variables that have a value for each cluster along their last axis or the clusters' dim.
        Without the model, their values follow their clusters unchecked.
    kinds : sequence, optional
        A value for each cluster. Only clusters with equal values exchange labels. Without the
        model, give different ones to clusters with different priors. By default those of an
        earlier call.

    Returns
    -------
    xarray.DataTree
        A relabelled copy.

    Raises
    ------
    RankingError
        If the fit holds something that cannot be relabelled, or the chains have exchanged clusters
        that the model tells apart.

    Examples
    --------
    >>> import numpy as np, xarray as xr, pymc_mallows as pmm
    >>> rho = np.array([[[[2, 1], [1, 2]], [[1, 2], [2, 1]]]])
    >>> draws = xr.Dataset({"rho": (("chain", "draw", "cluster", "item"), rho)})
    >>> draws["weights"] = ("chain", "draw", "cluster"), [[[0.2, 0.8], [0.7, 0.3]]]
    >>> aligned = pmm.align_clusters(xr.DataTree.from_dict({"posterior": draws}))
    >>> aligned.posterior["rho"].values[0, :, 0]
    array([[1, 2],
           [1, 2]])
    """
    if not isinstance(idata, xr.DataTree) or "posterior" not in (*idata.children, idata.name):
        raise RankingError("Expected the result of fit or pm.sample, with posterior draws.")
    law = SampledLaw(idata, var_name)
    name = law.var_name
    dim = cluster_ranks(law).dims[2]
    draws = draws_of(idata)
    stated = _stated_kinds(draws[name], draws.sizes[dim], kinds)
    others = [others] if isinstance(others, str) else list(others or ())
    rules = _rules_by_dims(draws, dim, others)
    model = find_model(idata, model)
    if model is None:
        rules = _plain_mixture_rules(draws, name, rules, others, is_result_of_fit(idata))
        allowed = stated
    else:
        if name not in [rv.name for rv in model.free_RVs]:
            raise RankingError(
                f"{name!r} is not a free variable of the model. Pass the model that was sampled, "
                "with all its consensuses in one variable of shape (cluster, item)."
            )
        draws = in_model_order(draws, model, model.free_RVs)
        symmetry = find_symmetry(model, draws, name, stated)
        rules |= symmetry.rules
        allowed = symmetry.kinds

    rho = draws[name].transpose(*SAMPLE_DIMS, dim, ...).values
    scalars = _cluster_scalars(draws, rules, model)
    logs = [np.log(x.clip(min=1e-6 * x.mean())) if x.min() >= 0 < x.max() else x for x in scalars]
    order = _steady_order(rho, logs, allowed)
    _check_chains_agree(np.take_along_axis(rho, order[..., None], axis=2), stated, allowed)
    weights = _mean_weights(draws, scalars, order, model)
    if weights is not None:
        order[..., np.argsort(allowed, kind="stable")] = order[..., np.lexsort((-weights, allowed))]
    if allowed.any():
        draws = draws.assign({name: draws[name].assign_attrs({_KINDS: allowed.tolist()})})
    return relabel_fit(idata, draws, order, rules, model)


def cluster_ranks(law: SampledLaw) -> xr.DataArray:
    """The (chain, draw, cluster, item) draws of a mixture's consensuses."""
    if law.rho.ndim != 4:
        raise RankingError(
            f"{law.var_name!r} does not hold a consensus for each cluster. Use the result of "
            "fit(data, clusters=2) or more, or of a model with a MallowsMixture."
        )
    return law.rho


def _stated_kinds(
    rho: xr.DataArray, n_clusters: int, kinds: Sequence[Hashable] | None
) -> np.ndarray:
    """For each cluster, the first one of its kind."""
    values = list(rho.attrs.get(_KINDS, [0] * n_clusters) if kinds is None else kinds)
    if len(values) != n_clusters:
        raise RankingError(f"kinds needs a value for each of the {n_clusters} clusters.")
    return np.array([values.index(value) for value in values])


def _rules_by_dims(draws: xr.Dataset, dim: Hashable, others: Sequence[str]) -> dict[str, Rule]:
    """Permute the variables that have the clusters' dim, and the last axis of the ``others``."""
    rules: dict[str, Rule] = {
        str(name): Permute(variable.get_axis_num(dim) - 1)
        for name, variable in draws.items()
        if dim in variable.dims and variable.dims[:2] == SAMPLE_DIMS
    }
    for other in others:
        if other not in draws:
            raise RankingError(f"The fit has no variable {other!r}. Choose from {list(draws)}.")
        if other in rules:
            continue
        if draws[other].shape[2:][-1:] != (draws.sizes[dim],):
            raise RankingError(
                f"{other!r} does not have a value for each of {draws.sizes[dim]} clusters."
            )
        rules[other] = Permute(draws[other].ndim - 2)
    return rules


def _plain_mixture_rules(
    draws: xr.Dataset, consensus: str, known: dict[str, Rule], others: Sequence[str], from_fit: bool
) -> dict[str, Rule]:
    """The rules for a fit without its model, which has the usual parameters and the ``others``.

    Any other variable may feed the weights in a way that its dims do not show. Weights that are
    not stored may be fixed and unequal.
    """
    names = [str(name) for name in draws]
    n_clusters = draws[consensus].shape[2]
    rules = dict(known)
    for name in {"theta", "weights", "w"}.intersection(names):
        if draws[name].dims[2:] == (f"{name}_dim_0",) and draws[name].shape[2] == n_clusters:
            rules[name] = Permute(1)
    scalars = [name for name in names if name in rules and draws[name].ndim == 3]
    weights = [name for name in scalars if _are_weights(draws[name].values)][:1]
    precisions = [name for name in scalars if name not in weights][:1]
    if "theta" in scalars or ("theta" in draws and draws["theta"].ndim == 2):
        precisions = ["theta"]
    usual = [consensus, *weights, *precisions, "mistake", *others]

    unexplained = []
    for name in names:
        base, _, transform = name.removesuffix("__").rpartition("_")
        if not name.endswith("__") or base not in usual:
            if name not in usual:
                unexplained.append(name)
        elif transform == "simplex":
            rules[name] = SimplexCoordinates()
        elif base in rules and draws[name].shape == draws[base].shape:
            rules[name] = rules[base]
        elif base in rules:
            unexplained.append(name)
    if from_fit:  # its model is known, and takes nothing from what was added later
        return rules
    if unexplained:
        raise RankingError(
            f"Only the model shows how {listed(unexplained)} must change when the clusters change "
            "labels. Pass model=, or call inside `with model:`. If each just has a value for each "
            "cluster, you can list them in others= instead."
        )
    if not weights or not np.ptp(draws[weights[0]].values, axis=1).any():
        raise RankingError(
            "The fit has no sampled weights, so only the model shows whether its clusters can "
            "exchange labels. Pass model=, or call inside `with model:`."
        )
    return rules


def _are_weights(values: np.ndarray) -> bool:
    return bool(values.min() >= 0) and np.allclose(values.sum(axis=-1), 1)


def _cluster_scalars(
    draws: xr.Dataset, rules: dict[str, Rule], model: pm.Model | None
) -> list[np.ndarray]:
    """The variables with one number for each cluster, which help to tell the clusters apart."""
    computed = {} if model is None else computed_variables(model)
    return [
        draws[name].values
        for name, rule in rules.items()
        if rule == Permute(1)
        and draws[name].ndim == 3
        and draws[name].dtype.kind == "f"
        and name not in computed
        and not name.endswith("__")
    ]


def _check_chains_agree(rho: np.ndarray, stated: np.ndarray, allowed: np.ndarray) -> None:
    """Refuse aligned draws whose chains match only if clusters that cannot exchange labels do."""
    if np.array_equal(stated, allowed):
        return
    order = _steady_order(rho.mean(axis=1, keepdims=True), [], stated)[:, 0]
    if (allowed[order] != allowed[order[0]]).any():
        raise RankingError(
            "The chains number the clusters differently, but relabelling them would change the "
            "prior or the likelihood, as with a reference cluster among three or more, unequal "
            "fixed weights or unequal priors. Give all the clusters the same prior, as with "
            "ZeroSumNormal coefficients, or start every chain at the same consensuses with "
            f"initvals=. To leave those labels as they are, pass kinds={allowed.tolist()}."
        )


def _mean_weights(
    draws: xr.Dataset, scalars: list[np.ndarray], order: np.ndarray, model: pm.Model | None
) -> np.ndarray | None:
    """The mean weight of each new label, if the fit or its model has weights."""
    order = order.reshape(-1, order.shape[-1])
    for values in scalars:
        if _are_weights(values):
            return np.take_along_axis(values.reshape(order.shape), order, axis=1).mean(axis=0)
    if model is None or len(observed_mixtures(model)) != 1:
        return None
    fitted = from_model(draws, model, observed_mixtures(model)[0])
    if len(fitted.clusters) != order.shape[1]:
        return None
    rows = np.arange(len(fitted.assessors))
    used = np.linspace(0, len(order) - 1, _DRAWS_FOR_WEIGHTS, dtype=int)
    weights = np.concatenate(
        [fitted.parameters(x, rows).weights.mean(axis=1) for x in used[:, None]]
    )
    return np.take_along_axis(weights, order[used], axis=1).mean(axis=0)


def _steady_order(rho: np.ndarray, scalars: list[np.ndarray], kind: np.ndarray) -> np.ndarray:
    """For each draw and label, the cluster that takes it."""
    features = np.concatenate([rho, *(x[..., None] for x in scalars)], axis=-1, dtype=float)
    features = features.reshape(-1, *features.shape[2:])
    overall = features.var(axis=(0, 1))
    floor = np.append(np.full(rho.shape[-1], 0.25), 1e-3 * overall[rho.shape[-1] :] + 1e-12)
    mean, variance = features[-1], np.broadcast_to(overall + floor, features.shape[1:])
    forbidden = np.where(kind[:, None] == kind, 0, np.inf)
    order = np.tile(np.arange(len(kind)), (len(features), 1))
    for done in range(_MOST_PASSES):
        costs = features**2 @ (1 / variance).T - 2 * features @ (mean / variance).T + forbidden
        found = np.array([optimize.linear_sum_assignment(cost.T)[1] for cost in costs])
        if done and (found == order).all():
            break
        order, labelled = found, np.take_along_axis(features, found[..., None], axis=1)
        mean, variance = labelled.mean(axis=0), labelled.var(axis=0) + floor
    return order.reshape(rho.shape[:3])
