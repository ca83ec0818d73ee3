"""Some items' utilities in standard units, and panels that cover them."""

from typing import NamedTuple

import numpy as np

from pymc_mallows.families.scores.normal.rule import nodes
from pymc_mallows.numerics.jit import jit_methods, jitable, jitable_out_of_line
from pymc_mallows.numerics.lanes import WIDTH, Lanes, filled, larger, load, new_table, total

# For each item that an order places, how many of the members crowd the panels that matter to it.
CROWD_OF_LISTS = 3.0
CROWD_OF_SUBSETS = 1.5

_WIDEST = 3.2  # in spreads: the widest panel near a score
_PANELS_PER_ITEM = 0.2  # further panels, for each item that is expected in a stretch
_REACH = 7.0  # of the grid beyond the outermost scores, in the largest spread
LEAST_SPREAD = 1e-7  # in standard units. A smaller one counts as this
_CORE = 2.5  # in spreads: further from every score, the panels widen
_WIDENING = 0.6  # of a panel, for each unit of distance
_BELL_HEIGHT = 0.4
_BELL_WIDTH = 6.0  # 0.4 / (1 + z^2 / 6)^3 is like the normal density, with longer tails


@jit_methods
class Grid(NamedTuple):
    """Its *members* are some of the items. All of it is scratch space.

    In standard units the scores lie within 1 of 0, and no spread is above 1. So a common shift
    or scale changes nothing.
    """

    item: np.ndarray  # (member,)
    score: np.ndarray  # a table with a lane for each member
    precision: np.ndarray  # the same, of 1 / spread
    edge: np.ndarray  # (panel + 1,)

    def standardise(self, parameters: np.ndarray, n_items: int, n_members: int) -> float:
        """Set ``score`` and ``precision`` from ``item``, and return the unit."""
        lowest = np.inf
        highest = -np.inf
        unit = 0.0
        for member in range(n_members):
            item = self.item[member]
            lowest = min(lowest, parameters[item])
            highest = max(highest, parameters[item])
            unit = max(unit, parameters[n_items + item])
        centre = 0.5 * lowest + 0.5 * highest
        unit = max(unit, highest - centre)
        for member in range(_n_rows(n_members) * WIDTH):
            score = 0.0
            precision = 0.0  # an unused lane asks for no panels
            if member < n_members:
                item = self.item[member]
                score = (parameters[item] - centre) / unit
                precision = 1 / max(parameters[n_items + item] / unit, LEAST_SPREAD)
            self.score[member // WIDTH, member % WIDTH] = score
            self.precision[member // WIDTH, member % WIDTH] = precision
        return unit

    def score_of(self, member: int) -> float:
        return self.score[member // WIDTH, member % WIDTH]

    def precision_of(self, member: int) -> float:
        return self.precision[member // WIDTH, member % WIDTH]

    def width(self, panel: int) -> float:
        return self.edge[panel + 1] - self.edge[panel]

    def z(self, member: int, panel: int) -> Lanes:
        """How many spreads each node is above the member's score."""
        left = self.edge[panel] - self.score_of(member)
        return nodes(left, self.width(panel)) * self.precision_of(member)

    def limit_precision(self, n_members: int, most: float) -> None:
        for member in range(n_members):
            self.precision[member // WIDTH, member % WIDTH] = min(self.precision_of(member), most)


def new_grid(most_members: int, most_panels: int) -> Grid:
    return Grid(
        item=np.empty(most_members, np.int64),
        score=new_table(_n_rows(most_members)),
        precision=new_table(_n_rows(most_members)),
        edge=np.empty(most_panels + 1),
    )


@jitable_out_of_line
def lay_panels(grid: Grid, n_members: int, crowd: float, most_panels: int) -> int:
    """Set the edges to suit a probable order, among about ``crowd`` of the members.

    It returns the number of panels, or one more than the most if they are too few.
    """
    lowest = np.inf
    highest = -np.inf
    reach = 0.0
    for member in range(n_members):
        lowest = min(lowest, grid.score_of(member))
        highest = max(highest, grid.score_of(member))
        reach = max(reach, _REACH / grid.precision_of(member))
    per_item = _PANELS_PER_ITEM * min(1.0, crowd / n_members)
    x = lowest - reach
    grid.edge[0] = x
    for panel in range(most_panels):
        width = 0.0
        for _ in range(2):  # the width that suits the left edge, and then the middle
            width = 1 / _panels_per_unit(grid, n_members, per_item, x + width / 2)
        x += width
        grid.edge[panel + 1] = x
        if not x < highest + reach:
            return panel + 1
    return most_panels + 1


@jitable_out_of_line
def split_panels(
    grid: Grid, n_panels: int, error: np.ndarray, tolerance: float, most_panels: int
) -> int:
    """Halve the panels whose error is too large or NaN, and return the new number of panels.

    If that is above the most, the edges stay as they were.
    """
    n_split = n_panels
    for panel in range(n_panels):
        n_split += not error[panel] <= tolerance
    if n_split > most_panels:
        return n_split
    place = n_split
    for panel in range(n_panels - 1, -1, -1):
        left = grid.edge[panel]
        right = grid.edge[panel + 1]
        grid.edge[place] = right
        place -= 1
        if not error[panel] <= tolerance:
            grid.edge[place] = 0.5 * (left + right)
            place -= 1
    return n_split


@jitable
def _n_rows(n_members: int) -> int:
    return (n_members + WIDTH - 1) // WIDTH


@jitable
def _panels_per_unit(grid: Grid, n_members: int, per_item: float, x: float) -> float:
    finest = filled(0.0)
    crowd = filled(0.0)
    for row in range(_n_rows(n_members)):
        precision = load(grid.precision, row)
        z = abs(x - load(grid.score, row)) * precision
        finest = larger(finest, precision / (_WIDEST + _WIDENING * larger(z - _CORE, 0.0)))
        bell = _BELL_WIDTH / (_BELL_WIDTH + z * z)
        crowd += precision * bell * bell * bell
    most = 0.0
    for lane in range(WIDTH):
        most = max(most, finest[lane])
    return most + per_item * _BELL_HEIGHT * total(crowd)
