"""The uniformly most powerful (UMP) tests, which take phi as known.

References
----------
Xia (2020). Optimal statistical hypothesis testing for social choice. UAI.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.items import listed
from pymc_mallows.frequentist.nulls import GeometricSumNull
from pymc_mallows.frequentist.procedures import (
    Description,
    Outcome,
    PowerCurve,
    Procedure,
    true_losses,
)
from pymc_mallows.frequentist.ratio import ratio_null
from pymc_mallows.frequentist.rivals_above import RivalsAbove
from pymc_mallows.frequentist.tails import Bounds, SumLaw
from pymc_mallows.frequentist.tally import Tally

_geometric_sum_null = functools.lru_cache(maxsize=8)(GeometricSumNull)


class _TrialLaw(NamedTuple):
    """What one trial adds to a count: the sum of ``copies[i]`` draws from row i of ``pmfs``."""

    pmfs: np.ndarray
    copies: np.ndarray


def _sum_outcome(null: GeometricSumNull, count: int) -> Outcome:
    return Outcome(
        statistic=null.margin(count),
        null=null,
        log_pvalue=null.log_tail(count),
        log_beyond=null.log_tail(count + 1),
    )


def _sum_power(
    null: GeometricSumNull, trial: _TrialLaw, trials: int, alpha: float, randomize: bool
) -> Bounds:
    """The exact power of a test of a count that sums independent trials."""
    critical = null.critical_count(alpha)
    with np.errstate(divide="ignore"):
        log_pmfs = np.log(trial.pmfs)
    law = SumLaw(log_pmfs, trials * trial.copies)
    beyond = np.exp(law.log_tail(critical.wins + 1))
    if not randomize:
        return Bounds.exact(beyond)
    at_least = np.exp(law.log_tail(critical.wins))
    return Bounds.exact(beyond + critical.gamma * (at_least - beyond))


@dataclass(frozen=True, kw_only=True)
class GivenRivalsTest(Procedure):
    """H0: the item is first. H1: exactly the rivals ``above`` beat it.

    The statistic is their total margin over the item (Xia's Theorems 1 and 6).
    """

    above: tuple[int, ...]

    def can_test(self, item: int) -> bool:
        return item not in self.above

    def _null(self, trials: int) -> GeometricSumNull:
        if self.model == "kendall":
            return _geometric_sum_null(copies=trials, top=len(self.above), phi=self.null_phi)
        return _geometric_sum_null(copies=trials * len(self.above), top=1, phi=self.null_phi)

    def apply(self, tally: Tally, item: int) -> Outcome:
        losses = int(tally.wins[list(self.above), item].sum())
        return _sum_outcome(self._null(tally.trials), losses)

    def _trial_law(self, truth: np.ndarray, item: int, true_phi: float) -> _TrialLaw:
        """How many of the rivals ``above`` beat the item in one trial."""
        if self.model == "kendall":
            true_order = np.argsort(truth.sum(axis=0))
            is_given = np.isin(true_order[true_order != item], self.above)
            ranking = RivalsAbove(self.n_rivals, true_losses(truth, item), true_phi)
            return _TrialLaw(pmfs=np.array([ranking.count_law(is_given)]), copies=np.array([1]))
        n_better = int(truth[list(self.above), item].sum())
        better_rival = np.array([true_phi, 1]) / (1 + true_phi)  # its chances to lose and to win
        worse_rival = better_rival[::-1]
        return _TrialLaw(
            pmfs=np.array([better_rival, worse_rival]),
            copies=np.array([n_better, len(self.above) - n_better]),
        )

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        trial = self._trial_law(truth, item, true_phi)

        def power(trials: int, alpha: float, randomize: bool) -> Bounds:
            return _sum_power(self._null(trials), trial, trials, alpha, randomize)

        return power

    def describe(self, item: int) -> Description:
        name = repr(self.items[item])
        rivals = listed(self.items[rival] for rival in self.above)
        theorem = 1 if self.model == "kendall" else 6
        verb = "are truly above" if self.model == "kendall" else "truly beat"
        return Description(
            name=f"Non-winner test against given rivals (Xia's Theorem {theorem})",
            null=self._is_first(item),
            alternative=f"the items that {verb} {name} are exactly {rivals}",
            statistic=f"the total margin of those items over {name}",
            finding=f"{name} is not the winner",
            ump="yes, against this H1, when randomised at K",
        )


@dataclass(frozen=True, kw_only=True)
class NotLastTest(Procedure):
    """H0: the item is last, under the Kendall model.

    The statistic is its total margin over all other items (Xia's Theorem 3).
    """

    def _null(self, trials: int) -> GeometricSumNull:
        return _geometric_sum_null(copies=trials, top=self.n_rivals, phi=self.null_phi)

    def apply(self, tally: Tally, item: int) -> Outcome:
        return _sum_outcome(self._null(tally.trials), int(tally.wins[item].sum()))

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        ranking = RivalsAbove(self.n_rivals, true_losses(truth, item), true_phi)
        law_of_losses = ranking.count_law(np.ones(self.n_rivals, bool))
        law_of_wins = law_of_losses[::-1]
        trial = _TrialLaw(pmfs=np.array([law_of_wins]), copies=np.array([1]))

        def power(trials: int, alpha: float, randomize: bool) -> Bounds:
            return _sum_power(self._null(trials), trial, trials, alpha, randomize)

        return power

    def describe(self, item: int) -> Description:
        name = repr(self.items[item])
        return Description(
            name="Not-last test (Xia's Theorem 3)",
            null=f"{name} is last in the true ranking",
            alternative=f"{name} is not last",
            statistic=f"the total margin of {name} over all other items",
            finding=f"{name} is not last. It may be in any other place",
            ump="yes, against the rankings with the item at the top, when randomised at K",
        )


@dataclass(frozen=True, kw_only=True)
class RatioTest(Procedure):
    """H0: the item does not beat every rival, under Condorcet's model.

    The statistic is a likelihood ratio (Xia's Theorem 8). The ``Outcome`` holds its logarithm.
    """

    def apply(self, tally: Tally, item: int) -> Outcome:
        null = ratio_null(tally.trials, self.n_rivals, self.null_phi)
        wins = tally.wins[item, self._rivals(item)]
        tails = null.log_tails(wins)
        is_exact = tails.beyond is not None
        return Outcome(
            statistic=float(null.log_ratio(wins)),
            null=null,
            log_pvalue=tails.upper,
            log_beyond=tails.beyond,
            log_pvalue_lower=None if is_exact else tails.lower,
        )

    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        losses = true_losses(truth, item)

        def power(trials: int, alpha: float, randomize: bool) -> Bounds:
            null = ratio_null(trials, self.n_rivals, self.null_phi)
            return null.power(losses, true_phi, alpha, randomize)

        return power

    def describe(self, item: int) -> Description:
        name = repr(self.items[item])
        return Description(
            name="Winner test (Xia's Theorem 8)",
            null=self._is_not_first(item),
            alternative=self._is_first(item),
            statistic=f"the likelihood ratio, 1 / mean(phi ** the margins of {name})",
            finding=f"{name} is the winner",
            ump="yes, when randomised at K",
        )
