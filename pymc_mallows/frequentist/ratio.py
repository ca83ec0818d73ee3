"""The law of Xia's ratio, (n - 1) / sum_b phi^w(a > b), which is handled as its logarithm."""

import bisect
import functools
import math
from abc import abstractmethod
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from scipy import special

from pymc_mallows.frequentist.nulls import Critical, Null, boundary_share, is_significant
from pymc_mallows.frequentist.ratio_bounds import Term, Terms, bracket_observed, bracket_threshold
from pymc_mallows.frequentist.tails import log_binomial_pmf

_EXACT_BUDGET = 300_000  # additions of integers of 1,000 bits


def exact_sum(counts: Iterable[int], trials: int, phi: float) -> int:
    """sum_b phi^(2 X_b) as an integer on a common scale, reading phi as the decimal it prints as.

    In floating point the largest term absorbs the others, and true ties are lost.
    """
    above, below = (Fraction(str(phi)) ** 2).as_integer_ratio()
    return sum(above ** int(count) * below ** int(trials - count) for count in counts)


class RatioNull(Null):
    """The item truly loses to one rival and beats the rest; each pair meets ``trials`` times."""

    def __init__(self, trials: int, rivals: int, phi: float) -> None:
        self.trials, self.rivals, self.phi = trials, rivals, phi

    def log_ratio(self, counts: np.ndarray) -> np.ndarray:
        """The log statistic, from the item's wins over each rival (the last axis)."""
        terms = (2 * counts - self.trials) * np.log(self.phi)
        return np.log(self.rivals) - special.logsumexp(terms, axis=-1)

    def draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> np.ndarray:
        rates = np.append(self.phi, np.ones(self.rivals - 1)) / (1 + self.phi)
        return self.log_ratio(rng.binomial(self.trials, rates, (*size, self.rivals)))

    @abstractmethod
    def log_tails(self, counts: np.ndarray) -> tuple[float, float, float | None]:
        """Lower and upper bounds on log P(T >= t), and log P(T > t) where that is known."""

    @abstractmethod
    def power(
        self, losses: int, true_phi: float, alpha: float, randomize: bool
    ) -> tuple[float, float]:
        """Bounds on the chance of rejecting, when the item truly loses to ``losses`` rivals."""


class ExactRatioNull(RatioNull):
    """Every value of the sum, in whole numbers."""

    def __init__(self, trials: int, rivals: int, phi: float) -> None:
        super().__init__(trials, rivals, phi)
        terms = [exact_sum([count], trials, phi) for count in range(trials + 1)]
        sums, self._steps = [0], []
        for _ in range(rivals):
            extended = [total + term for total in sums for term in terms]
            sums = sorted(set(extended), reverse=True)  # so the ratio increases
            self._positions = {total: position for position, total in enumerate(sums)}
            self._steps.append(np.array([self._positions[total] for total in extended]))
        log_sums = np.array([math.log(total) for total in sums]) - math.log(terms[0])
        self._log_ratios = np.log(rivals) + trials * np.log(phi) - log_sums
        self._log_pmf = self._law(1, phi)
        tails = np.minimum(np.logaddexp.accumulate(self._log_pmf[::-1])[::-1], 0.0)
        self._log_tails = np.concatenate([[0.0], tails[1:], [-np.inf]])

    def _law(self, losses: int, phi: float) -> np.ndarray:
        loss, law = log_binomial_pmf(self.trials, phi / (1 + phi)), np.zeros(1)
        for rival, positions in enumerate(self._steps):
            joint = law[:, None] + (loss if rival < losses else loss[::-1])
            law = np.full(positions.max() + 1, -np.inf)
            np.logaddexp.at(law, positions, joint.ravel())
        return law

    def log_tails(self, counts: np.ndarray) -> tuple[float, float, float]:
        position = self._positions[exact_sum(counts, self.trials, self.phi)]
        at_least, beyond = self._log_tails[position : position + 2].tolist()
        return at_least, at_least, beyond

    def critical(self, alpha: float) -> Critical:
        tails = self._log_tails
        position = bisect.bisect(
            range(1, len(tails)), False, key=lambda i: is_significant(tails[i], alpha)
        )
        gamma = boundary_share(alpha, tails[position], tails[position + 1])
        return Critical(float(self._log_ratios[position]), gamma, position)

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        values, merged = np.unique(self._log_ratios, return_inverse=True)
        return values, np.bincount(merged, np.exp(self._log_pmf))

    def power(
        self, losses: int, true_phi: float, alpha: float, randomize: bool
    ) -> tuple[float, float]:
        _, gamma, position = self.critical(alpha)
        law = np.exp(self._law(losses, true_phi))
        chance = law[position + 1 :].sum() + randomize * gamma * law[position]
        return chance, chance


class BracketedRatioNull(RatioNull):
    """Bounds from a grid. The test decides by the upper one, and is never randomised."""

    def __init__(self, trials: int, rivals: int, phi: float) -> None:
        super().__init__(trials, rivals, phi)
        self._null = self._terms(1, phi)
        self._thresholds: dict[tuple[float, bool], tuple[float, float]] = {}

    def _terms(self, losses: int, phi: float) -> Terms:
        loss, win = Term(self.trials, phi / (1 + phi)), Term(self.trials, 1 / (1 + phi))
        return [(loss, losses), (win, self.rivals - losses)]

    def log_tails(self, counts: np.ndarray) -> tuple[float, float, None]:
        (loss, _), (win, _) = self._null
        lower, upper = bracket_observed(counts, loss, win, self.phi).tolist()
        return lower, min(upper, -float(self.log_ratio(counts))), None  # p <= 1 / ratio, always

    def _threshold(self, alpha: float, upper: bool) -> tuple[float, float]:
        """Log sums just below and just above the one at which a bound on the tail passes alpha."""
        if (alpha, upper) not in self._thresholds:
            low, high = 2 * self.trials * np.log(self.phi) - 1, np.log(self.rivals) + 1
            while high - low > 1e-5:
                middle = (low + high) / 2
                within = is_significant(
                    bracket_threshold(self._null, self.phi, middle, upper), alpha
                )
                low, high = (middle, high) if within else (low, middle)
            self._thresholds[alpha, upper] = low, high
        return self._thresholds[alpha, upper]

    def critical(self, alpha: float) -> Critical:
        log_sum = self._threshold(alpha, upper=True)[0] - self.trials * np.log(self.phi)
        return Critical(float(np.log(self.rivals) - log_sum), 0.0, -1)

    def table(self) -> None:
        return None

    def power(
        self, losses: int, true_phi: float, alpha: float, randomize: bool
    ) -> tuple[float, float]:
        terms = self._terms(losses, true_phi)
        surely, possibly = self._threshold(alpha, upper=True)[0], self._threshold(alpha, False)[1]
        return (
            np.exp(bracket_threshold(terms, self.phi, surely, upper=False)),
            np.exp(bracket_threshold(terms, self.phi, possibly, upper=True)),
        )


@functools.lru_cache(maxsize=4)
def ratio_null(trials: int, rivals: int, phi: float) -> RatioNull:
    """The exact law where that takes a fraction of a second, and otherwise the bracket."""
    additions = (trials + 1) * math.comb(trials + rivals, rivals - 1)
    bits = 2 * trials * Fraction(str(phi)).denominator.bit_length()
    small = additions * (1 + bits // 1000) <= _EXACT_BUDGET
    return (ExactRatioNull if small else BracketedRatioNull)(trials, rivals, phi)
