"""Rankings by the shape of their Young tableaux (the Robinson-Schensted correspondence).

A ranking is a pair of standard tableaux of one shape, whose first row is as long as the ranking's
longest increasing subsequence. A shape is kept as the hook lengths h of its first column, in the
bits h - 1 of one word.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.families.mallows.distances.counts import first_above
from pymc_mallows.families.mallows.distances.lanes import count_bits
from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.numerics.stream import below, uniform


class Shapes(NamedTuple):
    """Every shape of n cells, in order of the number d of cells below its first row."""

    words: np.ndarray
    cumulative: np.ndarray  # d, plus the share of d's rankings that have this shape or an earlier
    log_counts: np.ndarray  # of the rankings with each d


@functools.lru_cache(maxsize=8)
def shapes(n_items: int) -> Shapes:
    words, first_rows, tableaux = _enumerate(n_items)
    groups = [np.flatnonzero(first_rows == n_items - d) for d in range(n_items)]
    sums = [np.cumsum((tableaux[group] / tableaux[groups[0]]) ** 2) for group in groups]
    return Shapes(
        words[np.concatenate(groups)],
        np.concatenate([d + running / running[-1] for d, running in enumerate(sums)]),
        np.log([running[-1] for running in sums]),
    )


def _enumerate(n_items: int) -> list[np.ndarray]:
    """The word, the first row and the number of tableaux over n!, for every shape.

    Shapes grow from the last row up. By Frobenius' formula, a row whose first hook is h multiplies
    that number by the product of h less each earlier hook, over h!.
    """
    factorials = np.array([float(math.factorial(hook)) for hook in range(n_items + 1)])

    def add_row(
        words: np.ndarray, tableaux: np.ndarray, hooks: np.ndarray, hook: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        gain = np.prod(hook - hooks, axis=0, dtype=float) / factorials[hook]
        return words | np.uint64(1) << (hook - 1).astype(np.uint64), tableaux * gain

    words, tableaux, hooks = np.zeros(1, np.uint64), np.ones(1), np.zeros((0, 1), np.int8)
    left, row, finished = np.full(1, n_items, np.int8), np.ones(1, np.int8), []
    for depth in range(n_items):
        whole_words, whole_tableaux = add_row(words, tableaux, hooks, left + depth)
        finished.append((whole_words, left, whole_tableaux))
        # A row that is not the first is no shorter than the last, and leaves as many cells again.
        choices = np.maximum(left // 2 - row + 1, 0)
        parent = np.repeat(np.arange(len(left)), choices)
        extra = np.arange(len(parent)) - (np.cumsum(choices) - choices)[parent]
        row, hooks = row[parent] + extra.astype(np.int8), hooks.take(parent, axis=1)
        words, tableaux = add_row(words[parent], tableaux[parent], hooks, row + depth)
        left, hooks = left[parent] - row, np.vstack([hooks, row + depth])
    return [np.concatenate(column) for column in zip(*finished, strict=True)]


@kernel
def draw_by_shape(
    stream: np.ndarray,
    out: np.ndarray,
    shares: np.ndarray,
    words: np.ndarray,
    cumulative: np.ndarray,
) -> None:
    """Draw d from its cumulative shares, then a shape, then two uniform tableaux of that shape."""
    n = out.shape[1]
    rows, columns = np.empty(n, np.int64), np.empty(n, np.int64)
    tableau = np.empty((n, n), np.int64)
    for draw in range(len(out)):
        place = first_above(shares, uniform(stream)) + uniform(stream)
        word = words[first_above(cumulative, place)]
        for second in range(2):
            _unpack(word, rows, columns)
            for cells in range(n, 0, -1):
                row, column = _hook_walk(stream, rows, columns, cells)
                rows[row], columns[column] = column, row
                if second:  # this tableau only says from which corner to undo an insertion
                    out[draw, cells - 1] = _bump_out(tableau, rows, row, column)
                else:
                    tableau[row, column] = cells


@jitable
def _unpack(word: np.uint64, rows: np.ndarray, columns: np.ndarray) -> None:
    """Follow the rim down from the first row's end: a one ends a row, and a zero a column."""
    n = len(rows)
    row, column = 0, n - count_bits(word)
    for bit in range(n - 1, -1, -1):
        ends_row = 1 if word >> np.uint64(bit) & np.uint64(1) else 0
        rows[row], columns[column] = column + 1, row + ends_row
        row, column = row + ends_row, column - 1 + ends_row
    columns[0] = row


@jitable
def _hook_walk(
    stream: np.ndarray, rows: np.ndarray, columns: np.ndarray, cells: int
) -> tuple[int, int]:
    """The corner of a uniform tableau's largest entry (Greene, Nijenhuis and Wilf, 1979)."""
    row, column = 0, below(stream, cells)
    while column >= rows[row]:
        row, column = row + 1, column - rows[row]
    while True:
        arm, leg = rows[row] - column - 1, columns[column] - row - 1
        if arm + leg == 0:
            return row, column
        step = below(stream, arm + leg) + 1
        row, column = (row, column + step) if step <= arm else (row + step - arm, column)


@jitable
def _bump_out(tableau: np.ndarray, rows: np.ndarray, row: int, column: int) -> int:
    """Undo the insertion that ended at a corner, and return the entry that it inserted."""
    entry = tableau[row, column]
    for above in range(row - 1, -1, -1):
        while column + 1 < rows[above] and tableau[above, column + 1] < entry:
            column += 1
        entry, tableau[above, column] = tableau[above, column], entry
    return entry
