"""Weak orders written out by hand, and a likelihood's answers for them."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.data.ragged import starts_of
from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.kernels import evaluate_groups
from pymc_mallows.families.scores.normal.chain import new_chain
from pymc_mallows.families.scores.normal.likelihood import normal_orders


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


def random_order(rng):
    n_items = rng.integers(3, 25)
    is_cut = rng.random(n_items - 1) < rng.choice([0.4, 1])
    is_cut[rng.integers(n_items - 1)] = True
    tiers = np.split(rng.permutation(n_items), np.flatnonzero(is_cut) + 1)
    is_above_rest = rng.random() < 0.3
    n_tiers = rng.integers(1, len(tiers)) if is_above_rest else len(tiers)
    return weak_orders([tiers[:n_tiers]], n_items, is_above_rest)


def one_by_one(orders, **tolerance):
    """Thurstone's likelihood, with a tree that claims to hold no order."""
    likelihood = normal_orders(orders)
    place = np.full(orders.n_orders, len(likelihood.tree.orders))
    tree = likelihood.tree._replace(place=place)
    return likelihood._replace(tree=tree, chain=new_chain(orders, **tolerance))


def much_finer(orders):
    return one_by_one(orders, tolerance=1e-11)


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
