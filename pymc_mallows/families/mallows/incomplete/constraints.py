"""Answers indexed for compiled code, which builds and checks the rankings that agree with them."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.numerics.jit import jit_methods, jitable, kernel

FORBIDDEN = 1e300  # the penalty for a contradiction without mistakes. Finite, so 0 times it is 0


@jit_methods
class Constraints(NamedTuple):
    """What m answers say about each item."""

    low: np.ndarray  # (m, n) int16
    high: np.ndarray  # (m, n) int16
    link_start: np.ndarray  # (m * n + 1,): where the links of each (answer, item) start
    links: np.ndarray  # (2 * pairs, 2) int16: the other item, and 1 if it lost or -1 if it won
    twin: np.ndarray  # (2 * pairs,): the same pair's link from the other item
    slots: np.ndarray  # (m, n) int16: the positions that no item is fixed to, first
    n_slots: np.ndarray  # (m,)
    widest: np.ndarray  # (m,): the largest gap between two slots that is worth a swap
    margins: np.ndarray  # (m, n, n): how much more often one item beat another; empty if not kept

    def allows(self, answer: int, item: int, rank: int) -> bool:
        """Whether the rank is in the item's interval."""
        return (self.low[answer, item] <= rank) & (rank <= self.high[answer, item])

    def links_of(self, answer: int, item: int) -> range:
        cell = answer * self.low.shape[1] + item
        return range(self.link_start[cell], self.link_start[cell + 1])

    def all_links(self, answer: int) -> range:
        n = self.low.shape[1]
        return range(self.link_start[answer * n], self.link_start[answer * n + n])

    def contradictions(self, answer: int, ranks: np.ndarray) -> int:
        """The number of stated pairs that a ranking contradicts."""
        count = 0
        for item in range(len(ranks)):
            for link in self.links_of(answer, item):
                count += (self.links[link, 1] > 0) & (ranks[self.links[link, 0]] < ranks[item])
        return count

    def contradiction_change(self, answer: int, ranks: np.ndarray, upper: int, lower: int) -> int:
        """The change in that number when two items swap."""
        first, last, change = ranks[upper], ranks[lower], 0
        for link in self.links_of(answer, upper):
            rank = ranks[self.links[link, 0]]
            change += self.links[link, 1] * ((first < rank) & (rank <= last))
        for link in self.links_of(answer, lower):
            rank = ranks[self.links[link, 0]]
            change -= self.links[link, 1] * ((first < rank) & (rank < last))
        return change

    def allows_swap(self, answer: int, ranks: np.ndarray, a: int, b: int) -> bool:
        """Whether each of two items may take the other's rank."""
        return self.allows(answer, a, ranks[b]) & self.allows(answer, b, ranks[a])

    def swap_contradictions(self, answer: int, ranks: np.ndarray, a: int, b: int) -> int:
        """As ``contradiction_change``, for two items in either order."""
        if not len(self.links):
            return 0
        upper, lower = (a, b) if ranks[a] < ranks[b] else (b, a)
        return self.contradiction_change(answer, ranks, upper, lower)


def index_answers(answers: Answers) -> Constraints:
    """Index answers by item."""
    low, high = (np.array(bound, np.int16, order="C") for bound in (answers.low, answers.high))
    m, n = low.shape
    sizes = np.diff(answers.pair_start)
    winner, loser = answers.pairs.T
    cells = np.tile(np.repeat(np.arange(m) * n, sizes), 2) + np.concatenate([winner, loser])
    links = np.column_stack([np.concatenate([loser, winner]), np.repeat([1, -1], len(winner))])
    by_cell = np.argsort(cells, kind="stable")
    link_start = np.concatenate([[0], np.cumsum(np.bincount(cells, minlength=m * n))])

    taken = np.zeros((m, n), bool)
    rows, items = np.nonzero(low == high)
    taken[rows, low[rows, items] - 1] = True
    n_slots = n - taken.sum(axis=1)
    # Stated pairs forbid most long swaps, and neighbours alone connect the valid rankings.
    widest = np.minimum((high - low).max(axis=1, initial=0), n_slots - 1)
    widest = np.minimum(widest, np.where(sizes > 0, n * n // (8 * sizes + 1), n))
    # Between neighbours a table is quicker than the links. It ignores the intervals.
    dense = (widest <= 1).any() and (low == 1).all() and (high == n).all() and m * n * n < 2**24
    margins = np.zeros((m if dense else 0, n, n), np.int32)
    if dense:
        np.add.at(margins.reshape(-1, n), (cells, links[:, 0]), links[:, 1])
    return Constraints(
        low,
        high,
        link_start,
        links[by_cell].astype(np.int16),
        np.roll(np.argsort(by_cell), len(winner))[by_cell],
        np.argsort(taken, axis=1, kind="stable").astype(np.int16),
        n_slots,
        np.maximum(widest, 1),
        margins,
    )


@jitable
def pair_penalty(mistake: float) -> float:
    """What a contradicted pair takes off the log probability."""
    return math.log1p(-mistake) - math.log(mistake) if mistake > 0.0 else FORBIDDEN


@jitable
def complete_greedily(
    constraints: Constraints,
    answer: int,
    priority: np.ndarray,
    ranks: np.ndarray,
    order: np.ndarray,
) -> None:
    """Give each rank to the item that most needs it, and then to the least ``priority``.

    The ranking agrees with the answer unless its pairs have a cycle.
    """
    n = len(ranks)
    for item in range(n):  # until an item is placed, it holds minus its number of unplaced winners
        ranks[item] = 0
        for link in constraints.links_of(answer, item):
            ranks[item] -= constraints.links[link, 1] < 0
    for position in range(n):
        best, least = 0, math.inf
        for item in range(n):
            early = constraints.low[answer, item] > position + 1
            key = (early * 1e6 - ranks[item]) * (n + 1) + constraints.high[answer, item]
            key = key * (n + 1) + priority[item]
            if ranks[item] <= 0 and key < least:
                best, least = item, key
        ranks[best], order[position] = position + 1, best
        for link in constraints.links_of(answer, best):
            other = constraints.links[link, 0]
            ranks[other] += (constraints.links[link, 1] > 0) & (ranks[other] < 0)


@kernel
def greedy_rankings(constraints: Constraints, which: np.ndarray, near: np.ndarray) -> np.ndarray:
    ranks, order = np.empty(near.shape, np.int64), np.empty(near.shape[1], np.int64)
    for row in range(len(which)):
        complete_greedily(constraints, which[row], near[row], ranks[row], order)
    return ranks


@kernel
def count_contradictions(
    constraints: Constraints, which: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    counts = np.empty(len(which))
    for row in range(len(which)):
        counts[row] = constraints.contradictions(which[row], ranks[row])
    return counts
