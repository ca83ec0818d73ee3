"""The clusters of a mixture: giving them steady labels, and who belongs to which."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from scipy import optimize, special

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.permutations.distances import get_distance
from pymc_mallows.permutations.incomplete import Marginal
from pymc_mallows.summaries.fits import SAMPLE_DIMS, SampledLaw, draws_of, find_consensus

_MOST_PASSES = 30
_FEWEST_DRAWS, _MOST_NANOSECONDS, _BLOCK = 100, 3e9, 2**20


def align_clusters(
    idata: xr.DataTree,
    *,
    var_name: str | None = None,
    others: Sequence[str] | None = None,
    kinds: Sequence[Hashable] | None = None,
) -> xr.DataTree:
    """Relabel the clusters in each draw, so that a label means the same in all draws and chains.

    Each draw takes the labels that bring its consensuses, precisions and weights closest to the
    clusters' means (Celeux 1998). The heaviest cluster comes first. ``fit`` does this itself.

    Parameters
    ----------
    idata : xarray.DataTree
    var_name : str, optional
        The consensuses, of shape (cluster, item). By default ``rho``.
    others : list of str, optional
        The other variables that have a value for each cluster. By default those that share the
        consensuses' dim. In a model without dims, their last axis is taken for the clusters.
    kinds : sequence, optional
        A value for each cluster. Only clusters with equal values exchange labels, so give
        different ones to clusters with different priors.

    Returns
    -------
    xarray.DataTree
        A copy with the posterior relabelled.

    Examples
    --------
    >>> import numpy as np, xarray as xr, pymc_mallows as pmm
    >>> rho = np.array([[[[2, 1], [1, 2]], [[1, 2], [2, 1]]]])
    >>> draws = xr.Dataset({"rho": (("chain", "draw", "cluster", "item"), rho)})
    >>> aligned = pmm.align_clusters(xr.DataTree.from_dict({"posterior": draws}))
    >>> aligned.posterior["rho"].values[0, :, 0]
    array([[1, 2],
           [1, 2]])
    """
    if not isinstance(idata, xr.DataTree) or "posterior" not in idata.children:
        raise RankingError("Expected the result of fit or pm.sample, with posterior draws.")
    draws = draws_of(idata)
    name = find_consensus(draws, var_name)
    rho = cluster_ranks(SampledLaw(draws, name))
    dims = {name: rho.dims[2]} | _cluster_dims(draws, name, rho.dims[2], others)
    n_clusters = rho.shape[2]
    listed: list[Hashable] = [0] * n_clusters if kinds is None else list(kinds)
    if len(listed) != n_clusters:
        raise RankingError(f"kinds needs a value for each of the {n_clusters} clusters.")
    kind = np.array([listed.index(value) for value in listed])

    scalars = [draws[x].values for x in dims if draws[x].ndim == 3 and draws[x].dtype.kind == "f"]
    weights = next((x for x in scalars if np.allclose(x.sum(axis=-1), 1)), None)
    logs = [np.log(x.clip(min=1e-6 * x.mean())) if x.min() >= 0 < x.max() else x for x in scalars]
    order = _steady_order(rho.values, logs, kind)
    if weights is not None:
        heaviest = np.lexsort((-np.take_along_axis(weights, order, -1).mean(axis=(0, 1)), kind))
        order[..., np.argsort(kind, kind="stable")] = order[..., heaviest]

    for variable, dim in dims.items():
        moved = draws[variable].transpose(*SAMPLE_DIMS, dim, ...)
        index = order.reshape(*order.shape, *[1] * (moved.ndim - 3))
        moved = moved.copy(data=np.take_along_axis(moved.values, index, axis=2))
        draws = draws.assign({variable: moved.transpose(*draws[variable].dims)})
    aligned = idata.copy()
    aligned["posterior"] = xr.DataTree(draws)
    return aligned


def cluster_ranks(law: SampledLaw) -> xr.DataArray:
    """The (chain, draw, cluster, item) draws of a mixture's consensuses."""
    if law.rho.ndim != 4:
        raise RankingError(
            f"{law.var_name!r} does not hold a consensus for each cluster. Use the result of "
            "fit(data, clusters=2) or more, or of a model with a MallowsMixture."
        )
    return law.rho


