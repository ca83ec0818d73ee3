"""Plots of what a prior, an exact posterior or a fit says about the consensus."""

from typing import Any

import numpy as np

from pymc_mallows.data.items import match_items
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.plots import style
from pymc_mallows.summaries.fits import Source, as_law
from pymc_mallows.summaries.questions import interval_probability, rank_intervals, top_k_probability


def plot_rank_probabilities(
    source: Source, *, var_name: str | None = None, theta: float | None = None, **pc_kwargs: Any
) -> Any:
    """A heat map of the probability that each item has each rank, with the best item on top.

    Parameters
    ----------
    source, var_name, theta
        As in `rank_probabilities`. Each cluster or group gets a panel.
    **pc_kwargs
        ``plot_collection`` to draw on, or for a new one such as ``col_wrap`` and ``figure_kwargs``.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_rank_probabilities(pmm.ConsensusPrior([1, 2, 3], eta=0.5))
    """
    law = as_law(source, var_name, theta)
    table = law.rank_probabilities.values
    collection, views = _item_panels(law, pc_kwargs, width=5.5)
    for axis, batch, order in views:
        _rank_map(axis, table[batch][order], table.max())
    return collection


def plot_pairwise_probabilities(
    source: Source, *, var_name: str | None = None, theta: float | None = None, **pc_kwargs: Any
) -> Any:
    """A heat map of the probability that the row's item is ranked above the column's.

    The parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_pairwise_probabilities(pmm.ConsensusPrior([1, 2, 3], eta=0.5))
    """
    law = as_law(source, var_name, theta)
    table, items = law.pairwise_probabilities.values, _items(law)
    width = style.pair_width(items)
    collection, views = _item_panels(law, pc_kwargs, width, below=style.names_length(items))
    for axis, batch, order in views:
        style.pair_map(
            axis, table[batch][np.ix_(order, order)], items[order], "P(row above column)"
        )
    return collection


