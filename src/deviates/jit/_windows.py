"""Values drawn ahead, so that scalar draws in compiled code come at the cost of bulk ones.

A generator has a window for each family: a run of positions and their standard values, before
any location or scale. A value depends on its position alone, so a window stays true however the
position moves. Users' code only reads windows, and refills them through a pointer. It therefore
holds no sampler, compiles quickly, may be cached, and serves every `method`.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numba import cfunc, njit, types
from numpy.typing import NDArray

from deviates._fill.kernels import KEY, LAST, SALT
from deviates._fill.laws import STANDARD_NORMAL, Law
from deviates._fill.runs import filler
from deviates._lanes import F64, Lanes, Memory, compiled
from deviates._stream.families import Family
from deviates.jit._shapeless import ROOM, lone_picker

# Code in users' disk caches has the layout below built in. Raise this with any change to it.
LAYOUT = 2
# The words of a window. All zeros is an empty one. VALUES and REFILL are addresses, OPEN says that
# they suit the generator's method, and NARROW that the values are float32. STREAK counts the
# refills in a row that ran on from the last. HELD belongs to `lone_picker`, whose pairs follow the
# values in memory.
VALUES, REFILL, OPEN, NARROW, START, COUNT, STREAK, HELD, SHAPES = range(9)
WORDS = SHAPES + 4
# The value of position p is at p % CAPACITY, and no window crosses a multiple of it.
CAPACITY = 512

WORD_POINTER = types.CPointer(types.int64)
_FAMILIES = max(family for family in Family if family < Family.JUMP) + 2
# One value alone costs about as much as this many in bulk, so sparser draws are made singly.
_GAP = 16
# So are the first draws of a streak, in case the parameters are about to change.
_SINGLY = 4
_LEAST_BULK = 32


class Lookahead:
    """The memory of one bit generator's windows."""

    def __init__(self) -> None:
        self.windows = np.zeros((_FAMILIES, WORDS), np.int64)
        self.values: dict[int, NDArray[np.float64]] = {}

    def clear(self) -> None:
        """Forget what was drawn ahead: the stream or the method has changed."""
        # The addresses stay, since code that runs without the GIL may be about to use them.
        self.windows[:, OPEN:] = 0


def windows_of(rng: Any) -> NDArray[np.int64]:
    """A generator's windows, which live as long as it does."""
    bits = rng._bits
    if bits._lookahead is None:
        vars(bits).setdefault("_lookahead", Lookahead())  # Another thread may be doing the same.
    windows: NDArray[np.int64] = bits._lookahead.windows
    return windows


def open_window(rng: Any, law: Law, single: bool) -> None:
    """Give a window its memory and its refill. Compiled code calls this on the first draw."""
    number, lookahead = law.family + single, rng._bits._lookahead
    if law.family == Family.BOX_MULLER:
        law = STANDARD_NORMAL[rng.method]
    refill = _refill(law.family, law.sample, law.shapes, law.rejects, law.native32, single)
    values = lookahead.values.setdefault(number, np.empty(CAPACITY + ROOM + 8))
    aligned, window = -(-values.ctypes.data // 64) * 64, lookahead.windows[number]
    window[VALUES], window[REFILL], window[NARROW] = aligned, refill.address, law.native32
    window[OPEN] = 1


@compiled(types.boolean)
def has_shapes(window: Memory, shapes: tuple[Lanes, ...]) -> Lanes:
    """Whether the window was filled for these parameters, bit for bit."""
    differing = window[SHAPES].constant(0)
    for i, shape in enumerate(shapes):
        differing |= window[SHAPES + i] ^ shape.bits()
    return differing.equals(0)


@compiled()
def _set_shapes(window: Memory, shapes: tuple[Lanes, ...]) -> None:
    for i, shape in enumerate(shapes):
        window.store(shape.bits().constant(SHAPES + i), shape.bits())


@compiled(types.CPointer(types.float64))
def _float_pointer(window: Memory, index: Lanes) -> Lanes:
    address = window[VALUES] + index * 8
    return Lanes(window.builder, window.builder.inttoptr(address.value, F64.as_pointer()))


@njit(inline="always")
def values_from(window: Any, position: int) -> Any:
    """A pointer to the value of `position`."""
    return _float_pointer(window, position & (CAPACITY - 1))


@cache
def _refill(
    family: int, sample: Any, shape_count: int, rejects: bool, native32: bool, single: bool
) -> Any:
    """The C function that moves a window to `position`, where `wanted` values are about to be read.

    Laws that differ only in location and scale share it.
    """
    law = Law(Family(family), sample, shapes=shape_count, rejects=rejects, native32=native32)
    if single and not native32:
        # Such a law is rounded to float32 after it is scaled, so its window keeps float64.
        law, single = replace(law, family=family + 1), False  # type: ignore[arg-type]
    fill, value_at = filler(law, single), lone_picker(law, single)

    def refill(window: Any, cursor: Any, position: int, wanted: int, shapes: Any) -> None:
        gap = position - window[START] - window[COUNT]
        dense = 0 <= gap < _GAP
        runs_on = dense and has_shapes(window, shapes)
        window[STREAK] = streak = min(window[STREAK] + 1, 2 * _SINGLY) if runs_on else 0
        stream, values = (cursor[KEY], cursor[SALT]), values_from(window, position)
        if streak < _SINGLY and wanted < _SINGLY:
            count = 1
            pairs, held = _float_pointer(window, CAPACITY), window[HELD]
            values[0], window[HELD] = value_at(stream, position, shapes, pairs, held, dense)
        else:
            size = _LEAST_BULK << max(streak - _SINGLY, 0)
            count = max(wanted, size - position % size)
            count = min(count, CAPACITY - position % CAPACITY, LAST - position)
            fill(stream, position, values, count, shapes)
        window[START], window[COUNT] = position, count
        _set_shapes(window, shapes)

    shapes = types.Tuple([types.float64] * shape_count)
    signature = types.none(WORD_POINTER, WORD_POINTER, types.int64, types.int64, shapes)
    return cfunc(signature, fastmath=False, error_model="numpy")(refill)
