"""Compiled loops that fill a run of consecutive positions, many blocks at a time.

`first` is a group's first block, and `offset` is where its first value goes in `out`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types

from deviates._fill.groups import Parameters, Stream, first_attempt, inlined, load
from deviates._fill.laws import Law
from deviates._fill.retries import retrying_loop
from deviates._lanes import Lanes, Memory, compiled, lane_numbers, woven
from deviates._lanes.runtime import register_lanes, scratch
from deviates._stream.counters import block
from deviates._stream.families import Family

# Blocks in one step of a run so short that latency is all of its time.
SHORT_GROUP = 8
# Blocks in one step of a long run: enough independent registers to hide each other's latency.
GROUP = 32
# How many values ahead a long run asks for its memory.
_PREFETCH = 512


@cache
def filler(law: Law, single: bool = False) -> Any:
    """The `@njit` function `fill(stream, start, out, count, parameters)` of a law.

    It writes the values at `count` positions from `start` to `out`, a pointer or a C-contiguous
    array. `stream` is two uint64, and `start` and `count` are int64. Each parameter is a float64,
    or `count` of them in memory. It is inlined where it is called, and checks nothing.
    """
    if law.rejects:
        return retrying_loop(law, single)
    per_block = law.per_block(single)
    short_step, short = SHORT_GROUP * per_block, _direct(law, single, SHORT_GROUP)
    # A uniform is little more than Philox, which alone has room for eight registers.
    alone = law.family == Family.UNIFORM
    group = 8 * register_lanes() if alone else GROUP
    step, new_words = group * per_block, scratch(types.uint64, 4 * GROUP)
    begin, go_on = (_no_words, _direct(law, single, group)) if alone else _overlapped(law, single)

    @inlined
    def fill(stream: Any, start: int, out: Any, count: int, parameters: Any) -> None:
        words = new_words()
        if count <= 2 * short_step:
            offset = -(start & (short_step - 1))
            while offset < count:
                short(words, stream, (start + offset) // per_block, out, offset, count, parameters)
                offset += short_step
        else:
            offset = -(start & (step - 1))
            begin(words, stream, (start + offset) // per_block)
            while offset < count:
                go_on(words, stream, (start + offset) // per_block, out, offset, count, parameters)
                offset += step

    return fill


def _stepper(law: Law, single: bool, width: int, values_of: Callable[..., Lanes]) -> Any:
    """One step of a loop, whose standard values are `values_of(words, stream, first, shapes)`."""
    size = width * law.per_block(single)

    @compiled()
    def step(
        words: Memory,
        stream: Stream,
        first: Lanes,
        out: Memory,
        offset: Lanes,
        count: Lanes,
        given: Parameters,
    ) -> None:
        for array in (out, *given):
            if isinstance(array, Memory) and width > SHORT_GROUP:
                array.prefetch(offset + _PREFETCH, size)
        shapes = load(given[: law.shapes], offset, size, count)
        values = values_of(words, stream, first, shapes)
        scales = load(given[law.shapes :], offset, size, count)
        out.store(offset, law.finished(single, values, shapes + scales), count)

    return step


def _direct(law: Law, single: bool, width: int) -> Any:
    """The step that makes a group's words and then its values."""

    def values_of(_: Memory, stream: Stream, first: Lanes, shapes: tuple[Lanes, ...]) -> Lanes:
        return first_attempt(law, single, stream, first, width, shapes)

    return _stepper(law, single, width, values_of)


@compiled()
def _no_words(*_: Any) -> None:
    pass


def _overlapped(law: Law, single: bool) -> tuple[Any, Any]:
    """What makes the first group's words, and a step that makes the next group's meanwhile.

    Philox and the transform then fill each other's idle units. Groups take turns in two halves of
    `words`: in one place, LLVM would hold them in registers and pull the two apart again.
    """

    def made(stream: Stream, first: Lanes) -> tuple[Lanes, Lanes]:
        index = first | lane_numbers(first, GROUP)
        return block(stream, law.family + single, index, index_high=first >> 32)

    def keep(words: Memory, first: Lanes, pair: tuple[Lanes, Lanes]) -> None:
        words.store(first & GROUP, pair[0])
        words.store((first & GROUP) + 2 * GROUP, pair[1])

    def values_of(words: Memory, stream: Stream, first: Lanes, shapes: tuple[Lanes, ...]) -> Lanes:
        held = words.load(first & GROUP, GROUP), words.load((first & GROUP) + 2 * GROUP, GROUP)
        pair, values = woven(
            first.builder,
            lambda: made(stream, first + GROUP),
            lambda: first_attempt(law, single, stream, first, GROUP, shapes, held),
        )
        keep(words, first + GROUP, pair)
        return values

    begin = compiled()(lambda words, stream, first: keep(words, first, made(stream, first)))
    return begin, _stepper(law, single, GROUP, values_of)
