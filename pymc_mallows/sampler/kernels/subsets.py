"""The total weight of all the orders in which a set of items can take the last ranks.

A set is written as bits, one for each consensus rank. The total of a set is a sum over the member
that goes first, times the total of the rest, so one pass from small sets to large ones gives all
the totals. It is the dynamic programme over subsets of Held and Karp (1962), with sums for minima.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.incomplete.sums import StepCosts
from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class Subsets(NamedTuple):
    """A *choice* takes one member of a set to go first."""

    sets: np.ndarray  # from the smallest size to the largest
    first_choice: np.ndarray  # (len(sets) + 1,)
    rest: np.ndarray  # (choice,): the set without that member
    excess: np.ndarray  # (choice,): its cost beyond the best choice's, so that nothing underflows
    least_cost: np.ndarray  # by set: the cost of its best order
    decay: np.ndarray  # exp(-theta * excess), by excess
    total: np.ndarray  # by set: the weight of all its orders, relative to the best

    def sum_orders(self, theta: float) -> None:
        for excess in range(len(self.decay)):
            self.decay[excess] = math.exp(-theta * excess)
        for index in range(len(self.sets)):
            total = 0.0
            for signed in range(self.first_choice[index], self.first_choice[index + 1]):
                choice = np.uint64(signed)  # spares Numba's test for a negative index
                total += self.decay[self.excess[choice]] * self.total[self.rest[choice]]
            self.total[self.sets[index]] = total

    def log_total(self, bits: int, theta: float) -> float:
        """After ``sum_orders`` at the same theta."""
        return math.log(self.total[bits]) - theta * self.least_cost[bits]


def new_subsets(costs: StepCosts, largest: int) -> Subsets:
    """For all the sets with 1 to ``largest`` members."""
    n_items = len(costs.placement)
    sizes = np.bitwise_count(np.arange(2**n_items))
    least_cost = np.zeros(2**n_items, np.int64)
    sets = []
    rests = []
    excesses = []
    for size in range(1, largest + 1):
        layer = np.flatnonzero(sizes == size)
        _, members = np.nonzero(layer[:, None] >> np.arange(n_items) & 1)
        members = members.reshape(-1, size)
        rest = layer[:, None] ^ (1 << members)
        # The member takes the first of the last `size` ranks, and passes over its better members.
        cost = costs.placement[members, n_items - size] + costs.inversion * np.arange(size)
        cost += least_cost[rest]
        least_cost[layer] = cost.min(axis=1)
        sets.append(layer)
        rests.append(rest.astype(np.uint32).ravel())
        excesses.append((cost - least_cost[layer, None]).astype(np.uint16).ravel())
    all_sets = np.concatenate(sets)
    excess = np.concatenate(excesses)
    return Subsets(
        sets=all_sets,
        first_choice=np.append(0, np.cumsum(sizes[all_sets], dtype=np.int64)),
        rest=np.concatenate(rests),
        excess=excess,
        least_cost=least_cost,
        decay=np.zeros(excess.max() + 1),
        total=np.ones(2**n_items),
    )
