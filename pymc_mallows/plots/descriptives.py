"""A first look at ranking data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pymc_mallows.data import Rankings, as_rankings
from pymc_mallows.plots.heat_maps import heat_map, pair_map
from pymc_mallows.plots.labels import MOST_NAMES_IN_LARGE_TYPE, name_items, rank_axis
from pymc_mallows.plots.layout import (
    DATA_WIDTH,
    PanelSize,
    item_panel_size,
    mark_scale,
    names_length,
    panels,
)

if TYPE_CHECKING:
    from arviz_plots import PlotCollection
    from matplotlib.axes import Axes

_NARROW_WIDTH = 2.5  # inches
_WIDE_WIDTH = 8.0
_COLOUR_BARS_WIDTH = 1


def plot_rankings(data: Rankings | pd.DataFrame | ArrayLike, **pc_kwargs: Any) -> PlotCollection:
    """The data's mean ranks, rank frequencies and pairwise wins, with the best item on top.

    Items are ordered by the share of their comparisons that they win. With incomplete answers the
    first two panels count only the ranks that an answer fixes. If few do, as with pairwise
    comparisons, that share is shown in their place. Survey weights count in every panel.

    Parameters
    ----------
    data : Rankings, data frame or array
    **pc_kwargs
        As in `plot_rank_probabilities`.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_rankings([[1, 2, 3], [2, 1, 3], [1, 3, 2]])
    """
    rankings = as_rankings(data)
    described = rankings.describe()
    order = np.argsort(-described["win_share"].to_numpy(), kind="stable")
    described = described.iloc[order]
    items = list(described.index)
    has_ranks = described["n_ranked"].sum() >= rankings.effective_size / 2
    share = "Weighted share" if rankings.is_weighted else "Share"

    if has_ranks:
        widths = {"Mean ranks": _NARROW_WIDTH, "Rank frequencies": DATA_WIDTH}
    else:
        widths = {"Comparisons won": _NARROW_WIDTH}
    widths["Pairwise wins"] = DATA_WIDTH if len(items) <= MOST_NAMES_IN_LARGE_TYPE else _WIDE_WIDTH
    size = PanelSize(
        width=(sum(widths.values()) + names_length(items) + _COLOUR_BARS_WIDTH) / len(widths),
        height=item_panel_size(items).height + names_length(items),
    )
    if "col_wrap" not in pc_kwargs:  # the ratios hold only for panels in one row
        given = pc_kwargs.get("figure_kwargs", {})
        pc_kwargs["figure_kwargs"] = {"width_ratios": list(widths.values()), **given}
    collection, axes = panels(list(widths), size, **pc_kwargs)

    if has_ranks:
        means_axis, frequencies_axis, wins_axis = axes
        rank_title = "Rank" if rankings.is_complete else "Rank where stated"
        _draw_mean_ranks(means_axis, described, rank_title)
        shares = rankings.rank_frequencies().to_numpy()[order] / rankings.effective_size
        heat_map(frequencies_axis, shares, f"{share} of assessors")
        rank_axis(frequencies_axis, len(items), rank_title)
    else:
        shares_axis, wins_axis = axes
        _draw_win_shares(shares_axis, described, share)
    wins = rankings.pairwise_wins().to_numpy(float)[np.ix_(order, order)]
    with np.errstate(invalid="ignore"):  # for pairs that were never compared
        pair_map(wins_axis, wins / (wins + wins.T), items, f"{share} that put the row first")
    for axis in axes:
        name_items(axis, items)
        place = axis.get_subplotspec()
        axis.tick_params(labelleft=place is None or place.is_first_col())
    return collection


def _draw_mean_ranks(axis: Axes, described: pd.DataFrame, rank_title: str) -> None:
    n_items = len(described)
    scale = mark_scale(n_items)
    axis.errorbar(
        described["mean_rank"],
        np.arange(n_items),
        xerr=described["sd_rank"].fillna(0),
        fmt="o",
        markersize=5 * scale,
        linewidth=scale,
    )
    rank_axis(axis, n_items, f"{rank_title}, ± 1 sd", most_ticks=6)


def _draw_win_shares(axis: Axes, described: pd.DataFrame, title: str) -> None:
    axis.barh(np.arange(len(described)), described["win_share"].fillna(0))
    axis.set_xlim(0, 1)
    axis.set_xlabel(title, fontsize="medium")
