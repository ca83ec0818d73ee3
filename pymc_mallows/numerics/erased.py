"""Calling a compiled function of one vector without knowing its type.

Numba compiles a caller anew for each type that it is given, and each time with all the code that
the type's methods reach. A sampler that takes an ``Erased`` is instead compiled once for all its
likelihoods, which saves their first use most of a minute.
"""

import hashlib
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.base import BaseContext
from numba.core.compiler import Flags
from numba.core.typing.templates import Signature
from numba.extending import intrinsic

from pymc_mallows.numerics.jit import jit_methods

_VECTOR = types.float64[::1]
_WORDS = types.uint64[::1]
_SIGNATURE = types.float64(_WORDS, _VECTOR, _VECTOR)
_MOST_WORDS = 4096  # of a tuple in memory; an array takes 7

type _Intrinsic = tuple[Signature, Callable[..., Any]]


@jit_methods
class Erased(NamedTuple):
    """A ``@jit_methods`` tuple with a method ``total``. It shares that tuple's arrays."""

    function: int  # the address of the method's machine code
    fields: np.ndarray  # the tuple as compiled code holds it, with pointers into its arrays

    def total(self, point: np.ndarray, gradient: np.ndarray) -> float:
        return _call(self.function, self.fields, point, gradient)


def erase(original: object, store_kernel: Callable[[Any, np.ndarray], int]) -> Erased:
    """The kernel just calls `store`. It is the caller's, so its cache covers their source."""
    fields = np.empty(_MOST_WORDS, np.uint64)
    weakref.finalize(fields, id, original)  # which keeps the arrays alive for as long
    return Erased(store_kernel(original, fields), fields)


@intrinsic
def store(_: object, original: types.Type, fields: types.Type) -> _Intrinsic:
    """For a kernel: copy a tuple into ``fields``, and return the address of its ``total``."""

    @intrinsic
    def load(_: object, fields: types.Type) -> _Intrinsic:
        def emit(context: BaseContext, builder: Any, _: Signature, values: Sequence[Any]) -> Any:
            return builder.load(_pointer(context, builder, values[0], original))

        return original(fields), emit

    def total(fields: np.ndarray, point: np.ndarray, gradient: np.ndarray) -> float:
        return load(fields).total(point, gradient)

    # Cached kernels of different types must not define one symbol.
    total.__qualname__ += hashlib.sha256(str(original).encode()).hexdigest()[:12]

    def emit(context: BaseContext, builder: Any, _: Signature, values: Sequence[Any]) -> Any:
        assert context.get_abi_sizeof(context.get_value_type(original)) <= 8 * _MOST_WORDS
        builder.store(values[0], _pointer(context, builder, values[1], original))
        uncounted = context.subtarget(enable_nrt=False)  # the copy owns no references
        compiled = uncounted.compile_subroutine(builder, total, _SIGNATURE, flags=Flags())
        function = context.declare_function(builder.module, compiled.fndesc)
        return builder.ptrtoint(function, context.get_value_type(types.intp))

    return types.intp(original, fields), emit


@intrinsic
def _call(_: object, function: Any, fields: Any, point: Any, gradient: Any) -> _Intrinsic:
    def emit(context: BaseContext, builder: Any, _: Signature, values: Sequence[Any]) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(_SIGNATURE.return_type, _SIGNATURE.args)
        callee = builder.inttoptr(values[0], kind.as_pointer())
        _status, result = convention.call_function(
            builder, callee, _SIGNATURE.return_type, _SIGNATURE.args, values[1:]
        )
        return result

    return types.float64(types.intp, *_SIGNATURE.args), emit


def _pointer(context: BaseContext, builder: Any, fields: Any, kind: types.Type) -> Any:
    data = context.make_array(_WORDS)(context, builder, fields).data
    return builder.bitcast(data, context.get_value_type(kind).as_pointer())
