"""The Jeffreys and Z* priors of a precision: their masses, quantiles and gradients."""

import functools

import numpy as np
from scipy.special import gammaln, logsumexp

from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mallows.extended import extended_curve, extended_moments

# Both densities are analytic in log theta and vanish at both ends, so the trapezoid rule
# converges geometrically.
_STEP = 1 / 256


class LogGridLaw:
    """A law of theta > 0, from its unnormalised log density on an even grid of log theta."""

    def __init__(self, log_theta: np.ndarray, log_density: np.ndarray) -> None:
        log_weights = log_density + log_theta + np.log(_STEP)
        self.log_theta = log_theta
        self.log_mass = float(logsumexp(log_weights))
        weights = np.exp(log_weights - self.log_mass)
        self._cdf = np.cumsum(weights) - weights / 2

    def quantile(self, probability: np.ndarray | float) -> np.ndarray:
        return np.exp(np.interp(probability, self._cdf, self.log_theta))


@functools.lru_cache(maxsize=32)
def jeffreys_law(distance: Distance, n_items: int) -> LogGridLaw:
    """The density proportional to the standard deviation of the distance."""
    log_theta = np.arange(-36, 4.5, _STEP)
    return LogGridLaw(log_theta, distance.normaliser(n_items).log_variance(np.exp(log_theta)) / 2)


def zstar_law(rho0: np.ndarray) -> LogGridLaw:
    """The density of eta proportional to Z*(eta, rho0), for a rho0 that is not a ranking."""
    return _zstar_law(tuple(np.sort(rho0)))


@functools.lru_cache(maxsize=32)
def _zstar_law(centre: tuple[float, ...]) -> LogGridLaw:
    rho0 = np.array(centre)
    n, curve = len(rho0), extended_curve(rho0)
    nearest, mean, variance = _distance_moments(rho0)
    cell = int(np.floor(np.log(1e-3 / mean)))
    # So near zero, two cumulants give log Z* to 1e-10.
    log_eta = [np.arange(cell - 20, cell, _STEP)]
    eta = np.exp(log_eta[0])
    log_z = [gammaln(n + 1) - eta * mean + eta**2 * variance / 2]
    # The mass beyond eta is at most Z*(eta) / nearest, and the total at least n! / mean.
    while log_z[-1][-1] - np.log(nearest) > gammaln(n + 1) - np.log(mean) - 23:
        log_eta.append(np.arange(cell, cell + 1, _STEP))
        log_z.append(curve.log_z(np.exp(log_eta[-1])))
        cell += 1
    return LogGridLaw(np.concatenate(log_eta), np.concatenate(log_z))


def zstar_log_mass_gradient(rho0: np.ndarray) -> np.ndarray:
    """The gradient in rho0 of ``zstar_law(rho0).log_mass``."""
    law, stride = zstar_law(rho0), 96
    gradient = np.zeros(len(rho0))
    for log_eta in law.log_theta[10 * round(1 / _STEP) :: stride]:
        log_z, _, mean_ranks = extended_moments(np.exp(log_eta), rho0)
        gradient += 2 * np.exp(log_z + 2 * log_eta - law.log_mass) * (mean_ranks - rho0)
    return gradient * stride * _STEP


def zstar_guess(rho0: np.ndarray) -> float:
    """A typical eta, without computing Z*."""
    return len(rho0) / _distance_moments(rho0)[1]


def _distance_moments(rho0: np.ndarray) -> tuple[float, float, float]:
    """The least |rho - rho0|^2, and its mean and variance for a uniform rho."""
    n = len(rho0)
    ranks = np.arange(1, n + 1)
    spread, own_spread = n * ranks.var(), n * rho0.var()
    nearest = ((np.sort(rho0) - ranks) ** 2).sum()
    return nearest, spread + own_spread, 4 * spread * own_spread / (n - 1)
