"""The shapes of tensors, and what lies behind their casts."""

import numpy as np
import pytensor.tensor as pt
from pymc.pytensorf import resolve_shapes
from pytensor.compile import SharedVariable
from pytensor.graph import Constant, Variable
from pytensor.graph.traversal import graph_inputs
from pytensor.scalar import Cast
from pytensor.tensor import TensorLike, TensorVariable
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.shape import SpecifyShape
from pytensor.xtensor.basic import TensorFromXTensor, XTensorFromTensor

from pymc_mallows.errors import RankingError


def current_shape(tensor: Variable) -> tuple[int, ...]:
    """The shape with the model's present data, found without drawing from any prior.

    An improper prior has no draws.
    """
    if None not in tensor.type.shape:
        return tensor.type.shape
    [shape] = resolve_shapes([tensor.shape])
    return tuple(shape.eval(mode="FAST_COMPILE").tolist())


def with_static_items(value: TensorLike, name: str) -> TensorVariable:
    """A tensor whose type has the last length, since the number of items picks the normaliser."""
    tensor = pt.as_tensor(value)
    if tensor.ndim == 0:
        raise RankingError(f"{name} needs a rank for each item, not a single number.")
    if tensor.type.shape[-1] is not None:
        return tensor
    any_batch = [None] * (tensor.ndim - 1)
    return pt.specify_shape(tensor, (*any_batch, current_shape(tensor)[-1]))


def sum_to_shape(gradient: TensorVariable, like: TensorVariable) -> TensorVariable:
    """Sum a gradient over the axes along which its variable was broadcast."""
    axes = [axis for axis, is_broadcast in enumerate(like.type.broadcastable) if is_broadcast]
    return gradient.sum(axis=axes, keepdims=True) if axes else gradient


def fixed_value(tensor: TensorVariable) -> np.ndarray | None:
    """The value of a constant, or of an expression of constants as in ``pymc.dims``."""
    if isinstance(tensor, Constant):
        return tensor.data
    if all(isinstance(x, Constant) for x in graph_inputs([tensor])):
        return tensor.eval(mode="FAST_COMPILE")
    return None


def unpadded(tensor: Variable) -> Variable:
    """What a parameter was before it got leading axes of length 1, a static shape, or dims."""
    while tensor.name is None:
        op = tensor.owner_op
        is_padded = isinstance(op, DimShuffle) and op.is_left_expand_dims
        if not (is_padded or isinstance(op, SpecifyShape | TensorFromXTensor | XTensorFromTensor)):
            break
        tensor = tensor.owner.inputs[0]
    return tensor


def uncast(value: TensorVariable) -> TensorVariable:
    """Data as the user gave them: PyMC casts a rank of 1.5 in ``pm.Data`` to 1."""
    data = value
    while isinstance(getattr(data.owner_op, "scalar_op", data.owner_op), Cast | SpecifyShape):
        data = data.owner.inputs[0]
    return data if isinstance(data, SharedVariable) else value
