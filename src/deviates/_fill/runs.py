"""Compiled loops that fill a run of consecutive positions, many blocks at a time."""

from functools import cache
from typing import Any

from numba import types

from deviates._fill.groups import Parameters, Stream, first_attempt, inlined, load
from deviates._fill.laws import Law
from deviates._fill.retries import retrying_loop
from deviates._lanes import Lanes, Memory, compiled, lane_numbers
from deviates._lanes.runtime import register_lanes, scratch
from deviates._stream.counters import block

# Blocks in one step of a run so short that latency is all of its time.
SHORT_GROUP = 8
# Blocks whose words are made before any of them is transformed.
TILE = 128


@cache
def filler(law: Law, single: bool = False) -> Any:
    """The `@njit` function `fill(stream, start, out, count, parameters)` of a law.

    It writes the values at `count` positions from `start` to `out`, a pointer or a C-contiguous
    array. `stream` is two uint64, and `start` and `count` are int64. Each parameter is a float64,
    or `count` of them in memory. It is inlined where it is called, and checks nothing.
    """
    return retrying_loop(law, single) if law.rejects else _plain_loop(law, single)


def _plain_loop(law: Law, single: bool) -> Any:
    """`first` is a group's first block, and `offset` is where its first value goes in `out`."""
    per_block = law.per_block(single)
    # Independent registers hide each other's latency. Philox has room for eight, and the
    # transform, with its constants, for four; so each gets a loop of its own.
    word_group, value_group = 8 * register_lanes(), 4 * register_lanes()
    new_words = scratch(types.uint64, 2 * TILE)

    def store(
        width: int,
        words: tuple[Lanes, Lanes] | None,
        stream: Stream,
        first: Lanes,
        out: Memory,
        offset: Lanes,
        count: Lanes,
        given: Parameters,
    ) -> None:
        shapes = load(given[: law.shapes], offset, width * per_block, count)
        values = first_attempt(law, single, stream, first, width, shapes, words)
        scales = load(given[law.shapes :], offset, width * per_block, count)
        out.store(offset, law.finished(single, values, shapes + scales), count)

    @compiled()
    def store_short(*arguments: Any) -> None:
        store(SHORT_GROUP, None, *arguments)

    @compiled()
    def store_values(words: Memory, at: Lanes, *arguments: Any) -> None:
        pair = words.load(at, value_group), words.load(at + TILE, value_group)
        store(value_group, pair, *arguments)

    @compiled()
    def make_words(
        words: Memory, at: Lanes, stream: Stream, first: Lanes, offset: Lanes, given: Parameters
    ) -> None:
        for parameter in given:
            if isinstance(parameter, Memory):
                parameter.prefetch(offset, word_group * per_block)
        index = first | lane_numbers(first, word_group)
        pair = block(stream, law.family + single, index, index_high=first >> 32)
        words.store(at, pair[0])
        words.store(at + TILE, pair[1])

    @inlined
    def fill(stream: Any, start: int, out: Any, count: int, parameters: Any) -> None:
        if count <= 2 * SHORT_GROUP * per_block:
            offset = -(start & (SHORT_GROUP * per_block - 1))
            while offset < count:
                store_short(stream, (start + offset) // per_block, out, offset, count, parameters)
                offset += SHORT_GROUP * per_block
        else:
            words = new_words()
            base = -(start & (word_group * per_block - 1))
            while base < count:
                origin = (start + base) // per_block
                at = 0
                while at < TILE and base + at * per_block < count:
                    make_words(words, at, stream, origin + at, base + at * per_block, parameters)
                    at += word_group
                at = 0
                while at < TILE and base + at * per_block < count:
                    offset = base + at * per_block
                    store_values(words, at, stream, origin + at, out, offset, count, parameters)
                    at += value_group
                base += TILE * per_block

    return fill
