"""What every test has: a statistic, a null law, a power and a description.

The tests are in ``ump.py`` and ``pairwise.py``. Items are given by their indices. A truth is a
Boolean matrix that says whether the row's item beats the column's.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from pymc_mallows.data.items import Label
from pymc_mallows.frequentist.nulls import Null
from pymc_mallows.frequentist.tails import Bounds
from pymc_mallows.frequentist.tally import Tally

type Claim = Literal["winner", "nonwinner", "not_last"]  # what a rejection shows of the item


class PowerCurve(Protocol):
    """The chance of rejecting under one truth, when each pair is compared ``trials`` times."""

    def __call__(self, trials: int, alpha: float, randomize: bool) -> Bounds: ...


class Outcome(NamedTuple):
    """What a test finds for one item, before any level is chosen."""

    statistic: float
    null: Null
    log_pvalue: float
    log_beyond: float | None = None  # log P(T > t), for the tests that can be randomised
    log_pvalue_lower: float | None = None  # where the p-value is only bracketed
    rival: int | None = None  # the one that decides a pairwise test


class Description(NamedTuple):
    """A test in plain words."""

    name: str
    null: str
    alternative: str
    statistic: str
    finding: str  # what a rejection shows
    ump: str  # "yes" or "no", and then why


@dataclass(frozen=True, kw_only=True)
class Procedure(ABC):
    """One test, which can be applied to any of ``items``."""

    claim: Claim
    items: tuple[Label, ...]
    model: str
    phi: float | None

    @abstractmethod
    def apply(self, tally: Tally, item: int) -> Outcome:
        """The statistic and its p-value."""

    @abstractmethod
    def power_curve(self, truth: np.ndarray, item: int, true_phi: float) -> PowerCurve:
        """The power when the data come from the test's model, with this truth and phi."""

    @abstractmethod
    def describe(self, item: int) -> Description:
        """The test of this item in words."""

    def check_data(self, tally: Tally) -> None:
        """Refuse data that the test's model cannot give."""
        if self.model == "kendall":
            tally.complete_rankings("A test with phi under the Kendall model")
        else:
            tally.require_balance("The UMP test for Condorcet's model")

    def can_test(self, item: int) -> bool:
        """Whether the item is not itself part of the alternative."""
        return True

    @property
    def null_phi(self) -> float:
        """phi if it is known, and otherwise its least favourable value."""
        return 1.0 if self.phi is None else self.phi

    @property
    def n_rivals(self) -> int:
        return len(self.items) - 1

    def _rivals(self, item: int) -> np.ndarray:
        return np.flatnonzero(np.arange(len(self.items)) != item)

    def _is_first(self, item: int) -> str:
        if self.model == "kendall":
            return f"{self.items[item]!r} is first in the true ranking"
        return f"{self.items[item]!r} truly beats every rival"

    def _is_not_first(self, item: int) -> str:
        if self.model == "kendall":
            return f"{self.items[item]!r} is not first in the true ranking"
        return f"{self.items[item]!r} does not truly beat every rival"


def true_losses(truth: np.ndarray, item: int) -> int:
    """How many rivals truly beat the item."""
    return int(truth[:, item].sum())
