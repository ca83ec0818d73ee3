"""The posterior of theta, with the consensus summed out.

The sum over rankings is costly, and out of reach at small theta for many items, but it is smooth.
So it is interpolated, on pieces that are added only where the posterior turns out to have mass.
The rest of the density is cheap and may be rough, such as a uniform prior, and gets a fine mesh.
"""

import functools
import math

import numpy as np
from numpy.polynomial import Chebyshev

from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.extended.centre import sorted_centre
from pymc_mallows.models.conjugate import Conjugate
from pymc_mallows.numerics.quadrature import (
    DEPTH,
    Function,
    Mesh,
    explore,
    gauss_rule,
    is_peak,
    span,
)

_SCAN = np.arange(-50, 40.01, 1 / 8)  # log theta
_DEGREE = 10


class KnownTheta:
    """The same interface, for a theta that is given."""

    def __init__(self, model: Conjugate, theta: float) -> None:
        self.nodes, self.weights, self.mean, self.sd = np.array([theta]), np.ones(1), theta, 0.0
        self._model = model
        model.solve(theta)  # which refuses a posterior that is too wide

    @property
    def log_mass(self) -> float:
        model, theta = self._model, self.mean
        return model.log_total(theta) - float(model.log_z(theta) + model.log_prior_total(theta))

    def quantile(self, probability: np.ndarray) -> np.ndarray:
        return np.full(np.shape(probability), self.mean)

    def draw_given(self, rng: np.random.Generator, rankings: np.ndarray) -> np.ndarray:
        return np.full(len(rankings), self.mean)


