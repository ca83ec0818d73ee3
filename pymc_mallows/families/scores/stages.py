"""The Plackett-Luce probability of each weak order: a product over its tiers."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.tiers import Tier, new_tier
from pymc_mallows.families.scores.worths import (
    SMALLEST_PRODUCT,
    add_to_rest,
    is_small_share,
    set_worths,
    worth_of_rest,
)
from pymc_mallows.numerics.jit import jit_methods, jitable


@jit_methods
class Stages(NamedTuple):
    """An ``OrderLikelihood``. Its time follows the entries listed."""

    orders: WeakOrders
    log_worth: np.ndarray  # the rest is scratch space, by item
    worth: np.ndarray
    is_listed: np.ndarray
    exposure: np.ndarray  # minus the derivative by the worth, through the totals that hold it
    pull: np.ndarray  # by tier of one order: the same, for each item below the tier
    tier: Tier

    def evaluate(
        self,
        parameters: np.ndarray,
        chosen: np.ndarray,
        weights: np.ndarray,
        log_probs: np.ndarray,
        gradient: np.ndarray,
    ) -> None:
        orders = self.orders
        total = set_worths(parameters, self.log_worth, self.worth)
        for item in range(orders.n_items):
            self.exposure[item] = 0.0
        common = 0.0  # the exposure of every item
        for k in range(len(chosen)):
            order = chosen[k]
            first = orders.tier_start[orders.order_start[order]]
            listed = orders.item[first : orders.tier_start[orders.order_start[order + 1]]]
            rest = 0.0
            if orders.is_above_rest[order]:
                rest = worth_of_rest(self.worth, total, listed, self.is_listed)
            weight = weights[k] if len(weights) else 0.0
            log_probs[k] = _climb(self, order, rest, weight, gradient)
            if weight:
                pull = _descend(self, order)
                if orders.is_above_rest[order]:
                    is_small = is_small_share(rest, total)
                    common += add_to_rest(pull, is_small, listed, self.is_listed, self.exposure)
        if len(weights):
            for item in range(orders.n_items):
                gradient[item] -= self.worth[item] * (self.exposure[item] + common)


def stages(orders: WeakOrders) -> Stages:
    n_items = orders.n_items
    return Stages(
        orders=orders,
        log_worth=np.empty(n_items),
        worth=np.empty(n_items),
        is_listed=np.zeros(n_items, bool),
        exposure=np.empty(n_items),
        pull=np.empty(n_items),
        tier=new_tier(np.diff(orders.tier_start).max(initial=1)),
    )


@jitable
def _climb(self: Stages, order: int, below: float, weight: float, gradient: np.ndarray) -> float:
    """From the worst tier to the best. It returns the log probability, and sets ``pull``."""
    orders = self.orders
    top = orders.order_start[order]
    log_prob = 0.0
    product = 1.0
    for tier in range(orders.order_start[order + 1] - 1, top - 1, -1):
        first = orders.tier_start[tier]
        stop = orders.tier_start[tier + 1]
        pull = 0.0
        if below and stop - first == 1:
            item = orders.item[first]
            inverse = 1 / (below + self.worth[item])
            chance = self.worth[item] * inverse
            product *= chance
            if product < SMALLEST_PRODUCT:
                log_prob += math.log(product)
                product = 1.0
            if weight:
                gradient[item] += weight * (1 - chance)
                pull = weight * inverse
        elif below:
            log_prob += self.tier.log_prob(self.worth, orders.item[first:stop], below)
            if weight:
                for k in range(stop - first):
                    gradient[orders.item[first + k]] += weight * self.tier.slope[k]
                    pull += weight * self.tier.slope[k] / below
        self.pull[tier - top] = pull
        for entry in range(first, stop):
            below += self.worth[orders.item[entry]]
    return log_prob + math.log(product)


@jitable
def _descend(self: Stages, order: int) -> float:
    """Expose each listed item to the tiers above it, and return the exposure of the rest."""
    orders = self.orders
    top = orders.order_start[order]
    pull = 0.0
    for tier in range(top, orders.order_start[order + 1]):
        for entry in range(orders.tier_start[tier], orders.tier_start[tier + 1]):
            self.exposure[orders.item[entry]] += pull
        pull += self.pull[tier - top]
    return pull
