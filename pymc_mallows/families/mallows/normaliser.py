"""log Z of one distance and one number of items, as a smooth table over log theta."""

import functools
import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.numerics.curve import Curve, CurveTable
from pymc_mallows.numerics.jit import jit_methods, kernel

_log = logging.getLogger(__name__)

# The range of log theta in the table. Below it the law is uniform to rounding. Above it only the
# rankings next to the consensus count, so log Z is 0 and the logs of the mean and the variance
# are linear in theta.
_LOG_THETA_START = -45
_LOG_THETA_END = 4
_SMALLEST_THETA = math.exp(_LOG_THETA_START + 1e-9)  # just inside, whichever way the log rounds
_LARGEST_THETA = math.exp(_LOG_THETA_END - 1e-9)

# With many items, a law can turn from uniform to sharp within 1% of one theta.
_MOST_PIECES = 512

# The columns of the table.
_LOG_Z = 0
_LOG_MEAN = 1
_LOG_VARIANCE = 2


@jit_methods
class NormaliserTable(NamedTuple):
    """log Z for compiled code."""

    curve: CurveTable

    def log_z(self, theta: float) -> float:
        return self.column(theta, _LOG_Z)

    def mean(self, theta: float) -> float:
        """The expected distance."""
        return math.exp(self.column(theta, _LOG_MEAN))

    def column(self, theta: float, column: int) -> float:
        """One column at the nearest theta that the table holds. NaN counts as 0."""
        inside = min(theta, _LARGEST_THETA) if theta > _SMALLEST_THETA else _SMALLEST_THETA
        return self.curve.at(math.log(inside), column)


@kernel
def log_z_or_mean(table: NormaliserTable, theta: np.ndarray, mean: bool) -> np.ndarray:
    """log Z, or the mean distance, for a vector of theta."""
    values = np.empty(len(theta))
    for i in range(len(theta)):
        if i > 0 and theta[i] == theta[i - 1]:  # runs are common, as in theta[group]
            values[i] = values[i - 1]
        elif mean:
            values[i] = table.mean(theta[i])
        else:
            values[i] = table.log_z(theta[i])
    return values


class Normaliser:
    """log Z and the moments of the distance, for arrays of theta >= 0.

    Parameters
    ----------
    cumulants
        Maps m values of theta to an (m, 3) array of log Z and the mean and the variance of the
        distance. It must be smooth in theta, and a warning is logged if it proves not to be.
    """

    def __init__(self, cumulants: Callable[[np.ndarray], np.ndarray]) -> None:
        self._cumulants = cumulants
        self._has_warned = False
        self.curve = Curve(self._compute_columns, 3, most_pieces=_MOST_PIECES)

    def log_z(self, theta: ArrayLike) -> np.ndarray:
        return self._column(theta, _LOG_Z)

    def mean(self, theta: ArrayLike) -> np.ndarray:
        """The expected distance, which is -d log Z / d theta."""
        return np.exp(self._log_moment(theta, _LOG_MEAN))

    def log_variance(self, theta: ArrayLike) -> np.ndarray:
        """The log of the variance of the distance, which is d^2 log Z / d theta^2."""
        return self._log_moment(theta, _LOG_VARIANCE)

    @functools.cached_property
    def table(self) -> NormaliserTable:
        """The whole table, for compiled code, which cannot extend it."""
        self.curve.cover(np.arange(_LOG_THETA_START, _LOG_THETA_END))
        self._warn_if_inaccurate()
        return NormaliserTable(curve=self.curve.table)

    def _compute_columns(self, log_theta: np.ndarray) -> np.ndarray:
        log_z, mean, variance = self._cumulants(np.exp(log_theta)).T
        return np.column_stack([log_z, np.log(mean), np.log(variance)])

    def _column(self, theta: ArrayLike, column: int) -> np.ndarray:
        """One column at the nearest theta that the table holds. NaN counts as 0."""
        inside = np.fmin(np.fmax(theta, _SMALLEST_THETA), _LARGEST_THETA, dtype=float)
        values = self.curve.at(np.log(inside).reshape(-1, 1), np.array([column]))
        self._warn_if_inaccurate()
        return values.reshape(inside.shape)

    def _log_moment(self, theta: ArrayLike, column: int) -> np.ndarray:
        """A column that continues in a straight line beyond the table."""
        value = self._column(theta, column)
        beyond = np.fmax(np.subtract(theta, _LARGEST_THETA), 0.0)
        if not beyond.any():
            return value
        before_end, at_end = self._column([_LARGEST_THETA - 1, _LARGEST_THETA], column)
        return value + beyond * (at_end - before_end)

    def _warn_if_inaccurate(self) -> None:
        if not self.curve.converged and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "The table of log Z missed its tolerance, because the cumulants of this distance "
                "are not smooth in theta. log Z and its slope may be inaccurate."
            )
