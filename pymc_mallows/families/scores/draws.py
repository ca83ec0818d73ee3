"""Duels that can end in a draw.

Let p and q be the probabilities that either side wins, given that one does. The odds of a draw are
then proportional to sqrt(p q), so draws pull two scores together. ``draw_rate`` is the probability
of a draw between equals. Under Plackett-Luce this is the model of Davidson (1970).
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import StatedOrders, WeakOrders
from pymc_mallows.families.scores.kernels import OrderLikelihood
from pymc_mallows.numerics.jit import jit_methods, jitable

_LEAST_PROBABILITY = 1e-16  # of losing, below which 1 - p is only rounding


@jit_methods
class WithDraws(NamedTuple):
    """An ``OrderLikelihood`` whose last parameter is the draw rate."""

    decided: OrderLikelihood  # of the orders after ``split_draws``
    is_duel: np.ndarray
    is_draw: np.ndarray
    log_probs: np.ndarray  # scratch: those of ``decided``
    slopes: np.ndarray  # scratch: the weights to pass on to it

    def evaluate(
        self,
        parameters: np.ndarray,
        chosen: np.ndarray,
        weights: np.ndarray,
        log_probs: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        # The first pass gives the probabilities by which the second weights the gradient.
        for is_first_pass in (True, False):
            slopes = self.slopes[: 0 if is_first_pass else len(weights)]
            self.decided.evaluate(
                parameters, chosen, slopes, self.log_probs[: len(chosen)], gradient
            )
            if is_first_pass:
                _add_draws(self, parameters[-1], chosen, weights, log_probs, gradient)
            if not len(weights):
                return


@jitable
def _add_draws(
    self: WithDraws,
    rate: float,
    chosen: np.ndarray,
    weights: np.ndarray,
    log_probs: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Write the log probabilities. ``slopes`` get their derivatives by those without draws."""
    factor = 2 * rate / (1 - rate)
    for k in range(len(chosen)):
        log_probs[k] = self.log_probs[k]
        slope = 1.0
        if self.is_duel[chosen[k]]:
            p = max(math.exp(self.log_probs[k]), _LEAST_PROBABILITY**2)
            q = max(1 - p, _LEAST_PROBABILITY)
            odds = factor * math.sqrt(p * q)
            is_draw = self.is_draw[chosen[k]]
            if is_draw:
                log_probs[k] = math.log(odds / (1 + odds))
            else:
                log_probs[k] -= math.log(1 + odds)
            surprise = is_draw - odds / (1 + odds)
            slope = (not is_draw) + surprise * (1 - p / q) / 2
            if len(weights):
                gradient[-1] += weights[k] * surprise / (rate * (1 - rate))
        if len(weights):
            self.slopes[k] = weights[k] * slope


def with_draws(decided: OrderLikelihood, stated: StatedOrders) -> WithDraws:
    orders = stated.orders
    n_listed = len(stated.answer_orders)
    return WithDraws(
        decided, orders.is_duel, orders.is_draw, np.empty(n_listed), np.empty(n_listed)
    )


def split_draws(orders: WeakOrders) -> WeakOrders:
    """The same orders, with each draw as a win of its first item."""
    entry_start = orders.entry_start
    tier_start = np.union1d(orders.tier_start, entry_start[:-1][orders.is_draw] + 1)
    order_start = np.searchsorted(tier_start, entry_start)
    return orders._replace(tier_start=tier_start, order_start=order_start)
