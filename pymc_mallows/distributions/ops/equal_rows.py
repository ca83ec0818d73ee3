"""Which assessors a graph must give equal parameters, as in ``score[group]`` or ``X @ beta``."""

from collections.abc import Sequence

import numpy as np
from pytensor.compile.ops import ViewOp
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import walk
from pytensor.tensor.elemwise import DimShuffle, Elemwise
from pytensor.tensor.math import Dot
from pytensor.tensor.shape import SpecifyShape
from pytensor.tensor.subtensor import AdvancedSubtensor

from pymc_mallows.numerics.distinct import Distinct, distinct_rows, distinct_values


def equal_rows(tensors: Sequence[Variable], n_rows: int) -> Distinct | None:
    """The groups of rows that agree in all the tensors, whatever values the variables take.

    The first axis of each has ``n_rows`` or is broadcast. Rows agree if they are made in the same
    way from equal rows of constants. None if anything else may tell them apart.
    """
    columns = [np.zeros((n_rows, 1))]
    for node in walk(filter(_has_rows, tensors), _sources_of_rows):
        if isinstance(node, Constant) and len(node.data) == n_rows:
            columns.append(node.data.reshape(n_rows, -1))
        elif not _sources_of_rows(node):
            return None
    if len(columns) == 1:
        return distinct_values(np.zeros(n_rows, np.int64))
    return distinct_rows(np.hstack(columns))


def _has_rows(tensor: Variable) -> bool:
    return not tensor.type.broadcastable[0]


def _sources_of_rows(node: Variable) -> list[Variable]:
    """The inputs whose row i fixes the node's row i, along with what all rows share."""
    op = node.owner_op
    keeps_first_axis = isinstance(op, DimShuffle) and op.new_order[0] == 0
    is_product = isinstance(getattr(op, "core_op", op), Dot) and node.ndim == 2
    if isinstance(op, Elemwise):
        return list(filter(_has_rows, node.owner.inputs))
    if keeps_first_axis or is_product or isinstance(op, SpecifyShape | ViewOp):
        return node.owner.inputs[:1]
    if isinstance(op, AdvancedSubtensor) and tuple(op.idx_list) == (0,):
        _, index = node.owner.inputs
        return [] if index.dtype == "bool" else [index]
    return []
