"""Thurstone's likelihoods, which send each order to the quickest method that is right for it."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.normal.chain import Chain, chain_log_prob, new_chain
from pymc_mallows.families.scores.normal.duels import duel_log_prob
from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class NormalOrders(NamedTuple):
    """An ``OrderLikelihood``."""

    orders: WeakOrders
    chain: Chain

    def evaluate(
        self,
        parameters: np.ndarray,
        chosen: np.ndarray,
        weights: np.ndarray,
        log_probs: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        orders = self.orders
        for k in range(len(chosen)):
            order = chosen[k]
            weight = weights[k] if len(weights) else 0.0
            top = orders.order_start[order]
            stop = orders.order_start[order + 1]
            first = orders.tier_start[top]
            is_above_rest = orders.is_above_rest[order]
            if stop - top + is_above_rest < 2:
                log_probs[k] = 0.0
            elif orders.tier_start[stop] - first == 2 and not is_above_rest:
                winner = orders.item[first]
                loser = orders.item[first + 1]
                log_probs[k] = duel_log_prob(
                    parameters, orders.n_items, winner, loser, weight, gradient
                )
            else:
                log_probs[k] = chain_log_prob(
                    self.chain, orders, order, parameters, weight, gradient
                )


@jit_methods
class PooledOrders(NamedTuple):
    """A ``PooledLikelihood``."""

    each: NormalOrders
    chosen: np.ndarray  # the orders that have a weight
    weights: np.ndarray
    log_probs: np.ndarray  # scratch

    def total(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        weights = self.weights[: len(self.weights) if len(gradient) else 0]
        self.each.evaluate(parameters, self.chosen, weights, self.log_probs, gradient)
        value = 0.0
        for k in range(len(self.chosen)):
            value += self.weights[k] * self.log_probs[k]
        return value


def normal_orders(orders: WeakOrders) -> NormalOrders:
    return NormalOrders(orders, new_chain(orders))


def pooled_orders(orders: WeakOrders, weights: np.ndarray) -> PooledOrders:
    chosen = np.flatnonzero(weights)
    own_weights = weights[chosen].astype(float)
    return PooledOrders(normal_orders(orders), chosen, own_weights, np.empty(len(chosen)))
