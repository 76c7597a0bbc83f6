"""The compiled calls that Python makes. Each claims positions from a cursor, then fills them.

A cursor is a uint64 array of a stream's key, its salt and a position. The claim is atomic and
made under the GIL, so threads that share a cursor never repeat or lose a value. Kernels are
compiled on first use and called without Numba's dispatcher: they trust their arguments' types.
"""

from collections.abc import Callable
from functools import cache, reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np
from numba import config, njit, types
from numpy.typing import NDArray

from deviates._fill.groups import Parameters, elements
from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._fill.single import picker
from deviates._lanes import F32, Lanes, compiled
from deviates._lanes.runtime import ArrayData, PlainNumber, fetch_add, release_gil, retake_gil
from deviates._stream.counters import POSITIONS, Stream, derive
from deviates._stream.families import Family

Cursor: TypeAlias = NDArray[np.uint64]
KEY, SALT, POSITION = range(3)

# A fill of this many ends before another thread could make use of the GIL.
FEW = 4096
_CURSOR = ArrayData(types.uint64)
_NUMBER = PlainNumber()
LAST = POSITIONS - 1


def new_cursor(stream: Stream, position: int = 0) -> Cursor:
    return np.array((*stream, position), np.uint64)


def stream_of(cursor: Cursor) -> Stream:
    return cursor.item(KEY), cursor.item(SALT)


def entry_point(function: Callable[..., Any], *arguments: Any) -> Any:
    """Compile `function` for one list of argument types, and return the bare machine code."""
    if config.DISABLE_JIT:
        raise RuntimeError("deviates has no interpreted form; unset NUMBA_DISABLE_JIT")
    dispatcher = njit(function, fastmath=False, error_model="numpy", no_cfunc_wrapper=True)
    _dispatchers.append(dispatcher)  # The code lives as long as its dispatcher.
    return dispatcher.compile(arguments)


_dispatchers: list[Any] = []


@njit(inline="always")
def claim(cursor: Any, count: int) -> Any:
    """Move the cursor on by `count`, and return the first position passed."""
    start = fetch_add(cursor, POSITION, count)
    if start < 0 or count > LAST - start:
        fetch_add(cursor, POSITION, -count)
        raise ValueError(
            "this draw would take position to 2**63, the end of the stream; "
            "set a lower position, or go on with a spawned generator"
        )
    return start


@cache
def checker(law: Law, single: bool = False) -> Any:
    """The `@njit` function `check(parameters, count=1)`, which raises if the law refuses them.

    Each parameter is a float64, or `count` of them in memory.
    """
    if not law.rules:
        return _check_nothing
    message = "; ".join(rule.need for rule, rounded in law.checks(single) if not rounded)

    @compiled(types.boolean)
    def refused(given: Parameters, i: Lanes) -> Lanes:
        parameters = elements(given, i)
        faults = []
        for rule, rounded in law.checks(single):
            values = (parameters[law.names.index(name)] for name in rule.names)
            faults.append(rule.broken(*(x.to(F32) if rounded else x for x in values)))
        return reduce(or_, faults)  # type: ignore[no-any-return]

    def check(parameters: Any, count: int = 1) -> None:
        while count:
            count -= 1
            if refused(parameters, count):
                raise ValueError(message)

    return njit(check, inline="always")


@njit(inline="always")
def _check_nothing(parameters: Any, count: int = 1) -> None:
    pass


@cache
def claim_kernel() -> Callable[[Cursor, int], int]:
    """`claim`, for Python."""
    kernel: Callable[..., int] = entry_point(lambda a, b: claim(a, b), _CURSOR, types.int64)
    return kernel


def brancher(family: Family, word: Any = types.uint64) -> Callable[[Any], Any]:
    """`branch(cursor)`, to compile: it takes one position, and gives the stream that it names."""
    derived = compiled(types.UniTuple(word, 2))(lambda name, at: derive(name, family, at))
    return lambda cursor: derived((cursor[KEY], cursor[SALT]), claim(cursor, 1))


@cache
def branch_kernel(family: Family, word: Any = types.uint64) -> Callable[[Cursor], Stream]:
    """`brancher`, for Python."""
    kernel: Callable[..., Stream] = entry_point(brancher(family, word), _CURSOR)
    return kernel


@cache
def scalar_kernel(law: Law, single: bool) -> Callable[[Cursor, tuple[Any, ...]], float]:
    """`draw(cursor, parameters)` returns the next value."""
    check, value_at = checker(law, single), picker(law, single)

    def draw(cursor: Any, parameters: Any) -> Any:
        check(parameters)
        return value_at((cursor[KEY], cursor[SALT]), claim(cursor, 1), parameters)

    kinds = types.Tuple([_NUMBER] * len(law.names))
    kernel: Callable[..., float] = entry_point(draw, _CURSOR, kinds)
    return kernel


@cache
def array_kernel(
    law: Law, single: bool, arrays: tuple[bool, ...] = (), *, half: bool = False
) -> Callable[..., None]:
    """`draw(cursor, out, count, parameters)` writes the next values to a C-contiguous array.

    Parameters are floats, or C-contiguous float64 arrays like `out` where `arrays` says so. With
    any array among them and a count above FEW, the law's rules are left to the caller. `half`
    rounds the float32 values to float16.
    """
    # However the arguments are spelt, one kernel is compiled.
    kernel: Callable[..., None] = _array_kernel(law, single, arrays if True in arrays else (), half)
    return kernel


@cache
def _array_kernel(law: Law, single: bool, arrays: tuple[bool, ...], half: bool) -> Any:
    check, fill, varying = checker(law, single), filler(law, single), any(arrays)

    def draw(cursor: Any, out: Any, count: int, parameters: Any) -> None:
        check(parameters, (count if count <= FEW else 0) if varying else 1)
        stream = cursor[KEY], cursor[SALT]
        start = claim(cursor, count)
        token = release_gil(count > FEW)
        fill(stream, start, out, count, parameters)
        retake_gil(token)

    arrays = arrays or (False,) * len(law.names)
    kinds = [ArrayData(types.float64) if array else _NUMBER for array in arrays]
    out = ArrayData(types.uint16 if half else types.float32 if single else types.float64)
    return entry_point(draw, _CURSOR, out, types.int64, types.Tuple(kinds))
