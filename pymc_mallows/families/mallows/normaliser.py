"""log Z of one distance and one number of items, as a smooth table over log theta."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.numerics.curve import Curve, CurveTable
from pymc_mallows.numerics.jit import jit_methods, kernel

# Below e^-45 the law is uniform to rounding. Above e^4 only the rankings next to the consensus
# count, so log Z is 0 and the logs of the mean and the variance are linear in theta.
_CELLS = np.arange(-45, 4)
SMALLEST, LARGEST = math.exp(-45 + 1e-9), math.exp(4 - 1e-9)


@jit_methods
class NormaliserTable(NamedTuple):
    """log Z for compiled code."""

    curve: CurveTable

    def log_z(self, theta: float) -> float:
        return self.column(theta, 0)

    def mean(self, theta: float) -> float:
        return math.exp(self.column(theta, 1))

    def column(self, theta: float, column: int) -> float:
        inside = min(theta, LARGEST) if theta > SMALLEST else SMALLEST
        return self.curve.at(math.log(inside), column)


@kernel
def log_z_or_mean(table: NormaliserTable, theta: np.ndarray, mean: bool) -> np.ndarray:
    """log Z, or the mean distance, for a vector of theta."""
    values = np.empty(len(theta))
    for i in range(len(theta)):
        if i and theta[i] == theta[i - 1]:  # as in theta[group]
            values[i] = values[i - 1]
        else:
            values[i] = table.mean(theta[i]) if mean else table.log_z(theta[i])
    return values


class Normaliser:
    """log Z and the moments of the distance, for arrays of theta >= 0."""

    def __init__(self, cumulants: Callable[[np.ndarray], np.ndarray]) -> None:
        self._cumulants = cumulants
        # With many items, a law can turn from uniform to sharp within 1% of one theta.
        self.curve = Curve(self._columns, 3, most_pieces=512)

    def log_z(self, theta: ArrayLike) -> np.ndarray:
        return self._column(theta, 0)

    def mean(self, theta: ArrayLike) -> np.ndarray:
        """The expected distance, which is -d log Z / d theta."""
        return np.exp(self._log_moment(theta, 1))

    def log_variance(self, theta: ArrayLike) -> np.ndarray:
        """The log of the variance of the distance, which is d^2 log Z / d theta^2."""
        return self._log_moment(theta, 2)

    @functools.cached_property
    def table(self) -> NormaliserTable:
        self.curve.cover(_CELLS)
        return NormaliserTable(self.curve.table)

    def _columns(self, log_theta: np.ndarray) -> np.ndarray:
        cumulants = self._cumulants(np.exp(log_theta))
        return np.column_stack([cumulants[:, 0], np.log(cumulants[:, 1:])])

    def _column(self, theta: ArrayLike, column: int) -> np.ndarray:
        inside = np.fmin(np.fmax(theta, SMALLEST), LARGEST, dtype=float)
        return self.curve(np.log(inside).ravel())[:, column].reshape(inside.shape)

    def _log_moment(self, theta: ArrayLike, column: int) -> np.ndarray:
        value, excess = self._column(theta, column), np.fmax(np.subtract(theta, LARGEST), 0.0)
        if excess.any():
            value = value + excess * np.diff(self._column([LARGEST - 1, LARGEST], column))[0]
        return value
