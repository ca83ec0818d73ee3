"""Putting NumPy functions into PyTensor graphs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numba
import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph import Apply, Op
from pytensor.link.numba.cache import hash_from_pickle_dump
from pytensor.link.numba.dispatch.basic import (
    get_numba_type,
    numba_njit,
    register_funcify_and_cache_key,
)
from pytensor.tensor import TensorLike, TensorVariable
from pytensor.tensor.random.utils import explicit_expand_dims

from pymc_mallows.numerics.jit import source_stamp

type Tensors = Sequence[TensorVariable]
type Length = int | TensorVariable | None  # None in a static shape, where it is not known
type Lengths = tuple[Length, ...]

# PyTensor's disk cache does not look at the source of what it compiled, or at its constants.
_SOURCE_STAMP = source_stamp("numerics", "data", "families", "distributions")


class ArrayOp(Op):
    """An op with one output, which the method ``compute`` returns given the inputs as arrays.

    The constructor takes the values of a subclass's ``__props__``, in their order. A subclass
    gives a ``gufunc_signature``, and then leading axes broadcast. Or else it overrides both
    ``make_node`` and ``infer_shape``.
    """

    __props__: tuple[str, ...] = ()
    gufunc_signature: ClassVar[str]
    dtype: ClassVar[str] = "float64"
    compute: Callable[..., ArrayLike]

    def __init__(self, *props: object) -> None:
        for name, value in zip(self.__props__, props, strict=True):
            setattr(self, name, value)

    def compiled(self) -> Callable[..., np.ndarray] | None:
        """A Numba version of ``compute``, for ops too quick to be worth a call into Python."""
        return None

    def make_node(self, *inputs: TensorLike) -> Apply:
        *input_cores, _ = self._core_axes()
        tensors = [pt.as_tensor(x) for x in inputs]
        padded = explicit_expand_dims(tensors, [len(core) for core in input_cores])
        shape = self._output_shape([x.type.shape for x in padded], padded)
        return Apply(self, padded, [pt.tensor(dtype=self.dtype, shape=shape)])

    def infer_shape(self, node: Apply, shapes: Sequence[Lengths]) -> list[Lengths]:
        return [self._output_shape(shapes, node.inputs)]

    def perform(self, node: Apply, inputs: Sequence[np.ndarray], outputs: list[list]) -> None:
        outputs[0][0] = self.evaluate(inputs)

    def evaluate(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        # A copy, since a graph may overwrite what it is given.
        return np.array(self.compute(*inputs), dtype=self.dtype, order="C")

    def _core_axes(self) -> list[list[str]]:
        """The names of the core axes of each input, and last those of the output."""
        cores = re.findall(r"\((.*?)\)", self.gufunc_signature)
        return [re.findall(r"\w+", core) for core in cores]

    def _output_shape(self, shapes: Sequence[Lengths], inputs: Tensors) -> Lengths:
        *input_cores, output_core = self._core_axes()
        core_lengths: dict[str, Length] = {}
        for shape, core in zip(shapes, input_cores, strict=True):
            core_lengths.update(zip(reversed(core), reversed(shape), strict=False))
        batch_ndim = inputs[0].ndim - len(input_cores[0])
        batch = [_broadcast_length(shapes, inputs, axis) for axis in range(batch_ndim)]
        return (*batch, *(core_lengths[name] for name in output_core))


def _broadcast_length(shapes: Sequence[Lengths], inputs: Tensors, axis: int) -> Length:
    for shape, tensor in zip(shapes, inputs, strict=True):
        if not tensor.type.broadcastable[axis]:
            return shape[axis]
    return 1


class Predicate(ArrayOp):
    """Whether each vector along the last axis has some property."""

    gufunc_signature = "(n)->()"
    dtype = "bool"

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        return [pt.zeros_like(inputs[0], dtype="float64")]


@register_funcify_and_cache_key(ArrayOp)
def _numba_array_op(op: ArrayOp, node: Apply, **kwargs: Any) -> tuple[Callable, str]:
    evaluate = op.evaluate
    output_type = get_numba_type(node.outputs[0].type)

    def through_python(*inputs: np.ndarray) -> np.ndarray:
        with numba.objmode(output=output_type):
            output = evaluate(inputs)
        return output

    key = hash_from_pickle_dump((type(op), op._props(), str(output_type), _SOURCE_STAMP))
    return numba_njit(op.compiled() or through_python), key


def over_batch(
    function: Callable[..., ArrayLike], signature: str, *inputs: np.ndarray
) -> np.ndarray:
    """Apply a function of unbatched arguments, which returns floats, over leading axes."""
    return np.vectorize(function, signature=signature, otypes=[float])(*inputs)
