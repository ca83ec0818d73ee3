"""Functions on the whole real line, tabulated on demand so that compiled code can evaluate them.

The line is cut into *cells* [k, k + 1). A cell is interpolated when a point in it is first asked
for, so the value at a point does not depend on what was asked before.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pymc_mallows.numerics.chebyshev import (
    ChebyshevInterpolator,
    Pieces,
    find_piece,
    join_pieces,
    sum_series,
)
from pymc_mallows.numerics.jit import jit_methods, kernel

REACH = 750  # curves span -REACH <= x < REACH, which covers the log of every float
_NARROWEST = 2.0**-36  # of a piece: how closely a kink or a jump is located


@jit_methods
class CurveTable(NamedTuple):
    """Chebyshev series on the pieces of each cell. The cell [k, k + 1) has the index k + REACH."""

    first_piece: np.ndarray  # (cell,)
    n_pieces: np.ndarray  # (cell,): 0 until the cell is built
    left: np.ndarray  # (piece,): where each piece starts, in rising order within a cell
    width: np.ndarray  # (piece,)
    series: np.ndarray  # (piece, column, degree)

    def covers(self, x: float) -> bool:
        """Whether the cell of x is built."""
        return -REACH <= x < REACH and self.n_pieces[math.floor(x) + REACH] > 0

    def at(self, x: float, column: int) -> float:
        """One column at a covered x."""
        cell = math.floor(x) + REACH
        piece = find_piece(self.left, self.first_piece[cell], self.n_pieces[cell], x)
        return sum_series(self.left, self.width, self.series, piece, column, x)


class Curve:
    """A function with several columns, tabulated cell by cell where it is first asked for.

    Parameters
    ----------
    function
        Maps m points to an (m, columns) array.
    columns
        The number of its columns.
    nodes, rtol, atol, most_pieces, checkpoints
        How each cell is fitted; see `ChebyshevInterpolator`.

    Attributes
    ----------
    table : CurveTable
        The cells that are built so far. It is replaced, and never changed, when more are built.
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
        self._columns = np.arange(columns)
        self._interpolator = ChebyshevInterpolator(
            function,
            nodes=nodes,
            rtol=rtol,
            atol=atol,
            narrowest=_NARROWEST,
            most_pieces=most_pieces,
            checkpoints=checkpoints,
        )
        self.table = CurveTable(
            first_piece=np.zeros(2 * REACH, np.int64),
            n_pieces=np.zeros(2 * REACH, np.int64),
            left=np.zeros(0),
            width=np.zeros(0),
            series=np.zeros((0, columns, nodes)),
        )

    @property
    def converged(self) -> bool:
        """Whether every cell that is built has met the tolerances."""
        return self._interpolator.converged

    def __call__(self, x: ArrayLike) -> np.ndarray:
        """Every column at the points x, as an (m, columns) array."""
        x = np.array(x, dtype=float, ndmin=1)
        return self.at(np.repeat(x[:, None], len(self._columns), axis=1), self._columns)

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
        starts = np.floor(x)
        if not ((starts >= -REACH) & (starts < REACH)).all():
            raise ValueError(f"A curve spans {-REACH} <= x < {REACH}, but x is {x}.")
        cells = starts.astype(np.int64) + REACH
        missing = np.unique(cells[self.table.n_pieces[cells] == 0]).tolist()
        if missing:
            fitted = {cell: self._interpolator.fit(cell - REACH, 1.0) for cell in missing}
            self.table = _with_cells(self.table, fitted)


def _with_cells(table: CurveTable, cells: dict[int, Pieces]) -> CurveTable:
    """A new table: one that was handed out must not list pieces that it does not hold."""
    first_piece = table.first_piece.copy()
    n_pieces = table.n_pieces.copy()
    total = len(table.left)
    for cell, pieces in cells.items():
        first_piece[cell] = total
        n_pieces[cell] = len(pieces.left)
        total += len(pieces.left)
    held = Pieces(left=table.left, width=table.width, series=table.series)
    joined = join_pieces([held, *cells.values()])
    return CurveTable(
        first_piece=first_piece,
        n_pieces=n_pieces,
        left=joined.left,
        width=joined.width,
        series=joined.series,
    )


@kernel
def _evaluate(table: CurveTable, x: np.ndarray, columns: np.ndarray, values: np.ndarray) -> bool:
    """Fill in the values, or return False at the first x that the table lacks."""
    for i in range(len(x)):
        for j in range(len(columns)):
            if not table.covers(x[i, j]):
                return False
            values[i, j] = table.at(x[i, j], columns[j])
    return True
