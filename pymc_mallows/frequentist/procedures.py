"""The tests themselves: each one's statistic, null law, power and description."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from pymc_mallows.data.items import Label, listed
from pymc_mallows.frequentist.ballots import Ballot, log_swap_probabilities
from pymc_mallows.frequentist.nulls import GeometricSumNull, Null, UnionNull
from pymc_mallows.frequentist.ratio import ratio_null
from pymc_mallows.frequentist.tails import SumLaw, log_binomial_tail
from pymc_mallows.frequentist.tally import Tally

type Question = Literal["winner", "nonwinner", "not_last"]
type PowerCurve = Callable[[int, float, bool], tuple[float, float]]  # N, alpha, randomize: bounds

_geometric_sum_null = functools.lru_cache(maxsize=8)(GeometricSumNull)


class Evidence(NamedTuple):
    """What the data say about one item, before any level is chosen."""

    statistic: float
    null: Null
    log_pvalue: float
    log_beyond: float | None = None  # log P(T > t), for the tests that can be randomised
    log_pvalue_lower: float | None = None  # where the p-value is only bracketed
    rival: int | None = None


class Words(NamedTuple):
    """A test in plain words."""

    name: str
    null: str
    alternative: str
    statistic: str
    finding: str  # what a rejection shows
    ump: str  # "yes" or "no", and then why


@dataclass(frozen=True)
class Procedure(ABC):
    """One test of any of ``items``. A truth is a Boolean matrix: the row beats the column."""

    question: Question
    items: tuple[Label, ...]
    model: str
    phi: float | None

    @abstractmethod
    def weigh(self, counted: Tally, item: int) -> Evidence:
        """The statistic and its p-value."""

    @abstractmethod
    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        """Bounds on the chance of rejecting, which are equal where it is exact."""

    @abstractmethod
    def words(self, item: int) -> Words:
        """The description."""

    def check(self, counted: Tally) -> None:
        """Refuse data that the test's model cannot give."""
        if self.model == "kendall":
            counted.complete_rankings("A test with phi under the Kendall model")
        else:
            counted.require_balance("The UMP test for Condorcet's model")

    def can_test(self, item: int) -> bool:
        """Whether the item is not itself part of the alternative."""
        return True

    @property
    def known_phi(self) -> float:
        """phi, or else its least favourable value."""
        return 1.0 if self.phi is None else self.phi

    def _others(self, item: int) -> np.ndarray:
        return np.arange(len(self.items)) != item

    def _is_first(self, item: int, negated: bool = False) -> str:
        if self.model == "kendall":
            return f"{self.items[item]!r} is {'not ' * negated}first in the true ranking"
        verb = "does not truly beat" if negated else "truly beats"
        return f"{self.items[item]!r} {verb} every rival"


def _ballot(truth: np.ndarray, item: int, phi: float) -> tuple[Ballot, np.ndarray]:
    """The law of one ranking, and the rivals in their true order."""
    order = np.argsort(truth.sum(axis=0))
    return Ballot(len(truth) - 1, int(truth[:, item].sum()), phi), order[order != item]


