"""How the posterior moves with the strength of the prior."""

from typing import Any

import numpy as np
import pandas as pd

from pymc_mallows.errors import RankingError
from pymc_mallows.plots import style


def plot_prior_sensitivity(table: pd.DataFrame, **pc_kwargs: Any) -> Any:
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
    means, theta, steps = table["mean_rank"], table["theta"], np.arange(len(table))
    items = means.columns[np.argsort(means.to_numpy()[0], kind="stable")]
    size = style.item_panel_size(items, 4.5 - style.names_length(items) / 2)
    collection, (left, right) = style.panels(["Posterior mean rank", "theta"], size, **pc_kwargs)

    scale = min(1.0, (30 / len(items)) ** 0.7)
    lines = left.plot(steps, means[items].to_numpy() - 1, "o-", ms=3 * scale, lw=1.5 * scale)
    style.name_items(left, items)
    for position, name in zip(left.get_yticks(), left.get_yticklabels(), strict=True):
        line = lines[int(position)]
        name.set_color(line.get_color())
        # Items that are level start together, so a thread leads from each name to its line.
        left.plot([-0.5, 0], [position, line.get_ydata()[0]], ":", color=line.get_color(), lw=0.8)
    ranks = left.secondary_yaxis("right", functions=(lambda y: y + 1, lambda y: y - 1))
    ranks.set_yticks(style.rank_ticks(len(items)))

    right.fill_between(steps, theta["low"], theta["high"], color="C0", alpha=0.2, linewidth=0)
    right.plot(steps, theta["mean"], "o-", color="C0")
    right.set_ylim(bottom=0)
    meaning = "n0, the prior's worth in assessors" if table.index.name == "n0" else "eta"
    for axis in (left, right):
        axis.set_xticks(steps, [f"{strength:.4g}" for strength in table.index])
        axis.set_xlim(-0.5, len(steps) - 0.7)
        axis.set_xlabel(meaning, fontsize="medium")
    return collection
