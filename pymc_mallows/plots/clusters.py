"""Plots of a mixture's clusters."""

from typing import Any

import numpy as np
import xarray as xr

from pymc_mallows.errors import RankingError
from pymc_mallows.models.cluster_choice import ClusterComparison
from pymc_mallows.plots.style import item_panel_size, literal, name_items, panels, rank_axis
from pymc_mallows.summaries.clusters import cluster_ranks
from pymc_mallows.summaries.fits import SampledLaw
from pymc_mallows.summaries.questions import interval_probability, rank_intervals

_MOST_BARS = 1000
_MARKERS = "osD^vPX*<>"


def plot_clusters(
    idata: xr.DataTree,
    ci_prob: float | None = None,
    *,
    var_name: str | None = None,
    **pc_kwargs: Any,
) -> Any:
    """Each cluster's mean rank and interval for every item, in the order of the first cluster.

    Parameters
    ----------
    idata : xarray.DataTree
        The result of ``fit``, or of ``align_clusters``.
    ci_prob : float, optional
        By default ArviZ's.
    var_name, **pc_kwargs
        As in `plot_rank_probabilities`.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> plot = pmm.plot_clusters(pmm.fit(data, clusters=2, random_seed=1, quiet=True))
    """
    law = SampledLaw(idata, var_name)
    rho, means = cluster_ranks(law), law.mean_ranks.values
    order = np.argsort(means[0], kind="stable")
    items, names = rho.indexes["item"][order], _names(rho[rho.dims[2]].values)
    ends = rank_intervals(law, interval_probability(ci_prob)).values[:, order]
    if "weights" in law.variables and law.variables["weights"].ndim == 3:
        weights = law.variables["weights"].values.mean(axis=(0, 1))
        names = [f"{name} ({weight:.0%})" for name, weight in zip(names, weights, strict=True)]

    size = item_panel_size(items, 6.5)
    plot_collection, (axis,) = panels(["Consensus of each cluster"], size, **pc_kwargs)
    for k, name in enumerate(names):
        rows = np.arange(len(items)) + 0.5 * ((k + 0.5) / len(names) - 0.5)
        axis.hlines(rows, *ends[k].T, color=f"C{k}", alpha=0.5)
        style = {"color": f"C{k}", "markersize": 6 if len(items) <= 30 else 2.5}
        axis.plot(means[k, order], rows, _MARKERS[k % len(_MARKERS)], label=name, **style)
    for row in range(0, len(items) if len(items) <= 60 else 0, 2):
        axis.axhspan(row - 0.5, row + 0.5, color="0.5", alpha=0.08, linewidth=0)
    name_items(axis, items)
    rank_axis(axis, len(items))
    _legend(axis)
    return plot_collection


def plot_membership(table: xr.DataArray, **pc_kwargs: Any) -> Any:
    """A stacked bar for each assessor, sorted by their likeliest cluster and its probability.

    Parameters
    ----------
    table : xarray.DataArray
        The result of `membership`.
    **pc_kwargs
        As in `plot_rank_probabilities`.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> idata = pmm.fit(data, clusters=2, random_seed=1, quiet=True)
    >>> plot = pmm.plot_membership(pmm.membership(idata))
    """
    if not isinstance(table, xr.DataArray) or table.dims != ("assessor", "cluster"):
        raise RankingError("Pass the result of membership: plot_membership(membership(idata)).")
    shares = table.values[np.lexsort((-table.values.max(axis=1), table.values.argmax(axis=1)))]
    edges = np.linspace(0, len(shares), min(len(shares), _MOST_BARS) + 1).round().astype(int)
    tops = (np.add.reduceat(shares, edges[:-1]) / np.diff(edges)[:, None]).cumsum(axis=1)
    plot_collection, (axis,) = panels(["Cluster membership"], (8, 3.2), **pc_kwargs)
    for k, name in enumerate(_names(table["cluster"].values)):
        bottom = tops[:, k - 1] if k else 0
        axis.stairs(tops[:, k], edges, baseline=bottom, fill=True, color=f"C{k}", label=name)
    axis.set(xlim=(0, len(shares)), ylim=(0, 1))
    axis.set_xlabel("Assessors, by likeliest cluster", fontsize="medium")
    axis.set_ylabel("Probability", fontsize="medium")
    _legend(axis)
    return plot_collection


def plot_cluster_comparison(comparison: ClusterComparison, **pc_kwargs: Any) -> Any:
    """LOO against the number of clusters, with two standard errors of the difference.

    Parameters
    ----------
    comparison : ClusterComparison
        The result of `compare_clusters`. Rows that are in doubt get hollow marks.
    **pc_kwargs
        As in `plot_rank_probabilities`.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.Rankings.from_ranks([[1, 2, 3], [3, 2, 1], [2, 1, 3]], counts=[60, 30, 5])
    >>> comparison = pmm.compare_clusters(data, [1, 2], random_seed=1, quiet=True)
    >>> plot = pmm.plot_cluster_comparison(comparison)
    """
    if not isinstance(comparison, ClusterComparison):
        raise RankingError("Pass the result of compare_clusters.")
    table = comparison.table
    plot_collection, (axis,) = panels(["Prediction of a new assessor"], (5.5, 3.5), **pc_kwargs)
    axis.axhline(0, color="0.7", linewidth=1)
    axis.errorbar(table.index, table["elpd_diff"], 2 * table["dse"], color="C0")
    fills = np.where(table["converged"] & table["reliable"], "C0", "white")
    axis.scatter(table.index, table["elpd_diff"], c=fills, edgecolors="C0", zorder=3)
    axis.set_xticks(table.index)
    axis.set_xlabel("Clusters", fontsize="medium")
    axis.set_ylabel("LOO elpd less the highest", fontsize="medium")
    return plot_collection


def _names(clusters: np.ndarray) -> list[str]:
    return [literal(f"cluster {name}") for name in clusters]


def _legend(axis: Any) -> None:
    axis.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
