"""A variable of complete rankings, reduced to one table for each pair of a row and a slot."""

import math
from enum import Enum, auto

import numpy as np

from pymc_mallows.data.ranks import check_rankings
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.distances import Distance
from pymc_mallows.families.mallows.extended import check_centre
from pymc_mallows.numerics.distinct import distinct_rows
from pymc_mallows.sampler.inputs import AssignmentInputs, Input
from pymc_mallows.sampler.kernels.linear import Summands, fill_linear_tables


class Points(Enum):
    """What the consensus is measured against."""

    CHECKED_RANKINGS = auto()  # data that came as ``Rankings``
    RANKINGS = auto()  # other data, or another variable
    RANKED_CENTRE = auto()  # of the consensus' own Mallows prior
    MEAN_RANKS = auto()  # each stands for the rankings of which it is the mean
    ANY_CENTRE = auto()  # of its extended Mallows prior


class DistanceSum:
    """The sum of ``-multiplicity * precision * distance(consensus, point)`` over a batch.

    The assignment, the multiplicities and the points broadcast. After ``start``, each pair of a
    row and a slot that can occur has a table, and ``row`` and ``slot`` name them.
    """

    def __init__(
        self,
        assignment: AssignmentInputs,
        distance: Distance,
        points: Input,
        kind: Points,
        multiplicities: np.ndarray,
    ) -> None:
        self.name = assignment.name
        self.assignment = assignment
        self.distance = distance
        self.points = points
        self.kind = kind
        self.multiplicities = multiplicities
        self._table: np.ndarray | None = None  # in place of that of its points
        self.is_data = kind in (Points.CHECKED_RANKINGS, Points.MEAN_RANKS)
        # A precision in a slot can change without a new pass over the points.
        self.varies = assignment.row.varies or assignment.scale.varies or points.varies

    def describe(self) -> list[str]:
        """Lines for the log. A fixed prior costs nothing, and needs none."""
        is_prior = self.kind in (Points.RANKED_CENTRE, Points.ANY_CENTRE)
        if is_prior and not self.varies:
            return []
        what = "mean ranks" if self.kind is Points.MEAN_RANKS else "complete rankings"
        when = "at every draw" if self.varies else "once"
        subject = "its prior" if is_prior else what
        return [f"{self.name}: {subject}, tabulated {when} under the {self.distance} distance"]

    def start(self, n_rows: int, n_items: int) -> None:
        self._check(n_items)
        self._slots, self._slot_number = np.unique(self.assignment.slot.value, return_inverse=True)
        keys = self._keys()
        if self.assignment.row.varies:
            table_keys = np.arange(n_rows * len(self._slots))
            self._table_of_member = keys.ravel()
        else:
            table_keys, table_of_member = np.unique(keys, return_inverse=True)
            self._table_of_member = table_of_member.ravel()
        self.row = table_keys // len(self._slots)
        self.slot = self._slots[table_keys % len(self._slots)]

        weights = self.assignment.scale.value * self.multiplicities
        self._weights = weights.ravel()
        member, point, weight = np.broadcast_arrays(
            _numbered(keys.shape), _numbered(self.points.value.shape[:-1]), _numbered(weights.shape)
        )
        self._summands = Summands(member.flatten(), point.flatten(), weight.flatten())

    def reweight(self, multiplicities: np.ndarray) -> None:
        """After ``start``. They have the shape of the first ones."""
        self.multiplicities = multiplicities
        self._weights = (self.assignment.scale.value * multiplicities).ravel()

    def replace_table(self, table: np.ndarray | None) -> None:
        """For a sum with one row, slot and scale. With None, its own points count again."""
        self._table = None if table is None else self.assignment.scale.value.item() * table

    def fill_linear(self, coefficients: np.ndarray, constant: np.ndarray) -> None:
        """Write its part of some ``LinearTables``."""
        if self._table is not None:
            coefficients[:] = self._table[:, :-1]
            constant[:] = self._table[:, -1]
            return
        self._follow_inputs()
        fill_linear_tables(
            coefficients,
            constant,
            self._summands,
            self._table_of_member,
            self._typed_points(float),
            self._weights,
            self.kind is not Points.ANY_CENTRE,
        )

    def tabulate(self) -> list[np.ndarray]:
        """The tables under its own distance."""
        if self._table is not None:
            return [self._table]
        self._follow_inputs()
        summands = self._summands
        ranks = self._typed_points(np.int64)
        if len(self.row) == 1 and len(ranks) == len(self._weights) == len(summands.point):
            return [self.distance.tabulate(ranks, self._weights)]  # quick, as every bag needs it
        table = self._table_of_member[summands.member]
        ends = np.cumsum(np.bincount(table, minlength=len(self.row)))
        return [
            self.distance.tabulate(ranks[summands.point[own]], self._weights[summands.weight[own]])
            for own in np.split(np.argsort(table, kind="stable"), ends[:-1])
        ]

    def points_at(self, row: int, slot: int) -> np.ndarray:
        """The points that count towards the table of a row and a slot."""
        table = self._table_of_member[self._summands.member]
        counts = self._weights[self._summands.weight] > 0
        kept = counts & (self.row[table] == row) & (self.slot[table] == slot)
        return self._flat_points()[self._summands.point[kept]]

    def _flat_points(self) -> np.ndarray:
        return self.points.value.reshape(-1, self.points.value.shape[-1])

    def _typed_points(self, dtype: type) -> np.ndarray:
        return np.require(self._flat_points(), dtype, ["C", "W"])

    def _keys(self) -> np.ndarray:
        """A number for each (row, slot), in the broadcast shape of the two."""
        return np.asarray(self.assignment.row.value * len(self._slots) + self._slot_number)

    def _follow_inputs(self) -> None:
        if self.assignment.row.varies:
            self._table_of_member = self._keys().ravel()
        if self.assignment.scale.varies:
            self.reweight(self.multiplicities)

    def _check(self, n_items: int) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        points = self.points.value
        if points.shape[-1] != n_items:
            raise RankingError(f"{self.name!r} has {points.shape[-1]} items, not {n_items}.")
        self.assignment.check()
        if self.kind is Points.RANKINGS:
            check_rankings(points, f"the value of {self.name!r}")
        elif self.kind is Points.RANKED_CENTRE:
            check_rankings(points, f"the centre of {self.name!r}")
        elif self.kind is not Points.CHECKED_RANKINGS:
            flat = self._flat_points()
            for point in flat[distinct_rows(flat).first]:
                check_centre(point)


def _numbered(shape: tuple[int, ...]) -> np.ndarray:
    return np.arange(math.prod(shape)).reshape(shape)
