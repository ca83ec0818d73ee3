"""Eight floats that compiled code treats as one value, and the processor as one or two registers.

LLVM vectorises a short loop poorly or not at all, so hot loops over few numbers say it outright.
Lanes take ``+``, ``-``, ``*`` and ``/`` with each other and with numbers, ``abs``, an index, and
the functions here. For Python they are NumPy arrays. A *table* is a C-contiguous float array with
the shape (row, 8).
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pymc_mallows.numerics.jit import jitable

type Lanes = np.ndarray

WIDTH = 8
MANTISSA_BITS = 52
EXPONENT_BIAS = 1023

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_LANE_INDEX = ir.IntType(32)
_ALIGNMENT = 8 * WIDTH  # in bytes
_FUSED = ("contract",)  # a product and a sum may be one instruction
_LEAST_POWER = -1000.0
# Of 2^x, whose error for |x| <= 1/2 is 1e-14. The highest power is first.
_TAYLOR = tuple(math.log(2) ** k / math.factorial(k) for k in range(11, -1, -1))
# Of log2((1 + x) / (1 - x)) / x in x^2, with a like error for |x| < 0.18.
_LOG_SERIES = tuple(2 / math.log(2) / k for k in range(17, 0, -2))


class _LanesType(types.Type):
    """Numba's type for lanes."""