@dataclass(frozen=True)
class SumTest(Procedure):
    """Theorems 1 and 6 (the margin of ``above`` over the item) and 3 (the item's over all)."""

    above: tuple[int, ...] = ()

    def can_test(self, item: int) -> bool:
        return item not in self.above

    def _null(self, trials: int) -> GeometricSumNull:
        rivals = len(self.above) or len(self.items) - 1
        shape = (trials, rivals) if self.model == "kendall" else (trials * rivals, 1)
        return _geometric_sum_null(*shape, self.known_phi)

    def weigh(self, counted: Tally, item: int) -> Evidence:
        wins = counted.wins[list(self.above), item] if self.above else counted.wins[item]
        null, count = self._null(counted.trials), int(wins.sum())
        tails = null.log_tail(count), null.log_tail(count + 1)
        return Evidence(2 * count - null.comparisons, null, *tails)

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        if self.model == "kendall":
            ballot, rivals = _ballot(truth, item, true_phi)
            law = ballot.count_law(np.isin(rivals, self.above or rivals))
            pmfs, shares = np.array([law if self.above else law[::-1]]), np.array([1])
        else:
            upsets = int(truth[list(self.above), item].sum())
            pmfs = np.array([[true_phi, 1], [1, true_phi]]) / (1 + true_phi)
            shares = np.array([upsets, len(self.above) - upsets])
        with np.errstate(divide="ignore"):
            log_pmfs = np.log(pmfs)

        def bounds(trials: int, alpha: float, randomize: bool) -> tuple[float, float]:
            _, gamma, count = self._null(trials).critical(alpha)
            law = SumLaw(log_pmfs, trials * shares)
            beyond, at_least = np.exp([law.log_tail(count + 1), law.log_tail(count)])
            chance = beyond + randomize * gamma * (at_least - beyond)
            return chance, chance

        return bounds

    def words(self, item: int) -> Words:
        name, ump = repr(self.items[item]), "yes, against this H1, when randomised at K"
        if not self.above:
            return Words(
                "Not-last test (Xia's Theorem 3)",
                f"{name} is last in the true ranking",
                f"{name} is not last",
                f"the total margin of {name} over all other items",
                f"{name} is not last. It may be in any other place",
                "yes, against the rankings with the item at the top, when randomised at K",
            )
        rivals = listed(self.items[rival] for rival in self.above)
        theorem, verb = (1, "are truly above") if self.model == "kendall" else (6, "truly beat")
        return Words(
            f"Non-winner test against given rivals (Xia's Theorem {theorem})",
            self._is_first(item),
            f"the items that {verb} {name} are exactly {rivals}",
            f"the total margin of those items over {name}",
            f"{name} is not the winner",
            ump,
        )


@dataclass(frozen=True)
class RatioTest(Procedure):
    """Theorem 8. Its ``Evidence`` holds the logarithm of the ratio."""

    def weigh(self, counted: Tally, item: int) -> Evidence:
        null = ratio_null(counted.trials, len(self.items) - 1, self.known_phi)
        wins = counted.wins[item, self._others(item)]
        lower, upper, beyond = null.log_tails(wins)
        bracket = lower if beyond is None else None
        return Evidence(float(null.log_ratio(wins)), null, upper, beyond, bracket)

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        def bounds(trials: int, alpha: float, randomize: bool) -> tuple[float, float]:
            null = ratio_null(trials, len(self.items) - 1, self.known_phi)
            return null.power(int(truth[:, item].sum()), true_phi, alpha, randomize)

        return bounds

    def words(self, item: int) -> Words:
        name = repr(self.items[item])
        return Words(
            "Winner test (Xia's Theorem 8)",
            self._is_first(item, negated=True),
            self._is_first(item),
            f"the likelihood ratio, 1 / mean(phi ** the margins of {name})",
            f"{name} is the winner",
            "yes, when randomised at K",
        )


