"""Parameters that differ between groups of assessors, as in ``rho[group]``."""

from typing import NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import ancestors
from pytensor.tensor.subtensor import AdvancedSubtensor
from pytensor.xtensor.indexing import Index
from pytensor.xtensor.type import XTensorVariable

from pymc_mallows.distributions.arguments.numbers import RanksLike, as_numbers, holds_variables
from pymc_mallows.distributions.ops.tensors import current_shape
from pymc_mallows.errors import RankingError
from pymc_mallows.numerics.distinct import distinct_rows, distinct_values


def check_batch(value: RanksLike, name: str, core_ndim: int, batch: tuple[int, ...]) -> None:
    """Check that a parameter is shared, or has a value for each row of data of this batch shape."""
    tensor = pt.as_tensor(value if holds_variables(value) else as_numbers(value, name))
    batch_ndim = tensor.ndim - core_ndim
    shape = current_shape(tensor)[:batch_ndim] if batch_ndim > 0 else ()
    lengths = zip(reversed(shape), reversed(batch), strict=False)
    if len(shape) > len(batch) or any(own not in (1, n_rows) for own, n_rows in lengths):
        raise RankingError(
            f"{name} has the batch shape {shape}, but the data have {batch}. Give one {name} "
            f"for all assessors, or one for each, as in {name}[group] with a group for each."
        )
    check_groups(pm.modelcontext(None), tensor, name, batch)


def check_groups(model: pm.Model, value: Variable, name: str, batch: tuple[int, ...]) -> None:
    """Refuse fixed indices of groups that are out of range, anywhere in a parameter's graph.

    Indexing would put an assessor whose group is missing, which pandas codes -1, in the last.
    """
    random_variables = set(model.basic_RVs)
    for node in ancestors([value], blockers=random_variables):
        for lookup in _lookups(node):
            is_mask = lookup.groups.dtype == "bool"
            if is_mask or not random_variables.isdisjoint(ancestors([lookup.groups])):
                continue
            groups = lookup.groups.eval(mode="FAST_COMPILE")
            n_groups = current_shape(lookup.indexed)[lookup.axis]
            wrong = np.flatnonzero((groups < 0) | (groups >= n_groups))
            if groups.shape == batch and wrong.size:
                raise RankingError(
                    f"{name} puts row {wrong[0]} in group {groups.flat[wrong[0]]}, but the groups "
                    f"are 0 to {n_groups - 1}. Count them from 0, and fill or drop missing labels, "
                    "which pandas.factorize codes as -1."
                )


class _Lookup(NamedTuple):
    """One axis of a tensor, indexed by an array of groups."""

    indexed: Variable
    axis: int
    groups: Variable


def _lookups(node: Variable) -> list[_Lookup]:
    op = node.owner_op
    # `idx_list` has, for each axis, a slice or the position of its index among the inputs.
    if isinstance(op, AdvancedSubtensor) and op.idx_list[0] == 0:
        indexed, first_index, *_ = node.owner.inputs
        return [_Lookup(indexed=indexed, axis=0, groups=first_index)]
    if isinstance(op, Index):  # of pymc.dims
        indexed, *indices = node.owner.inputs
        return [
            _Lookup(indexed=indexed.values, axis=axis, groups=index.values)
            for axis, index in enumerate(indices)
            if isinstance(index, XTensorVariable)
        ]
    return []


def count_groups(value: RanksLike, core_ndim: int, n_assessors: int) -> int:
    """About how many different values of a parameter the assessors have."""
    if not holds_variables(value):
        numbers = as_numbers(value, "A parameter")
        if numbers.ndim <= core_ndim:
            return 1
        return len(distinct_rows(numbers.reshape(len(numbers), -1)).first)

    tensor = pt.as_tensor(value)
    if tensor.ndim <= core_ndim:
        return 1
    if isinstance(tensor.owner_op, AdvancedSubtensor):
        _, groups, *_ = tensor.owner.inputs
        if isinstance(groups, Constant):
            return min(len(distinct_values(groups.data.ravel()).first), n_assessors)
    return n_assessors
