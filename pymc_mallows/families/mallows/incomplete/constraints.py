"""Answers indexed for compiled code, which builds and checks the rankings that agree with them."""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.answers import Answers
from pymc_mallows.numerics.jit import jit_methods, jitable, kernel

FORBIDDEN = 1e300  # the penalty for a contradiction without mistakes. Finite, so 0 times it is 0

_MOST_MARGIN_CELLS = 2**24


@jit_methods
class Constraints(NamedTuple):
    """What m answers say about each item.

    A *link* is a stated pair as one of its two items sees it, so each pair makes two links. They
    are sorted by answer and then by that item.
    """

    low: np.ndarray  # (m, n) int16: the best rank that the item may take
    high: np.ndarray  # (m, n) int16: the worst

    link_start: np.ndarray  # (m * n + 1,): where the links of each (answer, item) start
    link_other: np.ndarray  # (links,) int16: the other item of the pair
    link_sign: np.ndarray  # (links,) int16: 1 if this item beat the other, and -1 if it lost
    link_reverse: np.ndarray  # (links,): the same pair's link from the other item

    n_free: np.ndarray  # (m,): the number of free items, and so of free positions
    free_positions: np.ndarray  # (m, n) int16: they are the first n_free of a row, in order
    widest: np.ndarray  # (m,): the largest gap, counted in free positions, that is worth a swap

    has_margins: bool
    margins: np.ndarray  # [answer, a, b], if has_margins: a's wins over b, less b's over a

    def allows(self, answer: int, item: int, rank: int) -> bool:
        """Whether the rank is in the item's interval."""
        return (self.low[answer, item] <= rank) & (rank <= self.high[answer, item])

    def is_free(self, answer: int, item: int) -> bool:
        return self.low[answer, item] < self.high[answer, item]

    def has_pairs(self, answer: int) -> bool:
        return len(self.all_links(answer)) > 0

    def all_links(self, answer: int) -> range:
        n_items = self.low.shape[1]
        return range(self.link_start[answer * n_items], self.link_start[(answer + 1) * n_items])

    def links_of(self, answer: int, item: int) -> range:
        cell = answer * self.low.shape[1] + item
        return range(self.link_start[cell], self.link_start[cell + 1])

    def is_win(self, link: int) -> bool:
        """Whether the link's own item beat the other."""
        return self.link_sign[link] > 0

    def count_losses(self, answer: int, item: int) -> int:
        """The number of stated pairs that the item lost."""
        losses = 0
        for link in self.links_of(answer, item):
            if not self.is_win(link):
                losses += 1
        return losses

    def contradictions(self, answer: int, ranks: np.ndarray) -> int:
        """The number of stated pairs that a ranking contradicts."""
        count = 0
        for item in range(len(ranks)):
            for link in self.links_of(answer, item):
                # Adding the truth value avoids a branch that cannot be predicted.
                count += self.is_win(link) & (ranks[self.link_other[link]] < ranks[item])
        return count

    def contradiction_change(self, answer: int, ranks: np.ndarray, upper: int, lower: int) -> int:
        """The change in the contradictions if the item ``upper`` swaps with one ranked below it.

        Each of the two passes the items between them, which reverses its pairs with those. A pair
        of the two themselves is counted from ``upper`` alone. Products stand for branches that
        could not be predicted.
        """
        top = ranks[upper]
        bottom = ranks[lower]
        change = 0
        for link in self.links_of(answer, upper):
            rank = ranks[self.link_other[link]]
            change += self.link_sign[link] * ((top < rank) & (rank <= bottom))
        for link in self.links_of(answer, lower):
            rank = ranks[self.link_other[link]]
            change -= self.link_sign[link] * ((top < rank) & (rank < bottom))
        return change

    def allows_swap(self, answer: int, ranks: np.ndarray, a: int, b: int) -> bool:
        """Whether the interval of each of two items holds the other's rank."""
        return self.allows(answer, a, ranks[b]) & self.allows(answer, b, ranks[a])

    def swap_contradictions(self, answer: int, ranks: np.ndarray, a: int, b: int) -> int:
        """The change in the contradictions if two items swap, whichever is ranked higher."""
        if len(self.link_other) == 0:
            return 0
        a_is_upper = ranks[a] < ranks[b]
        upper = a if a_is_upper else b
        lower = b if a_is_upper else a
        return self.contradiction_change(answer, ranks, upper, lower)


class _Links(NamedTuple):
    """The links of all the answers, as ``Constraints`` describes them."""

    cell: np.ndarray  # answer * n + item, sorted
    other: np.ndarray
    sign: np.ndarray
    reverse: np.ndarray


