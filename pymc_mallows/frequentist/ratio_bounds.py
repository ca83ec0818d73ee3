"""Bounds on P(sum_b z^X_b <= threshold), z = phi^2, for independent binomial counts X_b.

This is the tail of the ratio of Theorem 8 of Xia (2020), where it has too many values to list.
Each term of the sum is rounded to a grid: down for an upper bound, and up for a lower one. All
probabilities and their bounds are logarithms.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, optimize, special

from pymc_mallows.frequentist.tails import Bounds, log_binomial_pmf, log_total

_ROUNDING = 1e-9  # the relative allowance for floating-point error
_LOG_ALLOWANCE = Bounds(lower=float(np.log1p(-_ROUNDING)), upper=float(np.log1p(_ROUNDING)))
_CELLS_PER_TERM = 512
_FEWEST_CELLS = 2**14
_MOST_CELLS = 2**17
_MOST_SPARSE_CELLS = 100  # occupied cells, up to which a convolution is done directly
_LOG_ALMOST_SURE = -1e-4
_SMALLEST_GAIN = 1e-5  # the share of the p-value for which the bounds are refined once more


class BinomialLaw:
    """The log probabilities of a count X, and log P(X >= x), for x = 0, ..., trials."""

    def __init__(self, trials: int, rate: float) -> None:
        logs = log_binomial_pmf(trials, rate)
        self.trials = trials
        self.log_pmf = logs - log_total(logs)
        self.log_tail = np.logaddexp.accumulate(self.log_pmf[::-1])[::-1]


class IidCounts(NamedTuple):
    """``copies`` independent counts with one law."""

    law: BinomialLaw
    copies: int


class _RoundingGrid:
    """The terms z^(X - origin), in whole cells of which ``size`` make exp(log_threshold)."""

    def __init__(self, phi: float, n_terms: int, log_threshold: float, origin: int = 0) -> None:
        power_of_two = 2 ** np.ceil(np.log2(_CELLS_PER_TERM * n_terms))
        self.size = int(np.clip(power_of_two, _FEWEST_CELLS, _MOST_CELLS))
        self._log_z = 2 * np.log(phi)
        self._log_threshold = log_threshold
        self._origin = origin

    def cells(self, counts: np.ndarray, *, upper: bool) -> np.ndarray:
        """The term of each count, rounded for the upper or the lower bound."""
        log_shares = (counts - self._origin) * self._log_z - self._log_threshold
        # The clipped terms are still far under one cell, or over the whole grid.
        exact = self.size * np.exp(np.clip(log_shares, -50, 1))
        rounded = np.floor(exact * (1 - _ROUNDING)) if upper else np.ceil(exact * (1 + _ROUNDING))
        return rounded.astype(np.int64)

    def log_chance(
        self, groups: Sequence[IidCounts], *, upper: bool, least: int = 0, used: int = 0
    ) -> float:
        """A bound on log P(no count is under ``least``, and all fit beside ``used`` cells)."""
        room = self.size - used
        if room < 0:
            return -np.inf
        groups = [group for group in groups if group.copies > 0]
        if not groups:
            return 0.0
        counts = self._distinguished_counts(least, groups[0].law.trials)
        cells = self.cells(counts, upper=upper)
        fits = cells <= room
        if not fits.any():
            return -np.inf
        counts = counts[fits]
        # The last count stands for all larger ones too, whose terms round to the same cell.
        log_pmfs = [
            np.append(group.law.log_pmf[counts[:-1]], group.law.log_tail[counts[-1]])
            for group in groups
        ]
        copies = np.array([group.copies for group in groups])
        return _log_chance_within(room, cells[fits], np.array(log_pmfs), copies)

    def _distinguished_counts(self, least: int, trials: int) -> np.ndarray:
        """The counts from one whose term overfills the grid to one whose term is under a cell."""
        fills_grid = self._log_threshold / self._log_z + self._origin
        half_a_cell = (self._log_threshold - np.log(2 * self.size)) / self._log_z + self._origin
        first = max(least, int(fills_grid) - 1, 0)
        last = min(max(int(half_a_cell) + 2, first), trials)
        return np.arange(first, last + 1)


def _log_chance_within(
    room: int, cells: np.ndarray, log_pmfs: np.ndarray, copies: np.ndarray
) -> float:
    """log P(sum <= room), when ``copies[i]`` terms take ``cells`` with chances ``log_pmfs[i]``."""
    room -= copies.sum() * cells.min()  # every term takes at least that
    if room < 0:
        return -np.inf
    cells = cells - cells.min()
    fits = cells <= room
    cells = cells[fits]
    log_pmfs = log_pmfs[:, fits]

    tilt = _tilt_to_edge(room, cells, log_pmfs, copies)
    law = np.ones(1)
    log_scale = 0.0
    for log_weights, times in zip(log_pmfs - tilt * cells, copies, strict=True):
        log_mass = log_total(log_weights)
        log_scale += times * log_mass
        law = _add_copies(law, np.bincount(cells, np.exp(log_weights - log_mass)), times, room)
    reached = np.flatnonzero(law)
    return log_scale + log_total(np.log(law[reached]) + tilt * reached)


def _tilt_to_edge(room: int, cells: np.ndarray, log_pmfs: np.ndarray, copies: np.ndarray) -> float:
    """The exponential tilt that brings the mean sum down to ``room``, or 0 if it is under that.

    Under it, the sums that matter most do not underflow.
    """

    def excess(tilt: float) -> float:
        return copies @ (special.softmax(log_pmfs - tilt * cells, axis=1) @ cells) - room - 0.5

    if excess(0.0) > 0:
        reach = 16 / (room + 1)
        while excess(reach) > 0:
            reach *= 4
        return optimize.brentq(excess, 0, reach, xtol=0.01 / (room + 1))
    return 0.0


def _add_copies(law: np.ndarray, term_law: np.ndarray, copies: int, room: int) -> np.ndarray:
    """The law of a sum after ``copies`` more terms, by repeated squaring."""
    while copies > 0:
        if copies % 2 == 1:
            law = _convolve(law, term_law, room)
        copies //= 2
        if copies > 0:
            term_law = _convolve(term_law, term_law, room)
    return law


def _convolve(first: np.ndarray, second: np.ndarray, room: int) -> np.ndarray:
    """The law of the sum of two variables, up to the value ``room``."""
    length = len(first) + len(second) - 1
    sparse, dense = sorted((first, second), key=np.count_nonzero)
    places = np.flatnonzero(sparse)
    if len(places) > _MOST_SPARSE_CELLS:
        # The sums fill the grid, so none that matters is lost in the FFT's noise.
        padded = fft.next_fast_len(length, real=True)
        law = fft.irfft(fft.rfft(first, padded) * fft.rfft(second, padded), padded)
    else:
        law = np.zeros(length)
        for place in places:
            law[place : place + len(dense)] += sparse[place] * dense
    return np.maximum(law[: min(length, room + 1)], 0)


def bound_at_threshold(
    groups: Sequence[IidCounts], phi: float, log_threshold: float, *, upper: bool
) -> float:
    """The upper or the lower bound on log P(sum_b z^X_b <= exp(log_threshold))."""
    grid = _RoundingGrid(phi, sum(group.copies for group in groups), log_threshold)
    allowance = _LOG_ALLOWANCE.upper if upper else _LOG_ALLOWANCE.lower
    return min(grid.log_chance(groups, upper=upper) + allowance, 0.0)


class _Match(NamedTuple):
    """The outcomes whose smallest counts are the observed ones, and whose others are larger.

    Of all the counts, one follows the law ``loss`` and the rest ``win``.
    """

    loss: BinomialLaw
    win: BinomialLaw
    n_free: int  # counts that are not matched
    least: int  # the smallest value that those may take
    log_loss_free: float  # the log chance of the matched counts, if the loss is not among them
    log_loss_matched: float  # the same, if it is

    def extended(self, count: int, repeats: int) -> "_Match":
        """Those of the outcomes in which the next smallest count is ``count``, so many times."""
        log_loss = self.loss.log_pmf[count]
        log_win = self.win.log_pmf[count]
        # The ways to choose the counts that take the value, at first as if all of them were wins.
        loss_later = self.log_loss_free + _log_choose(self.n_free - 1, repeats)
        loss_now = (
            self.log_loss_free + _log_choose(self.n_free - 1, repeats - 1) + log_loss - log_win
        )
        loss_earlier = self.log_loss_matched + _log_choose(self.n_free, repeats)
        return self._replace(
            n_free=self.n_free - repeats,
            least=count + 1,
            log_loss_free=loss_later + repeats * log_win,
            log_loss_matched=np.logaddexp(loss_now, loss_earlier) + repeats * log_win,
        )

    def log_chance(self, grid: _RoundingGrid, beside: np.ndarray) -> Bounds:
        """The chance of such an outcome whose free terms fit in the grid beside these counts'."""
        return Bounds(
            lower=self._bound(grid, beside, upper=False),
            upper=self._bound(grid, beside, upper=True),
        )

    def _bound(self, grid: _RoundingGrid, beside: np.ndarray, *, upper: bool) -> float:
        used = grid.cells(beside, upper=upper).sum()

        def log_fits(*groups: IidCounts) -> float:
            return grid.log_chance(groups, upper=upper, least=self.least, used=used)

        cases = []
        if self.log_loss_free > -np.inf:
            loss = IidCounts(law=self.loss, copies=1)
            wins = IidCounts(law=self.win, copies=self.n_free - 1)
            cases.append(self.log_loss_free + log_fits(loss, wins))
        if self.log_loss_matched > -np.inf:
            wins = IidCounts(law=self.win, copies=self.n_free)
            cases.append(self.log_loss_matched + log_fits(wins))
        return log_total(cases)


