"""log Z* of one rho0, as a smooth function of eta."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.families.mallows.extended.centre import (
    LARGEST_ETA,
    Centre,
    ExcessCumulants,
    sorted_centre,
)
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS
from pymc_mallows.families.mallows.extended.summation import log_total
from pymc_mallows.families.mallows.normaliser import Normaliser
from pymc_mallows.families.mallows.spearman_series import spearman_normaliser
from pymc_mallows.numerics.blending import BlendedInterpolant


class _Spacing(NamedTuple):
    step: float  # between the nodes, in log eta
    neighbours: int  # on each side of a node, in its polynomial


_FOR_EXACT_VALUES = _Spacing(step=1 / 8, neighbours=6)
_FOR_ESTIMATES = _Spacing(step=1 / 4, neighbours=3)  # which are costly, and too noisy for more
_MOST_EXACT_STATES = 2**17  # a lattice of no more is always summed, however many the items

_NEAR_UNIFORM = 1e-4  # of eta times the excess's standard deviation. Below it a series is enough
_CONCENTRATED = 25  # of eta times the least gap in rho0. Above it no swap has any weight
_LEAST_GAP = 1e-280  # so that dividing by a gap cannot overflow


class ExtendedCurve:
    """log Z* and the mean distance, for arrays of eta >= 0.

    Values on a fixed grid in log eta are computed when first needed. The curve through them is
    smooth even where they carry sampling noise, and ``mean`` is its exact slope.
    """

    def __init__(self, centre: Centre) -> None:
        self._centre = centre
        is_exact = centre.n_items <= EXACT_ITEMS or centre.n_states <= _MOST_EXACT_STATES
        spacing = _FOR_EXACT_VALUES if is_exact else _FOR_ESTIMATES
        self._step = spacing.step
        self._interpolant = BlendedInterpolant(self._log_total_at_node, spacing.neighbours)

        gaps = np.diff(centre.values)
        if len(gaps):
            self._near_uniform_eta = _NEAR_UNIFORM / math.sqrt(centre.excess_variance)
            self._concentrated_eta = _CONCENTRATED / max(gaps.min(), _LEAST_GAP)
        else:  # all the items tie, so the law is uniform at every eta
            self._near_uniform_eta = math.inf
            self._concentrated_eta = math.inf

    def log_z(self, eta: ArrayLike) -> np.ndarray:
        return self.log_total(eta) - np.multiply(eta, self._centre.least_distance)

    def log_total(self, eta: ArrayLike) -> np.ndarray:
        """log Z* without the factor of the nearest ranking, which swamps it at large eta."""
        return self._cumulants(eta).log_total

    def mean(self, eta: ArrayLike) -> np.ndarray:
        """The expected distance, which is -d log Z* / d eta."""
        return self._cumulants(eta).mean + self._centre.least_distance

    def _cumulants(self, eta: ArrayLike) -> ExcessCumulants[np.ndarray]:
        eta = np.fmin(np.fmax(eta, 0.0, dtype=float), min(self._concentrated_eta, LARGEST_ETA))
        series = self._centre.near_uniform(np.minimum(eta, self._near_uniform_eta))
        total = np.array(series.log_total)
        mean = np.array(series.mean)
        tabulated = eta > self._near_uniform_eta
        if tabulated.any():
            found = self._interpolant(np.log(eta[tabulated]) / self._step)
            total[tabulated] = found.value
            mean[tabulated] = np.maximum(-found.slope / (self._step * eta[tabulated]), 0.0)
        return ExcessCumulants(
            log_total=total, mean=np.where(eta < self._concentrated_eta, mean, 0.0)
        )

    def _log_total_at_node(self, node: int) -> float:
        return log_total(self._centre, math.exp(node * self._step))


def extended_curve(rho0: ArrayLike) -> ExtendedCurve | Normaliser:
    """The curve of rho0. The latest few are kept, and permutations of one rho0 share theirs."""
    return _cached_curve(np.sort(np.asarray(rho0, dtype=float)).tobytes())


def extended_log_total(eta: ArrayLike, rho0: ArrayLike) -> np.ndarray:
    """The log of the sum over all rankings of exp(-eta * excess), from the curve of rho0."""
    curve = extended_curve(rho0)
    if isinstance(curve, Normaliser):  # rho0 is a ranking, so the excess is the whole distance
        return curve.log_z(eta)
    return curve.log_total(eta)


@functools.lru_cache(maxsize=32)
def _cached_curve(ascending: bytes) -> ExtendedCurve | Normaliser:
    centre = sorted_centre(np.frombuffer(ascending))
    if centre.is_vertex:
        return spearman_normaliser(centre.n_items)
    return ExtendedCurve(centre)
