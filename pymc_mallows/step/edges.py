"""Reducing a term to one table for each pair of a consensus row and a precision slot."""

import numpy as np

from pymc_mallows.data import check_rankings
from pymc_mallows.distributions.mean_ranks import MallowsMeanRV
from pymc_mallows.errors import RankingError
from pymc_mallows.families.mallows.extended import check_centre
from pymc_mallows.sampler.kernels.field import fill_field
from pymc_mallows.step.inputs import Inputs
from pymc_mallows.step.precisions import Slots
from pymc_mallows.step.terms import Term


class Edges:
    """The edges of a term whose other side is complete rankings, or points between them."""

    def __init__(self, inputs: Inputs, term: Term, slots: Slots, shape: tuple[int, int]) -> None:
        self.term, (self._n_rows, self._n_items) = term, shape
        self.rows, self.other = inputs.add(term.rows), inputs.add(term.other)
        self.use, self._slot = slots.uses.get(term), np.array(slots.unit)
        self.precision = self.use.scale if self.use else inputs.add(term.precision)
        # A precision in a slot of its own can change without a new pass over the data.
        self._held = self.precision.varies and self.precision.value.size == 1
        if self._held:
            self._slot = slots.hold(self.precision).reshape(())
        self.varies = self.rows.varies or self.other.varies
        self.varies |= self.precision.varies and not self._held
        self._of_rankings = not term.is_prior or term.op.centre_is_ranking

    def lay_out(self) -> None:
        """Check the inputs and number the edges, at the start of a chain."""
        self._check()
        self.slots = self.use.slots if self.use else self._slot
        self._used, self._slot_index = np.unique(self.slots, return_inverse=True)
        if self.rows.varies:
            keys = np.arange(self._n_rows * len(self._used))
        else:
            keys, self._edge = np.unique(self._keys(), return_inverse=True)
        self.edges = np.column_stack([keys // len(self._used), self._used[keys % len(self._used)]])

        self._edge = self._keys().ravel() if self.rows.varies else self._edge.ravel()
        precision = np.array(1.0) if self._held else self.precision.value
        self._counts = self.term.counts
        weights = precision * self._counts
        self._weights = weights.ravel()

        shapes = self._keys().shape, self.other.value.shape[:-1], weights.shape
        indices = [np.arange(np.prod(shape, dtype=int)).reshape(shape) for shape in shapes]
        self._places = np.stack(np.broadcast_arrays(*indices), axis=-1).reshape(-1, 3)

    def fill(self, tables: np.ndarray) -> None:
        """Write the Spearman table of each edge."""
        self._follow_inputs()
        points = self.other.value.astype(float).ravel()
        fill_field(tables, self._places, self._edge, points, self._weights, self._of_rankings)

    def tabulate(self) -> list[np.ndarray]:
        """The table of each edge under the term's own distance."""
        self._follow_inputs()
        edges = self._edge[self._places[:, 0]]
        ranks = self.other.value.reshape(-1, self.other.value.shape[-1]).astype(np.int64)
        weights, ends = self._weights, np.bincount(edges, minlength=len(self.edges))
        groups = np.split(self._places[np.argsort(edges, kind="stable")], np.cumsum(ends)[:-1])
        return [self.term.op.distance.tabulate(ranks[g[:, 1]], weights[g[:, 2]]) for g in groups]

    def agreed_points(self, slot: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a slot's terms tie to points, and those points."""
        edges = self.edges[self._edge[self._places[:, 0]]]
        kept = (edges[:, 1] == slot) & (self._weights[self._places[:, 2]] > 0)
        points = self.other.value.reshape(-1, self.other.value.shape[-1])
        return edges[kept, 0], points[self._places[kept, 1]]

    def _keys(self) -> np.ndarray:
        return np.asarray(self.rows.value * len(self._used) + self._slot_index)

    def _follow_inputs(self) -> None:
        if self.rows.varies:
            self._edge = self._keys().ravel()
        if self.precision.varies and not self._held:
            self._weights = (self.precision.value * self._counts).ravel()

    def _check(self) -> None:
        """The chain never evaluates logp, so it would not notice a value that makes it -inf."""
        name, other = self.term.variable.name, self.other.value
        if other.shape[-1] != self._n_items:
            raise RankingError(f"{name!r} has {other.shape[-1]} items, not {self._n_items}.")
        if not (self.precision.value >= 0).all():
            raise RankingError(f"The precision of {name!r} must be at least 0 at the start.")
        if self._of_rankings and not isinstance(self.term.op, MallowsMeanRV):
            check_rankings(other, f"the {'centre' if self.term.is_prior else 'value'} of {name!r}")
        else:
            for point in np.unique(other.reshape(-1, other.shape[-1]), axis=0):
                check_centre(point)
