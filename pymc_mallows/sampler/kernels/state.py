"""What the compiled chain reads and writes."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.curve import CurveTable
from pymc_mallows.numerics.jit import jit_methods


@jit_methods
class State(NamedTuple):
    """One consensus for each row, and one precision for each slot.

    The chain samples the first slots, and holds the others at the values that it is given.
    """

    ranks: np.ndarray  # (row, item) int64
    order: np.ndarray  # (row, position) int64
    theta: np.ndarray  # (slot,)
    stream: np.ndarray
    tally: np.ndarray  # proposals made and accepted

    def move(self, row: int, source: int, target: int, shift: bool) -> None:
        """Swap the items at two positions, or shift the one at ``source`` to ``target``."""
        item = self.order[row, source]
        step = (1 if target > source else -1) if shift else target - source
        while source != target:
            self.order[row, source] = self.order[row, source + step]
            self.ranks[row, self.order[row, source]] = source + 1
            source += step
        self.order[row, target] = item
        self.ranks[row, item] = target + 1


class Field(NamedTuple):
    """The Spearman terms. Edge e adds -theta[slot] * (tables[e] @ (*ranks[row], 1)) to logp."""

    edges: np.ndarray  # (edge, 2): row and slot
    tables: np.ndarray  # (edge, item + 1)
    pull: np.ndarray  # (row, item) scratch: the slope of logp in each rank


class Precisions(NamedTuple):
    """The sampled slots, each on its unconstrained scale x."""

    x: np.ndarray
    width: np.ndarray  # of the slice sampler's first interval
    energy: np.ndarray  # (slot,) scratch: the total distance that each precision multiplies
    curve: CurveTable  # for slot j, column 2j is theta and 2j + 1 the log prior less normalisers


# The columns of a menu. Each row is an equally likely kind of proposal, with a gap between its
# two positions from GAP to GAP + SPREAD - 1, and the chain counts how it fares.
GAP, SPREAD, SHIFT, TRIED, TAKEN = range(5)
MENU_ROWS = 256
