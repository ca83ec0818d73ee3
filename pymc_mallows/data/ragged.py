"""Lists of different lengths, laid end to end in one array."""

from typing import NamedTuple

import numpy as np


class Taken(NamedTuple):
    """Some of the lists."""

    positions: np.ndarray  # where their entries were
    start: np.ndarray  # where each starts now, and where the last ends


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where lists of these sizes start when they are laid end to end, and where the last ends."""
    return np.append(0, np.cumsum(sizes))


def owners(start: np.ndarray) -> np.ndarray:
    """The list that each entry belongs to."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


def ranges(first: np.ndarray, sizes: np.ndarray) -> Taken:
    """The lists of these sizes that begin at the positions ``first``."""
    start = starts_of(sizes)
    shift = first - start[:-1]  # from an entry's new position to its old
    return Taken(positions=np.repeat(shift, sizes) + np.arange(start[-1]), start=start)


def take_lists(start: np.ndarray, lists: np.ndarray) -> Taken:
    """The lists with these indices."""
    first = start[:-1][lists]
    return ranges(first, start[1:][lists] - first)


def run_starts(*keys: np.ndarray) -> np.ndarray:
    """Where each run of entries with equal keys starts, and where the last ends."""
    is_start = np.ones(len(keys[0]) + 1, bool)
    is_start[1:-1] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return np.flatnonzero(is_start)
