"""A law over the rankings of 3 or 4 items, drawn on the polytope whose corners they are."""

import itertools
from typing import Any

import numpy as np

from pymc_mallows.data import MeanRanks
from pymc_mallows.elicit.prior import ConsensusPrior
from pymc_mallows.errors import RankingError
from pymc_mallows.families.law import RankingLaw
from pymc_mallows.plots import style
from pymc_mallows.summaries.fits import Source, as_law

_VIEW = (42, 48)  # degrees, such that no corner hides another
_MARKS = {
    "prior": (r"$\rho_0$ (prior)", "s", "C1"),
    "data": (r"$\bar{R}$ (data)", "^", "C2"),
    "posterior": (r"$\rho_N$ (posterior)", "X", "C3"),
}


def plot_permutohedron(
    source: Source,
    *,
    prior: ConsensusPrior | None = None,
    var_name: str | None = None,
    theta: float | None = None,
    **pc_kwargs: Any,
) -> Any:
    """A ball at each ranking of 3 or 4 items, with an area in proportion to its probability.

    An edge joins rankings that differ by a swap of neighbours. The prior's centre, the data's
    mean ranks and the posterior's centre are marked where they are known.

    Parameters
    ----------
    source, var_name, theta, **pc_kwargs
        As in `plot_rank_probabilities`.
    prior : ConsensusPrior, optional
        The prior of a hand-written model, for the marks.

    Returns
    -------
    arviz_plots.PlotCollection

    Examples
    --------
    >>> import pymc_mallows as pmm
    >>> pc = pmm.plot_permutohedron(pmm.ConsensusPrior([1, 2.5, 2.5], eta=0.5))
    """
    law = as_law(source, var_name, theta)
    items = list(law.rank_probabilities.indexes["item"])
    if len(items) not in (3, 4):
        raise RankingError(
            f"The permutohedron can be drawn for 3 or 4 items, not {len(items)}. "
            "Use plot_rank_probabilities."
        )
    corners = np.array(list(itertools.permutations(range(1, len(items) + 1))))
    probabilities, batches = law.probability(corners), style.batches(law.mean_ranks, 1)
    marks = _centres(source if isinstance(source, ConsensusPrior) else law, prior, theta, items)
    size = (5.0, 5.2) if len(items) == 3 else (7.5, 8.0)
    collection, axes = style.panels(list(batches), size, **pc_kwargs)
    for axis, batch in zip(axes, batches.values(), strict=True):
        _draw(axis, corners, probabilities[batch], marks if len(batches) == 1 else {})
        names = ", ".join(style.short_names(items, 60 // len(items)))
        axis.text(
            0.5, 1, f"Ranks of {names}", transform=axis.transAxes, ha="center", va="top", size=8
        )
    return collection


def _centres(
    law: RankingLaw, prior: ConsensusPrior | None, theta: float | None, items: list[Any]
) -> dict[str, np.ndarray]:
    if isinstance(law, ConsensusPrior):
        prior, data = law.initial, law.seen
    else:
        prior, data, theta = prior or law.prior, law.data, law.theta_mean
    marks = {}
    if prior is not None:
        prior = prior.reorder(items)
        marks["prior"] = prior.rho0
    if isinstance(data, MeanRanks) or (data is not None and data.is_complete):
        marks["data"] = np.asarray(data.mean_ranks)
        theta = theta or (1.0 if prior is not None and prior.n0 is not None else None)  # it cancels
        if prior is not None and theta:
            fixed = prior.at(theta)
            weights = np.array([fixed.eta, theta * data.n_assessors])
            marks["posterior"] = np.average([fixed.rho0, marks["data"]], axis=0, weights=weights)
    return marks


def _project(points: np.ndarray) -> np.ndarray:
    """Coordinates across, up and towards the viewer, in which distances are true."""
    from scipy.linalg import helmert
    from scipy.spatial.transform import Rotation

    flat = points @ helmert(points.shape[-1]).T
    if points.shape[-1] == 3:
        return np.insert(flat, 2, 0.0, axis=-1)
    return Rotation.from_euler("xy", _VIEW, degrees=True).apply(flat)


def _draw(
    axis: Any, corners: np.ndarray, probabilities: np.ndarray, marks: dict[str, np.ndarray]
) -> None:
    places = _project(corners)
    for a, b in itertools.combinations(range(len(corners)), 2):
        if ((corners[a] - corners[b]) ** 2).sum() == 2:
            behind = places[[a, b], 2].mean() < -0.3
            line = {"linestyle": ":" if behind else "-", "linewidth": 1, "zorder": 1}
            axis.plot(*places[[a, b], :2].T, color="0.6", **line)
    areas = 2200 * probabilities
    axis.scatter(*places[:, :2].T, s=areas, color="C0", alpha=0.6, linewidths=0, zorder=2)
    for corner, place, area, chance in zip(corners, places, areas, probabilities, strict=True):
        text = "".join(map(str, corner)) + (f": {chance:.2f}" if chance >= 0.005 else "")
        side = 1 if place[1] >= 0 else -1
        axis.annotate(
            text,
            place[:2],
            xytext=(0, side * (4 + np.sqrt(area) / 2)),
            textcoords="offset points",
            ha="center",
            va="bottom" if side > 0 else "top",
            fontsize=9,
            alpha=1.0 if chance >= 0.005 else 0.55,
        )
    for name, point in marks.items():
        label, marker, colour = _MARKS[name]
        x, y, _ = _project(point)
        axis.plot(
            x,
            y,
            marker,
            color=colour,
            mec="white",
            ms=12 if name == "data" else 8,
            label=label,
            zorder=4,
        )
    if marks:
        axis.legend(
            loc="lower center",
            fontsize=8,
            frameon=False,
            ncols=3,
            columnspacing=0.6,
            handletextpad=0,
        )
    reach = np.abs(places[:, :2]).max() + 0.5
    axis.set(
        xlim=(-reach, reach),
        ylim=(-reach - 0.55, reach + 0.1),
        aspect="equal",
        xticks=[],
        yticks=[],
    )
    axis.spines[:].set_visible(False)