def bounds_at_observed(
    counts: np.ndarray, loss: BinomialLaw, win: BinomialLaw, phi: float
) -> Bounds:
    """Both bounds at the observed sum, when one count follows ``loss`` and the rest ``win``.

    The smallest counts give terms that swamp the rest, so no grid can tell whether an outcome
    that shares them with the data has a larger or a smaller sum. But in those outcomes they
    cancel exactly, and the remaining terms get a finer grid of their own. This is repeated while
    such outcomes account for much of the gap between the bounds.
    """
    counts = np.sort(counts)
    log_all_small = _log_chance_all_under_mean(counts, loss, win, phi)
    if log_all_small > _LOG_ALMOST_SURE:  # a hopeless item needs no grid
        return Bounds(lower=min(log_all_small, 0.0) + _LOG_ALLOWANCE.lower, upper=0.0)

    settled = Bounds.exact(-np.inf)  # from the outcomes outside the match
    match = _Match(
        loss=loss, win=win, n_free=len(counts), least=0, log_loss_free=0.0, log_loss_matched=-np.inf
    )
    while match.n_free > 0:
        free = counts[-match.n_free :]
        smallest = int(free[0])
        repeated = free[free == smallest]
        log_sum = log_total((free - smallest) * 2 * np.log(phi))
        grid = _RoundingGrid(phi, match.n_free, log_sum, origin=smallest)

        longer_match = match.extended(smallest, len(repeated))
        in_match = match.log_chance(grid, beside=np.empty(0, int))
        in_longer_match = longer_match.log_chance(grid, beside=repeated)
        total = _add(settled, in_match)
        gain = _gap(in_longer_match, log_unit=total.upper)
        if gain < max(_gap(total, log_unit=total.upper) / 4, _SMALLEST_GAIN):
            return _with_allowance(total)
        settled = _add(settled, _subtract(in_match, in_longer_match))
        match = longer_match
    ties = Bounds.exact(match.log_loss_matched)
    return _with_allowance(_add(settled, ties))


