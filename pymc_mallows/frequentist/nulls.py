"""Null laws of the statistics that are margins: wins less losses, out of a known number."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pymc_mallows.frequentist.tails import SumLaw, log_binomial_tail, log_geometric


def is_significant(log_pvalue: float, alpha: float) -> bool:
    """p <= alpha, where a p that equals alpha but for rounding counts."""
    return bool(log_pvalue <= np.log(alpha) + 1e-12)


def first_true(holds: Callable[[int], bool], guess: int) -> int:
    """Where a condition on integers turns true for good. A good guess needs two evaluations."""
    low, high, step = guess - 1, guess, 1
    while holds(low):
        low, high, step = low - step, low, 2 * step
    while not holds(high):
        low, high, step = high, high + step, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


class Critical(NamedTuple):
    """Rejecting above ``value``, and with probability ``gamma`` at it, spends all of alpha."""

    value: float
    gamma: float
    position: int  # of ``value`` among the statistic's possible values, in increasing order


def boundary_share(alpha: float, log_at_least: float, log_beyond: float) -> float:
    """The share of a value's null probability that fits into alpha, after the values beyond it."""
    if is_significant(log_at_least, alpha):
        return 1.0
    room = alpha - np.exp(log_beyond)
    return float(room / (np.exp(log_at_least) - np.exp(log_beyond))) if room > 0 else 0.0


class Null(ABC):
    """The law of a test's statistic under its least favourable null."""

    @abstractmethod
    def critical(self, alpha: float) -> Critical:
        """K and Gamma."""

    @abstractmethod
    def table(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The statistic's values and their probabilities, unless they are too many to list."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        """Independent draws of the statistic."""


class MarginNull(Null):
    """The law of 2 X - comparisons, for a count X."""

    def __init__(self, comparisons: int) -> None:
        self.comparisons = comparisons
        self._criticals: dict[float, Critical] = {}

    @abstractmethod
    def log_tail(self, count: int) -> float:
        """log P(X >= count)."""

    @abstractmethod
    def _count_table(self) -> tuple[np.ndarray, np.ndarray]: ...

    def _guess(self, alpha: float) -> int:
        return self.comparisons // 2

    def critical(self, alpha: float) -> Critical:
        if alpha not in self._criticals:
            tail = functools.cache(self.log_tail)
            count = first_true(
                lambda x: x >= 0 and is_significant(tail(x + 1), alpha), self._guess(alpha)
            )
            gamma = boundary_share(alpha, tail(count), tail(count + 1))
            self._criticals[alpha] = Critical(2 * count - self.comparisons, gamma, count)
        return self._criticals[alpha]

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        counts, probabilities = self._count_table()
        visible = probabilities > 1e-12 * probabilities.max()
        return 2 * counts[visible] - self.comparisons, probabilities[visible]

    def draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        margins, probabilities = self.table()
        return rng.choice(margins, size, p=probabilities / probabilities.sum())


class GeometricSumNull(MarginNull):
    """X sums ``copies`` counts on 0..top, each falling geometrically by phi."""

    def __init__(self, copies: int, top: int, phi: float) -> None:
        super().__init__(copies * top)
        self._law = SumLaw(log_geometric(phi, top), copies)

    def log_tail(self, count: int) -> float:
        return self._law.log_tail(count)

    def _count_table(self) -> tuple[np.ndarray, np.ndarray]:
        return self._law.table()

    def _guess(self, alpha: float) -> int:
        counts, probabilities = self._count_table()
        return int(counts[(np.cumsum(probabilities) < 1 - max(alpha, 1e-9))[:-1].sum()])


class UnionNull(MarginNull):
    """The law whose tail is the union bound on the largest of several binomial counts.

    Each of ``log_rates`` stands for ``repeats`` counts. One count gives the binomial law itself.
    """

    def __init__(self, trials: int, log_rates: np.ndarray, repeats: int = 1) -> None:
        super().__init__(trials)
        self._log_rates, self._repeats = log_rates, repeats

    def log_tail(self, count: int) -> float:
        return float(self._log_tails(np.array([count]))[0])

    def _log_tails(self, counts: np.ndarray) -> np.ndarray:
        each = log_binomial_tail(counts[:, None], self.comparisons, self._log_rates)
        return np.minimum(np.logaddexp.reduce(each, axis=1) + np.log(self._repeats), 0.0)

    def _count_table(self) -> tuple[np.ndarray, np.ndarray]:
        centre = round(self.comparisons * np.exp(self._log_rates.max()))
        reach = int(5 * np.sqrt(self.comparisons)) + 1
        counts = np.arange(max(centre - reach, 0), min(centre + reach, self.comparisons) + 2)
        return counts[:-1], -np.diff(np.exp(self._log_tails(counts)))
