"""Power and sample size."""

import functools
import numbers
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from pymc_mallows.data import Rankings
from pymc_mallows.data.items import Label, item_index
from pymc_mallows.data.wins import as_tournament
from pymc_mallows.errors import RankingError
from pymc_mallows.frequentist.choice import (
    check_phi,
    check_target,
    choose,
    question_of,
)
from pymc_mallows.frequentist.nulls import first_true
from pymc_mallows.frequentist.run import check_randomize
from pymc_mallows.numerics.checks import check_probability

MAX_ASSESSORS = 2**24


class Power(float):
    """A probability, with the most by which it may be off as ``error``."""

    error: float

    def __new__(cls, lower: float, upper: float | None = None) -> Self:
        lower, upper = np.clip([lower, lower if upper is None else upper], 0, 1)
        power = super().__new__(cls, (lower + upper) / 2)
        power.error = float(upper - lower) / 2
        return power

    def __repr__(self) -> str:
        return f"{self:.6g} +- {self.error:.1g}" if self.error > 1e-9 else float.__repr__(self)


class Plan:
    """One test of one item under one truth, for any number of assessors."""

    def __init__(
        self,
        test: Any,
        truth: Any,
        item: Label,
        *,
        true_phi: float | None = None,
        phi: float | None = None,
        model: str = "kendall",
        alpha: float = 0.05,
        method: str = "auto",
        above: Any = None,
        randomize: bool = False,
    ) -> None:
        if isinstance(truth, list | tuple) and truth and all(isinstance(x, str) for x in truth):
            truth = Rankings.from_orderings([truth])
        table = as_tournament(truth)
        items, beats = tuple(table.columns.tolist()), table.to_numpy()
        if isinstance(phi, str):
            raise RankingError(
                "Power needs a number as phi, or none. Berger-Boos has no exact power."
            )
        procedure = choose(question_of(test), items, phi, model, method, above)
        if not np.isin(beats, [0, 1]).all():
            raise RankingError("The truth must say who wins each pair, with 0 and 1.")
        if model == "kendall" and len(set(beats.sum(axis=0))) < len(items):
            raise RankingError("The truth has a cycle, which needs model='condorcet'.")
        if true_phi is None and phi is None:
            raise RankingError("Power depends on how noisy the assessors are. Give true_phi.")
        true_phi = check_phi(phi if true_phi is None else true_phi, "true_phi")
        index = item_index(items, item)
        check_target(procedure, index)
        check_randomize(procedure, randomize)
        losses = beats[:, index].sum()
        nulls = {
            "winner": losses > 0,
            "nonwinner": losses == 0,
            "not_last": losses == len(items) - 1,
        }
        self._true_null = procedure.words(index).null if nulls[procedure.question] else None
        self.name = procedure.words(index).name
        self.alpha, self._randomize = check_probability(alpha, "alpha"), randomize
        self._bounds = functools.cache(procedure.power_curve(beats == 1, index, true_phi))

    def power(self, n_assessors: Any) -> Power:
        """The chance of rejecting."""
        if not (
            isinstance(n_assessors, numbers.Integral) and 1 <= int(n_assessors) <= MAX_ASSESSORS
        ):
            raise RankingError(
                f"n_assessors must be a whole number from 1 to {MAX_ASSESSORS:,}, "
                f"not {n_assessors!r}."
            )
        return Power(*self._bounds(int(n_assessors), self.alpha, self._randomize))

    def sample_size(self, target: float) -> int:
        """The fewest assessors that give this power."""
        target = check_probability(target, "power")
        if self._true_null:
            raise RankingError(
                f"Under this truth H0 holds ({self._true_null}), so there is nothing to detect. "
                "Give a truth that contradicts it, or give n_assessors to see the test's size."
            )

        def reaches(randomize: bool) -> Callable[[int], bool]:
            def holds(size: int) -> bool:
                if size > MAX_ASSESSORS:
                    raise RankingError(
                        f"Not even {MAX_ASSESSORS:,} assessors give a power of {target:g}. Check "
                        "that true_phi is well under 1, and that the truth agrees with `above`."
                    )
                return size > 0 and Power(*self._bounds(size, self.alpha, randomize)) >= target

            return holds

        # Power is a sawtooth in the size, but under the smooth curve of the randomised test.
        size = first_true(reaches(True), 1)
        while not reaches(self._randomize)(size):
            size += max(size // 1000, 1)
        return size


def power(test: Any, truth: Any, item: Label, n_assessors: int, **options: Any) -> Power:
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
    return Plan(test, truth, item, **options).power(n_assessors)


def sample_size(test: Any, truth: Any, item: Label, *, power: float = 0.8, **options: Any) -> int:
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
    return Plan(test, truth, item, **options).sample_size(power)
