"""The rankings that one move leads to."""

import functools
import itertools

import numpy as np


def neighbours(ranks: np.ndarray, longest: int) -> np.ndarray:
    """All that one swap or shift across at most ``longest`` places makes of (row, item) ranks.

    The shortest moves come first.
    """
    moves = _moves(ranks.shape[1], longest)
    moved = np.repeat(ranks[None], len(moves) * len(ranks), axis=0)
    for row in range(len(ranks)):
        moved[row :: len(ranks), row] = moves[:, ranks[row] - 1]
    return moved


@functools.lru_cache(maxsize=4)
def _moves(n_items: int, longest: int) -> np.ndarray:
    """For each move, the new rank of the item at each position."""
    moves = []
    for gap in range(1, min(longest, n_items - 1) + 1):
        span = np.arange(gap + 1)
        swap = np.r_[gap, span[1:-1], 0]
        changes = [swap] if gap == 1 else [swap, np.roll(span, 1), np.roll(span, -1)]
        for top, change in itertools.product(range(n_items - gap), changes):
            move = np.arange(1, n_items + 1)
            move[top + span] = top + 1 + change
            moves.append(move)
    return np.array(moves)
