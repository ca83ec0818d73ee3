"""How the distances hand many rankings to their kernels."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.stream import new_stream

CERTAIN = 700.0  # from this theta on every draw is the consensus, and exp(theta) is still finite
_BATCH = 2**19  # ranks to a compiled call, so that Ctrl-C is heard


def check_range(ranks: np.ndarray) -> None:
    """Refuse ranks that a kernel could not use as indices."""
    if ranks.size and not (ranks.min() >= 1 and ranks.max() <= ranks.shape[-1]):
        raise RankingError(
            f"Ranks of {ranks.shape[-1]} items run from 1 to {ranks.shape[-1]}, but these run from "
            f"{ranks.min()} to {ranks.max()}. Give complete rankings, with 1 for the best."
        )


def weighted_batches(
    ranks: np.ndarray, weights: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Checked batches of int16 ranks and float64 weights."""
    if np.shape(weights) != ranks.shape[:1]:
        raise RankingError(f"Give one weight for each of the {len(ranks)} rankings.")
    for rows in _batches(*ranks.shape):
        check_range(ranks[rows])
        yield np.array(ranks[rows], np.int16, order="C"), np.array(weights[rows], float)


def draw_rows(
    fill: Callable[..., None], rng: np.random.Generator, n_items: int, size: int, *law: Any
) -> np.ndarray:
    """Draw rankings with the kernel ``fill(stream, out, *law)``."""
    stream, out = new_stream(rng), np.empty((size, n_items), np.int64)
    for rows in _batches(size, n_items):
        fill(stream, out[rows], *law)
    return out


def _batches(size: int, n_items: int) -> Iterator[slice]:
    step = _BATCH // n_items + 1
    return (slice(start, start + step) for start in range(0, size, step))
