"""Named tuples of arrays, such as a score family's likelihoods, as constants of a graph.

An op that takes its data as an input is compiled once for all data sets.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload
from pytensor.graph import Constant
from pytensor.link.c.type import generic
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import numba_typify


class Prepared:
    """The named tuple ``make(*arguments)``, made on first use.

    It is pickled as that call. PyTensor's disk cache goes by the pickles of a graph's constants,
    and the tuple's own would change with whatever is in its scratch space.
    """

    def __init__(self, make: Callable[..., Any], *arguments: object) -> None:
        self._make = make
        self._arguments = arguments

    @functools.cached_property
    def value(self) -> Any:
        return self._make(*self._arguments)

    def as_constant(self) -> Constant:
        return Constant(generic, self, name="answers")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self._make, *self._arguments)


@numba_typify.register(Prepared)
def _numba_value(prepared: Prepared, **kwargs: Any) -> Any:
    return prepared.value


def writable(constant: Any) -> Any:
    """The tuple of a ``Prepared`` input, with scratch space that this call may write to.

    Compiled code gets a copy, since its constants are read-only, and nutpie's threads share them.
    """
    return constant.value


@overload(writable)
def _compiled_writable(constant):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    # Numba demands the same signature, annotations included, here and in what it returns.
    if isinstance(constant, numba.types.Array):
        return lambda constant: constant.copy()
    if not isinstance(constant, numba.types.BaseNamedTuple):
        return lambda constant: constant
    fields = ", ".join(f"writable(constant.{name})" for name in constant.fields)
    source = f"def copy(constant): return cls({fields})"
    names = {"cls": constant.instance_class, "writable": writable, "__name__": __name__}
    return compile_numba_function_src(source, "copy", names)
