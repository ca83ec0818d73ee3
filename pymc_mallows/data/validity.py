"""Telling rankings from other rows of numbers, inside a compiled graph."""

import numpy as np

from pymc_mallows.numerics.jit import kernel


@kernel
def rows_are_rankings(rows: np.ndarray) -> np.ndarray:
    """Whether each row holds 1, ..., n once each."""
    n_items = rows.shape[1]
    valid = np.ones(len(rows), np.bool_)
    last_seen = np.full(n_items + 1, -1)
    for row in range(len(rows)):
        for item in range(n_items):
            rank = rows[row, item]
            if not 1 <= rank <= n_items or rank != int(rank) or last_seen[int(rank)] == row:
                valid[row] = False
                break
            last_seen[int(rank)] = row
    return valid


def are_rankings(ranks: np.ndarray) -> np.ndarray:
    """``rows_are_rankings`` for an array with any leading axes."""
    rows = np.ascontiguousarray(ranks).reshape(-1, ranks.shape[-1])
    return rows_are_rankings(rows).reshape(ranks.shape[:-1])