def plot_rank_intervals(
    source: Source,
    ci_prob: float | None = None,
    *,
    var_name: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> Any:
    """Each item's mean rank, with its 50% and ``ci_prob`` intervals.

    The other parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_rank_intervals(pmm.ConsensusPrior([1, 2, 3], eta=0.5), 0.9)
    """
    law, ci_prob = as_law(source, var_name, theta), interval_probability(ci_prob)
    means = law.mean_ranks.values
    inner, outer = sorted([0.5, ci_prob])
    bounds = [rank_intervals(law, probability).values for probability in (inner, outer)]
    collection, views = _item_panels(law, pc_kwargs)
    for axis, batch, order in views:
        rows, scale = np.arange(len(order)), min(1.0, (30 / len(order)) ** 0.7)
        for bound, width in zip(bounds, (5, 1.5), strict=True):
            low, high = bound[batch][order].T
            axis.hlines(rows, low - 0.2, high + 0.2, color="C0", linewidth=width * scale)
        axis.plot(means[batch][order], rows, "o", color="C0", mfc="white", markersize=6 * scale)
        title = f"Rank: mean, {100 * inner:.4g}% and {100 * outer:.4g}% intervals"
        style.rank_axis(axis, len(order), title)
    return collection


def plot_top_k(
    source: Source,
    k: int,
    *,
    var_name: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> Any:
    """Bars of the probability that each item is in the top ``k``.

    The other parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_top_k(pmm.ConsensusPrior([1, 2, 3], eta=0.5), 2)
    """
    law = as_law(source, var_name, theta)
    chances = top_k_probability(law, k).values
    collection, views = _item_panels(law, pc_kwargs, sort_by=-chances)
    for axis, batch, order in views:
        axis.barh(np.arange(len(order)), chances[batch][order], color="C0")
        axis.set_xlim(0, 1)
        axis.set_xlabel(f"P(in the top {k})", fontsize="medium")
    return collection


def plot_prior_posterior(
    source: Source,
    prior: Source | None = None,
    *,
    var_name: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> Any:
    """The rank probabilities before and after the data, side by side.

    Parameters
    ----------
    source : fit or exact posterior
    prior : ConsensusPrior or DataTree of prior draws, optional
        By default the one that was fitted, or the ``prior`` group of a hand-written model's fit.
    theta : float, optional
        The precision at which an ``n0`` prior is shown. By default its posterior mean.
    var_name, **pc_kwargs
        As in `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> prior = pmm.ConsensusPrior([1, 2, 3], n0=2)
    >>> posterior = prior.update([[2, 1, 3], [2, 1, 3], [3, 1, 2]])
    >>> pc = pmm.plot_prior_posterior(posterior, theta=0.3)
    """
    after = as_law(source, var_name)
    before = _prior_law(source, after, var_name) if prior is None else as_law(prior, var_name)
    theta, title = after.theta_mean if theta is None else theta, "Prior"
    if isinstance(after, ConsensusPrior) and theta is not None:
        after = after.at(theta)
    items = _items(after)
    if isinstance(before, ConsensusPrior):
        before = before.reorder(items)
        if before.needs_theta and theta is not None:
            before, title = before.at(theta), f"Prior, at theta = {theta:.3g}"
    table = after.rank_probabilities
    first = before.rank_probabilities.isel(item=match_items(_items(before), items))
    tables = np.broadcast_arrays(first.values, table.values)
    batches = style.batches(table, 2)
    titles = [f"{x}, {name}" if name else x for name in batches for x in (title, "Posterior")]
    size = style.item_panel_size(items, 4.5 - style.names_length(items) / 2)
    collection, axes = style.panels(titles, size, **{"col_wrap": 2, **pc_kwargs})
    for batch, left, right in zip(batches.values(), axes[::2], axes[1::2], strict=True):
        order = after.mean_ranks.values[batch].argsort(kind="stable")
        for axis, probabilities in zip((left, right), tables, strict=True):
            _rank_map(axis, probabilities[batch][order], np.max(tables))
            style.name_items(axis, items[order])
        right.tick_params(labelleft=False)
    return collection


def _prior_law(source: Any, posterior: RankingLaw, var_name: str | None) -> RankingLaw:
    if isinstance(posterior, ConsensusPrior):
        return posterior.initial
    if posterior.prior is not None:
        return posterior.prior
    groups = getattr(source, "children", {})
    if "prior" in groups:
        return as_law(groups["prior"], var_name)
    if source is posterior or "rankings" in groups:
        items = _items(posterior)
        return ConsensusPrior(np.full(len(items), (len(items) + 1) / 2), eta=0, items=list(items))
    raise RankingError(
        "This fit does not hold its prior. Pass prior=, or add the draws of "
        "pm.sample_prior_predictive to it."
    )


def _items(law: RankingLaw) -> Any:
    return law.rank_probabilities.indexes["item"]


def _rank_map(axis: Any, table: np.ndarray, darkest: float) -> None:
    # A nearly flat table should look flat, and not be stretched over all the colours.
    style.heat_map(axis, table, "Probability", vmax=min(1, max(darkest, 3 / len(table))))
    style.rank_axis(axis, len(table))


def _item_panels(
    law: RankingLaw,
    pc_kwargs: dict[str, Any],
    width: float = 4.5,
    below: float = 0.0,
    sort_by: np.ndarray | None = None,
) -> tuple[Any, list[tuple[Any, tuple[int, ...], np.ndarray]]]:
    """For each cluster or group: a panel with its items named, its index, and their order."""
    items, means, batches = _items(law), law.mean_ranks.values, style.batches(law.mean_ranks, 1)
    width, height = style.item_panel_size(items, width)
    collection, axes = style.panels(list(batches), (width, height + below), **pc_kwargs)
    orders = np.lexsort((means.round(9), (means if sort_by is None else sort_by).round(9)))
    views = [(axis, at, orders[at]) for axis, at in zip(axes, batches.values(), strict=True)]
    for axis, _, order in views:
        style.name_items(axis, items[order])
    return collection, views