def _log_chance_all_under_mean(
    counts: np.ndarray, loss: BinomialLaw, win: BinomialLaw, phi: float
) -> float:
    """log P(every term is under the mean of the observed terms), a lower bound on the tail."""
    log_mean_term = log_total(counts * 2 * np.log(phi)) - np.log(len(counts))
    enough = int(np.ceil(log_mean_term / (2 * np.log(phi)) + 1e-6))
    if enough > win.trials:
        return -np.inf
    return loss.log_tail[enough] + (len(counts) - 1) * win.log_tail[enough]


def _log_choose(n: int, k: int) -> float:
    return -np.log(n + 1) - special.betaln(n - k + 1, k + 1) if k <= n else -np.inf


def _gap(bounds: Bounds, log_unit: float) -> float:
    """The difference of the two probabilities, in units of exp(log_unit)."""
    return np.exp(bounds.upper - log_unit) - np.exp(bounds.lower - log_unit)


def _add(first: Bounds, second: Bounds) -> Bounds:
    return Bounds(
        lower=np.logaddexp(first.lower, second.lower),
        upper=np.logaddexp(first.upper, second.upper),
    )


def _subtract(whole: Bounds, part: Bounds) -> Bounds:
    """Take out some outcomes. One grid rounded both, so each bound loses its own part."""

    def difference(log_whole: float, log_part: float, log_allowance: float) -> float:
        if log_whole == -np.inf:
            return -np.inf
        share_left = np.exp(log_allowance) - np.exp(log_part - log_whole)
        return log_whole + np.log(share_left) if share_left > 0 else -np.inf

    return Bounds(
        lower=difference(whole.lower, part.lower, _LOG_ALLOWANCE.lower),
        upper=difference(whole.upper, part.upper, _LOG_ALLOWANCE.upper),
    )


def _with_allowance(bounds: Bounds) -> Bounds:
    return Bounds(
        lower=min(float(bounds.lower + _LOG_ALLOWANCE.lower), 0.0),
        upper=min(float(bounds.upper + _LOG_ALLOWANCE.upper), 0.0),
    )
