"""Finding the distinct values, rows or lists in a large table without sorting it."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

from pymc_mallows.numerics.blocks import blocks


class Distinct(NamedTuple):
    """The distinct entries of a sequence, numbered in the order of their first appearance."""

    first: np.ndarray  # where each distinct entry first occurs
    inverse: np.ndarray  # for each entry of the sequence, which distinct entry it is

    @property
    def counts(self) -> np.ndarray:
        """How often each distinct entry occurs."""
        return np.bincount(self.inverse, minlength=len(self.first))


def distinct_values(values: np.ndarray) -> Distinct:
    index, _ = pd.factorize(values)
    is_new = np.ones(len(index), bool)
    is_new[1:] = index[1:] > np.maximum.accumulate(index[:-1])
    return Distinct(np.flatnonzero(is_new), index)


def distinct_rows(rows: np.ndarray) -> Distinct:
    """For a matrix of integers or floats. Rows are hashed, and equal hashes are then verified."""
    if rows.dtype.kind == "f":
        rows = _float_bits(rows)
    hashes = np.empty(len(rows), np.int64)
    for seed in itertools.count():  # again only if two different rows had the same hash
        factors = np.random.default_rng(seed).integers(-(2**63), 2**63, rows.shape[1])
        for block in blocks(*rows.shape):
            hashes[block] = rows[block].astype(np.int64) @ factors
        distinct = distinct_values(hashes)
        if _repeats_are_equal(rows, distinct):
            break
    return distinct


def distinct_lists(values: np.ndarray, start: np.ndarray) -> Distinct:
    """For the lists ``values[start[i]:start[i + 1]]`` of integers, whatever their inner order."""
    sizes = np.diff(start)
    first_equal = np.empty(len(sizes), np.int64)
    for size in np.unique(sizes):
        lists = np.flatnonzero(sizes == size)
        rows = values[start[lists, None] + np.arange(size)]
        distinct = distinct_rows(np.sort(rows))
        first_equal[lists] = lists[distinct.first[distinct.inverse]]
    return distinct_values(first_equal)


def _float_bits(rows: np.ndarray) -> np.ndarray:
    """Each float as two 32-bit integers. Whole words would differ only in their top bits, most of
    which a product with a hash factor loses."""
    without_negative_zero = np.ascontiguousarray(rows, np.float64) + 0.0
    return without_negative_zero.view(np.int32)


def _repeats_are_equal(rows: np.ndarray, distinct: Distinct) -> bool:
    original = distinct.first[distinct.inverse]
    repeats = np.flatnonzero(original != np.arange(len(rows)))
    for block in blocks(len(repeats), rows.shape[1]):
        some = repeats[block]
        if (rows.take(original[some], axis=0) != rows.take(some, axis=0)).any():
            return False
    return True
