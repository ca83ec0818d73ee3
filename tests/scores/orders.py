"""Weak orders written out by hand, and a likelihood's answers for them."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.kernels import evaluate_groups


class Evaluated(NamedTuple):
    log_probs: np.ndarray
    gradient: np.ndarray


def weak_orders(lists, n_items, is_above_rest=False):
    """Each list holds tiers, and a tier is an item or several."""
    tiers = [np.atleast_1d(tier) for order in lists for tier in order]
    return WeakOrders(
        item=np.concatenate(tiers).astype(np.int32),
        tier_start=starts_of([len(tier) for tier in tiers]),
        order_start=starts_of([len(order) for order in lists]),
        is_above_rest=np.full(len(lists), is_above_rest),
        n_items=n_items,
    )


def evaluate(likelihood, *parameters, weights=1.0):
    n_orders = likelihood.orders.n_orders
    packed = np.concatenate(parameters, dtype=float)[None, None]
    log_probs = np.empty((1, n_orders))
    gradient = np.zeros_like(packed)
    weights = np.full((1, n_orders), weights, float)
    group_start = np.array([0, n_orders])
    chosen = np.arange(n_orders)
    evaluate_groups(likelihood, packed, group_start, chosen, weights, log_probs, gradient)
    return Evaluated(log_probs[0], gradient[0, 0])
