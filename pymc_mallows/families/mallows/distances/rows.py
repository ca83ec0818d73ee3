"""How the distances hand many rankings to their kernels.

Compiled code gets a block of rows at a time, so that Ctrl-C is heard between the calls.
"""

from collections.abc import Callable, Iterator

import numpy as np

from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.blocks import blocks
from pymc_mallows.numerics.stream import new_stream

# From this theta on every draw is the consensus, and exp(theta) is still finite.
CERTAIN_THETA = 700.0


def check_range(ranks: np.ndarray) -> None:
    """Refuse ranks that a kernel could not use as indices."""
    n_items = ranks.shape[-1]
    if ranks.size and not (ranks.min() >= 1 and ranks.max() <= n_items):
        raise RankingError(
            f"Ranks of {n_items} items run from 1 to {n_items}, but these run from "
            f"{ranks.min()} to {ranks.max()}. Give complete rankings, with 1 for the best."
        )


def check_weights(ranks: np.ndarray, weights: np.ndarray) -> None:
    """Refuse weights that are not one for each row of ranks."""
    if np.shape(weights) != ranks.shape[:1]:
        raise RankingError(f"Give one weight for each of the {len(ranks)} rankings.")


def weighted_blocks(
    ranks: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Checked blocks of int16 ranks, each with its float64 weights."""
    check_weights(ranks, weights)
    for rows in blocks(*ranks.shape):
        check_range(ranks[rows])
        yield np.array(ranks[rows], np.int16, order="C"), np.array(weights[rows], float)


def draw_rows(
    fill: Callable[..., None], rng: np.random.Generator, n_items: int, size: int, *law: object
) -> np.ndarray:
    """Draw ``size`` rankings with the kernel ``fill(stream, out, *law)``."""
    stream = new_stream(rng)
    out = np.empty((size, n_items), np.int64)
    for rows in blocks(size, n_items):
        fill(stream, out[rows], *law)
    return out
