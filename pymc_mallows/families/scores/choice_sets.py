"""The Plackett-Luce log likelihood of all the orders at once.

It is a sum of scores, less the logs of the total worth of each set that an item was chosen from.
Many answers share a set, and each set is a smaller one with one more item. So a distinct set costs
one addition and one logarithm, however many assessors chose from it.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.ragged import owners, take_lists
from pymc_mallows.data.weak_orders import WeakOrders
from pymc_mallows.families.scores.tiers import Tier, new_tier
from pymc_mallows.families.scores.worths import (
    SMALLEST_PRODUCT,
    add_to_rest,
    is_small_share,
    set_worths,
    worth_of_rest,
)
from pymc_mallows.numerics.distinct import distinct_values
from pymc_mallows.numerics.jit import jit_methods


class Ties(NamedTuple):
    """The distinct tiers of several items that came before some set."""

    item: np.ndarray
    start: np.ndarray  # (tie + 1,)
    below: np.ndarray  # (tie,): that set
    weight: np.ndarray  # (tie,)


@jit_methods
class ChoiceSets(NamedTuple):
    """A ``PooledLikelihood``.

    The first set is the empty one. Then come the *rests*, which the top lists leave out. Each
    further set is an earlier one with an item added.
    """

    wins: np.ndarray  # (item,): how often it was chosen by itself
    choices: np.ndarray  # (set,): how often one item was chosen from it
    listed: np.ndarray  # the items that are not in each rest
    listed_start: np.ndarray  # (rest + 1,)
    smaller: np.ndarray  # (further set,)
    added: np.ndarray  # (further set,)
    ties: Ties
    log_worth: np.ndarray  # the rest is scratch space
    worth: np.ndarray
    is_listed: np.ndarray
    exposure: np.ndarray  # (item,): the sum of ``pull`` over the sets that hold it
    set_worth: np.ndarray
    pull: np.ndarray  # (set,)
    tier: Tier

    def total(self, parameters: np.ndarray, gradient: np.ndarray) -> float:
        whole = self.add_up(parameters)
        value = 0.0
        for item in range(len(self.wins)):
            value += self.wins[item] * self.log_worth[item]
        product = 1.0
        for k in range(1, len(self.choices)):
            self.pull[k] = self.choices[k] / self.set_worth[k]
            if self.choices[k] == 1:
                product *= self.set_worth[k]
                if not SMALLEST_PRODUCT < product < 1 / SMALLEST_PRODUCT:
                    value -= math.log(product)
                    product = 1.0
            elif self.choices[k]:
                value -= self.choices[k] * math.log(self.set_worth[k])
        value -= math.log(product)
        ties = self.ties
        for tie in range(len(ties.weight)):
            items = ties.item[ties.start[tie] : ties.start[tie + 1]]
            below = self.set_worth[ties.below[tie]]
            value += ties.weight[tie] * self.tier.log_prob(self.worth, items, below)
            for k in range(len(items) if len(gradient) else 0):
                slope = ties.weight[tie] * self.tier.slope[k]
                gradient[items[k]] += slope
                self.pull[ties.below[tie]] += slope / below
        if len(gradient):
            self.expose(whole)
            for item in range(len(self.wins)):
                gradient[item] += self.wins[item] - self.worth[item] * self.exposure[item]
        return value

    def add_up(self, score: np.ndarray) -> float:
        """Set the worth of each item and of each set, and return that of all the items."""
        whole = set_worths(score, self.log_worth, self.worth)
        n_roots = len(self.listed_start)
        for k in range(1, n_roots):
            listed = self.listed[self.listed_start[k - 1] : self.listed_start[k]]
            self.set_worth[k] = worth_of_rest(self.worth, whole, listed, self.is_listed)
        for k in range(len(self.added)):
            further = self.set_worth[self.smaller[k]] + self.worth[self.added[k]]
            self.set_worth[n_roots + k] = further
        return whole

    def expose(self, whole: float) -> None:
        """Set ``exposure`` from ``pull``, which it uses up."""
        n_roots = len(self.listed_start)
        for item in range(len(self.wins)):
            self.exposure[item] = 0.0
        for k in range(len(self.added) - 1, -1, -1):
            self.pull[self.smaller[k]] += self.pull[n_roots + k]
            self.exposure[self.added[k]] += self.pull[n_roots + k]
        self.pull[0] = 0.0
        common = 0.0
        for k in range(1, n_roots):
            listed = self.listed[self.listed_start[k - 1] : self.listed_start[k]]
            is_small = is_small_share(self.set_worth[k], whole)
            common += add_to_rest(self.pull[k], is_small, listed, self.is_listed, self.exposure)
        for item in range(len(self.wins)):
            self.exposure[item] += common


class _Sets(NamedTuple):
    """The distinct sets, and those of each entry."""

    rest_order: np.ndarray  # (rest,): an order that leaves it out
    first_entry: np.ndarray  # (further set,): an entry whose ``holding`` it is
    holding: np.ndarray  # (entry,): the set of its item and all that come later
    after: np.ndarray  # (entry,): the same without its item


def choice_sets(orders: WeakOrders, weights: np.ndarray) -> ChoiceSets:
    n_items = orders.n_items
    sets = _distinct_sets(orders)
    n_sets = 1 + len(sets.rest_order) + len(sets.first_entry)
    first = orders.tier_start[:-1]
    sizes = np.diff(orders.tier_start)
    below = sets.after[orders.tier_start[1:] - 1]
    tier_weights = weights[owners(orders.order_start)]
    is_choice = (sizes == 1) & (below > 0)
    chosen = first[is_choice]
    listed = take_lists(orders.entry_start, sets.rest_order)

    tied = np.flatnonzero((sizes > 1) & (below > 0))
    distinct = distinct_values(sets.holding[first[tied]] * n_sets + below[tied])
    members = take_lists(orders.tier_start, tied[distinct.first])
    ties = Ties(
        item=orders.item[members.positions],
        start=members.start,
        below=below[tied[distinct.first]],
        weight=_totals(distinct.inverse, tier_weights[tied], len(distinct.first)),
    )
    return ChoiceSets(
        wins=_totals(orders.item[chosen], tier_weights[is_choice], n_items),
        choices=_totals(sets.holding[chosen], tier_weights[is_choice], n_sets),
        listed=orders.item[listed.positions],
        listed_start=listed.start,
        smaller=sets.after[sets.first_entry].astype(np.uint32),  # which Numba need not wrap around
        added=orders.item[sets.first_entry].astype(np.uint32),
        ties=ties,
        log_worth=np.empty(n_items),
        worth=np.empty(n_items),
        is_listed=np.zeros(n_items, bool),
        exposure=np.empty(n_items),
        set_worth=np.zeros(n_sets),
        pull=np.zeros(n_sets),
        tier=new_tier(sizes.max(initial=1)),
    )


def _totals(index: np.ndarray, weights: np.ndarray, length: int) -> np.ndarray:
    return np.bincount(index, weights, length).astype(float)  # without entries it gives integers


def _distinct_sets(orders: WeakOrders) -> _Sets:
    """A set's key is the sum of 64 random bits for each of its items.

    Among ten million sets, two share a key with a probability of 3e-6.
    """
    item_key = np.random.default_rng(0).integers(2**64, size=orders.n_items, dtype=np.uint64)
    entry_start = orders.entry_start
    running = np.append(np.uint64(0), np.cumsum(item_key[orders.item]))
    order_key = np.diff(running[entry_start])
    rest_key = np.where(orders.is_above_rest, item_key.sum() - order_key, np.uint64(0))
    holding_key = np.repeat(running[entry_start[1:]] + rest_key, np.diff(entry_start))
    holding_key -= running[:-1]

    lists = np.flatnonzero(orders.is_above_rest)
    rests = distinct_values(rest_key[lists])
    rest_of_order = np.zeros(orders.n_orders, np.int64)
    rest_of_order[lists] = 1 + rests.inverse
    further = distinct_values(holding_key)
    # By size, a set comes after the one that it extends, and the processor need not wait for that.
    order = owners(entry_start)[further.first]
    n_unlisted = (orders.n_items - np.diff(entry_start)) * orders.is_above_rest
    by_size = np.argsort(entry_start[order + 1] - further.first + n_unlisted[order], kind="stable")
    holding = 1 + len(rests.first) + np.argsort(by_size)[further.inverse]
    after = np.roll(holding, -1)
    after[entry_start[1:] - 1] = rest_of_order
    return _Sets(lists[rests.first], further.first[by_size], holding, after)
