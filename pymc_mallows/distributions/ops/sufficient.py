"""The Mallows log density, whose sum over fixed data costs nothing in the number of assessors.

The terms stay in one node at first. If the graph sums them, and all share rho and theta, a rewrite
puts the distance's sufficient table in place of the data. Otherwise the node is expanded.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.compile import SharedVariable
from pytensor.compile.builders import SymbolicOp
from pytensor.compile.rewriting import inline_ofg_node
from pytensor.graph import Apply, Constant, FunctionGraph, node_rewriter
from pytensor.tensor import TensorVariable
from pytensor.tensor.math import Sum
from pytensor.tensor.rewriting.basic import register_canonicalize, register_stabilize

from pymc_mallows.distributions.ops.array import ArrayOp, Lengths
from pymc_mallows.distributions.ops.distances import between, is_ranking
from pymc_mallows.distributions.ops.normaliser import LogPartition
from pymc_mallows.families.mallows.distances import SPEARMAN, Distance
from pymc_mallows.families.mallows.distances.total import table_total


def mallows_logp(
    value: TensorVariable,
    rho: TensorVariable,
    theta: TensorVariable,
    distance: Distance,
    counts: ArrayLike = 1.0,
) -> TensorVariable:
    """Each ranking's term, times its count. ``rho`` has a static number of items."""
    op = MallowsLogp(distance=distance, fixed_data=isinstance(value, Constant | SharedVariable))
    return op(value, rho, theta.astype("float64"), pt.constant(counts, dtype="float64"))


class MallowsLogp(SymbolicOp):
    """Keeps the terms in one node until their sum has had its chance to collapse."""

    __props__ = ("distance", "fixed_data")
    distance: Distance
    fixed_data: bool

    def build_inner_graph(self, *inputs: TensorVariable) -> list[TensorVariable]:
        value, rho, theta, counts = inputs
        log_z = LogPartition(self.distance, rho.type.shape[-1])(theta)
        logp = -theta * between(value, rho, self.distance) - log_z
        return [pt.switch(is_ranking(value) & (theta >= 0), counts * logp, -np.inf)]


class _Tabulated(NamedTuple):
    data: np.ndarray
    counts: np.ndarray
    table: np.ndarray


class Tabulate(ArrayOp):
    """The sufficient table of some rankings with their counts.

    If a row is no ranking the table is NaN, and so is every total from it. A flag would need a
    second op, and with ``pm.Data`` a second call into Python for each logp.
    """

    __props__ = ("distance", "n_items")
    distance: Distance
    n_items: int
    _last: _Tabulated | None = None

    def make_node(self, *inputs: TensorVariable) -> Apply:
        return Apply(self, list(inputs), [pt.dmatrix()])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [tuple(node.outputs[0].shape)]

    def compute(self, data: np.ndarray, counts: np.ndarray) -> np.ndarray:
        last = self._last
        # `pm.set_data` replaces the array, so the same array means the same table.
        if last is not None and data is last.data and np.array_equal(counts, last.counts):
            return last.table
        table = self._tabulate(data.reshape(-1, data.shape[-1]), counts)
        self._last = _Tabulated(data=data, counts=counts, table=table)
        return table

    def _tabulate(self, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if rows.shape[1] != self.n_items or not is_ranking.compute(rows).all():
            return np.full((1, self.n_items + 1), np.nan)  # in the shape of Spearman's table
        return self.distance.tabulate(rows.astype(np.int64), np.full(len(rows), counts))

    def __getstate__(self) -> dict[str, object]:
        """Without the last table."""
        return self._props_dict()


class TableTotal(ArrayOp):
    """The total distance from the tabulated rankings to rho. NaN unless all are rankings."""

    __props__ = ("distance",)
    gufunc_signature = "(a,b),(n)->()"
    distance: Distance

    def compute(self, table: np.ndarray, rho: np.ndarray) -> float:
        if np.isnan(table[0, 0]) or not is_ranking.compute(rho):
            return np.nan
        return table_total(self.distance, table, rho)


def _total_distance(
    table: TensorVariable, rho: TensorVariable, distance: Distance
) -> TensorVariable:
    if distance != SPEARMAN:
        return TableTotal(distance)(table, rho)
    # Spearman's total is linear in a ranking, so it needs no call into Python.
    slopes = table[0, :-1]
    intercept = table[0, -1]
    return (slopes * rho).sum() + intercept


@register_canonicalize
@node_rewriter([Sum])
def collapse_to_table(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable] | None:
    """Compute the sum of all the terms of fixed data from their sufficient table."""
    [terms] = node.inputs
    [summed] = node.outputs
    if not (isinstance(terms.owner_op, MallowsLogp) and terms.owner.op.fixed_data):
        return None
    data, rho, theta, counts = terms.owner.inputs
    share_parameters = all(rho.type.broadcastable[:-1]) and all(theta.type.broadcastable)
    if summed.ndim > 0 or not share_parameters:
        return None

    distance = terms.owner.op.distance
    n_items = rho.type.shape[-1]
    theta = theta.squeeze()
    table = Tabulate(distance, n_items)(data, counts)
    total = _total_distance(table, rho.ravel(), distance)
    n_assessors = counts.sum() if counts.ndim else counts * data.size / n_items
    logp = -theta * total - n_assessors * LogPartition(distance, n_items)(theta)
    return [pt.switch((theta >= 0) & ~pt.isnan(total), logp, -np.inf).astype(summed.dtype)]


@register_stabilize("fast_compile")
@node_rewriter([MallowsLogp])
def expand_terms(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable]:
    """Inline the terms that did not collapse, so that the later rewrites can see them."""
    return inline_ofg_node(node)
