"""What the compiled chain reads and writes."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class Move(NamedTuple):
    """A change of the consensus in one row.

    A swap exchanges the items at the positions ``source`` and ``target``. A shift takes the item
    at ``source`` to ``target``, and the items between close the gap.
    """

    row: int
    source: int
    target: int
    is_shift: bool

    def destination(self, position: int) -> int:
        """Where the move takes the item at a position."""
        if position == self.source:
            return self.target
        if self.is_shift:
            goes_up = self.source < position <= self.target
            goes_down = self.target <= position < self.source
            return position - int(goes_up) + int(goes_down)
        return self.source if position == self.target else position

    def write_moved(self, ranks: np.ndarray, moved: np.ndarray) -> None:
        """Write the ranks that the move would make of ``ranks``."""
        for item in range(len(ranks)):
            moved[item] = self.destination(ranks[item] - 1) + 1


@jit_methods
class State(NamedTuple):
    """One consensus for each row, and one precision for each slot.

    The chain samples the first slots, and holds the others at the values that it is given.
    """

    ranks: np.ndarray  # (row, item) int64
    order: np.ndarray  # (row, position) int64: the inverse of the ranks
    theta: np.ndarray  # (slot,)
    stream: np.ndarray  # of random numbers

    def update_order(self) -> None:
        for row in range(len(self.ranks)):
            for item in range(self.ranks.shape[1]):
                self.order[row, self.ranks[row, item] - 1] = item

    def apply(self, move: Move) -> None:
        row = move.row
        position = move.source
        item = self.order[row, position]
        step = move.target - move.source
        if move.is_shift:
            step = 1 if step > 0 else -1
        while position != move.target:
            self.order[row, position] = self.order[row, position + step]
            self.ranks[row, self.order[row, position]] = position + 1
            position += step
        self.order[row, position] = item
        self.ranks[row, item] = position + 1


@jit_methods
class Assignment(NamedTuple):
    """Who has which consensus and precision.

    Member j has the consensus ``state.ranks[row[j]]`` and the precision
    ``scale[j] * state.theta[slot[j]]``. The members may be assessors, groups or clusters.
    """

    row: np.ndarray
    slot: np.ndarray
    scale: np.ndarray

    def precision(self, state: State, member: int) -> float:
        return self.scale[member] * state.theta[self.slot[member]]


class Groups(NamedTuple):
    """Assessors who share their consensus and precision, and the answers of each such group."""

    assignment: Assignment  # of the groups, sorted by row
    start: np.ndarray  # (group + 1,): where each group starts in the next two arrays
    answer: np.ndarray  # one that the group gave
    multiplicity: np.ndarray  # and how often
