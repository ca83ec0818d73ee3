"""Telling rankings from other rows of numbers, inside a compiled graph."""

import numpy as np

from pymc_mallows.numerics.jit import kernel


@kernel
def rows_are_rankings(rows: np.ndarray) -> np.ndarray:
    """Whether each row holds 1, ..., n once each."""
    n_items = rows.shape[1]
    is_valid = np.ones(len(rows), np.bool_)
    # For each rank, how many rows had been started when it was last seen. It needs no clearing.
    seen_at = np.zeros(n_items + 1, np.int64)
    for row in range(len(rows)):
        n_started = row + 1
        for item in range(n_items):
            rank = rows[row, item]
            if not 1 <= rank <= n_items or rank != int(rank) or seen_at[int(rank)] == n_started:
                is_valid[row] = False
                break
            seen_at[int(rank)] = n_started
    return is_valid


def are_rankings(ranks: np.ndarray) -> np.ndarray:
    """``rows_are_rankings`` for an array with any leading axes."""
    rows = np.ascontiguousarray(ranks).reshape(-1, ranks.shape[-1])
    return rows_are_rankings(rows).reshape(ranks.shape[:-1])
