"""One draw from any law inside compiled code, read from the law's window."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit, types

from deviates._fill import laws
from deviates._fill.elementwise import INLINED
from deviates._fill.kernels import LAST, POSITION, checker, claim
from deviates._lanes import F32, Lanes, Memory, compiled, where
from deviates._lanes.runtime import address
from deviates._stream.families import Family
from deviates.jit._type import likely, python_caller, refill
from deviates.jit._windows import (
    CAPACITY,
    COUNT,
    NARROW,
    OPEN,
    START,
    has_shapes,
    open_window,
    values_from,
)

# Box-Muller stands for every method of making normals: they have one window between them.
LAWS = {
    "random": laws.RANDOM,
    "uniform": laws.UNIFORM,
    "standard_normal": laws.STANDARD_NORMAL["box-muller"],
    "normal": laws.NORMAL["box-muller"],
    "truncated_normal": laws.TRUNCATED_NORMAL,
    "lognormal": laws.LOGNORMAL,
    "standard_exponential": laws.STANDARD_EXPONENTIAL,
    "exponential": laws.EXPONENTIAL,
    "rayleigh": laws.RAYLEIGH,
    "standard_gamma": laws.STANDARD_GAMMA,
    "gamma": laws.GAMMA,
    "chisquare": laws.CHISQUARE,
    "standard_t": laws.STANDARD_T,
}


@cache
def drawer(name: str, single: bool, *, sized: bool, into: bool) -> Any:
    """The `@njit` function `draw(cursor, window, owner, parameters, size, out)` of a law."""
    scalar, fill = _readers(name, single)
    kind, match = np.float32 if single else np.float64, _match_size if sized else _no_size

    def new(cursor: Any, window: Any, owner: Any, parameters: Any, size: Any, out: Any) -> Any:
        result = np.empty(size, kind)
        fill(cursor, window, owner, parameters, address(result), result.size)
        return result

    def given(cursor: Any, window: Any, owner: Any, parameters: Any, size: Any, out: Any) -> Any:
        match(size, out)
        ordered = out.ravel()
        fill(cursor, window, owner, parameters, address(ordered), out.size)
        if ordered.ctypes.data != out.ctypes.data:
            flat = out.flat
            for i in range(out.size):
                flat[i] = ordered[i]
        return out

    return njit(given if into else new if sized else scalar, **INLINED)


@njit(inline="always")
def _no_size(size: Any, out: Any) -> None:
    pass


@njit
def _match_size(size: Any, out: Any) -> None:
    if out.shape != ((size,) if isinstance(size, int) else size):
        raise ValueError("size must match out.shape; omit size")


def _open(name: str, single: bool, rng: Any) -> None:
    open_window(rng, LAWS[name], single)


@cache
def _readers(name: str, single: bool) -> tuple[Callable[..., Any], Callable[..., None]]:
    """The draw of one value, and the compiled draw that fills `size` values at a pointer."""
    law = LAWS[name]
    shapes = law.shapes
    check, open_in_python = checker(law, single), python_caller(partial(_open, name, single))

    @compiled(types.float32 if single else types.float64)
    def finished(value: Lanes, narrow: Lanes, parameters: tuple[Lanes, ...]) -> Lanes:
        standard = value.to(F32) if single and law.native32 else value
        result = law.finished(single, standard, parameters)
        if single and law.family == Family.BOX_MULLER:
            # The other methods are scaled in float64, and then rounded.
            return where(narrow.equals(0), law.finished(single, value, parameters), result)
        return result

    @njit(inline="always")
    def take(cursor: Any, window: Any, owner: Any, count: int) -> Any:
        """Open the window if need be, and claim positions."""
        # Python may run other threads here, so the position is read afterwards.
        while not likely(window[OPEN] != 0):
            open_in_python(owner)
        # An atomic `claim` would cost several times a value, so it serves only to raise.
        start = cursor[POSITION]
        if count > LAST - start:
            return claim(cursor, count)
        cursor[POSITION] = start + count
        return start

    # Inlined, this would make a user's small function too large to be inlined itself.
    @njit(forceinline=False)
    def miss(cursor: Any, window: Any, owner: Any, given: Any) -> Any:
        position = take(cursor, window, owner, 1)
        refill(window, cursor, position, 1, given)
        return position

    def scalar(cursor: Any, window: Any, owner: Any, parameters: Any, size: Any, out: Any) -> Any:
        check(parameters)
        position = cursor[POSITION]
        if likely(_covers(window, position) & has_shapes(window, parameters[:shapes])):
            cursor[POSITION] = position + 1
        else:
            position = miss(cursor, window, owner, parameters[:shapes])
        return finished(values_from(window, position)[0], window[NARROW], parameters)

    def fill(cursor: Any, window: Any, owner: Any, parameters: Any, out: Any, size: int) -> None:
        check(parameters)
        start, done = take(cursor, window, owner, size), 0
        while done < size:
            position, wanted = start + done, size - done
            if not (_covers(window, position) & has_shapes(window, parameters[:shapes])):
                refill(window, cursor, position, wanted, parameters[:shapes])
            # The last bound keeps to the window's memory even if threads wrongly share it.
            held = window[START] + window[COUNT] - position
            count = max(min(wanted, held, CAPACITY - position % CAPACITY), 0)
            values, narrow = values_from(window, position), window[NARROW]
            for i in range(count):
                out[done + i] = finished(values[i], narrow, parameters)
            done += count

    return scalar, njit(fill, **INLINED)


@compiled(types.boolean)
def _covers(window: Memory, position: Lanes) -> Lanes:
    return position - window[START] < window[COUNT]
