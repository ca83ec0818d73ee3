"""How the posterior moves with the strength of the prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pymc_mallows.errors import RankingError
from pymc_mallows.plots.labels import name_items, rank_ticks
from pymc_mallows.plots.layout import mark_scale, panels, twin_panel_size

if TYPE_CHECKING:
    from arviz_plots import PlotCollection
    from matplotlib.axes import Axes

_LEFT_EDGE = -0.5  # the strengths are at x = 0, 1, ...


def plot_prior_sensitivity(table: pd.DataFrame, **pc_kwargs: Any) -> PlotCollection:
    """The items' posterior mean ranks, and theta with its interval, against the prior's strength.

    Parameters
    ----------
    table : DataFrame
        The result of `prior_sensitivity`.
    **pc_kwargs
        As in `plot_rank_probabilities`.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> data = pmm.MeanRanks([1.5, 2.0, 2.5], n_assessors=10)
    >>> table = pmm.prior_sensitivity(data, pmm.ConsensusPrior([2, 1, 3], n0=5))
    >>> pc = pmm.plot_prior_sensitivity(table)
    """
    if not isinstance(table, pd.DataFrame) or "theta" not in table or "mean_rank" not in table:
        raise RankingError("Pass the table that prior_sensitivity(data, prior) returns.")
    means = table["mean_rank"]
    items = means.columns[np.argsort(means.iloc[0].to_numpy(), kind="stable")]
    titles = ["Posterior mean rank", "theta"]
    collection, (ranks_axis, theta_axis) = panels(titles, twin_panel_size(items), **pc_kwargs)
    _draw_rank_paths(ranks_axis, means[items])
    _draw_theta(theta_axis, table["theta"])
    meaning = "n0, the prior's worth in assessors" if table.index.name == "n0" else "eta"
    for axis in (ranks_axis, theta_axis):
        axis.set_xticks(np.arange(len(table)), [f"{strength:.4g}" for strength in table.index])
        axis.set_xlim(_LEFT_EDGE, len(table) - 0.7)
        axis.set_xlabel(meaning, fontsize="medium")
    return collection


def _draw_rank_paths(axis: Axes, means: pd.DataFrame) -> None:
    """A line for each item (column), with the names on the left and the ranks on the right."""
    items = means.columns
    scale = mark_scale(len(items))
    heights = means.to_numpy() - 1  # rank 1 is level with the first name, at y = 0
    lines = axis.plot(
        np.arange(len(means)), heights, "o-", markersize=3 * scale, linewidth=1.5 * scale
    )
    name_items(axis, items)
    for position, name in zip(axis.get_yticks(), axis.get_yticklabels(), strict=True):
        item = int(position)
        colour = lines[item].get_color()
        name.set_color(colour)
        # Items that are level start together, so a dotted line leads from each name to its own.
        axis.plot([_LEFT_EDGE, 0], [position, heights[0, item]], ":", color=colour, linewidth=0.8)
    ranks = axis.secondary_yaxis(
        "right", functions=(lambda y: np.add(y, 1), lambda y: np.add(y, -1))
    )
    ranks.set_yticks(rank_ticks(len(items)))


def _draw_theta(axis: Axes, theta: pd.DataFrame) -> None:
    steps = np.arange(len(theta))
    axis.fill_between(steps, theta["low"], theta["high"], color="C0", alpha=0.2, linewidth=0)
    axis.plot(steps, theta["mean"], "o-", color="C0")
    axis.set_ylim(bottom=0)
