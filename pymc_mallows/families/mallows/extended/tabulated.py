"""log Z* of one rho0, as a smooth function of eta."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended.centre import Centre, sorted_centre
from pymc_mallows.families.mallows.extended.law import log_total
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS
from pymc_mallows.families.mallows.normaliser import Normaliser

_SMOOTHNESS = 8


class ExtendedCurve:
    """log Z* and the mean distance, for arrays of eta >= 0.

    Values on a fixed grid in log eta are computed when first needed. Between two nodes the curve
    passes gently from the polynomial through one's neighbours to that through the other's, so it
    is smooth even where the values carry sampling noise, and ``mean`` is its exact slope.
    """

    def __init__(self, centre: Centre) -> None:
        self._centre = centre
        exact = centre.n_items <= EXACT_ITEMS or centre.n_states <= 2**17
        self._step, self._reach = (1 / 8, 6) if exact else (1 / 4, 3)
        self._offsets = np.arange(-self._reach, self._reach + 1)
        self._to_powers = np.linalg.inv(np.vander(self._offsets / self._reach, increasing=True))
        self._polynomial = functools.cache(self._fit)
        self._value = functools.cache(lambda node: log_total(centre, math.exp(node * self._step)))
        # Below the first eta two cumulants are enough. Above the second no swap has any weight.
        gaps = np.diff(centre.values)
        self._span = (
            (1e-4 / math.sqrt(centre.excess_variance), 25 / max(gaps.min(), 1e-280))
            if len(gaps)
            else (math.inf, math.inf)
        )

    def log_z(self, eta: ArrayLike) -> np.ndarray:
        return self.log_total(eta) - np.multiply(eta, self._centre.nearest)

    def log_total(self, eta: ArrayLike) -> np.ndarray:
        """log Z* without the factor of the nearest ranking, which swamps it at large eta."""
        return self._totals(eta)[0]

    def mean(self, eta: ArrayLike) -> np.ndarray:
        """The expected distance, which is -d log Z* / d eta."""
        return self._totals(eta)[1] + self._centre.nearest

    def _totals(self, eta: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The log of the total weight, and the mean, of the excess."""
        eta = np.fmin(np.fmax(eta, 0.0, dtype=float), min(self._span[1], 1e290))
        total, mean = map(np.array, self._centre.near_uniform(np.minimum(eta, self._span[0])))
        if (tabulated := eta > self._span[0]).any():
            total[tabulated], slope = self._interpolate(np.log(eta[tabulated]) / self._step)
            mean[tabulated] = np.maximum(-slope / (self._step * eta[tabulated]), 0.0)
        return total, np.where(eta < self._span[1], mean, 0.0)

    def _interpolate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value and the slope at points of the grid's scale."""
        nodes, index = np.unique(np.floor(x), return_inverse=True)
        t, sides = x - nodes[index], []
        for side in (0, 1):
            series = np.array([self._polynomial(int(node) + side) for node in nodes]).T
            u, value, slope = (t - side) / self._reach, np.zeros(len(x)), np.zeros(len(x))
            for term in series[::-1]:
                value, slope = value * u + term[index], slope * u + value
            sides.append(np.array([value, slope / self._reach]))
        gap, k = sides[1] - sides[0], _SMOOTHNESS
        value, slope = sides[0] + special.betainc(k, k, t) * gap
        return value, slope + gap[0] * (t * (1 - t)) ** (k - 1) / special.beta(k, k)

    def _fit(self, node: int) -> np.ndarray:
        values = np.array([self._value(node + offset) for offset in self._offsets.tolist()])
        series = self._to_powers @ (values - values[self._reach])
        series[0] = values[self._reach]
        return series


def extended_curve(rho0: ArrayLike) -> ExtendedCurve | Normaliser:
    """The curve of rho0. The latest few are kept, and permutations of one rho0 share theirs."""
    return _curve(np.sort(np.asarray(rho0, dtype=float)).tobytes())


def log_total_curve(rho0: ArrayLike) -> Callable[[ArrayLike], np.ndarray]:
    """The log of the sum over all rankings of exp(-eta * excess), as a function of eta."""
    curve = extended_curve(rho0)
    return curve.log_z if isinstance(curve, Normaliser) else curve.log_total


@functools.lru_cache(maxsize=32)
def _curve(ascending: bytes) -> ExtendedCurve | Normaliser:
    centre = sorted_centre(np.frombuffer(ascending))
    if centre.is_vertex:
        return get_distance("spearman").normaliser(centre.n_items)
    return ExtendedCurve(centre)
