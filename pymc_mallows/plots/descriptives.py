"""A first look at ranking data."""

from typing import Any

import numpy as np

from pymc_mallows.data import as_rankings
from pymc_mallows.plots import style


def plot_rankings(data: Any, **pc_kwargs: Any) -> Any:
    """The data's mean ranks, rank frequencies and pairwise wins, with the best item on top.

    Items are ordered by the share of their comparisons that they win. With incomplete answers the
    first two panels count only the ranks that an answer fixes. If few do, as with pairwise
    comparisons, that share is shown in their place.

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
    data = as_rankings(data)
    described = data.describe()
    order = np.argsort(-described["win_share"].to_numpy(), kind="stable")
    described = described.iloc[order]
    items, rows = list(described.index), np.arange(data.n_items)
    has_ranks = described["n_ranked"].sum() >= data.n_assessors / 2
    titles = ["Mean ranks", "Rank frequencies"] if has_ranks else ["Comparisons won"]
    titles.append("Pairwise wins")

    names, pair_width = style.names_length(items), 4.5 if len(items) <= 25 else 8.0
    widths = [2.5, 4.5, pair_width] if has_ranks else [2.5, pair_width]
    size = (sum(widths) + names + 1) / len(widths), style.item_panel_size(items)[1] + names
    if "col_wrap" not in pc_kwargs:
        pc_kwargs["figure_kwargs"] = {"width_ratios": widths, **pc_kwargs.get("figure_kwargs", {})}
    collection, axes = style.panels(titles, size, **pc_kwargs)

    if has_ranks:
        spread, scale = described["sd_rank"].fillna(0), min(1.0, (30 / len(items)) ** 0.7)
        axes[0].errorbar(described["mean_rank"], rows, xerr=spread, fmt="o", ms=5 * scale, lw=scale)
        which = "Rank" if data.is_complete else "Rank where stated"
        style.rank_axis(axes[0], data.n_items, f"{which}, ± 1 sd", most_ticks=6)
        shares = data.rank_frequencies().to_numpy()[order] / data.n_assessors
        style.heat_map(axes[1], shares, "Share of assessors")
        style.rank_axis(axes[1], data.n_items, which)
    else:
        axes[0].barh(rows, described["win_share"].fillna(0))
        axes[0].set_xlim(0, 1)
        axes[0].set_xlabel("Share", fontsize="medium")
    wins = data.pairwise_wins().to_numpy(float)[np.ix_(order, order)]
    with np.errstate(invalid="ignore"):
        style.pair_map(axes[-1], wins / (wins + wins.T), items, "Share that put the row first")
    for axis in axes:
        style.name_items(axis, items)
        axis.tick_params(labelleft=axis.get_subplotspec().is_first_col())
    return collection
