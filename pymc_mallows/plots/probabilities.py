"""Plots of what a prior, an exact posterior or a fit says about the consensus."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.data.items import match_items
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.plots.heat_maps import heat_map, pair_map
from pymc_mallows.plots.labels import name_items, rank_axis
from pymc_mallows.plots.layout import (
    PanelSize,
    batches,
    item_panel_size,
    mark_scale,
    pair_panel_size,
    panels,
    twin_panel_size,
)
from pymc_mallows.summaries.fit import Fit
from pymc_mallows.summaries.questions import interval_probability, rank_intervals, top_k_probability
from pymc_mallows.summaries.sampled_law import Source, as_law

if TYPE_CHECKING:
    from arviz_plots import PlotCollection
    from matplotlib.axes import Axes

_SORTING_DECIMALS = 9  # so that rounding errors do not order items that are level
_INTERVAL_OVERHANG = 0.2  # in ranks, so that an interval of one rank shows


class _ItemPanel(NamedTuple):
    """The panel of one cluster or group, with a named row for each item."""

    axis: Axes
    at: tuple[int, ...]  # the index of the cluster or group
    order: np.ndarray  # the items from top to bottom

    def rows(self, table: np.ndarray) -> np.ndarray:
        """This panel's part of a (..., item) or (..., item, column) table, from top to bottom."""
        return table[self.at][self.order]


