"""Warm-up: which proposals to make, and how much work to put into a draw."""

import math

import numpy as np

from pymc_mallows.sampler.kernels.state import GAP, MENU_ROWS, SHIFT, SPREAD, TAKEN, TRIED

_EXPLORING = 0.1  # the share of proposals that is spread evenly over every kind
_HOTTEST = 1e-5


class Tuner:
    """Adapts at the ends of windows that double in length.

    Everything that it changes is a plain attribute, so ``vars(tuner)`` is its state.
    """

    def __init__(
        self, n_items: int, shifts: bool, annealed: bool, tune: int, rounds: tuple[int, int]
    ) -> None:
        gaps = 2 ** np.arange(int(math.log2(n_items - 1)) + 1)
        kinds = [(gap, min(gap, n_items - gap), 0) for gap in gaps]
        kinds += [(gap, spread, 1) for gap, spread, _ in kinds[1:] if shifts]
        self.kinds = np.array(kinds)
        self.menu = np.zeros((MENU_ROWS, 5), np.int64)
        self._fill_menu(np.ones(len(kinds)))

        self.least_rounds, self.most_rounds = rounds
        self.autocorrelation = 0.1  # aimed at between draws, for the slowest quantity
        self.rounds = min(max(self.least_rounds, 8), self.most_rounds)
        self.draw, self.tune, self.annealed = 0, tune, annealed
        self.settling = min(tune // 5, 200 if annealed else 10)
        self.has_searched = False  # for modes, which follows the settling
        self.window_start, self.window_end = self.settling, self.settling + 20
        self.moments = np.zeros(0)
        self.last = self.origin = np.zeros(0)

    @property
    def power(self) -> float:
        """What the density of the consensus is raised to, while the chain settles."""
        return _HOTTEST ** (1 - (self.draw + 1) / self.settling) if self.annealed else 1.0

    def observe(self, values: np.ndarray, width: np.ndarray) -> None:
        """Take in a draw, which starts with the sampled precisions, and adapt their ``width``."""
        self.draw += 1
        if self.draw <= self.window_start or not self.moments.size:
            self._open_window(values)
            return
        offset, jump = values - self.origin, values - self.last
        self.moments += offset, offset**2, jump**2, jump != 0
        self.last = values
        if self.draw < min(self.window_end, self.tune):
            return

        length = self.draw - self.window_start
        if length >= 10:
            mean, square, jumps, _ = self.moments / length
            self._adapt_menu()
            self._adapt_rounds(square - mean**2, jumps, self.moments[3])
            typical = 2.5 * np.sqrt(jumps[: len(width)])
            width[:] = np.clip(typical, width / 30, 30 * width)
        self.window_start, self.window_end = self.draw, self.draw + 2 * length
        if self.window_end + 2 * length > self.tune:
            self.window_end = self.tune
        self._open_window(values)

    def _open_window(self, values: np.ndarray) -> None:
        self.moments, self.last, self.origin = np.zeros((4, len(values))), values, values
        self.menu[:, TRIED] = self.menu[:, TAKEN] = 0

    def _adapt_menu(self) -> None:
        """Favour the kinds of move that carry items far for their cost."""
        tried, taken = (np.bincount(self.row_kind, self.menu[:, c]) for c in (TRIED, TAKEN))
        gap, spread, shift = self.kinds.T
        reach = gap + (spread - 1) / 2
        if taken.any():
            self._fill_menu(taken / np.maximum(tried, 1) * reach / (1 + shift * reach) ** 1.5)

    def _fill_menu(self, scores: np.ndarray) -> None:
        shares = (1 - _EXPLORING) * scores / scores.sum() + _EXPLORING / len(scores)
        counts = np.maximum((shares * MENU_ROWS).astype(int), 1)
        counts[counts.argmax()] += MENU_ROWS - counts.sum()
        self.row_kind = np.repeat(np.arange(len(counts)), counts)
        self.menu[:, [GAP, SPREAD, SHIFT]] = self.kinds[self.row_kind]

    def _adapt_rounds(self, variance: np.ndarray, jumps: np.ndarray, moves: np.ndarray) -> None:
        moving = (variance > 0) & (moves > 0)
        # 1 - autocorrelation, with an allowance: the worst of many estimates is mostly noise.
        allowance = np.sqrt(2 * math.log(moving.sum() + 2) / moves[moving])
        renewal = jumps[moving] / (2 * variance[moving]) * (1 + allowance)
        worst = np.clip(1 - renewal.min(initial=1.0), 0.01, 0.99)
        wanted = self.rounds * min(math.log(self.autocorrelation) / math.log(worst), 4)
        self.rounds = min(max(round(wanted), self.least_rounds), self.most_rounds)
