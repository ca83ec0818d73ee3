"""Bounds on P(sum_b z^X_b <= threshold), z = phi^2, for independent binomial counts X_b.

Each term is rounded to a grid: down for an upper bound, and up for a lower one. Everything is a
logarithm, and a pair of bounds is the array (lower, upper).
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, optimize, special

from pymc_mallows.frequentist.tails import log_binomial_pmf, log_total

_ROUNDING = 1e-9  # the relative allowance for floating-point error
_OUTWARDS = np.log1p([-_ROUNDING, _ROUNDING])


class Term:
    """The law of one count."""

    def __init__(self, trials: int, rate: float) -> None:
        logs = log_binomial_pmf(trials, rate)
        self.log_pmf = logs - log_total(logs)
        self.log_tail = np.logaddexp.accumulate(self.log_pmf[::-1])[::-1]


type Terms = Sequence[tuple[Term, int]]  # each law, and how many counts follow it


class Grid:
    """The terms z^(X - origin) / exp(log_threshold), in whole cells of which ``size`` make 1."""

    def __init__(self, phi: float, n_terms: int, log_threshold: float, origin: int = 0) -> None:
        self.size = int(np.clip(2 ** np.ceil(np.log2(512 * n_terms)), 2**14, 2**17))
        self._log_z, self._log_threshold, self._origin = 2 * np.log(phi), log_threshold, origin

    def cells(self, counts: np.ndarray | int, upper: bool) -> np.ndarray:
        logs = (counts - self._origin) * self._log_z - self._log_threshold
        exact = self.size * np.exp(np.clip(logs, -50, 1))
        rounded = np.floor(exact * (1 - _ROUNDING)) if upper else np.ceil(exact * (1 + _ROUNDING))
        return rounded.astype(np.int64)

    def bound(self, terms: Terms, upper: bool, least: int = 0, used: int = 0) -> float:
        """log P(no count is under ``least``, and the terms fit beside ``used`` cells)."""
        terms, room = [(term, copies) for term, copies in terms if copies], self.size - used
        if room < 0 or not terms:
            return -np.inf if room < 0 else 0.0
        trials = len(terms[0][0].log_pmf) - 1
        # Counts before the first are too large a term; those from the last on are under one cell.
        reach = (self._log_threshold - np.log([1, 2 * self.size])) / self._log_z + self._origin
        first = max(least, int(reach[0]) - 1, 0)
        counts = np.arange(first, min(max(int(reach[1]) + 2, first), trials) + 1)
        cells = self.cells(counts, upper)
        counts, cells = counts[cells <= room], cells[cells <= room]
        if not len(counts):
            return -np.inf
        logs = [np.append(t.log_pmf[counts[:-1]], t.log_tail[counts[-1]]) for t, _ in terms]
        return _log_fit(cells, np.array(logs), np.array([copies for _, copies in terms]), room)


def _log_fit(cells: np.ndarray, logs: np.ndarray, copies: np.ndarray, room: int) -> float:
    """log P(sum <= room), when ``copies[i]`` terms take ``cells`` with log weights ``logs[i]``."""
    room, cells = room - copies.sum() * cells.min(), cells - cells.min()
    if room < 0:
        return -np.inf
    cells, logs = cells[cells <= room], logs[:, cells <= room]

    def excess(tilt: float) -> float:
        return copies @ (special.softmax(logs - tilt * cells, axis=1) @ cells) - room - 0.5

    # Tilting moves the bulk of the sum to the edge of the room, so that nothing there underflows.
    tilt, reach = 0.0, 16 / (room + 1)
    if excess(0.0) > 0:
        while excess(reach) > 0:
            reach *= 4
        tilt = optimize.brentq(excess, 0, reach, xtol=0.01 / (room + 1))
    total, log_scale = np.ones(1), 0.0
    for row, times in zip(logs - tilt * cells, copies, strict=True):
        log_mass = log_total(row)
        log_scale += times * log_mass
        power = np.bincount(cells, np.exp(row - log_mass))
        while times:
            if times % 2:
                total = _convolve(total, power, room)
            if times := times // 2:
                power = _convolve(power, power, room)
    reached = np.flatnonzero(total)
    return log_scale + log_total(np.log(total[reached]) + tilt * reached)


def _convolve(first: np.ndarray, second: np.ndarray, room: int) -> np.ndarray:
    length = len(first) + len(second) - 1
    sparse, dense = sorted((first, second), key=np.count_nonzero)
    places = np.flatnonzero(sparse)
    if len(places) > 100:  # the sums fill the grid, so none that matters is lost in the FFT's noise
        padded = fft.next_fast_len(length, real=True)
        total = fft.irfft(fft.rfft(first, padded) * fft.rfft(second, padded), padded)
    else:
        total = np.zeros(length)
        for place in places:
            total[place : place + len(dense)] += sparse[place] * dense
    return np.maximum(total[: min(length, room + 1)], 0)


def bracket_threshold(terms: Terms, phi: float, log_threshold: float, upper: bool) -> float:
    """One bound on log P(sum_b z^X_b <= exp(log_threshold))."""
    grid = Grid(phi, sum(copies for _, copies in terms), log_threshold)
    return min(grid.bound(terms, upper) + _OUTWARDS[int(upper)], 0.0)


def bracket_observed(counts: np.ndarray, loss: Term, win: Term, phi: float) -> np.ndarray:
    """Both bounds at the observed counts, when one count follows ``loss`` and the rest ``win``.

    The largest terms swamp the rest, so no grid can place the outcomes that share them with the
    data. In those outcomes they cancel exactly, and the rest get a finer grid of their own.
    """
    counts, least = np.sort(counts), 0
    # A hopeless item needs no grid: almost surely, every term is under the observed mean term.
    ample = int(
        np.ceil(
            (log_total(counts * 2 * np.log(phi)) - np.log(len(counts))) / (2 * np.log(phi)) + 1e-6
        )
    )
    if ample < len(win.log_tail):
        surely = loss.log_tail[ample] + (len(counts) - 1) * win.log_tail[ample]
        if surely > -1e-4:
            return np.array([min(surely, 0.0) + _OUTWARDS[0], 0.0])
    settled = np.full(2, -np.inf)
    # The weight of the terms cancelled so far: without the loss among them, and with it.
    weights = np.array([0.0, -np.inf])

    def bounds(
        grid: Grid, weights: np.ndarray, n_terms: int, least: int, cancelled: np.ndarray
    ) -> np.ndarray:
        cases = ([(loss, 1), (win, n_terms - 1)], [(win, n_terms)])
        return np.array([
            log_total([
                weight + grid.bound(terms, upper, least, grid.cells(cancelled, upper).sum())
                for weight, terms in zip(weights, cases, strict=True)
                if weight > -np.inf
            ])
            for upper in (False, True)
        ])  # fmt: skip

    while len(counts):
        smallest, n_terms = int(counts[0]), len(counts)
        repeats = int((counts == smallest).sum())
        grid = Grid(phi, n_terms, log_total((counts - smallest) * 2 * np.log(phi)), smallest)
        everything = bounds(grid, weights, n_terms, least, counts[:0])
        weights = _cancel(weights, n_terms, repeats, loss.log_pmf[smallest], win.log_pmf[smallest])
        shared = bounds(grid, weights, n_terms - repeats, smallest + 1, counts[:repeats])
        total = np.logaddexp(settled, everything)
        width, gain = np.diff(np.exp(np.array([total, shared]) - total[1])).ravel()
        if gain < max(width / 4, 1e-5):
            return np.minimum(total + _OUTWARDS, 0.0)
        with np.errstate(divide="ignore"):
            share = np.exp(shared - np.where(everything > -np.inf, everything, 0))
            rest = everything + np.log(np.maximum(np.exp(_OUTWARDS) - share, 0))
        settled = np.logaddexp(settled, rest)
        counts, least = counts[repeats:], smallest + 1
    return np.minimum(np.logaddexp(settled, weights[1]) + _OUTWARDS, 0.0)


def _cancel(
    weights: np.ndarray, n_terms: int, repeats: int, log_loss: float, log_win: float
) -> np.ndarray:
    """The weights after ``repeats`` of the remaining terms take one given count."""

    def log_choose(n: int, k: int) -> float:
        return -np.log(n + 1) - special.betaln(n - k + 1, k + 1) if k <= n else -np.inf

    wins_only = weights[0] + log_choose(n_terms - 1, repeats)
    loss_now = weights[0] + log_choose(n_terms - 1, repeats - 1) + log_loss - log_win
    loss_before = weights[1] + log_choose(n_terms, repeats)
    return np.array([wins_only, np.logaddexp(loss_now, loss_before)]) + repeats * log_win
