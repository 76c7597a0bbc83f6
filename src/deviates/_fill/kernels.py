"""The compiled calls that Python makes. Each claims positions from a cursor, then fills them.

A cursor is a uint64 array of a stream's key, its salt and a position. The claim is atomic and
made under the GIL, so threads that share a cursor never repeat or lose a value. Kernels are
compiled on first use and called without Numba's dispatcher: they trust their arguments' types.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numba import njit, types
from numpy.typing import NDArray

from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._fill.single import picker
from deviates._lanes.runtime import ArrayData, fetch_add, release_gil, retake_gil
from deviates._stream.counters import POSITIONS

Cursor: TypeAlias = NDArray[np.uint64]
KEY, SALT, POSITION = range(3)

# Shorter fills end before another thread could make use of the GIL.
_WORTH_RELEASING = 4096
_CURSOR = ArrayData(types.uint64)
_LAST = POSITIONS - 1


def entry_point(function: Callable[..., Any], *arguments: Any) -> Any:
    """Compile `function` for one list of argument types, and return the bare machine code."""
    dispatcher = njit(function, fastmath=False, error_model="numpy", no_cfunc_wrapper=True)
    _dispatchers.append(dispatcher)  # The code lives as long as its dispatcher.
    return dispatcher.compile(arguments)


_dispatchers: list[Any] = []


@njit(inline="always")
def _claim(cursor: Any, count: int) -> Any:
    start = fetch_add(cursor, POSITION, count)
    if start < 0 or count > _LAST - start:
        fetch_add(cursor, POSITION, -count)
        raise ValueError(
            "this draw would take position to 2**63, the end of the stream; "
            "set a lower position, or go on with a spawned generator"
        )
    return start


@cache
def claim_kernel() -> Callable[[Cursor, int], int]:
    """`claim(cursor, count)` moves the cursor on, and returns the first position passed."""
    return entry_point(lambda cursor, count: _claim(cursor, count), _CURSOR, types.int64)  # type: ignore[no-any-return]


@cache
def scalar_kernel(law: Law, single: bool) -> Callable[[Cursor, tuple[Any, ...]], float]:
    """`draw(cursor, parameters)` returns the next value."""
    value_at = picker(law, single)

    def draw(cursor: Any, parameters: Any) -> Any:
        return value_at((cursor[KEY], cursor[SALT]), _claim(cursor, 1), parameters)

    kinds = [types.float64] * (law.shapes + law.scales)
    kernel: Callable[..., float] = entry_point(draw, _CURSOR, types.Tuple(kinds))
    return kernel


@cache
def array_kernel(law: Law, single: bool, arrays: tuple[bool, ...] = ()) -> Callable[..., None]:
    """`draw(cursor, out, count, parameters)` writes the next values to a C-contiguous array.

    Parameters are floats, or C-contiguous float64 arrays like `out` where `arrays` says so.
    """
    fill = filler(law, single)

    def draw(cursor: Any, out: Any, count: int, parameters: Any) -> None:
        stream = cursor[KEY], cursor[SALT]
        start = _claim(cursor, count)
        token = release_gil(count >= _WORTH_RELEASING)
        fill(stream, start, out, count, parameters)
        retake_gil(token)

    arrays = arrays or (False,) * (law.shapes + law.scales)
    kinds = [ArrayData(types.float64) if array else types.float64 for array in arrays]
    out = ArrayData(types.float32 if single else types.float64)
    kernel: Callable[..., None] = entry_point(draw, _CURSOR, out, types.int64, types.Tuple(kinds))
    return kernel
