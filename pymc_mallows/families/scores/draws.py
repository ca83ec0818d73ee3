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
from pymc_mallows.numerics.jit import jit_methods

_LEAST_PROBABILITY = 1e-16  # of losing, below which 1 - p is only rounding


@jit_methods
class WithDraws(NamedTuple):
    """An ``OrderLikelihood`` whose last parameter is the draw rate."""

    decided: OrderLikelihood  # of the orders after ``split_draws``
    is_duel: np.ndarray
    is_draw: np.ndarray
    slopes: np.ndarray  # scratch: the weights to pass on

    def evaluate(
        self,
        parameters: np.ndarray,
        chosen: np.ndarray,
        weights: np.ndarray,
        log_probs: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        rate = parameters[-1]
        slopes = self.slopes[: len(weights)]
        # The second pass needs the first one's probabilities to weight the gradient.
        for is_first_pass in (True, False):
            own_weights = slopes[: 0 if is_first_pass else len(slopes)]
            self.decided.evaluate(parameters, chosen, own_weights, log_probs, gradient)
            for k in range(len(chosen)):
                slope = 1.0
                rate_slope = 0.0
                if self.is_duel[chosen[k]]:
                    log_p = log_probs[k]
                    q = max(-math.expm1(log_p), _LEAST_PROBABILITY)
                    log_odds = math.log(2 * rate / (1 - rate)) + (log_p + math.log(q)) / 2
                    odds = math.exp(log_odds)
                    is_draw = self.is_draw[chosen[k]]
                    log_probs[k] = (log_odds if is_draw else log_p) - math.log1p(odds)
                    surprise = is_draw - odds / (1 + odds)
                    slope = (not is_draw) + surprise * (1 - (1 - q) / q) / 2
                    rate_slope = surprise / (rate * (1 - rate))
                if is_first_pass and len(weights):
                    slopes[k] = weights[k] * slope
                    gradient[-1] += weights[k] * rate_slope
            if not len(weights):
                return


def with_draws(decided: OrderLikelihood, stated: StatedOrders) -> WithDraws:
    orders = stated.orders
    return WithDraws(decided, orders.is_duel, orders.is_draw, np.empty(len(stated.answer_orders)))


def split_draws(orders: WeakOrders) -> WeakOrders:
    """The same orders, with each draw as a win of its first item."""
    entry_start = orders.entry_start
    tier_start = np.union1d(orders.tier_start, entry_start[:-1][orders.is_draw] + 1)
    order_start = np.searchsorted(tier_start, entry_start)
    return orders._replace(tier_start=tier_start, order_start=order_start)
