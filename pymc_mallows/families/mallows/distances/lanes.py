"""Vector instructions for kernels: one operation on 32 small integers at once.

Numba's own vectoriser gives up on short loops, so these name LLVM's vector types directly, and
LLVM fits them to whatever the processor has. In Python each is the NumPy code that defines it.
Arithmetic has names too, because overloading an operator would add to it for the whole process.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 32
WORDS = LANES // 4  # the 8-byte cells of a matrix that one set of 16-bit lanes takes up


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float64 matrix that starts on a cache line, so that no set of lanes straddles two."""
    cells = np.zeros(rows * columns + WORDS)
    start = -cells.ctypes.data // 8 % WORDS
    return cells[start : start + rows * columns].reshape(rows, columns)


class _Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        super().__init__(f"lanes{bits}")
        self.vector = ir.VectorType(ir.IntType(bits), LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


_SHORT = _Lanes(16)
_CELL = (types.Array, types.Integer, types.Integer)


def _instruction[F: Callable[..., Any]](
    result: Any, arguments: tuple[Any, ...], emit: Callable[..., Any]
) -> Callable[[F], F]:
    """Compile calls as ``emit(builder, *values)``, where (matrix, row, column) is one address.

    A ``result`` of None stands for the type of the first argument.
    """

    def register(function: F) -> F:
        def typer(a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
            given = [kind for kind in (a, b, c, d) if kind is not None]
            matches = len(given) == len(arguments) and all(map(isinstance, given, arguments))
            contiguous = not isinstance(a, types.Array) or a.layout == "C"
            return (result or a) if matches and contiguous else None

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if arguments[:3] == _CELL:
                matrix = context.make_array(signature.args[0])(context, builder, values[0])
                cell = cgutils.get_item_pointer(
                    context, builder, signature.args[0], matrix, values[1:3]
                )
                values = (cell, *values[3:])
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.none else value

        type_callable(function)(lambda context: typer)
        lower_builtin(function, *arguments)(lower)
        return function

    return register


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, values)


def _read(builder: Any, cell: Any, vector: Any = _SHORT.vector) -> Any:
    return builder.load(builder.bitcast(cell, vector.as_pointer()), align=8)


def _write(builder: Any, cell: Any, lanes: Any) -> None:
    builder.store(lanes, builder.bitcast(cell, lanes.type.as_pointer()), align=8)


def _spread(builder: Any, value: Any, vector: Any = _SHORT.vector) -> Any:
    first = builder.insert_element(vector(None), builder.trunc(value, vector.element), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _dot(builder: Any, cell: Any, lanes: Any) -> Any:
    floats = ir.VectorType(ir.DoubleType(), LANES)
    terms, size = builder.fmul(_read(builder, cell, floats), builder.sitofp(lanes, floats)), LANES
    while size := size // 2:
        mask = ir.VectorType(_INDEX, size)
        halves = (mask(list(range(start, start + size))) for start in (0, size))
        terms = builder.fadd(*(builder.shuffle_vector(terms, terms, half) for half in halves))
    return builder.extract_element(terms, _INDEX(0))


def _count_lane_bits(builder: Any, lanes: Any) -> Any:
    counts = _call(builder, f"llvm.ctpop.v{LANES}{lanes.type.element}", lanes.type, lanes)
    return builder.trunc(counts, _SHORT.vector)


def _put(builder: Any, lanes: Any, index: Any, value: Any) -> Any:
    return builder.insert_element(lanes, builder.trunc(value, lanes.type.element), index)


def _choose(builder: Any, first: Any, second: Any, equal: Any, unequal: Any) -> Any:
    return builder.select(builder.icmp_unsigned("==", first, second), equal, unequal)


_INDEX = ir.IntType(32)


@_instruction(types.int64, (types.Integer,), lambda builder, word: builder.ctpop(word))
def count_bits(word: int | np.uint64) -> int:
    """The number of ones in a 64-bit word."""
    return (int(word) % 2**64).bit_count()


@_instruction(_SHORT, _CELL, _read)
def load(matrix: np.ndarray, row: int, column: int) -> np.ndarray:
    """The 16-bit lanes whose bytes start at a cell."""
    return matrix[row, column : column + WORDS].view(np.uint16).copy()


@_instruction(types.none, (*_CELL, _Lanes), _write)
def store(matrix: np.ndarray, row: int, column: int, lanes: np.ndarray) -> None:
    """The reverse of ``load``."""
    matrix[row, column : column + WORDS].view(np.uint16)[:] = lanes


@_instruction(types.float64, (*_CELL, _Lanes), _dot)
def dot(matrix: np.ndarray, row: int, column: int, lanes: np.ndarray) -> float:
    """The sum of signed 16-bit lanes, weighted by the floats that start at a cell."""
    return matrix[row, column : column + LANES] @ lanes.view(np.int16)


@_instruction(_SHORT, (types.Integer,), _spread)
def spread(value: int) -> np.ndarray:
    """One value in every 16-bit lane."""
    return np.full(LANES, value).astype(np.uint16)


@_instruction(_Lanes(64), (_Lanes,), lambda builder, lanes: builder.zext(lanes, _Lanes(64).vector))
def widen(lanes: np.ndarray) -> np.ndarray:
    """The same values in 64-bit lanes."""
    return lanes.astype(np.uint64)


@_instruction(
    types.int64,
    (_Lanes, types.Integer),
    lambda builder, lanes, index: builder.zext(builder.extract_element(lanes, index), index.type),
)
def pick(lanes: np.ndarray, index: int) -> int:
    """The value in one lane."""
    return int(lanes[index])


@_instruction(None, (_Lanes, types.Integer, types.Integer), _put)
def put(lanes: np.ndarray, index: int, value: int) -> np.ndarray:
    """The lanes with one of them replaced."""
    return np.where(np.arange(LANES) == index, spread(value), lanes)


@_instruction(_SHORT, (_Lanes,), _count_lane_bits)
def count_lane_bits(lanes: np.ndarray) -> np.ndarray:
    """The number of ones in each lane."""
    return np.bitwise_count(lanes).astype(np.uint16)


@_instruction(None, (_Lanes,) * 4, _choose)
def if_equal(
    first: np.ndarray, second: np.ndarray, equal: np.ndarray, unequal: np.ndarray
) -> np.ndarray:
    """``equal`` in the lanes where the first two agree, and ``unequal`` in the rest."""
    return np.where(first == second, equal, unequal)


@_instruction(None, (_Lanes, _Lanes), ir.IRBuilder.add)
def add(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum in each lane, which wraps round."""
    return first + second


@_instruction(None, (_Lanes, _Lanes), ir.IRBuilder.sub)
def subtract(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The difference in each lane, which wraps round."""
    return first - second


@_instruction(None, (_Lanes, _Lanes), ir.IRBuilder.or_)
def bitwise_or(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The bits that are set in either."""
    return first | second


@_instruction(None, (_Lanes, _Lanes), ir.IRBuilder.xor)
def bitwise_xor(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The bits that are set in just one."""
    return first ^ second


@_instruction(None, (_Lanes, _Lanes), ir.IRBuilder.shl)
def left_shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each lane of the first, shifted by that lane of the second."""
    return first << second