class ThetaPosterior:
    """Its moments, and ``nodes`` and ``weights`` that average the consensus over it.

    ``log_prior`` is a log density of theta, and None is the unnormalised Z* prior, whose factor
    cancels. ``typical`` is a theta that the prior allows.
    """

    def __init__(self, model: Conjugate, log_prior: Function | None, typical: float = 1.0) -> None:
        self._model, density = model, functools.partial(self._log_density, log_prior)
        # The sum is a polynomial to high order below this theta, and smooth in log theta above.
        self._shift = 1 / ((model.n_assessors + model.n0) * len(model.rho0) ** 2)
        self._pieces: list[Chebyshev] = []
        self._mesh = mesh = self._find_mesh(density, np.union1d(_SCAN, math.log(typical)))
        self.log_mass, theta = mesh.log_mass, np.exp(mesh.points)
        self.mean, self.sd = self._moments(density)
        self.theta = theta.ravel()
        self.density = np.exp(mesh.log_density - mesh.log_mass).ravel() / self.theta
        self.nodes, self.weights = self._reduce(self.theta, mesh.weights.ravel())

    def quantile(self, probability: np.ndarray) -> np.ndarray:
        return np.exp(self._mesh.quantile(probability))

    def draw_given(self, rng: np.random.Generator, rankings: np.ndarray) -> np.ndarray:
        """A theta for each consensus, from its conditional law."""
        edges, masses = self._mesh.edges, self._mesh.weights.sum(axis=1)
        theta = np.exp((edges[1:] + edges[:-1]) / 2)
        with np.errstate(divide="ignore"):
            base = np.log(masses) - self._interpolated(theta)
        slopes, index = np.unique(self._model.energy_terms(rankings)[1], return_inverse=True)
        groups = np.split(index.argsort(kind="stable"), np.bincount(index).cumsum()[:-1])
        draws = rng.random(len(rankings))
        for slope, rows in zip(slopes, groups, strict=True):
            logs = base - slope * theta
            below = np.concatenate([[0], np.exp(logs - logs.max()).cumsum()])
            draws[rows] = np.interp(draws[rows] * below[-1], below, edges)
        return np.exp(draws)

    def _find_mesh(self, density: Function, x: np.ndarray) -> Mesh:
        x, y = explore(density, x)
        if y.max() == -np.inf:
            raise RankingError("theta_prior gives no weight to any theta from 1e-21 to 1e17.")
        # The rankings other than the mode can raise a lesser peak by up to log n!.
        rivals = is_peak(y) & (y > y.max() - DEPTH - math.lgamma(len(self._model.rho0) + 1))
        low, high = span(x, rivals | (y > y.max() - DEPTH))
        while self._cover(low, high):
            x, y = explore(density, x)
            low, high = span(x, y > y.max() - DEPTH)
        # The mean and the variance reach further up, though the consensus no longer changes.
        top = max(high, span(x, y + 2 * x > (y + 2 * x).max() - DEPTH)[1])
        self._cover(low, top)
        core = span(x, y > y.max() - DEPTH / 2)
        edges = np.union1d(x[(x >= low) & (x <= top)], np.linspace(*core, 300))
        rough = Mesh(density, edges, open_below=low == x[0])
        edges = np.union1d(edges, rough.quantile(np.arange(1, 200) / 200))
        return Mesh(density, edges, open_below=low == x[0])

    def _log_density(self, log_prior: Function | None, x: np.ndarray) -> np.ndarray:
        """Of log theta. Beyond the pieces, the costly factors keep the values at their ends."""
        model, theta = self._model, np.exp(x)
        log_density, near = x - model.least_energy(theta), np.zeros_like(theta)
        if self._pieces:
            near = np.clip(theta, *np.maximum(np.exp(self._covered()) - self._shift, 0))
            log_density += self._interpolated(near) + model.least_energy(near)
        log_density -= model.log_z(theta)
        if log_prior is None:
            return log_density - theta * model.n0 * sorted_centre(model.rho0).nearest
        return log_density + log_prior(theta) - model.log_prior_total(near)

    def _covered(self) -> tuple[float, float]:
        return self._pieces[0].domain[0], self._pieces[-1].domain[1]

    def _cover(self, low: float, high: float) -> bool:
        """Make the pieces span these values of log theta. Returns whether any was added."""
        floor = math.log(self._shift)
        start, end = np.logaddexp([low, high], floor)
        margin = min((end - start) / 10, 0.1) + 1e-9  # so that the span does not creep
        wanted = max(start - margin, floor), end + margin
        if not self._pieces:
            self._pieces = self._fit(*wanted)
            return True
        first, last = self._covered()
        if start < first:
            self._pieces = self._fit(wanted[0], first) + self._pieces
        if end > last:
            self._pieces += self._fit(last, wanted[1])
        return start < first or end > last

    def _fit(self, start: float, end: float) -> list[Chebyshev]:
        """Series in log(theta + shift). The least theta comes first, so a refusal is quick."""
        if end - start <= 1.5:
            piece = Chebyshev.interpolate(
                lambda u: np.vectorize(self._model.log_total, [float])(np.exp(u) - self._shift),
                _DEGREE,
                [start, end],
            )
            allowed = 1e-6 + 1e-12 * np.abs(piece.coef).max()
            if np.abs(piece.coef[-2:]).max() <= allowed or end - start < 1e-9:
                return [piece]
        middle = (start + end) / 2
        return self._fit(start, middle) + self._fit(middle, end)

    def _locate(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u = np.log(theta + self._shift)
        return u, np.searchsorted([piece.domain[0] for piece in self._pieces[1:]], u)

    def _interpolated(self, theta: np.ndarray) -> np.ndarray:
        values, index = self._locate(theta)
        for i in np.unique(index):
            values[index == i] = self._pieces[i](values[index == i])
        return values

    def _moments(self, density: Function) -> tuple[float, float]:
        """The mean and the standard deviation, which a heavy tail makes infinite."""
        weights, theta = self._mesh.weights, np.exp(self._mesh.points)
        mean = float(np.vdot(weights, theta))
        sd = math.sqrt(np.vdot(weights, (theta - mean) ** 2))
        if self._mesh.edges[-1] < _SCAN[-1]:
            return mean, sd
        before, last = density(_SCAN[-1] - np.array([1.0, 0.0]))
        decay = before - last - 1e-6
        return mean if decay > 1 else math.inf, sd if decay > 2 else math.inf

    def _reduce(self, theta: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A Gauss rule on each piece, with more nodes where there is more mass."""
        (u, index), rules = self._locate(theta), []
        for i, mass in enumerate(np.bincount(index, weights)):
            if mass > 1e-12:
                size = math.ceil((math.log10(mass) + 12) / 2)
                rules.append(gauss_rule(u[index == i], weights[index == i], size))
        nodes, shares = map(np.concatenate, zip(*rules, strict=True))
        return np.maximum(np.exp(nodes) - self._shift, 0), shares / shares.sum()
