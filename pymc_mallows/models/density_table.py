"""A distribution of theta that has no name, such as a ``pm.CustomDist``, stored as a table.

The table holds the log density at some values of log theta, and is linear between them.
"""

from collections.abc import Callable

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from pymc_mallows.summaries.arguments import StoredDistribution

NAME = "table of the log density"
TOLERANCE = 1e-3  # of the log density, and as a share of its depth below the bulk
_MASS_TOLERANCE = 0.01
_FIRST_POINTS = np.arange(-48, 39.01, 1 / 8)  # log theta, for theta from 1e-21 to 1e17
_NARROWEST = 1e-9  # interval in log theta, which then holds a jump
_MOST_POINTS = 10_000


def tabulate(
    log_density: Callable[[np.ndarray], np.ndarray], typical: float
) -> StoredDistribution | None:
    """Halve each interval until the table is right at its middle.

    None if that takes too many points, or if the table's mass is not 1. The density is then not
    normalised, or has a peak that the table may have missed.
    """
    points = np.union1d(_FIRST_POINTS, np.log(typical))
    values = log_density(np.exp(points))
    while len(points) <= _MOST_POINTS and np.isfinite(values.max()):
        middles = (points[:-1] + points[1:]) / 2
        exact = log_density(np.exp(middles))
        depth = ((values + points).max() - (exact + middles)).clip(min=0)
        is_wrong = ~_is_close((values[:-1] + values[1:]) / 2, exact, depth)
        is_wrong |= np.isfinite(values[:-1]) != np.isfinite(values[1:])  # an end of the support
        halved = np.flatnonzero(is_wrong & (np.diff(points) > _NARROWEST))
        if not len(halved):
            return _store(points, values)
        points = np.insert(points, halved + 1, middles[halved])
        values = np.insert(values, halved + 1, exact[halved])
    return None


def to_distribution(stored: StoredDistribution) -> TensorVariable:
    """A ``.dist()`` with the density in a table, and none beyond its ends."""
    points = np.array(stored.parameters["log_theta"], float)
    values = np.fmax(np.array(stored.parameters["log_density"], float), -np.inf)  # None is -inf
    is_table = points.ndim == 1 and points.shape == values.shape and (np.diff(points) > 0).all()
    if not is_table or not _has_unit_mass(points, values):
        raise ValueError("it is not the table of a density")
    is_allowed = np.isfinite(values[:-1]) & np.isfinite(values[1:])  # for each interval
    finite_values = np.where(np.isfinite(values), values, 0.0)
    slopes = np.diff(finite_values) / np.diff(points)
    cumulative = np.append(0, np.cumsum(_interval_masses(points, values)))

    def quantile(probability: np.ndarray | float) -> np.ndarray:
        return np.exp(np.interp(probability * cumulative[-1], cumulative, points))

    def logp(theta: TensorVariable) -> TensorVariable:
        x = pt.log(pt.switch(theta > 0, theta, 1.0))
        interval = pt.clip(pt.searchsorted(points, x.ravel()) - 1, 0, len(slopes) - 1)

        def own(column: np.ndarray) -> TensorVariable:
            return pt.as_tensor(column)[interval].reshape(x.shape, ndim=x.ndim)

        is_inside = (theta > 0) & (x >= points[0]) & (x <= points[-1]) & own(is_allowed)
        return pt.switch(is_inside, own(finite_values) + own(slopes) * (x - own(points)), -np.inf)

    def random(rng: np.random.Generator, size: tuple[int, ...] | None) -> np.ndarray:
        return quantile(rng.random(size))

    def support_point(rv: TensorVariable, size: TensorVariable) -> TensorVariable:
        return pt.full(size if rv.ndim else (), quantile(0.5))

    return pm.CustomDist.dist(logp=logp, random=random, support_point=support_point)


def _is_close(interpolated: np.ndarray, exact: np.ndarray, depth: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        is_near = np.abs(interpolated - exact) <= TOLERANCE * np.maximum(depth, 1)
    return np.where(np.isfinite(exact), is_near, interpolated == exact)


def _store(points: np.ndarray, values: np.ndarray) -> StoredDistribution | None:
    if not _has_unit_mass(points, values):
        return None
    listed = [value if np.isfinite(value) else None for value in values.tolist()]
    return StoredDistribution(NAME, {"log_theta": points.tolist(), "log_density": listed})


def _has_unit_mass(points: np.ndarray, values: np.ndarray) -> bool:
    return bool(abs(_interval_masses(points, values).sum() - 1) < _MASS_TOLERANCE)


def _interval_masses(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By the midpoint rule in log theta."""
    log_heights = values + points
    with np.errstate(over="ignore", invalid="ignore"):
        return np.diff(points) * np.exp((log_heights[:-1] + log_heights[1:]) / 2)
