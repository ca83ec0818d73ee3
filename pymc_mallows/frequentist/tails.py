"""Tail probabilities of sums of counts, as logarithms that stay accurate far past underflow."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, optimize, special, stats


def log_total(logs: ArrayLike) -> float:
    """log(sum(exp(logs))), without the overhead of SciPy's, which dominates on short arrays."""
    logs = np.asarray(logs)
    top = logs.max(initial=-np.inf)
    return float(top + np.log(np.exp(logs - top).sum())) if top > -np.inf else -np.inf


def log_geometric(phi: float, top: int) -> np.ndarray:
    """The log probabilities of 0, ..., top when each is phi times as likely as the last."""
    logs = np.arange(top + 1) * np.log(phi)
    return logs - log_total(logs)


def log_binomial_tail(count: ArrayLike, trials: ArrayLike, log_rate: ArrayLike) -> np.ndarray:
    """log P(Binomial(trials, rate) >= count). The arguments broadcast."""
    count, trials, log_rate = np.broadcast_arrays(np.atleast_1d(count), trials, log_rate)
    logs = np.where(count <= 0, 0.0, -np.inf)
    inside = (count > 0) & (count <= trials)
    a, b, log_rate = count[inside] * 1.0, (trials - count)[inside] + 1.0, log_rate[inside]
    tail = special.betainc(a, b, np.exp(log_rate))
    far = tail < 1e-250
    values = np.log(np.where(far, 1.0, tail))
    if far.any():
        values[far] = _log_far_beta(a[far], b[far], log_rate[far])
    logs[inside] = values
    return logs


def _log_far_beta(a: np.ndarray, b: np.ndarray, log_x: np.ndarray) -> np.ndarray:
    """The incomplete beta's continued fraction, which converges at once this far from the mean."""
    x, fraction = np.exp(log_x), np.ones(len(a))
    for m in range(10, 0, -1):
        fraction = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / fraction
        fraction = 1 - (a + m - 1) * (a + b + m - 1) * x / (
            (a + 2 * m - 2) * (a + 2 * m - 1) * fraction
        )
    return a * log_x + b * np.log1p(-x) - special.betaln(a, b) - np.log(a * fraction)


def log_binomial_pmf(trials: int, rate: float) -> np.ndarray:
    """The log probabilities of 0, ..., trials."""
    return stats.binom.logpmf(np.arange(trials + 1), trials, rate)


def spectrum_power(spectrum: np.ndarray, copies: int) -> np.ndarray:
    """The spectrum of a sum of copies. Most of it vanishes, and complex powers are slow."""
    matters = spectrum.real**2 + spectrum.imag**2 >= 1e-60 ** (1 / copies)
    return np.power(spectrum, copies, out=np.zeros_like(spectrum), where=matters)


class _Window(NamedTuple):
    """P(S = u) = exp(log_scale - tilt * (u - centre)) * density[u - start]."""

    tilt: float
    centre: int
    log_scale: float
    start: int
    density: np.ndarray

    def resolves(self, total: int) -> bool:
        """Whether the density at ``total`` stands well clear of the FFT's rounding noise."""
        place = total - self.start
        return 0 <= place < len(self.density) and self.density[place] > 1e-2 * self.density.max()

    def log_tail(self, total: int) -> float:
        place = total - self.start
        side = self.density[place:] if self.tilt >= 0 else self.density[:place][::-1]
        steps = np.arange(min(len(side), int(50 / max(abs(self.tilt), 1e-9)) + 1))
        mass = max(side[steps] @ np.exp(-abs(self.tilt) * (steps + (self.tilt < 0))), 1e-300)
        log_side = min(self.log_scale - self.tilt * (total - self.centre) + np.log(mass), 0.0)
        return float(log_side if self.tilt >= 0 else np.log1p(-min(np.exp(log_side), 1 - 1e-16)))


class SumLaw:
    """The law of a sum of independent counts: ``copies[i]`` from row i of ``log_pmfs``.

    A tail is computed by FFT under the exponential tilt that moves the mean to it, where rounding
    noise is small beside the probabilities that matter. The cost grows as the standard deviation.
    """

    def __init__(self, log_pmfs: ArrayLike, copies: ArrayLike) -> None:
        self._log_pmfs, self._copies = np.atleast_2d(log_pmfs), np.atleast_1d(copies)
        self._values = np.arange(self._log_pmfs.shape[1])
        possible = np.isfinite(self._log_pmfs)
        self._largest = self._values[-1] - possible[:, ::-1].argmax(axis=1)
        self.low = int(self._copies @ possible.argmax(axis=1))
        self.high = int(self._copies @ self._largest)
        self._windows: deque[_Window] = deque(maxlen=4)

    def log_tail(self, total: int) -> float:
        """log P(S >= total)."""
        if total <= self.low or total > self.high:
            return 0.0 if total <= self.low else -np.inf
        if total == self.high:
            return float(self._copies @ self._log_pmfs[np.arange(len(self._copies)), self._largest])
        for window in tuple(self._windows):
            if window.resolves(total):
                return window.log_tail(total)
        tilt = self._tilt_to(total)
        if tilt < 0 and self._copies @ self._tilted(tilt)[1] - tilt * total < -750:
            return 0.0  # by Chernoff's bound, the other tail underflows
        window = self._window(tilt)
        self._windows.append(window)
        return window.log_tail(total)

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """The totals that hold all but a negligible part of the law, and their probabilities."""
        window = self._window(0.0)
        return window.start + np.arange(len(window.density)), window.density

    def _tilted(self, tilt: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's tilted probabilities, and the log of its moment generating function."""
        logs = self._log_pmfs + tilt * self._values
        top = logs.max(axis=1)
        weights = np.exp(logs - top[:, None])
        totals = weights.sum(axis=1)
        return weights / totals[:, None], top + np.log(totals)

    def _tilt_to(self, total: int) -> float:
        def excess(tilt: float) -> float:
            return self._copies @ (self._tilted(tilt)[0] @ self._values) - total

        reach = 1.0
        while excess(-reach) > 0 or excess(reach) < 0:
            reach *= 4
        return optimize.brentq(excess, -reach, reach, xtol=1e-9)

    def _window(self, tilt: float) -> _Window:
        pmfs, log_mgfs = self._tilted(tilt)
        means = pmfs @ self._values
        variances = (pmfs * (self._values - means[:, None]) ** 2).sum(axis=1)
        centre = round(self._copies @ means)
        # By Bernstein's inequality, under 1e-20 of the mass lies further out.
        reach = int(10 * np.sqrt(self._copies @ variances) + 32 * self._values[-1])
        start, stop = max(centre - reach, self.low), min(centre + reach, self.high) + 1
        length = fft.next_fast_len(max(stop - start, len(self._values)), real=True)
        spectrum = np.ones(length // 2 + 1, complex)
        for pmf, copies in zip(pmfs, self._copies, strict=True):
            spectrum *= spectrum_power(fft.rfft(pmf, length), copies) if copies else 1
        density = np.roll(fft.irfft(spectrum, length), -start)[: stop - start]
        log_scale = self._copies @ log_mgfs - tilt * centre
        return _Window(tilt, centre, log_scale, start, np.maximum(density, 0))
