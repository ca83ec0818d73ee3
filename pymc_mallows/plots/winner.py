"""Plots for the winner tests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.data.items import Label, shorten
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist import majority_graph
from pymc_mallows.frequentist.planning import PowerAnalysis
from pymc_mallows.frequentist.tally import as_tally
from pymc_mallows.frequentist.unlisted import Unlisted
from pymc_mallows.plots.style import (
    item_panel_size,
    name_items,
    names_length,
    pair_width,
    panels,
    short_names,
)

MOST_NODES = 5  # beyond that the margins hide each other


def plot_majority_graph(
    data: Any,
    *,
    unlisted: Unlisted = "against",
    plot_collection: Any = None,
    backend: str | None = None,
    **pc_kwargs: Any,
) -> Any:
    """Draw the weighted majority graph: who beats whom, and by how many assessors.

    Up to five items are joined by arrows from winner to loser. More are shown as a matrix.
    Items run from the largest total margin to the smallest.

    Parameters
    ----------
    data : Rankings, table of ranks, or labelled table of pairwise wins
    unlisted : {"against", "abstain"}
        As in :func:`pymc_mallows.frequentist.majority_graph`. By default, a pair that top-k lists
        do not settle has the margin 0 and no arrow.
    plot_collection, backend, **pc_kwargs
        As in ArviZ.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> plot = pmm.plot_majority_graph([[1, 2, 3], [1, 3, 2], [2, 1, 3]])
    """
    margins = majority_graph(data, unlisted=unlisted)
    title = "Majority margins"
    if as_tally(data).unordered.by_lists:
        title += ",\nat the least" if unlisted == "against" else ",\nwhere short lists abstain"
    order = np.argsort(-margins.to_numpy().sum(axis=1), kind="stable")
    margins, items = margins.iloc[order, order], margins.index[order].tolist()
    if len(items) <= MOST_NODES:
        draw, size = _arrows, (4 + 2 * names_length(items), 4.5)
    else:
        width, height = item_panel_size(items, pair_width(items))
        draw, size = _matrix, (width, height + names_length(items))
    plot_collection, (axis,) = panels(
        [title], size, plot_collection=plot_collection, backend=backend, **pc_kwargs
    )
    draw(axis, margins)
    return plot_collection


def _arrows(axis: Any, table: pd.DataFrame) -> None:
    margins, angles = table.to_numpy(), 2 * np.pi * np.arange(len(table)) / len(table)
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    axis.scatter(*points.T, s=160, color="C0", zorder=3)
    for name, (x, y) in zip(short_names(table.index), points, strict=True):
        align = "center" if abs(x) < 0.1 else "left" if x > 0 else "right"
        axis.text(1.14 * x, 1.14 * y, name, ha=align, va="center")
    for winner, loser in np.argwhere((margins > 0) | np.triu(margins == 0, 1)):
        margin, start, end = margins[winner, loser], points[winner], points[loser]
        style = {"arrowstyle": "-|>" if margin else "-", "linestyle": "-" if margin else ":"}
        style |= {"lw": 0.8 + 2.2 * margin / max(margins.max(), 1), "color": "0.35"}
        axis.annotate("", end, start, arrowprops=style | {"shrinkA": 9, "shrinkB": 9})
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
        place = start + (end - start) / (3 if len(table) == 4 else 2)  # a square's diagonals cross
        axis.text(*place, f"{margin:,}", ha="center", va="center", size=9, bbox=box, zorder=4)
    axis.set(xlim=(-1.3, 1.3), ylim=(points[:, 1].min() - 0.3, 1.3), aspect="equal")
    axis.set_axis_off()


def _matrix(axis: Any, table: pd.DataFrame) -> None:
    margins = table.to_numpy()
    reach = max(margins.max(), 1)
    image = axis.imshow(
        margins, cmap="RdBu", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest"
    )
    axis.grid(False)
    bar = axis.figure.colorbar(image, ax=axis, fraction=0.05, pad=0.02, aspect=30)
    bar.set_label("Margin of the row over the column", fontsize="medium")
    for along in "xy":
        name_items(axis, table.index.tolist(), along)
    if len(table) * len(str(-reach)) <= 60:
        for row, column in np.argwhere(~np.eye(len(table), dtype=bool)):
            margin = margins[row, column]
            colour = "white" if abs(margin) > 0.6 * reach else "black"
            axis.text(column, row, str(margin), ha="center", va="center", size=8, color=colour)


def plot_power(
    test: Any,
    truth: Any,
    item: Label,
    n_assessors: Sequence[int] | None = None,
    *,
    true_phi: float | Sequence[float] | None = None,
    phi: float | None = None,
    model: str = "kendall",
    alpha: float = 0.05,
    method: str = "auto",
    above: Any = None,
    randomize: bool = False,
    plot_collection: Any = None,
    backend: str | None = None,
    **pc_kwargs: Any,
) -> Any:
    """Draw a test's power against the number of assessors.

    Parameters
    ----------
    test, truth, item, phi, model, alpha, method, above, randomize
        As in :func:`pymc_mallows.frequentist.power`.
    n_assessors : sequence of int, optional
        Where to evaluate it. By default up to where every curve reaches 0.95.
    true_phi : float or sequence of float, optional
        A curve is drawn for each. By default ``phi``.
    plot_collection, backend, **pc_kwargs
        As in ArviZ.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> plot = pmm.plot_power("winner", ["a", "b", "c"], "a", true_phi=[0.3, 0.5])
    """
    options: dict[str, Any] = {"phi": phi, "model": model, "alpha": alpha, "method": method}
    options |= {"above": above, "randomize": randomize}
    values = np.ravel([phi if true_phi is None else true_phi]).tolist()
    plans = [PowerAnalysis(test, truth, item, true_phi=value, **options) for value in values]
    if n_assessors is None and plans:
        most = max(plan.sample_size(0.95) for plan in plans)
        n_assessors = np.linspace(1, max(most, 10), 40).round().astype(int).tolist()
    sizes = np.unique(np.array(n_assessors)).tolist()
    if not plans or not sizes:
        raise RankingError("There is nothing to draw. Give at least one true_phi and sample size.")
    curves = [[plan.power(size) for size in sizes] for plan in plans]
    title = f"{plans[0].description.name}\nof {shorten(str(item), 50)}"
    plot_collection, (axis,) = panels(
        [title], (6.5, 4), plot_collection=plot_collection, backend=backend, **pc_kwargs
    )
    for value, curve in zip(values, curves, strict=True):
        powers, errors = np.array(curve), np.array([power.error for power in curve])
        (line,) = axis.plot(sizes, powers, marker=".", label=f"true phi = {value:g}")
        axis.fill_between(
            sizes, powers - errors, powers + errors, color=line.get_color(), alpha=0.25, lw=0
        )
    axis.axhline(alpha, color="0.5", linestyle=":", label=f"alpha = {alpha:g}")
    axis.set_ylim(0, 1.02)
    axis.set_xlabel("Assessors", fontsize="medium")
    axis.set_ylabel("Power", fontsize="medium")
    axis.legend(fontsize="small")
    return plot_collection
