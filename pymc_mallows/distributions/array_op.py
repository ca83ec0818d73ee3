"""Putting NumPy functions into PyTensor graphs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numba
import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.cache import hash_from_pickle_dump
from pytensor.link.numba.dispatch.basic import (
    get_numba_type,
    numba_njit,
    register_funcify_and_cache_key,
)
from pytensor.tensor import TensorVariable
from pytensor.tensor.random.utils import explicit_expand_dims

from pymc_mallows.numerics.jit import source_stamp

# PyTensor's disk cache does not look at the source of what it compiled, or at its constants.
_STAMP = source_stamp("numerics", "data", "families", "distributions")


class ArrayOp(Op):
    """An op with one output, which ``compute`` returns. Leading axes broadcast.

    Subclasses give a ``gufunc_signature`` and their ``__props__``, which the constructor takes.
    """

    __props__: tuple[str, ...] = ()
    gufunc_signature: ClassVar[str]
    dtype: ClassVar[str] = "float64"

    def __init__(self, *props: Any) -> None:
        for name, value in zip(self.__props__, props, strict=True):
            setattr(self, name, value)

    def compute(self, *inputs: np.ndarray) -> Any:
        raise NotImplementedError

    def compiled(self) -> Callable[..., np.ndarray] | None:
        """A Numba version of ``compute``, for ops too quick to be worth a call into Python."""
        return None

    def make_node(self, *inputs: Any) -> Apply:
        *cores, _ = self._cores()
        padded = explicit_expand_dims([pt.as_tensor(x) for x in inputs], [len(c) for c in cores])
        shape = self._shape([x.type.shape for x in padded], padded)
        return Apply(self, padded, [pt.tensor(dtype=self.dtype, shape=shape)])

    def infer_shape(self, node: Apply, shapes: Sequence[tuple]) -> list[tuple]:
        return [self._shape(shapes, node.inputs)]

    def perform(self, node: Apply, inputs: Sequence[np.ndarray], outputs: list) -> None:
        outputs[0][0] = self.evaluate(inputs)

    def evaluate(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        # A copy, since a graph may overwrite what it is given.
        return np.array(self.compute(*inputs), dtype=self.dtype, order="C")

    def _cores(self) -> list[list[str]]:
        return [re.findall(r"\w+", c) for c in re.findall(r"\((.*?)\)", self.gufunc_signature)]

    def _shape(self, shapes: Sequence[tuple], inputs: Sequence[TensorVariable]) -> tuple:
        *cores, output = self._cores()
        lengths: dict[str, Any] = {}
        for shape, core in zip(shapes, cores, strict=True):
            lengths |= dict(zip(core[::-1], shape[::-1], strict=False))
        batch = []
        for axis in range(inputs[0].ndim - len(cores[0])):
            full = [s[axis] for s, x in zip(shapes, inputs, strict=True) if x.type.shape[axis] != 1]
            batch.append(full[0] if full else 1)
        return (*batch, *(lengths[name] for name in output))


@register_funcify_and_cache_key(ArrayOp)
def _numba_array_op(op: ArrayOp, node: Apply, **kwargs: Any) -> tuple[Callable, str]:
    evaluate, out_type = op.evaluate, get_numba_type(node.outputs[0].type)

    def through_python(*inputs: np.ndarray) -> np.ndarray:
        with numba.objmode(out=out_type):
            out = evaluate(inputs)
        return out

    key = hash_from_pickle_dump((type(op), op._props(), str(out_type), _STAMP))
    return numba_njit(op.compiled() or through_python), key


def over_batch(function: Callable[..., Any], signature: str, *inputs: np.ndarray) -> np.ndarray:
    """Apply a function of unbatched arguments, which returns floats, over leading axes."""
    return np.vectorize(function, signature=signature, otypes=[float])(*inputs)
