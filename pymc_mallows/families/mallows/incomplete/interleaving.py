"""A Gibbs move for the ranking behind an answer whose pairs leave some items out.

The compared items keep their order among themselves, and so do the others. Every way to interleave
the two lists then contradicts the same pairs. Those ways are the paths across a grid, whose point
(i, j) has placed i of the compared items and j of the others, so one can be drawn exactly. Swaps
would need about n^2 sweeps to do as much, since compared items cannot pass each other.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.ragged import owners
from pymc_mallows.families.mallows.distances.base import Distance, DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import Constraints
from pymc_mallows.families.mallows.incomplete.sums import (
    LARGEST_TOTAL,
    SMALLEST_TOTAL,
    Setting,
    fill_decay,
    step_costs,
)
from pymc_mallows.families.mallows.incomplete.sweeps import sweep_unconstrained
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.numerics.stream import uniform

# The share of its sweeps that an answer keeps where this move suffices. The move does nothing for
# an answer so unlikely that its weights underflow.
SWEPT_ANYWAY = 0.1

_MOST_ITEMS_UNSWEPT = 300  # with more, even likely answers may underflow
_ROWS_FOR_A_SWEEP = 8  # of the grid, which take a little longer than one sweep of the others


@jit_methods
class Interleaving(NamedTuple):
    n_cells: np.ndarray  # (answer,): in its grid, or 0 if the move does not apply
    suffices: np.ndarray  # (answer,) bool: whether it leaves nothing for a ``sweep`` to do
    gap_costs: np.ndarray  # (n,): for an item that is so many places from its consensus rank
    inversion: int  # as in ``StepCosts``

    # For the last theta.
    theta: np.ndarray  # (1,)
    gap_decay: np.ndarray  # (2 n,): by the position, less the consensus rank, plus n
    inversion_decay: np.ndarray  # (n,)

    # Scratch space.
    compared: np.ndarray  # (n,): items, from the best
    others: np.ndarray
    other_positions: np.ndarray
    other_ranks: np.ndarray  # theirs in the consensus
    by_compared: np.ndarray  # by grid point: the weight of the paths on that place a compared item
    total: np.ndarray  # and of all the paths on

    def resample(
        self,
        constraints: Constraints,
        answer: int,
        distance: DistanceKernels,
        at: Setting,
        reach: int,
        ranks: np.ndarray,
        order: np.ndarray,
        stream: np.ndarray,
    ) -> None:
        """With the arguments of ``sweep``. It first shuffles the others among their positions."""
        n_items = len(order)
        n_compared = 0
        for position in range(n_items):
            item = order[position]
            # Both lists take it, and one overwrites it, since a branch could not be predicted.
            self.compared[n_compared] = item
            self.other_positions[position - n_compared] = position
            n_compared += len(constraints.links_of(answer, item)) > 0
        n_others = n_items - n_compared
        positions = self.other_positions[:n_others]
        own_reach = 1 + reach * n_others // n_items
        # A swap that counts inversions is dear.
        for _ in range(1 if self.inversion else 1 + n_compared // _ROWS_FOR_A_SWEEP):
            sweep_unconstrained(positions, distance, at, own_reach, ranks, order, stream)
        for j in range(n_others):
            self.others[j] = order[positions[j]]
            self.other_ranks[j] = at.rho[self.others[j]]

        self.follow_theta(at.theta)
        self.sum_paths(at.rho, n_compared, n_others)
        # The total is the same for every interleaving, so to stay put here keeps the law.
        if not SMALLEST_TOTAL < self.total[0] < LARGEST_TOTAL:
            return

        i = 0
        for position in range(len(order)):
            j = position - i
            point = i * (n_others + 1) + j
            if j == n_others or uniform(stream) * self.total[point] < self.by_compared[point]:
                order[position] = self.compared[i]
                i += 1
            else:
                order[position] = self.others[j]
            ranks[order[position]] = position + 1

    def follow_theta(self, theta: float) -> None:
        if theta == self.theta[0]:
            return
        self.theta[0] = theta
        n_items = len(self.gap_costs)
        for gap in range(n_items):
            decay = math.exp(-theta * self.gap_costs[gap])
            self.gap_decay[n_items - 1 + gap] = decay
            self.gap_decay[n_items - 1 - gap] = decay
        fill_decay(self.inversion_decay, theta * self.inversion)

    def sum_paths(self, rho: np.ndarray, n_compared: int, n_others: int) -> None:
        """From the end of the grid back to its start."""
        n_items = len(rho)
        width = n_others + 1
        for i in range(n_compared, -1, -1):
            if i < n_compared:
                self.weigh_compared(rho[self.compared[i]], i, n_others)
            else:
                for j in range(width):
                    self.by_compared[i * width + j] = 0.0
            total = self.by_compared[i * width + n_others] if i < n_compared else 1.0
            self.total[i * width + n_others] = total
            for j in range(n_others - 1, -1, -1):
                point = np.uint64(i * width + j)
                gap = np.uint64(i + j - self.other_ranks[np.uint64(j)] + n_items)
                total = self.by_compared[point] + self.gap_decay[gap] * total
                self.total[point] = total

    def weigh_compared(self, rank: int, i: int, n_others: int) -> None:
        """Fill row i of ``by_compared``, for the item of this consensus rank."""
        width = n_others + 1
        row = self.by_compared[i * width : (i + 1) * width]
        onward = self.total[(i + 1) * width :]
        decay = self.gap_decay[i - rank + len(self.gap_costs) :]
        for j in range(width):
            row[j] = decay[j] * onward[j]
        if not self.inversion:
            return
        inverted = 0  # of the item's pairs with the others
        for j in range(n_others):
            inverted += self.other_ranks[j] < rank
        for j in range(n_others):
            row[j] *= self.inversion_decay[inverted]
            inverted += 1 if self.other_ranks[j] > rank else -1
        row[n_others] *= self.inversion_decay[inverted]


def new_interleaving(constraints: Constraints, distance: Distance, mistakes: bool) -> Interleaving:
    n_answers, n_items = constraints.low.shape
    n_links = np.diff(constraints.link_start).reshape(n_answers, n_items)
    n_compared = np.count_nonzero(n_links, axis=1)
    is_unbounded = ((constraints.low == 1) & (constraints.high == n_items)).all(axis=1)
    applies = is_unbounded & (n_compared > 0) & (n_compared < n_items)
    costs = step_costs(distance, n_items)
    gaps = abs(np.arange(n_items) - np.arange(n_items)[:, None])
    if costs is None or (costs.placement != costs.placement[0, gaps]).any():
        applies[:] = False

    # Pairs without a cycle fix the order of their items if each item wins and loses at most one,
    # and only two are in a single pair.
    balance = np.bincount(owners(constraints.link_start), constraints.link_sign, n_links.size)
    is_inner = (n_links == 2) & (balance.reshape(n_links.shape) == 0)
    is_chain = (is_inner.sum(axis=1) == n_compared - 2) & ((n_links == 1).sum(axis=1) == 2)
    cells = np.where(applies, (n_compared + 1) * (n_items - n_compared + 1), 0)
    return Interleaving(
        n_cells=cells,
        suffices=applies & is_chain & (not mistakes and n_items <= _MOST_ITEMS_UNSWEPT),
        gap_costs=costs.placement[0].copy() if costs else np.zeros(n_items, np.int64),
        inversion=costs.inversion if costs else 0,
        theta=np.zeros(1),
        gap_decay=np.ones(2 * n_items),
        inversion_decay=np.ones(n_items),
        compared=np.zeros(n_items, np.int64),
        others=np.zeros(n_items, np.int64),
        other_positions=np.zeros(n_items, np.int64),
        other_ranks=np.zeros(n_items, np.int64),
        by_compared=np.zeros(cells.max()),
        total=np.zeros(cells.max()),
    )