def index_answers(answers: Answers) -> Constraints:
    """Index answers by item."""
    low = np.array(answers.low, np.int16, order="C")
    high = np.array(answers.high, np.int16, order="C")
    n_answers, n_items = low.shape
    links = _links(answers)
    links_per_cell = np.bincount(links.cell, minlength=n_answers * n_items)

    is_taken = np.zeros((n_answers, n_items), bool)
    answer, fixed_item = np.nonzero(low == high)
    is_taken[answer, low[answer, fixed_item] - 1] = True
    n_free = n_items - is_taken.sum(axis=1)
    widest = _widest_gaps(answers, n_free)

    # For swaps of neighbours a table is quicker than the links, but it knows of no intervals.
    has_margins = bool(
        (widest == 1).any()
        and (low == 1).all()
        and (high == n_items).all()
        and n_answers * n_items**2 < _MOST_MARGIN_CELLS
    )
    margins = np.zeros((n_answers if has_margins else 0, n_items, n_items), np.int32)
    if has_margins:
        np.add.at(margins.reshape(-1, n_items), (links.cell, links.other), links.sign)

    return Constraints(
        low=low,
        high=high,
        link_start=np.concatenate([[0], np.cumsum(links_per_cell)]),
        link_other=links.other.astype(np.int16),
        link_sign=links.sign.astype(np.int16),
        link_reverse=links.reverse,
        n_free=n_free,
        free_positions=np.argsort(is_taken, axis=1, kind="stable").astype(np.int16),
        widest=widest,
        has_margins=has_margins,
        margins=margins,
    )


def _links(answers: Answers) -> _Links:
    n_answers, n_items = answers.low.shape
    winners, losers = answers.pairs.T
    n_pairs = len(winners)
    first_cell = np.repeat(np.arange(n_answers) * n_items, np.diff(answers.pair_start))
    # Before sorting, the winner of pair p has link p, and its loser has link n_pairs + p.
    cell = np.concatenate([first_cell + winners, first_cell + losers])
    by_cell = np.argsort(cell, kind="stable")
    place_after_sorting = np.argsort(by_cell)
    return _Links(
        cell=cell[by_cell],
        other=np.concatenate([losers, winners])[by_cell],
        sign=np.repeat([1, -1], n_pairs)[by_cell],
        reverse=np.roll(place_after_sorting, n_pairs)[by_cell],
    )


def _widest_gaps(answers: Answers, n_free: np.ndarray) -> np.ndarray:
    """For each answer, the largest gap across which a swap is worth proposing. At least 1."""
    n_items = answers.low.shape[1]
    longest_interval = (answers.high - answers.low).max(axis=1, initial=0)
    # The more pairs are stated, the fewer long swaps keep them all. None is needed, since swaps of
    # neighbours connect the linear extensions of any partial order. The 8 comes from trials.
    n_pairs = np.diff(answers.pair_start)
    widest_with_pairs = np.where(n_pairs > 0, n_items**2 // (8 * n_pairs + 1), n_items)
    widest = np.minimum(np.minimum(longest_interval, n_free - 1), widest_with_pairs)
    return np.maximum(widest, 1)


@jitable
def pair_penalty(mistake: float) -> float:
    """What a contradicted pair takes off the log probability: the log odds against a mistake."""
    return math.log1p(-mistake) - math.log(mistake) if mistake > 0.0 else FORBIDDEN


@jitable
def complete_greedily(
    constraints: Constraints,
    answer: int,
    priority: np.ndarray,
    order: np.ndarray,
    pending_losses: np.ndarray,
) -> None:
    """Fill ``order`` with a ranking that agrees with the answer, unless its pairs have a cycle.

    This is a topological sort (Kahn, 1962) that serves the earliest deadline first. Where the
    answer leaves a choice, the item of least ``priority`` leads. ``pending_losses`` is scratch
    space, for each item's stated losses to the items that are still unplaced.
    """
    n_items = len(order)
    for item in range(n_items):
        order[item] = item
        pending_losses[item] = constraints.count_losses(answer, item)
    for position in range(n_items):  # a selection sort: order[position:] are the unplaced items
        best = position
        best_key = _greedy_key(constraints, answer, order[best], position, priority, pending_losses)
        for place in range(position + 1, n_items):
            key = _greedy_key(constraints, answer, order[place], position, priority, pending_losses)
            if key < best_key:
                best = place
                best_key = key
        order[position], order[best] = order[best], order[position]
        for link in constraints.links_of(answer, order[position]):
            if constraints.is_win(link):
                pending_losses[constraints.link_other[link]] -= 1


@jitable
def _greedy_key(
    constraints: Constraints,
    answer: int,
    item: int,
    position: int,
    priority: np.ndarray,
    pending_losses: np.ndarray,
) -> tuple[bool, int, int, int, int]:
    """The unplaced item with the least key takes the position."""
    too_early = constraints.low[answer, item] > position + 1
    deadline = constraints.high[answer, item]
    return too_early, pending_losses[item], deadline, priority[item], item


@kernel
def greedy_rankings(constraints: Constraints, which: np.ndarray, near: np.ndarray) -> np.ndarray:
    """The ranks from ``complete_greedily`` for each answer ``which[i]``, with priority near[i]."""
    n_items = near.shape[1]
    ranks = np.empty(near.shape, np.int64)
    order = np.empty(n_items, np.int64)
    pending_losses = np.empty(n_items, np.int64)
    for row in range(len(which)):
        complete_greedily(constraints, which[row], near[row], order, pending_losses)
        for position in range(n_items):
            ranks[row, order[position]] = position + 1
    return ranks


@kernel
def count_contradictions(
    constraints: Constraints, which: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """How many stated pairs of each answer ``which[i]`` the ranking ``ranks[i]`` contradicts."""
    counts = np.empty(len(which))
    for row in range(len(which)):
        counts[row] = constraints.contradictions(which[row], ranks[row])
    return counts
