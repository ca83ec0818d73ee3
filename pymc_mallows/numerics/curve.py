"""Functions of one variable, tabulated so that compiled code can evaluate them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from pymc_mallows.numerics.jit import jit_methods, kernel

REACH = 750  # curves span -REACH <= x < REACH, which covers the log of every float
_NARROWEST = 2.0**-36  # of a piece: how closely a kink or a jump is located


@jit_methods
class CurveTable(NamedTuple):
    """Chebyshev series on the pieces of each cell [k, k + 1)."""

    first_piece: np.ndarray  # (cell,)
    n_pieces: np.ndarray  # (cell,): 0 until the cell is built
    left: np.ndarray  # (piece,): where each piece starts, in rising order within a cell
    width: np.ndarray  # (piece,)
    series: np.ndarray  # (piece, column, degree)

    def covers(self, x: float) -> bool:
        """Whether the cell of x is built."""
        return -REACH <= x < REACH and self.n_pieces[math.floor(x) + REACH] > 0

    def at(self, x: float, column: int) -> float:
        """One column at a covered x, by bisection and then Clenshaw's recurrence."""
        cell = math.floor(x) + REACH
        piece = self.first_piece[cell]
        candidates = self.n_pieces[cell]
        while candidates > 1:
            half = candidates // 2
            if self.left[piece + half] <= x:
                piece += half
            candidates -= half
        t = 2.0 * (x - self.left[piece]) / self.width[piece] - 1.0
        last = before = 0.0
        for degree in range(self.series.shape[2] - 1, 0, -1):
            last, before = (self.series[piece, column, degree] - before) + 2.0 * t * last, last
        return self.series[piece, column, 0] - before + t * last


class _Piece(NamedTuple):
    left: float
    width: float
    series: np.ndarray  # (column, degree)


class Curve:
    """A function with several columns, tabulated cell by cell where it is first asked for.

    Parameters
    ----------
    function
        Maps m points to an (m, columns) array.
    nodes
        Evaluations for each piece.
    rtol, atol
        A piece is halved until the last terms of every series are this small.
    most_pieces
        The halving of a cell stops at this many pieces, and the curve has then not ``converged``.
    checkpoints
        Points at which the series must also match the function. They reveal a peak that is
        narrow enough to lie between two nodes.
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
        checkpoints: ArrayLike = (),
    ) -> None:
        self._function = function
        self._rtol = rtol
        self._atol = atol
        self._most_pieces = most_pieces
        self._checkpoints = np.array(checkpoints, float)
        self._nodes = chebyshev.chebpts1(nodes)
        self._to_series = np.linalg.inv(chebyshev.chebvander(self._nodes, nodes - 1))
        self.table = CurveTable(
            first_piece=np.zeros(2 * REACH, np.int64),
            n_pieces=np.zeros(2 * REACH, np.int64),
            left=np.zeros(0),
            width=np.zeros(0),
            series=np.zeros((0, columns, nodes)),
        )
        self.converged = True

    def __call__(self, x: ArrayLike) -> np.ndarray:
        """Every column at the points x, as an (m, columns) array."""
        x = np.array(x, dtype=float, ndmin=1)
        columns = np.arange(self.table.series.shape[1])
        return self.at(np.repeat(x[:, None], len(columns), axis=1), columns)

    def at(self, x: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The value of the column ``columns[j]`` at ``x[i, j]``, for each i and j."""
        x = np.array(x, dtype=float, order="C")
        values = np.empty(x.shape)
        if not _evaluate(self.table, x, columns, values):
            self.cover(x.ravel())
            _evaluate(self.table, x, columns, values)
        return values

    def cover(self, x: np.ndarray) -> None:
        """Build the cells that hold the points x."""
        wanted = np.floor(x)
        if not ((wanted >= -REACH) & (wanted < REACH)).all():
            raise ValueError(f"A curve spans {-REACH} <= x < {REACH}, but x is {x}.")
        wanted = wanted.astype(np.int64)
        missing = wanted[self.table.n_pieces[wanted + REACH] == 0]
        for cell in np.unique(missing).tolist():
            self._add(cell, self._fit(cell))

    def _add(self, cell: int, pieces: list[_Piece]) -> None:
        """Make a new table: one that was handed out must not list pieces that it does not hold."""
        old = self.table
        new = CurveTable(
            first_piece=old.first_piece.copy(),
            n_pieces=old.n_pieces.copy(),
            left=np.append(old.left, [piece.left for piece in pieces]),
            width=np.append(old.width, [piece.width for piece in pieces]),
            series=np.concatenate([old.series, [piece.series for piece in pieces]]),
        )
        new.first_piece[cell + REACH] = len(old.series)
        new.n_pieces[cell + REACH] = len(pieces)
        self.table = new

    def _fit(self, cell: int) -> list[_Piece]:
        checkpoints = self._checkpoints[np.floor(self._checkpoints) == cell]
        expected = self._function(checkpoints) if len(checkpoints) else np.zeros(0)
        pieces: list[_Piece] = []
        left = np.array([float(cell)])
        width = 1.0
        while len(left):
            series, settled = self._interpolate(left, width)
            for x, values in zip(checkpoints, expected, strict=True):
                for i in np.flatnonzero((left <= x) & (x < left + width)):
                    found = chebyshev.chebval(2 * (x - left[i]) / width - 1, series[i].T)
                    settled[i] &= np.allclose(found, values, 1e3 * self._rtol, 1e3 * self._atol)
            too_many = len(pieces) + len(left) + (~settled).sum() > self._most_pieces
            if too_many or width <= _NARROWEST:
                self.converged &= bool(settled.all())
                settled[:] = True
            pieces += [_Piece(left[i], width, series[i]) for i in np.flatnonzero(settled)]
            width /= 2
            left = np.concatenate([left[~settled], left[~settled] + width])
        return sorted(pieces, key=lambda piece: piece.left)

    def _interpolate(self, left: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
        """The series of some pieces, and whether each piece is accurate."""
        x = left[:, None] + width * (self._nodes + 1) / 2
        values = self._function(x.ravel()).reshape(*x.shape, -1).transpose(0, 2, 1)
        finite = np.isfinite(values)
        whole = finite.all(axis=2)
        series = np.where(whole[..., None], values, 0.0) @ self._to_series.T
        error = np.abs(series[..., -2:]).max(axis=2)
        allowed = self._atol + self._rtol * np.abs(series).max(axis=2)
        settled = (error <= allowed) & (whole == finite.any(axis=2))
        series[~whole, 0] = -np.inf
        return series, settled.all(axis=1)


@kernel
def _evaluate(table: CurveTable, x: np.ndarray, columns: np.ndarray, values: np.ndarray) -> bool:
    """Fill in the values, or return False at the first x that the table lacks."""
    for i in range(len(x)):
        for j in range(len(columns)):
            if not table.covers(x[i, j]):
                return False
            values[i, j] = table.at(x[i, j], columns[j])
    return True
