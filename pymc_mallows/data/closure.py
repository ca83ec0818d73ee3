"""The transitive closure of pairwise comparisons: a above b and b above c put a above c.

Kahn's algorithm visits the items from the bottom up. The items below one are then the union of
those that it beat and those below them, as in Purdom's algorithm. The sets are held as bits.

References
----------
Kahn (1962), Topological sorting of large networks. Communications of the ACM 5(11).
Purdom (1970), A transitive closure algorithm. BIT 10.
"""

from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.jit import jitable, kernel

# Item i is bit i % 64 of word i // 64. A shift and a mask find them without a test of the sign.
_WORD_BITS = 64
_WORD_SHIFT = 6
_BIT_MASK = _WORD_BITS - 1


class _ClosureScratch(NamedTuple):
    """The working arrays for one answer. They are reused for the next."""

    n_unvisited_losers: np.ndarray  # (item,): its wins over items that are yet to be visited
    n_defeats: np.ndarray  # (item,): the length of the linked list of the pairs that it lost
    first_defeat: np.ndarray  # (item,): the head of that list
    next_defeat: np.ndarray  # (pair,): the next pair with the same loser
    queue: np.ndarray  # (item,): the compared items in the order of their visits
    below: np.ndarray  # (item, word): the set of the item and all those below it
    n_above: np.ndarray  # (item,): how many others are above it
    n_below: np.ndarray  # (item,): how many others are below it


@kernel
def close_pairs(
    pairs: np.ndarray,
    pair_start: np.ndarray,
    weights: np.ndarray,
    wins: np.ndarray,
    ranks: np.ndarray,
) -> None:
    """Follow the pairs of each answer, which must have no cycle.

    Adds the answer's weight to ``wins[a, b]`` where it puts a above b, and writes into ``ranks``
    (answer, item) the ranks that it fixes.
    """
    n_items = len(wins)
    most_pairs = 0
    for answer in range(len(weights)):
        most_pairs = max(most_pairs, pair_start[answer + 1] - pair_start[answer])
    n_words = (n_items + _WORD_BITS - 1) // _WORD_BITS
    scratch = _ClosureScratch(
        n_unvisited_losers=np.zeros(n_items, np.int64),
        n_defeats=np.zeros(n_items, np.int64),
        first_defeat=np.zeros(n_items, np.int64),
        next_defeat=np.zeros(most_pairs, np.int64),
        queue=np.zeros(n_items, np.int64),
        below=np.zeros((n_items, n_words), np.int64),
        n_above=np.zeros(n_items, np.int64),
        n_below=np.zeros(n_items, np.int64),
    )
    for answer in range(len(weights)):
        own_pairs = pairs[pair_start[answer] : pair_start[answer + 1]]
        _list_defeats(own_pairs, scratch)
        n_compared = _find_items_below(own_pairs, scratch)
        _add_wins(n_compared, weights[answer], wins, scratch)
        for item in range(n_items):
            if scratch.n_above[item] + scratch.n_below[item] == n_items - 1:
                ranks[answer, item] = scratch.n_above[item] + 1


@jitable
def _list_defeats(pairs: np.ndarray, scratch: _ClosureScratch) -> None:
    """Forget the last answer, and link the pairs that each item lost."""
    for item in range(len(scratch.queue)):
        scratch.n_unvisited_losers[item] = 0
        scratch.n_defeats[item] = 0
        scratch.n_above[item] = 0
        scratch.n_below[item] = 0
    for pair in range(len(pairs)):
        winner = pairs[pair, 0]
        loser = pairs[pair, 1]
        scratch.n_unvisited_losers[winner] += 1
        scratch.n_defeats[loser] += 1
        scratch.next_defeat[pair] = scratch.first_defeat[loser]
        scratch.first_defeat[loser] = pair
        for word in range(scratch.below.shape[1]):
            scratch.below[winner, word] = 0
            scratch.below[loser, word] = 0


@jitable
def _find_items_below(pairs: np.ndarray, scratch: _ClosureScratch) -> int:
    """Fill ``queue`` and ``below`` for the items that are in some pair, and count those."""
    queue = scratch.queue
    below = scratch.below
    n_queued = 0
    for item in range(len(queue)):
        if scratch.n_unvisited_losers[item] == 0 and scratch.n_defeats[item] > 0:
            queue[n_queued] = item
            n_queued += 1

    n_visited = 0
    while n_visited < n_queued:
        item = queue[n_visited]
        n_visited += 1
        below[item, item >> _WORD_SHIFT] |= 1 << (item & _BIT_MASK)
        pair = scratch.first_defeat[item]
        for _ in range(scratch.n_defeats[item]):
            winner = pairs[pair, 0]
            for word in range(below.shape[1]):
                below[winner, word] |= below[item, word]
            scratch.n_unvisited_losers[winner] -= 1
            if scratch.n_unvisited_losers[winner] == 0:
                queue[n_queued] = winner
                n_queued += 1
            pair = scratch.next_defeat[pair]
    return n_queued


@jitable
def _add_wins(n_compared: int, weight: float, wins: np.ndarray, scratch: _ClosureScratch) -> None:
    """Add the weight for each item over each one below it, and count both sides."""
    for position in range(n_compared):
        item = scratch.queue[position]
        for earlier in range(position):
            other = scratch.queue[earlier]
            # The bit is added as a number, since a branch on it could not be predicted.
            bit = (scratch.below[item, other >> _WORD_SHIFT] >> (other & _BIT_MASK)) & 1
            wins[item, other] += bit * weight
            scratch.n_below[item] += bit
            scratch.n_above[other] += bit
