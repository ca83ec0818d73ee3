"""The Mallows log density, whose sum over fixed data costs nothing in the number of assessors."""

from typing import Any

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

from pymc_mallows.distributions.array_op import ArrayOp
from pymc_mallows.distributions.ops import LogPartition, between, is_ranking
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


class Tabulate(ArrayOp):
    """The sufficient table of some data, or NaN if a row is no ranking."""

    __props__ = ("distance", "n_items")
    distance: Distance
    n_items: int
    _last: tuple[Any, Any, Any] = (None, None, None)

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, list(inputs), [pt.dmatrix()])

    def infer_shape(self, node: Apply, shapes: Any) -> list[tuple]:
        return [tuple(node.outputs[0].shape)]

    def compute(self, data: np.ndarray, counts: np.ndarray) -> np.ndarray:  # type: ignore[override]
        last_data, last_counts, table = self._last
        # `pm.set_data` replaces the array, so the same array means the same table.
        if data is not last_data or not np.array_equal(counts, last_counts):
            rows = data.reshape(-1, data.shape[-1])
            if rows.shape[1] == self.n_items and is_ranking.compute(rows).all():
                table = self.distance.tabulate(rows.astype(np.int64), np.full(len(rows), counts))
            else:
                table = np.full((1, self.n_items + 1), np.nan)
            self._last = data, counts, table
        return table

    def __getstate__(self) -> dict[str, Any]:
        return self._props_dict()


class TableTotal(ArrayOp):
    """The total distance from the tabulated rankings to rho."""

    __props__ = ("distance",)
    gufunc_signature = "(a,b),(n)->()"
    distance: Distance

    def compute(self, table: np.ndarray, rho: np.ndarray) -> float:  # type: ignore[override]
        if np.isnan(table[0, 0]) or not is_ranking.compute(rho):
            return np.nan
        return table_total(self.distance, table, rho)


@register_canonicalize
@node_rewriter([Sum])
def collapse_to_table(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable] | None:
    [terms], [total] = node.inputs, node.outputs
    if not (isinstance(terms.owner_op, MallowsLogp) and terms.owner.op.fixed_data):
        return None
    data, rho, theta, counts = terms.owner.inputs
    if total.ndim or not all(rho.type.broadcastable[:-1] + theta.type.broadcastable):
        return None
    distance, n_items = terms.owner.op.distance, rho.type.shape[-1]
    table = Tabulate(distance, n_items)(data, counts)
    rho = rho.ravel()
    theta = theta.squeeze()
    if distance == SPEARMAN:
        energy = (table[0, :-1] * rho).sum() + table[0, -1]
    else:
        energy = TableTotal(distance)(table, rho)
    n_assessors = counts.sum() if counts.ndim else counts * data.size / n_items
    logp = -theta * energy - n_assessors * LogPartition(distance, n_items)(theta)
    return [pt.switch((theta >= 0) & ~pt.isnan(energy), logp, -np.inf).astype(total.dtype)]


@register_stabilize("fast_compile")
@node_rewriter([MallowsLogp])
def expand_terms(fgraph: FunctionGraph, node: Apply) -> list[TensorVariable]:
    return inline_ofg_node(node)