_LANES = _LanesType("pymc_mallows.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: _LanesType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def new_table(n_rows: int) -> np.ndarray:
    """An empty table, none of whose rows straddles two cache lines."""
    room = np.empty((n_rows + 1) * WIDTH)
    first = -room.ctypes.data % _ALIGNMENT // room.itemsize
    return room[first : first + n_rows * WIDTH].reshape(n_rows, WIDTH)


def load(table: np.ndarray, row: int) -> Lanes:
    return table[row].copy()


def store(table: np.ndarray, row: int, value: Lanes) -> None:
    table[row] = value


def filled(number: float) -> Lanes:
    return np.full(WIDTH, number)


def total(value: Lanes) -> float:
    return value.sum()


def larger(first: Lanes, second: Lanes | float) -> Lanes:
    return np.maximum(first, second)


def with_sign_of(size: Lanes, sign: Lanes) -> Lanes:
    return np.copysign(size, sign)


def _rounded(value: Lanes) -> Lanes:
    return np.rint(value)


def _whole_power_of_two(power: Lanes) -> Lanes:
    return np.exp2(power)


def _whole_log2(value: Lanes) -> Lanes:
    return np.frexp(value)[1] - 1.0


@jitable
def is_negative(value: Lanes) -> Lanes:
    """1 where the sign is minus, and 0 elsewhere."""
    return 0.5 - with_sign_of(filled(0.5), value)


@jitable
def add_to(table: np.ndarray, row: int, value: Lanes) -> None:
    store(table, row, load(table, row) + value)


@jitable
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """The highest power is first."""
    value = filled(coefficients[0])
    for k in range(1, len(coefficients)):
        value = value * x + coefficients[k]
    return value


@jitable
def exp2(power: Lanes) -> Lanes:
    """For powers up to 1,000. The result is never below 2^-1000."""
    power = larger(power, _LEAST_POWER)
    whole = _rounded(power)
    return polynomial(_TAYLOR, power - whole) * _whole_power_of_two(whole)


@jitable
def log2(value: Lanes) -> Lanes:
    """For values between 2^-1000 and 2^1000."""
    whole = _whole_log2(value * math.sqrt(2))
    near_one = value * _whole_power_of_two(0.0 - whole)
    x = (near_one - 1.0) / (near_one + 1.0)
    return whole + x * polynomial(_LOG_SERIES, x * x)


# The rest tells Numba how to compile the plain functions above. Each emitter takes LLVM's builder
# and LLVM's values, with a number already copied into every lane.


def _spread_out(builder: Any, number: Any) -> Any:
    single = builder.insert_element(_VECTOR(ir.Undefined), number, _LANE_INDEX(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_LANE_INDEX, WIDTH)([0] * WIDTH))


def _lanewise(function: Callable[..., object], arity: int, emit: Callable[..., Any]) -> None:
    """Compile a function of lanes, all but one of whose arguments may be a number."""

    def result_type(*given: types.Type) -> types.Type | None:
        are_known = all(each == _LANES or isinstance(each, types.Number) for each in given)
        return _LANES if are_known and _LANES in given else None

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        vectors = [
            value
            if kind == _LANES
            else _spread_out(builder, context.cast(builder, value, kind, types.float64))
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    if arity == 1:
        type_callable(function)(lambda _: lambda only: result_type(only))
        lower_builtin(function, _LanesType)(lower)
        return
    type_callable(function)(lambda _: lambda first, second: result_type(first, second))
    lower_builtin(function, _LanesType, _LanesType)(lower)
    lower_builtin(function, _LanesType, types.Number)(lower)
    lower_builtin(function, types.Number, _LanesType)(lower)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, *vectors: getattr(builder, name)(*vectors, flags=_FUSED)


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors)

    return emit


def _emit_larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _emit_whole_power_of_two(builder: Any, power: Any) -> Any:
    biased = builder.add(builder.fptosi(power, _INTEGERS), _INTEGERS([EXPONENT_BIAS] * WIDTH))
    return builder.bitcast(builder.shl(biased, _INTEGERS([MANTISSA_BITS] * WIDTH)), _VECTOR)


def _emit_whole_log2(builder: Any, value: Any) -> Any:
    biased = builder.lshr(builder.bitcast(value, _INTEGERS), _INTEGERS([MANTISSA_BITS] * WIDTH))
    return builder.sitofp(builder.sub(biased, _INTEGERS([EXPONENT_BIAS] * WIDTH)), _VECTOR)


for _name, _operators in {
    "fadd": (operator.add, operator.iadd),
    "fsub": (operator.sub, operator.isub),
    "fmul": (operator.mul, operator.imul),
    "fdiv": (operator.truediv,),
}.items():
    for _operator in _operators:
        _lanewise(_operator, 2, _instruction(_name))
_lanewise(abs, 1, _intrinsic("fabs"))
_lanewise(_rounded, 1, _intrinsic("rint"))
_lanewise(with_sign_of, 2, _intrinsic("copysign"))
_lanewise(larger, 2, _emit_larger)
_lanewise(_whole_power_of_two, 1, _emit_whole_power_of_two)
_lanewise(_whole_log2, 1, _emit_whole_log2)


def _is_table(kind: types.Type) -> bool:
    is_matrix = isinstance(kind, types.Array) and kind.ndim == 2
    return is_matrix and kind.layout == "C" and kind.dtype == types.float64


type_callable(load)(lambda _: lambda table, row: _LANES if _is_table(table) else None)
type_callable(store)(lambda _: lambda table, row, value: types.none if _is_table(table) else None)
type_callable(filled)(lambda _: lambda number: _LANES)
type_callable(total)(lambda _: lambda value: types.float64)
type_callable(operator.getitem)(
    lambda _: lambda value, lane: types.float64 if value == _LANES else None
)


def _row_pointer(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    table = context.make_array(signature.args[0])(context, builder, values[0])
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    first = builder.gep(table.data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(first, _VECTOR.as_pointer())


@lower_builtin(load, types.Array, types.Integer)
def _lower_load(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    return builder.load(_row_pointer(context, builder, signature, values), align=8, typ=_VECTOR)


@lower_builtin(store, types.Array, types.Integer, _LanesType)
def _lower_store(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    builder.store(values[2], _row_pointer(context, builder, signature, values), align=8)
    return context.get_dummy_value()


@lower_builtin(filled, types.Float)
def _lower_filled(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    return _spread_out(builder, values[0])


@lower_builtin(operator.getitem, _LanesType, types.Integer)
def _lower_lane(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    return builder.extract_element(*values)


@lower_builtin(total, _LanesType)
def _lower_total(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
    """Add the two halves, until one lane is left."""
    [vector] = values
    while (half := vector.type.count // 2) > 0:
        indices = ir.VectorType(_LANE_INDEX, half)
        low = builder.shuffle_vector(vector, vector, indices(list(range(half))))
        high = builder.shuffle_vector(vector, vector, indices(list(range(half, 2 * half))))
        vector = builder.fadd(low, high)
    return builder.extract_element(vector, _LANE_INDEX(0))
