"""Power and sample size."""

import functools
import numbers
from typing import Any, Self

import numpy as np
import pandas as pd

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label
from pymc_mallows.data.wins import as_tournament
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.arguments import FunctionOrName, Rivals, Truth, check_phi
from pymc_mallows.frequentist.choice import (
    check_can_randomize,
    choose_procedure,
    claim_of,
    tested_item,
)
from pymc_mallows.frequentist.nulls import first_true
from pymc_mallows.frequentist.procedures import Procedure, true_losses
from pymc_mallows.numerics.checks import check_probability

MAX_ASSESSORS = 2**24
_SMALLEST_SHOWN_ERROR = 1e-9
_SIZE_RESOLUTION = 1000  # a sample size is found to one part in so many


class Power(float):
    """A probability, with the most by which it may be off as ``error``."""

    error: float

    def __new__(cls, lower: float, upper: float | None = None) -> Self:
        lower = min(max(lower, 0.0), 1.0)
        upper = lower if upper is None else min(max(upper, 0.0), 1.0)
        power = super().__new__(cls, (lower + upper) / 2)
        power.error = float(upper - lower) / 2
        return power

    def __repr__(self) -> str:
        if self.error > _SMALLEST_SHOWN_ERROR:
            return f"{self:.6g} +- {self.error:.1g}"
        return float.__repr__(self)


class PowerAnalysis:
    """One test of one item under one truth, for any number of assessors.

    The arguments are those of :func:`power`.
    """

    def __init__(
        self,
        test: FunctionOrName,
        truth: Truth,
        item: Label,
        *,
        true_phi: float | None = None,
        phi: float | None = None,
        model: str = "kendall",
        alpha: float = 0.05,
        method: str = "auto",
        above: Rivals | None = None,
        randomize: bool = False,
    ) -> None:
        tournament = _as_tournament(truth)
        if isinstance(phi, str):
            raise RankingError(
                "Power needs a number as phi, or none. Berger-Boos has no exact power."
            )
        items = tuple(tournament.columns.tolist())
        procedure = choose_procedure(
            claim_of(test), items, phi=phi, model=model, method=method, above=above
        )
        beats = _check_truth(tournament, model)
        if true_phi is None and phi is None:
            raise RankingError("Power depends on how noisy the assessors are. Give true_phi.")
        true_phi = check_phi(phi if true_phi is None else true_phi, "true_phi")
        index = tested_item(procedure, item)
        if randomize:
            check_can_randomize(procedure)

        self.description = procedure.describe(index)
        self._alpha = check_probability(alpha, "alpha")
        self._randomize = randomize
        self._null_holds = _null_holds(procedure, true_losses(beats, index))
        self._power_curve = functools.cache(procedure.power_curve(beats, index, true_phi))

    def power(self, n_assessors: int) -> Power:
        """The chance of rejecting."""
        is_whole = isinstance(n_assessors, numbers.Integral)
        if not (is_whole and 1 <= n_assessors <= MAX_ASSESSORS):
            raise RankingError(
                f"n_assessors must be a whole number from 1 to {MAX_ASSESSORS:,}, "
                f"not {n_assessors!r}."
            )
        return self._power(int(n_assessors), self._randomize)

    def sample_size(self, target: float) -> int:
        """The fewest assessors that give this power."""
        target = check_probability(target, "power")
        if self._null_holds:
            raise RankingError(
                f"Under this truth H0 holds ({self.description.null}), so there is nothing to "
                "detect. Give a truth that contradicts it, or give n_assessors to see the test's "
                "size."
            )

        def is_enough(size: int, randomize: bool) -> bool:
            if size > MAX_ASSESSORS:
                raise RankingError(
                    f"Not even {MAX_ASSESSORS:,} assessors give a power of {target:g}. Check "
                    "that true_phi is well under 1, and that the truth agrees with `above`."
                )
            return size > 0 and self._power(size, randomize) >= target

        # Power is a sawtooth in the size, but under the smooth curve of the randomised test.
        size = first_true(lambda size: is_enough(size, randomize=True), guess=1)
        while not is_enough(size, self._randomize):
            size += max(size // _SIZE_RESOLUTION, 1)
        return size

    def _power(self, n_assessors: int, randomize: bool) -> Power:
        bounds = self._power_curve(n_assessors, self._alpha, randomize)
        return Power(bounds.lower, bounds.upper)


def _as_tournament(truth: Truth) -> pd.DataFrame:
    """Besides ranks and tables, the truth may be item names from best to worst."""
    if isinstance(truth, list | tuple) and truth and all(isinstance(name, str) for name in truth):
        return as_tournament(Rankings.from_orderings([truth]))
    return as_tournament(truth)


def _check_truth(tournament: pd.DataFrame, model: str) -> np.ndarray:
    """Whether the row's item beats the column's, if the model allows such a truth."""
    beats = tournament.to_numpy()
    if not np.isin(beats, [0, 1]).all():
        raise RankingError("The truth must say who wins each pair, with 0 and 1.")
    is_transitive = len(set(beats.sum(axis=0))) == len(beats)  # no two items lose equally often
    if model == "kendall" and not is_transitive:
        raise RankingError("The truth has a cycle, which needs model='condorcet'.")
    return beats == 1


def _null_holds(procedure: Procedure, losses: int) -> bool:
    """Whether H0 is true of an item that truly loses to so many rivals."""
    if procedure.claim == "winner":
        return losses > 0
    if procedure.claim == "nonwinner":
        return losses == 0
    return losses == procedure.n_rivals


def power(
    test: FunctionOrName, truth: Truth, item: Label, n_assessors: int, **options: Any
) -> Power:
    """The probability that a test rejects, given the truth and the number of assessors.

    Parameters
    ----------
    test : function or str
        :func:`winner_test`, :func:`nonwinner_test` or :func:`not_last_test`, or its name.
    truth : ranking or tournament
        Item names from best to worst; ranks (1 = best) as an array, dict or Series; or, for
        Condorcet's model, a table with 1 where the row's item beats the column's.
    item : label
        The item to test.
    n_assessors : int
        The number of complete rankings, or of comparisons of each pair.
    true_phi : float, optional
        The dispersion of the data. By default ``phi``.
    phi, model, alpha, method, above, randomize
        As for the test. ``model`` also generates the data.

    Returns
    -------
    float
        It is exact, unless its attribute ``error`` is positive. That happens for large Theorem 8
        tests, and for pairwise tests on rankings when many rivals are close.

    Examples
    --------
    >>> from pymc_mallows.frequentist import power, winner_test
    >>> round(power(winner_test, ["a", "b", "c"], "a", 50, true_phi=0.5), 3)
    0.706
    """
    return PowerAnalysis(test, truth, item, **options).power(n_assessors)


def sample_size(
    test: FunctionOrName, truth: Truth, item: Label, *, power: float = 0.8, **options: Any
) -> int:
    """The fewest assessors with which a test reaches a given power (to about 0.1%, if many).

    Counts are discrete, so a slightly larger sample can have slightly less power.

    Parameters
    ----------
    test, truth, item, **options
        As in :func:`power`.
    power : float, default 0.8
        The probability of rejecting that is wanted.

    Examples
    --------
    >>> from pymc_mallows.frequentist import sample_size, winner_test
    >>> sample_size(winner_test, ["a", "b", "c"], "a", true_phi=0.5)
    58
    """
    return PowerAnalysis(test, truth, item, **options).sample_size(power)
