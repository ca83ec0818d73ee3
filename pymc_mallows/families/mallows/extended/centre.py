"""The centre rho0: a point of the permutohedron, the convex hull of the rankings."""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.errors import RankingError

MAX_ITEMS = 1000
_SLACK = 1e-7  # for each rank: rounding in a mean of rankings


def in_permutohedron(points: ArrayLike) -> np.ndarray:
    """Whether each point, along the last axis, is a mean of rankings."""
    with np.errstate(invalid="ignore"):
        surplus, slack = _surplus(np.asarray(points, dtype=float))
    return (surplus >= -slack).all(axis=-1) & (surplus[..., -1] <= slack)


def is_vertex(rho0: ArrayLike) -> bool:
    """Whether rho0 is itself a ranking, to rounding."""
    values = np.sort(np.asarray(rho0, dtype=float))
    return bool(np.abs(values - np.arange(1, len(values) + 1)).max() <= 1e-12)


def check_centre(rho0: ArrayLike, items: Sequence[Hashable] | None = None) -> np.ndarray:
    """rho0 as a new float array, or an error that says why it is no mean of rankings."""
    try:
        centre = np.array(rho0, dtype=float)
    except (TypeError, ValueError) as error:
        raise RankingError(f"rho0 must hold one number for each item: {error}") from None
    n = centre.size
    if centre.ndim != 1 or not 2 <= n <= MAX_ITEMS:
        raise RankingError(
            f"rho0 must be one row of 2 to {MAX_ITEMS:,} ranks, but its shape is {centre.shape}."
        )
    labels = list(range(1, n + 1) if items is None else items)
    if len(labels) != n:
        raise RankingError(f"rho0 has {n} ranks for {len(labels)} items. Give one for each item.")
    if in_permutohedron(centre):
        return centre
    advice = (
        f"Give a ranking or a mean of rankings: ranks run from 1 to {n}, and tied items share "
        "their mean rank. scipy.stats.rankdata turns scores into such ranks."
    )
    if not (finite := np.isfinite(centre)).all():
        item = finite.argmin()
        raise RankingError(f"rho0 is {centre[item]} for item {labels[item]!r}. {advice}")
    surplus, slack = _surplus(centre)
    if abs(surplus[-1]) > slack:
        fault = f"it sums to {centre.sum():.10g}, not {n * (n + 1) // 2}"
    else:
        k = int((surplus < -slack).argmax()) + 1
        best = np.argsort(centre, kind="stable")[:k]
        names = ", ".join(repr(labels[item]) for item in best[:8]) + (", ..." if k > 8 else "")
        fault = (
            f"its best {k} ({names}) have a total rank of {centre[best].sum():.10g}, "
            f"and the least possible is {k * (k + 1) // 2}"
        )
    raise RankingError(f"rho0 lies outside the permutohedron: {fault}. {advice}")


def _surplus(points: np.ndarray) -> tuple[np.ndarray, float]:
    """By how much the sorted partial sums exceed 1, 3, 6, ..., and the rounding allowed."""
    n = points.shape[-1]
    return np.cumsum(np.sort(points, axis=-1) - np.arange(1, n + 1), axis=-1), _SLACK * n


class Centre:
    """rho0 in ascending order, with its tied items in groups.

    The distance of a ranking from rho0 is ``nearest`` plus an *excess*: twice the sum of
    ``rho0[j] - rho0[i]`` over the pairs that the ranking inverts.
    """

    def __init__(self, rho0: np.ndarray) -> None:
        self.n_items = n = len(rho0)
        self.order = rho0.argsort(kind="stable")
        self.ascending = rho0[self.order]
        offsets = self.ascending - np.arange(1.0, n + 1)
        self.nearest = float(offsets @ offsets)
        self.is_vertex = self.nearest <= 1e-24 * n
        edges = np.ones(n + 1, bool)
        np.not_equal(self.ascending[1:], self.ascending[:-1], out=edges[1:-1])
        bounds = edges.nonzero()[0]
        self.values = self.ascending[bounds[:-1]]
        self.sizes = bounds[1:] - bounds[:-1]
        self.group = self.values.searchsorted(rho0)  # of each item
        self.n_states = math.prod((self.sizes + 1).tolist())  # subsets, with tied items alike

    @functools.cached_property
    def mean_excess(self) -> float:
        """The mean excess of a uniform ranking, which is half that of the reversed one."""
        weights = 2.0 * np.arange(self.n_items) - (self.n_items - 1)
        return float(weights @ (self.ascending - self.ascending[0]))

    @functools.cached_property
    def excess_variance(self) -> float:
        """The variance of the excess of a uniform ranking."""
        return float(self.ascending.var()) * self.n_items**2 * (self.n_items + 1) / 3

    def near_uniform(self, eta: Any) -> tuple[Any, Any]:
        """The log of the total of exp(-eta * excess), and the mean excess, to third order."""
        mean, drop = self.mean_excess, eta * self.excess_variance
        return math.lgamma(self.n_items + 1) - eta * (mean - drop / 2), mean - drop

    @functools.cached_property
    def placement_excess(self) -> np.ndarray:
        """A (rank, group) matrix >= 0 whose sum along any ranking is its excess."""
        first = np.cumsum(self.sizes) - self.sizes
        passed = np.append(0.0, np.cumsum(self.ascending[1:] + self.ascending[:-1]))
        moves = first - np.arange(self.n_items)[:, None]
        return np.maximum(2.0 * moves * self.values - (passed[first] - passed[:, None]), 0.0)


def sorted_centre(rho0: ArrayLike) -> Centre:
    """The ``Centre`` of rho0. The latest few are kept."""
    return _centre(np.asarray(rho0, dtype=float).tobytes())


@functools.lru_cache(maxsize=8)
def _centre(data: bytes) -> Centre:
    return Centre(np.frombuffer(data))
