"""log Z* of one rho0, as a smooth function of eta."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.permutations.curve import Curve
from pymc_mallows.permutations.distances import get_distance
from pymc_mallows.permutations.extended.centre import Centre, sorted_centre
from pymc_mallows.permutations.extended.law import solution
from pymc_mallows.permutations.extended.pruned import EXACT_ITEMS
from pymc_mallows.permutations.normaliser import Normaliser


class ExtendedCurve:
    """log Z* and the mean distance for arrays of eta >= 0, tabulated where they are asked for."""

    def __init__(self, centre: Centre) -> None:
        self._centre = centre
        exact = centre.n_items <= EXACT_ITEMS
        nodes, atol = (14, 1e-9) if exact else (7, 0.2)
        self._curve = Curve(self._columns, 2, nodes=nodes, rtol=0.0 if exact else 0.0, atol=atol)

    def log_z(self, eta: ArrayLike) -> np.ndarray:
        return self._column(eta, 0) - np.multiply(eta, self._centre.nearest)

    def mean(self, eta: ArrayLike) -> np.ndarray:
        """The expected distance, which is -d log Z* / d eta."""
        inside = np.clip(eta, 1e-20, 1e20)
        return self._centre.nearest + self._column(eta, 1) / inside

    def _column(self, eta: ArrayLike, column: int) -> np.ndarray:
        inside = np.clip(np.asarray(eta, float), 1e-20, 1e20)
        return self._curve(np.log(inside).ravel())[:, column].reshape(inside.shape)

    def _columns(self, log_eta: np.ndarray) -> np.ndarray:
        rows, centre = [], self._centre
        for eta in np.exp(log_eta):
            solved = solution(centre, eta)
            rows.append(
                (
                    solved.log_total,
                    eta * np.vdot(solved.placements(centre), centre.placement_excess),
                )
            )
        return np.array(rows)


def extended_curve(rho0: ArrayLike) -> ExtendedCurve | Normaliser:
    """The curve of rho0. The latest few are kept, and permutations of one rho0 share theirs."""
    return _curve(sorted_centre(np.sort(rho0)))


@functools.lru_cache(maxsize=32)
def _curve(centre: Centre) -> ExtendedCurve | Normaliser:
    if centre.is_vertex:
        return get_distance("spearman").normaliser(centre.n_items)
    return ExtendedCurve(centre)
