"""Named tuples of arrays, such as a score family's likelihoods, as constants of a graph.

An op that takes its data as an input is compiled once for all data sets. But such a tuple holds
scratch space, while Numba's constants are read-only and nutpie's threads share them. So an op
calls ``borrow`` for a tuple of its own, and then ``give_back``. A small tuple is copied for each
call. A large one is made several times beforehand, and the graph holds only where its arrays are.
"""

import functools
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic, overload
from pytensor.graph import Constant
from pytensor.link.c.type import generic
from pytensor.link.numba.cache import compile_numba_function_src
from pytensor.link.numba.dispatch.basic import NUMBA_CONSTANT_SIZE_LIMIT, numba_typify

_MOST_INSTANCES = 8  # any further threads wait their turn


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

    @functools.cached_property
    def instances(self) -> list[Any]:
        """One for each thread. They must outlive the code that has their addresses."""
        count = min(max(os.cpu_count() or 1, 2), _MOST_INSTANCES)
        return [_contiguous(self._make(*self._arguments)) for _ in range(count)]

    def as_constant(self) -> Constant:
        return Constant(generic, self, name="answers")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self._make, *self._arguments)


class Loan(NamedTuple):
    value: Any
    instance: int


def borrow(prepared: Any) -> Loan:
    """The tuple of a ``Prepared`` input, with scratch space that this call may write to."""
    return Loan(prepared.value, 0)


def give_back(prepared: Any, loan: Loan) -> None:
    """It must follow each ``borrow``."""


class _Pool(NamedTuple):
    """What compiled code sees of a large ``Prepared``."""

    layout: Any  # the tuple, with a ``_Located`` in place of each array
    is_lent: np.ndarray  # (instance,)


class _Located(NamedTuple):
    """The same array in each instance."""

    addresses: np.ndarray  # (instance,)
    shape: tuple[int, ...]
    like: np.ndarray  # an empty array of its type


@numba_typify.register(Prepared)
def _numba_value(prepared: Prepared, **kwargs: Any) -> Any:
    if sum(array.nbytes for array in _arrays(prepared.value)) <= NUMBA_CONSTANT_SIZE_LIMIT:
        return prepared.value
    return _Pool(_locate(prepared.instances), _by_reference([0] * len(prepared.instances)))


def _arrays(value: object) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for field in value:
            yield from _arrays(field)


def _contiguous(value: Any) -> Any:
    if isinstance(value, tuple):
        return type(value)(*map(_contiguous, value))
    return np.asarray(value, order="C") if isinstance(value, np.ndarray) else value


def _locate(instances: list[Any]) -> Any:
    first = instances[0]
    if isinstance(first, np.ndarray):
        addresses = _by_reference([array.ctypes.data for array in instances])
        return _Located(addresses, first.shape, np.empty(0, first.dtype))
    if isinstance(first, tuple):
        return type(first)(*(_locate(list(field)) for field in zip(*instances, strict=True)))
    return first


def _by_reference(numbers: list[int]) -> np.ndarray:
    """Numba points to a strided constant instead of copying it, and then keeps no code on disk."""
    return np.repeat(np.array(numbers, np.int64), 2)[::2]


@overload(borrow)
def _compiled_borrow(prepared: Any) -> Callable[..., Loan]:
    def from_pool(prepared: Any) -> Loan:
        instance = 0
        while _exchange(prepared.is_lent[instance:].ctypes.data, 1):
            instance = (instance + 1) % len(prepared.is_lent)
        return Loan(_writable(prepared.layout, instance), instance)

    def copied(prepared: Any) -> Loan:
        return Loan(_writable(prepared, 0), 0)

    return from_pool if prepared.instance_class is _Pool else copied


@overload(give_back)
def _compiled_give_back(prepared: Any, loan: Loan) -> Callable[..., None]:
    def to_pool(prepared: Any, loan: Loan) -> None:
        _exchange(prepared.is_lent[loan.instance :].ctypes.data, 0)

    return to_pool if prepared.instance_class is _Pool else give_back


def _writable(part: Any, instance: int) -> Any:
    raise NotImplementedError("Only compiled code calls this.")


@overload(_writable)
def _compiled_writable(part: Any, instance: int) -> Callable[..., Any]:
    def copied(part: Any, instance: int) -> Any:
        return part.copy()

    def unchanged(part: Any, instance: int) -> Any:
        return part

    def located(part: Any, instance: int) -> Any:
        return numba.carray(_as_pointer(part.addresses[instance]), part.shape, part.like.dtype)

    if isinstance(part, numba.types.Array):
        return copied
    if not isinstance(part, numba.types.BaseNamedTuple):
        return unchanged
    if part.instance_class is _Located:
        return located
    fields = ", ".join(f"_writable(part.{name}, instance)" for name in part.fields)
    source = f"def rebuilt(part: Any, instance: int): return cls({fields})"
    return compile_numba_function_src(source, "rebuilt", globals() | {"cls": part.instance_class})


@intrinsic
def _as_pointer(typing_context: Any, address: Any) -> tuple[Any, Callable[..., Any]]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), emit


@intrinsic
def _exchange(typing_context: Any, address: Any, new: Any) -> tuple[Any, Callable[..., Any]]:
    """Store a 64-bit integer and return the one that was there, as one step for all threads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.inttoptr(values[0], values[1].type.as_pointer())
        return builder.atomic_rmw("xchg", pointer, values[1], "seq_cst")

    return numba.types.int64(address, numba.types.int64), emit
