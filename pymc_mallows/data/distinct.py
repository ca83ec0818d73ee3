"""Finding the distinct rows of a large table without sorting it."""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pymc_mallows.permutations.answers import Answers


def blocks(n_rows: int, width: int, cells: int = 1 << 18) -> Iterator[slice]:
    """Slices of rows, few enough at a time that temporary arrays stay small."""
    step = max(1, cells // max(width, 1))
    return (slice(start, start + step) for start in range(0, n_rows, step))


def distinct_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct value first occurs, and which of those each value is."""
    index = pd.factorize(values)[0]
    is_new = np.ones(len(index), bool)
    is_new[1:] = index[1:] > np.maximum.accumulate(index[:-1])
    return np.flatnonzero(is_new), index


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``distinct_values`` for the rows of an integer table."""
    hashes = np.empty(len(rows), np.int64)
    seeds = itertools.count()
    while True:  # again only if two different rows had the same hash
        factors = np.random.default_rng(next(seeds)).integers(-(2**63), 2**63, rows.shape[1])
        for block in blocks(*rows.shape):
            hashes[block] = rows[block].astype(np.int64) @ factors
        first, index = distinct_values(hashes)
        later = np.flatnonzero(first[index] != np.arange(len(rows)))
        parts = (later[block] for block in blocks(len(later), rows.shape[1]))
        if all((rows.take(first[index[part]], 0) == rows.take(part, 0)).all() for part in parts):
            return first, index


def distinct_pair_lists(pairs: np.ndarray, pair_start: np.ndarray) -> np.ndarray:
    """For each list of pairs, the first list that holds the same pairs in any order."""
    sizes = np.diff(pair_start)
    codes = pairs[:, 0].astype(np.int32) << 16 | pairs[:, 1]
    same = np.empty(len(sizes), np.int64)
    for size in np.unique(sizes):
        lists = np.flatnonzero(sizes == size)
        first, index = distinct_rows(np.sort(codes[pair_start[lists, None] + np.arange(size)]))
        same[lists] = lists[first[index]]
    return same


def distinct_answers(answers: Answers, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``distinct_values`` for answers. Those in different ``groups`` count as different."""
    keys = [groups, distinct_rows(answers.low)[1], distinct_rows(answers.high)[1]]
    keys.append(distinct_pair_lists(answers.pairs, answers.pair_start))
    return distinct_rows(np.column_stack(keys))
