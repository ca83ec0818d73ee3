"""Thurstone's likelihoods, which send each order to the quickest method that is right for it."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.normal.chain import Chain, chain_log_prob, new_chain
from pymc_mallows.families.scores.normal.duels import duel_log_prob
from pymc_mallows.families.scores.normal.sweeps import (
    LEAST_LOG_PROB,
    Sweeps,
    add_gradient,
    new_sweeps,
    settle_grid,
    sweep,
)
from pymc_mallows.families.scores.normal.tree import Tree, build_tree
from pymc_mallows.numerics.jit import jit_methods, jitable

_STEPS_FOR_ONE_IN_A_CHAIN = 8  # the steps of a sweep that take as long as one item of a chain


@jit_methods
class NormalOrders(NamedTuple):
    """An ``OrderLikelihood``."""

    orders: WeakOrders
    tree: Tree
    sweeps: Sweeps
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
        is_swept = _is_worth_sweeping(orders, self.tree, chosen)
        if is_swept:
            is_swept = _sweep(self.sweeps, self.tree, orders, parameters, chosen, weights, gradient)
        for k in range(len(chosen)):
            order = chosen[k]
            place = self.tree.place[order]
            if is_swept and place < len(self.tree.orders):
                log_probs[k] = self.sweeps.log_prob[place]
                if log_probs[k] >= LEAST_LOG_PROB:
                    continue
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
    tree = build_tree(orders)
    return NormalOrders(orders, tree, new_sweeps(tree), new_chain(orders))


def pooled_orders(orders: WeakOrders, weights: np.ndarray) -> PooledOrders:
    chosen = np.flatnonzero(weights)
    own_weights = weights[chosen].astype(float)
    return PooledOrders(normal_orders(orders), chosen, own_weights, np.empty(len(chosen)))


@jitable
def _is_worth_sweeping(orders: WeakOrders, tree: Tree, chosen: np.ndarray) -> bool:
    """A sweep takes as long however few of the orders are chosen."""
    if not len(tree.orders):
        return False
    n_in_chains = 0
    for order in chosen:
        if tree.place[order] < len(tree.orders):
            first = orders.tier_start[orders.order_start[order]]
            n_listed = orders.tier_start[orders.order_start[order + 1]] - first
            n_in_chains += orders.n_items if orders.is_above_rest[order] else n_listed
    n_steps = len(tree.members) + len(tree.listed_start) + len(tree.branches) + len(tree.paths)
    return n_in_chains * _STEPS_FOR_ONE_IN_A_CHAIN > n_steps


@jitable
def _sweep(
    sweeps: Sweeps,
    tree: Tree,
    orders: WeakOrders,
    parameters: np.ndarray,
    chosen: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
) -> bool:
    """Whether the sweeps gave the chosen orders of the tree, and any gradient."""
    is_plain = True
    for k in range(len(weights)):
        is_plain &= weights[k] > 0
    # The estimate of the error needs positive weights. Others are used once the grid is settled.
    _set_weights(sweeps, tree, chosen, weights[: len(weights) if is_plain else 0])
    settled = settle_grid(sweeps, tree, parameters, orders.n_items)
    if settled.is_fine and len(weights):
        if not is_plain:
            _set_weights(sweeps, tree, chosen, weights)
            sweep(sweeps, tree, settled.n_panels)
        add_gradient(sweeps, tree, settled, orders.n_items, gradient)
    return settled.is_fine


@jitable
def _set_weights(sweeps: Sweeps, tree: Tree, chosen: np.ndarray, weights: np.ndarray) -> None:
    """Without ``weights``, each chosen order counts once."""
    for place in range(len(sweeps.weight)):
        sweeps.weight[place] = 0.0
    for k in range(len(chosen)):
        sweeps.weight[tree.place[chosen[k]]] += weights[k] if len(weights) else 1.0
