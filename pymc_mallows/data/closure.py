"""What follows from pairwise comparisons: a above b and b above c put a above c."""

import numpy as np

from pymc_mallows.numerics.jit import jitable, kernel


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
    n = len(wins)
    most = 0
    for answer in range(len(weights)):
        most = max(most, pair_start[answer + 1] - pair_start[answer])
    work = np.zeros((5, n), np.int64)
    next_defeat = np.zeros(most, np.int64)
    below = np.zeros((n, (n + 63) // 64), np.int64)
    for answer in range(len(weights)):
        own = pairs[pair_start[answer] : pair_start[answer + 1]]
        _close(own, weights[answer], wins, ranks[answer], work, next_defeat, below)


@jitable
def _close(
    pairs: np.ndarray,
    weight: int,
    wins: np.ndarray,
    ranks: np.ndarray,
    work: np.ndarray,
    next_defeat: np.ndarray,
    below: np.ndarray,
) -> None:
    n = len(wins)
    open_wins, defeat, queue, n_above, n_below = work[0], work[1], work[2], work[3], work[4]
    for item in range(n):
        open_wins[item], defeat[item], n_above[item], n_below[item] = 0, -1, 0, 0
    for pair in range(len(pairs)):
        winner, loser = pairs[pair, 0], pairs[pair, 1]
        open_wins[winner] += 1
        next_defeat[pair], defeat[loser] = defeat[loser], pair
        for word in range(below.shape[1]):
            below[winner, word] = below[loser, word] = 0

    # From the bottom up: an item is queued once all the items that it beat are done.
    queued = done = 0
    for item in range(n):
        if open_wins[item] == 0 and defeat[item] >= 0:
            queue[queued] = item
            queued += 1
    while done < queued:
        item = queue[done]
        for earlier in range(done):
            other = queue[earlier]
            beaten = below[item, other >> 6] >> (other & 63) & 1
            wins[item, other] += beaten * weight
            n_below[item] += beaten
            n_above[other] += beaten
        done += 1
        below[item, item >> 6] |= 1 << (item & 63)
        pair = defeat[item]
        while pair >= 0:
            winner = pairs[pair, 0]
            for word in range(below.shape[1]):
                below[winner, word] |= below[item, word]
            open_wins[winner] -= 1
            if open_wins[winner] == 0:
                queue[queued] = winner
                queued += 1
            pair = next_defeat[pair]

    for item in range(n):
        if n_above[item] + n_below[item] == n - 1:
            ranks[item] = n_above[item] + 1
