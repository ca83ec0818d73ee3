"""What every way of summing over an answer's rankings is asked, and what it gives back."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.families.mallows.distances.base import Distance
from pymc_mallows.numerics.jit import jit_methods, jitable

# A total of plain weights outside this range may have lost terms, and is summed again in logs.
SMALLEST_TOTAL = 1e-150
LARGEST_TOTAL = 1e150

_LOWEST_LOG_SCALE = -1e305  # finite, so that a log weight of -inf less this is not NaN


class Setting(NamedTuple):
    """A ranking's weight is ``exp(-theta * distance to rho - penalty * contradicted pairs)``."""

    rho: np.ndarray
    theta: float
    penalty: float


class AnswerSum(NamedTuple):
    """The total weight of the rankings that agree with an answer, and two weighted means.

    The means are minus the derivatives of ``log_total`` in theta and in the penalty.
    """

    log_total: float
    mean_distance: float
    mean_contradictions: float
    error: float  # the standard error of log_total, which is 0 for an exact sum


class Sums(Protocol):
    """A way of summing over some answers: a ``@jit_methods`` tuple with its own scratch space.

    Call ``begin_setting`` whenever the setting changes, and then ``sum_answer`` for any answers.
    """

    def begin_setting(self, at: Setting) -> None:
        """Forget the work that the answers shared under the previous setting."""

    def sum_answer(self, answer: int, at: Setting, seed: int) -> AnswerSum:
        """Sum over one answer's rankings. Only an estimate depends on the seed."""

    def draw_answer(self, answer: int, at: Setting, stream: np.ndarray, ranks: np.ndarray) -> None:
        """Fill ``ranks`` with a draw, by weight, for the answer that was summed last."""


class StepCosts(NamedTuple):
    """A distance that adds up as ranks 1, ..., n are given out in turn.

    A distance has one of the two kinds of cost, and the other is 0.
    """

    placement: np.ndarray  # [c - 1, r - 1]: for giving rank r to the item of consensus rank c
    inversion: int  # for each item that is still unplaced and that the consensus puts above it


def step_costs(distance: Distance, n_items: int) -> StepCosts | None:
    """The costs of a distance's steps, or None if it does not add up in that way."""
    placement = distance.placement_costs(n_items)
    if placement is None:
        if not distance.inversion_cost:
            return None
        placement = np.zeros((n_items, n_items))
    return StepCosts(
        placement=np.array(placement, np.int64, order="C"), inversion=distance.inversion_cost
    )


@jitable
def fill_decay(table: np.ndarray, rate: float) -> None:
    """Set ``table[k] = exp(-rate * k)``, so that a hot loop can look its exponentials up."""
    for count in range(len(table)):
        table[count] = math.exp(-rate * count)


@jit_methods
class ScaledSum(NamedTuple):
    """A running sum of weights that are known by their logs.

    It counts in units of the largest weight so far, so it can neither overflow nor underflow.
    """

    log_scale: float  # the log of that unit
    total: float
    squares: float  # the sum of the squared weights
    distance: float  # the sum of weight times distance
    contradictions: float  # the sum of weight times contradictions

    def scaled(self, log_weight: float) -> float:
        """A weight in the units of this sum."""
        return math.exp(log_weight - self.log_scale)

    def with_room_for(self, log_weight: float) -> "ScaledSum":
        """The same sum, in units that are no smaller than this weight."""
        if log_weight > self.log_scale:
            shrink = math.exp(self.log_scale - log_weight)
            return ScaledSum(
                log_scale=log_weight,
                total=self.total * shrink,
                squares=self.squares * shrink**2,
                distance=self.distance * shrink,
                contradictions=self.contradictions * shrink,
            )
        return self

    def plus(self, weight: float, distance: float, contradictions: float) -> "ScaledSum":
        """The sum with one more term, whose weight is already ``scaled``."""
        return ScaledSum(
            log_scale=self.log_scale,
            total=self.total + weight,
            squares=self.squares + weight**2,
            distance=self.distance + weight * distance,
            contradictions=self.contradictions + weight * contradictions,
        )


@jitable
def empty_sum() -> ScaledSum:
    return ScaledSum(
        log_scale=_LOWEST_LOG_SCALE, total=0.0, squares=0.0, distance=0.0, contradictions=0.0
    )