def _cluster_dims(
    draws: xr.Dataset, name: str, dim: Hashable, others: Sequence[str] | None
) -> dict[str, Hashable]:
    size, rest = draws.sizes[dim], [str(x) for x in draws if x != name]
    if others is None:
        others = [x for x in rest if dim in draws[x].dims]
        unnamed = [x for x in rest if f"{x}_dim_{draws[x].ndim - 3}" == draws[x].dims[-1]]
        alike = [x for x in unnamed if draws[x].shape[-1] == size]
        if unclear := [x for x in alike if x not in ("theta", "weights", "w")]:
            raise RankingError(
                f"{unclear} may or may not have a value for each cluster. Give the model dims, or "
                "list the variables that do in others=."
            )
        others += alike
    dims = {}
    for other in [others] if isinstance(others, str) else others:
        if other not in rest:
            raise RankingError(f"The fit has no other variable {other!r}. Choose from {rest}.")
        dims[other] = dim if dim in draws[other].dims else draws[other].dims[-1]
        if dims[other] in SAMPLE_DIMS or draws.sizes[dims[other]] != size:
            raise RankingError(f"{other!r} does not have a value for each of {size} clusters.")
    return dims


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


def membership(
    idata: xr.DataTree,
    data: Any = None,
    *,
    distance: str | None = None,
    var_names: tuple[str, str, str] = ("weights", "rho", "theta"),
) -> xr.DataArray:
    """The probability that each assessor belongs to each cluster.

    Parameters
    ----------
    idata : xarray.DataTree
        The result of ``fit``, or of ``align_clusters``.
    data : Rankings, data frame or array, optional
        New assessors, whose answers may be incomplete. By default those of the fit.
    distance : str, optional
        Needed for a hand-written model.
    var_names : tuple of str
        What the model calls the weights, the consensuses and the precisions.

    Returns
    -------
    xarray.DataArray
        With dims (assessor, cluster).

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> idata = pmm.fit(data, clusters=2, random_seed=1, quiet=True)
    >>> pmm.membership(idata, [[3, 2, 1]]).values.round(1)
    array([[0., 1.]])
    """
    law, is_new = SampledLaw(idata, var_names[1]), data is not None
    rho, draws = cluster_ranks(law), law.variables
    data = as_rankings(data).reorder(rho.indexes["item"]) if is_new else law.data
    if not isinstance(data, Rankings):
        raise RankingError("This fit does not hold its assessors' answers. Pass them as data.")
    if (distance := distance or idata.attrs.get("distance")) is None:
        raise RankingError("A hand-written model's fit does not name its distance. Pass distance=.")
    if missing := [name for name in var_names if name not in draws]:
        raise RankingError(f"The fit has no {missing[0]!r}. Name its variables in var_names=.")
    n_draws, n_clusters = rho.shape[0] * rho.shape[1], rho.shape[2]
    theta = draws[var_names[2]].values.reshape(n_draws, -1, 1)
    weights = draws[var_names[0]].values.reshape(n_draws, -1, n_clusters).transpose(0, 2, 1)
    if weights.shape[-1] > 1 and (is_new or weights.shape[-1] != len(data)):
        raise RankingError("Weights for each assessor apply only to the assessors of the fit.")
    mistakes = "mistake" in draws and len(data.answers.pairs) > 0
    mistake = draws["mistake"].values.ravel() if mistakes else np.zeros(n_draws)
    if data.has_cycles and not mistakes:
        raise RankingError("Some answers have cycles. Use a fit with mistakes=True.")

    marginal = Marginal(data.answers, get_distance(distance), mistakes)
    ranks, spread = rho.values.reshape(n_draws, n_clusters, 1, -1), weights.shape[-1] > 1
    affordable = _MOST_NANOSECONDS / n_clusters / (marginal.work + 150 * marginal.n_answers)
    used = np.linspace(0, n_draws - 1, int(min(max(affordable, _FEWEST_DRAWS), n_draws)), dtype=int)
    total: Any = -np.inf
    size = n_clusters * (len(data) if spread else marginal.n_answers)
    for block in np.array_split(used, min(-(-len(used) * size // _BLOCK), len(used))):
        terms = marginal.probabilities(ranks[block], theta[block], mistake[block, None, None]).log
        with np.errstate(divide="ignore"):
            terms = (terms[..., data.answer_index] if spread else terms) + np.log(weights[block])
        if not is_new:  # the draws already know these answers, while a new one reweighs them
            terms = special.log_softmax(terms, axis=1)
        total = np.logaddexp(total, special.logsumexp(terms, axis=0))
    shares = special.softmax(total, axis=0).T
    return xr.DataArray(
        shares if spread else shares[data.answer_index],
        {"assessor": np.asarray(data.coords["assessor"]), "cluster": rho[rho.dims[2]].values},
        name="probability",
    )