def plot_rank_probabilities(
    source: Source,
    *,
    var_name: str | None = None,
    group: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> PlotCollection:
    """A heat map of the probability that each item has each rank, with the best item on top.

    Parameters
    ----------
    source, var_name, group, theta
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
    law = as_law(source, var_name, theta, group)
    table = law.rank_probabilities.values
    size = item_panel_size(_items(law), data_width=5.5)
    collection, item_panels = _item_panels(law, size, pc_kwargs)
    for panel in item_panels:
        _rank_map(panel.axis, panel.rows(table), largest=table.max())
    return collection


def plot_pairwise_probabilities(
    source: Source,
    *,
    var_name: str | None = None,
    group: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> PlotCollection:
    """A heat map of the probability that the row's item is ranked above the column's.

    The parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_pairwise_probabilities(pmm.ConsensusPrior([1, 2, 3], eta=0.5))
    """
    law = as_law(source, var_name, theta, group)
    table = law.pairwise_probabilities.values
    items = _items(law)
    collection, item_panels = _item_panels(law, pair_panel_size(items), pc_kwargs)
    for panel in item_panels:
        ordered = panel.rows(table)[:, panel.order]
        pair_map(panel.axis, ordered, items[panel.order], "P(row above column)")
    return collection


def plot_rank_intervals(
    source: Source,
    ci_prob: float | None = None,
    *,
    var_name: str | None = None,
    group: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> PlotCollection:
    """Each item's mean rank, with its 50% and ``ci_prob`` intervals.

    The other parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_rank_intervals(pmm.ConsensusPrior([1, 2, 3], eta=0.5), 0.9)
    """
    law = as_law(source, var_name, theta, group)
    inner_prob, outer_prob = sorted([0.5, interval_probability(ci_prob)])
    means = law.mean_ranks.values
    inner = rank_intervals(law, inner_prob).values
    outer = rank_intervals(law, outer_prob).values
    items = _items(law)
    scale = mark_scale(len(items))
    title = f"Rank: mean, {100 * inner_prob:.4g}% and {100 * outer_prob:.4g}% intervals"
    collection, item_panels = _item_panels(law, item_panel_size(items), pc_kwargs)
    for panel in item_panels:
        _draw_intervals(panel.axis, panel.rows(inner), linewidth=5 * scale)
        _draw_intervals(panel.axis, panel.rows(outer), linewidth=1.5 * scale)
        panel.axis.plot(
            panel.rows(means),
            np.arange(len(items)),
            "o",
            color="C0",
            markerfacecolor="white",
            markersize=6 * scale,
        )
        rank_axis(panel.axis, len(items), title)
    return collection


def plot_top_k(
    source: Source,
    k: int,
    *,
    var_name: str | None = None,
    group: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> PlotCollection:
    """Bars of the probability that each item is in the top ``k``.

    The other parameters and the result are those of `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_top_k(pmm.ConsensusPrior([1, 2, 3], eta=0.5), 2)
    """
    law = as_law(source, var_name, theta, group)
    chances = top_k_probability(law, k).values
    items = _items(law)
    collection, item_panels = _item_panels(law, item_panel_size(items), pc_kwargs, sort_by=-chances)
    for panel in item_panels:
        panel.axis.barh(np.arange(len(items)), panel.rows(chances), color="C0")
        panel.axis.set_xlim(0, 1)
        panel.axis.set_xlabel(f"P(in the top {k})", fontsize="medium")
    return collection


def plot_prior_posterior(
    source: Source,
    prior: Source | None = None,
    *,
    var_name: str | None = None,
    group: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> PlotCollection:
    """The rank probabilities before and after the data, side by side.

    Parameters
    ----------
    source : fit or exact posterior
    prior : ConsensusPrior or DataTree of prior draws, optional
        By default the one that was fitted, or the ``prior`` group of a hand-written model's fit.
    theta : float, optional
        The precision at which an ``n0`` prior is shown. By default its posterior mean.
    var_name, group, **pc_kwargs
        As in `plot_rank_probabilities`.

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> prior = pmm.ConsensusPrior([1, 2, 3], n0=2)
    >>> posterior = prior.update([[2, 1, 3], [2, 1, 3], [3, 1, 2]])
    >>> pc = pmm.plot_prior_posterior(posterior, theta=0.3)
    """
    after = as_law(source, var_name, group=group)
    before = _prior_law(source, after, var_name) if prior is None else as_law(prior, var_name)
    if theta is None:
        theta = after.theta_mean
    if isinstance(after, ConsensusPrior) and theta is not None:
        after = after.at(theta)
    items = _items(after)
    prior_title = "Prior"
    if isinstance(before, ConsensusPrior):
        before = before.reorder(items)
        if before.needs_theta and theta is not None:
            before = before.at(theta)
            prior_title = f"Prior, at theta = {theta:.3g}"
    aligned_prior = before.rank_probabilities.isel(item=match_items(_items(before), items))
    prior_table, posterior_table = np.broadcast_arrays(
        aligned_prior.values, after.rank_probabilities.values
    )
    largest = max(prior_table.max(), posterior_table.max())

    by_batch = batches(after.rank_probabilities, core_dims=2)
    titles = [
        side if batch.title is None else f"{side}, {batch.title}"
        for batch in by_batch
        for side in (prior_title, "Posterior")
    ]
    pc_kwargs.setdefault("col_wrap", 2)
    collection, axes = panels(titles, twin_panel_size(items), **pc_kwargs)
    for batch, left, right in zip(by_batch, axes[::2], axes[1::2], strict=True):
        order = after.mean_ranks.values[batch.at].argsort(kind="stable")
        for axis, table in [(left, prior_table), (right, posterior_table)]:
            _rank_map(axis, table[batch.at][order], largest)
            name_items(axis, items[order])
        right.tick_params(labelleft=False)
    return collection


def _prior_law(source: Source, posterior: RankingLaw, var_name: str | None) -> RankingLaw:
    """The prior that led to a posterior, as far as its source tells."""
    if isinstance(posterior, ConsensusPrior):
        return posterior.initial
    if posterior.prior is not None:
        return posterior.prior
    groups = getattr(source, "children", {})
    if "prior" in groups:
        return as_law(groups["prior"], var_name)
    is_exact_posterior = source is posterior
    if is_exact_posterior or Fit.holds_inputs(source):  # these hold any prior but the uniform one
        items = list(_items(posterior))
        middle_rank = (len(items) + 1) / 2
        return ConsensusPrior(np.full(len(items), middle_rank), eta=0, items=items)
    raise RankingError(
        "This fit does not hold its prior. Pass prior=, or add the draws of "
        "pm.sample_prior_predictive to it."
    )


def _items(law: RankingLaw) -> pd.Index:
    return law.rank_probabilities.indexes["item"]


def _rank_map(axis: Axes, table: np.ndarray, largest: float) -> None:
    """A heat map of rank probabilities. Panels with the same ``largest`` share their colours."""
    n_items = len(table)
    # A nearly flat table should look flat, and not be stretched over all the colours.
    darkest = min(1, max(largest, 3 / n_items))
    heat_map(axis, table, "Probability", vmax=darkest)
    rank_axis(axis, n_items)


def _draw_intervals(axis: Axes, intervals: np.ndarray, linewidth: float) -> None:
    low, high = intervals.T
    axis.hlines(
        np.arange(len(intervals)),
        low - _INTERVAL_OVERHANG,
        high + _INTERVAL_OVERHANG,
        color="C0",
        linewidth=linewidth,
    )


def _item_panels(
    law: RankingLaw, size: PanelSize, pc_kwargs: dict[str, Any], sort_by: np.ndarray | None = None
) -> tuple[PlotCollection, list[_ItemPanel]]:
    """A panel for each cluster or group. Items go by ``sort_by``, and then by mean rank."""
    mean_ranks = law.mean_ranks
    groups = batches(mean_ranks, core_dims=1)
    collection, axes = panels([batch.title for batch in groups], size, **pc_kwargs)
    keys = [mean_ranks.values] if sort_by is None else [mean_ranks.values, sort_by]
    orders = np.lexsort([key.round(_SORTING_DECIMALS) for key in keys])  # the last key comes first
    item_panels = [
        _ItemPanel(axis=axis, at=batch.at, order=orders[batch.at])
        for axis, batch in zip(axes, groups, strict=True)
    ]
    items = _items(law)
    for panel in item_panels:
        name_items(panel.axis, items[panel.order])
    return collection, item_panels