@dataclass(frozen=True)
class PairwiseTest(Procedure):
    """The winner test needs a win over every rival; the non-winner test, a loss to any one.

    A list that leaves a pair unordered is a trial that fails, unless ``lists_abstain``. The count
    is then at most the number who truly prefer the item, however the lists were cut.
    """

    lists_abstain: bool = False

    def check(self, counted: Tally) -> None:
        if self.phi is not None and self.model == "kendall":
            super().check(counted)

    def _rates(self) -> tuple[np.ndarray, int]:
        """The log rates of the counts that bound the statistic, and how often each occurs."""
        rivals = 1 if self.question == "winner" else len(self.items) - 1
        if self.model == "kendall" and self.known_phi < 1:
            return log_swap_probabilities(self.known_phi, rivals), 1
        return log_swap_probabilities(self.known_phi, 1), rivals

    def weigh(self, counted: Tally, item: int) -> Evidence:
        rivals, (log_rates, repeats) = np.flatnonzero(self._others(item)), self._rates()
        sign = 1 if self.question == "winner" else -1
        counts = (counted.wins[item] if sign > 0 else counted.wins[:, item])[rivals]
        trials = counted.played[item, rivals]
        if not self.lists_abstain:
            trials = trials + counted.unlisted[item, rivals]
        is_balanced = (trials == trials[0]).all()
        surprise = counts if is_balanced else -log_binomial_tail(counts, trials, log_rates[0])
        decisive = np.argmin(sign * surprise)
        count, null = int(counts[decisive]), UnionNull(int(trials[decisive]), log_rates, repeats)
        margin = 2 * count - null.comparisons
        return Evidence(margin, null, null.log_tail(count), rival=int(rivals[decisive]))

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        if self.model == "kendall":
            none_exceeds = _ballot(truth, item, true_phi)[0].chance_none_exceeds
        else:
            rates = np.where(truth[self._others(item), item], true_phi, 1) / (1 + true_phi)

            def none_exceeds(trials: int, limit: int) -> tuple[float, float]:
                chance = np.exp(log_binomial_tail(trials - limit, trials, np.log(rates)).sum())
                return chance, chance

        @functools.cache
        def at(trials: int, count: int) -> np.ndarray:
            """Bounds on the chance that the statistic's count is above ``count``."""
            if self.question == "winner":
                return np.array(none_exceeds(trials, trials - count - 1))
            return 1 - np.array(none_exceeds(trials, count))[::-1]

        def bounds(trials: int, alpha: float, randomize: bool) -> tuple[float, float]:
            _, gamma, count = UnionNull(trials, *self._rates()).critical(alpha)
            chance = at(trials, count)
            return tuple(chance + gamma * (at(trials, count - 1) - chance) if randomize else chance)

        return bounds

    def words(self, item: int) -> Words:
        if self.lists_abstain:
            return self._election_words(item)
        name, first = repr(self.items[item]), self._is_first(item)
        other = self._is_first(item, negated=True)
        ump = "no; a UMP test would need a known phi"
        if self.question == "winner":
            if self.phi is None:
                first = f"a majority of the population prefers {name} to each rival"
                other = f"for some rival, at most half of the population prefers {name}"
            elif self.model == "kendall":
                ump = "no; under the Kendall model no test of this H0 is UMP in general"
            else:
                ump = "no; method='ump' is"
            statistic = f"the margin of {name} over its closest rival"
            return Words(
                "Pairwise winner test", other, first, statistic, f"{name} is the winner", ump
            )
        if self.phi is None:
            first = f"no rival is preferred to {name} by more than half of the population"
            other = f"a majority of the population prefers some rival to {name}"
        else:
            ump = "no; none exists unless `above` names the rivals"
        statistic = f"the margin over {name} of its strongest rival"
        finding = f"{name} is not the winner"
        return Words("Pairwise non-winner test", first, other, statistic, finding, ump)

    def _election_words(self, item: int) -> Words:
        """Where lists abstain, the claim is about ballots, and not about preferences."""
        name = repr(self.items[item])
        vote = "if the whole population cast such ballots"
        caution = "Full rankings might give another result, since short lists abstain"
        ump = "no; a UMP test would need a known phi"
        if self.question == "winner":
            wins = f"{vote}, {name} would win the head-to-head count against each rival"
            return Words(
                name="Pairwise winner test of an election",
                null=f"{vote}, {name} would tie or lose the head-to-head count against some rival",
                alternative=wins,
                statistic=f"the margin of {name} over its closest rival",
                finding=f"{wins}. {caution}",
                ump=ump,
            )
        loses = f"{vote}, {name} would lose the head-to-head count against some rival"
        return Words(
            name="Pairwise non-winner test of an election",
            null=f"{vote}, {name} would win or tie the head-to-head count against each rival",
            alternative=loses,
            statistic=f"the margin over {name} of its strongest rival",
            finding=f"{loses}. {caution}",
            ump=ump,
        )
