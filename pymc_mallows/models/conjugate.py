"""The posterior of the consensus at a given theta, which is extended Mallows."""

from dataclasses import dataclass

import numpy as np

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import get_distance
from pymc_mallows.families.mallows.extended.centre import Centre, sorted_centre
from pymc_mallows.families.mallows.extended.lattice import Solution
from pymc_mallows.families.mallows.extended.law import exact_solution
from pymc_mallows.families.mallows.extended.pruned import EXACT_ITEMS
from pymc_mallows.families.mallows.extended.tabulated import log_total_curve


@dataclass(frozen=True, eq=False)
class Conjugate:
    """Complete rankings, and a prior about rho0 with the precision ``eta + n0 * theta``.

    The *energy* of a consensus is theta times its total distance from the rankings, plus the
    prior's precision times its excess over the least distance from rho0.
    """

    mean_ranks: np.ndarray
    n_assessors: int
    rho0: np.ndarray
    n0: float
    eta: float

    def prior_precision[T: (float, np.ndarray)](self, theta: T) -> T:
        return self.eta + self.n0 * theta

    def precision(self, theta: float) -> float:
        """That of the posterior."""
        return self.prior_precision(theta) + self.n_assessors * theta

    def centre(self, theta: float | np.ndarray) -> np.ndarray:
        """That of the posterior, along the last axis. It depends on theta only if eta > 0."""
        own, learnt = np.asarray(self.n0), np.asarray(float(self.n_assessors))
        if self.eta:
            own, learnt = np.asarray(self.eta), learnt * np.asarray(theta)[..., None]
        return self.mean_ranks + own / (own + learnt) * (self.rho0 - self.mean_ranks)

    def mode(self, theta: float | np.ndarray) -> np.ndarray:
        return _ranks(self.centre(theta))

    def energy_terms(self, rankings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The energy of each ranking at theta = 0, and its slope in theta."""
        distance = 2 * (rankings * (rankings - self.mean_ranks)).sum(axis=-1)
        excess = np.maximum(2 * (_ranks(self.rho0) - rankings) @ self.rho0, 0)
        return self.eta * excess, self.n_assessors * np.maximum(distance, 0) + self.n0 * excess

    def least_energy(self, theta: float | np.ndarray) -> np.ndarray:
        start, slope = self.energy_terms(self.mode(theta))
        return start + slope * theta

    def solve(self, theta: float) -> tuple[Solution, Centre]:
        """The law of the consensus, or an error if it is too wide to sum."""
        centre = sorted_centre(self.centre(theta))
        if (solved := exact_solution(centre, self.precision(theta))) is None:
            raise RankingError(
                f"The posterior of these {centre.n_items} items is spread over too many rankings "
                f"to sum exactly, which always works up to {EXACT_ITEMS} items. Use pmm.fit, "
                "which takes the same data and prior."
            )
        return solved, centre

    def log_total(self, theta: float) -> float:
        """The log of the sum over all rankings of exp(-energy)."""
        return self.solve(theta)[0].log_total - float(self.least_energy(theta))

    def log_z(self, theta: float | np.ndarray) -> np.ndarray:
        """The log of the normaliser of all the rankings."""
        return self.n_assessors * get_distance("spearman").normaliser(len(self.rho0)).log_z(theta)

    def log_prior_total(self, theta: float | np.ndarray) -> np.ndarray:
        """The log of the normaliser of the prior's part of the energy."""
        return log_total_curve(self.rho0)(self.prior_precision(np.asarray(theta)))


def _ranks(scores: np.ndarray) -> np.ndarray:
    return scores.argsort(axis=-1, kind="stable").argsort(axis=-1) + 1
