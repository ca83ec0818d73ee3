"""Smooth functions of one variable, tabulated so that compiled code can evaluate them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from pymc_mallows.permutations.jit import jit_methods, kernel

REACH = 750  # curves span -REACH <= x < REACH, which covers the log of every float


@jit_methods
class CurveTable(NamedTuple):
    """Chebyshev series on equal pieces of each cell [k, k + 1)."""

    cells: np.ndarray  # (cell, 2): the first piece, and the number of pieces (0 until built)
    series: np.ndarray  # (piece, column, degree)

    def covers(self, x: float) -> bool:
        """Whether the cell of x is built."""
        return -REACH <= x < REACH and self.cells[math.floor(x) + REACH, 1] > 0

    def at(self, x: float, column: int) -> float:
        """One column at a covered x, by Clenshaw's recurrence."""
        cell = math.floor(x)
        pieces = self.cells[cell + REACH, 1]
        place = (x - cell) * pieces
        within = min(int(place), pieces - 1)
        piece = self.cells[cell + REACH, 0] + within
        t = 2.0 * (place - within) - 1.0
        last = before = 0.0
        for degree in range(self.series.shape[2] - 1, 0, -1):
            last, before = (self.series[piece, column, degree] - before) + 2.0 * t * last, last
        return self.series[piece, column, 0] - before + t * last


class Curve:
    """A function with several columns, tabulated cell by cell where it is first asked for.

    Parameters
    ----------
    function
        Maps m points to an (m, columns) array.
    nodes
        Evaluations for each piece.
    rtol, atol
        A cell is halved until the last terms of every series are this small.
    most_pieces
        The halving stops at this many pieces, and the curve has then not ``converged``.
    """

    def __init__(
        self,
        function: Callable[[np.ndarray], np.ndarray],
        columns: int,
        *,
        nodes: int = 14,
        rtol: float = 1e-11,
        atol: float = 1e-11,
        most_pieces: int = 64,
    ) -> None:
        self._function, self._rtol, self._atol = function, rtol, atol
        self._most_pieces = most_pieces
        self._nodes = chebyshev.chebpts1(nodes)
        self._to_series = np.linalg.inv(chebyshev.chebvander(self._nodes, nodes - 1))
        self.table = CurveTable(np.zeros((2 * REACH, 2), np.int64), np.zeros((0, columns, nodes)))
        self.converged = True  # False once a cell has a kink or a jump

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """Every column at the points x, as an (m, columns) array."""
        x = np.array(x, dtype=float, ndmin=1)
        self.cover(x)
        return _evaluate(self.table, x)

    def cover(self, x: np.ndarray) -> None:
        """Build the cells that hold the points x."""
        wanted = np.floor(x)
        if not ((wanted >= -REACH) & (wanted < REACH)).all():
            raise ValueError(f"A curve spans {-REACH} <= x < {REACH}, but x is {x}.")
        wanted = wanted.astype(np.int64)
        missing = wanted[self.table.cells[wanted + REACH, 1] == 0]
        for cell in sorted(set(missing.tolist())):
            added = self._fit(cell)
            # A table that was handed out must not come to list pieces that it does not hold.
            cells, series = self.table
            cells = cells.copy()
            cells[cell + REACH] = len(series), len(added)
            self.table = CurveTable(cells, np.concatenate([series, added]))

    def slopes(self) -> CurveTable:
        """The derivative of the cells built so far."""
        first, pieces = self.table.cells[self.table.cells[:, 1] > 0].T
        pieces = pieces[np.argsort(first)]
        scale = 2.0 * np.repeat(pieces, pieces)[:, None, None]
        series = np.ascontiguousarray(scale * chebyshev.chebder(self.table.series, axis=2))
        return CurveTable(self.table.cells, series)

    def _fit(self, cell: int) -> np.ndarray:
        pieces = 1
        while True:
            x = cell + (np.arange(pieces)[:, None] + (self._nodes + 1) / 2) / pieces
            values = self._function(x.ravel()).reshape(*x.shape, -1).transpose(0, 2, 1)
            finite = np.isfinite(values)
            whole = finite.all(axis=2)
            series = np.where(whole[..., None], values, 0.0) @ self._to_series.T
            error = np.abs(series[..., -2:]).max(axis=2)
            allowed = self._atol + self._rtol * np.abs(series).max(axis=2)
            settled = bool((error <= allowed).all() and (whole == finite.any(axis=2)).all())
            if settled or pieces >= self._most_pieces:
                self.converged &= settled
                series[~whole, 0] = -np.inf
                return series
            pieces *= 2


@kernel
def _evaluate(table: CurveTable, x: np.ndarray) -> np.ndarray:
    values = np.empty((len(x), table.series.shape[1]))
    for i in range(len(x)):
        for column in range(values.shape[1]):
            values[i, column] = table.at(x[i], column)
    return values
