"""Compiled loops that fill a run of consecutive positions, many blocks at a time."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

from numba import njit, types

from deviates._fill.laws import Law
from deviates._lanes import Lanes, Memory, compiled, lane_numbers, mask_bits, minimum, where
from deviates._lanes.runtime import scratch, trailing_zeros
from deviates._samplers import REJECTED
from deviates._stream.counters import ATTEMPTS

# Blocks in one step. Eight AVX-512 registers of independent work hide each other's latency.
GROUP = 64
# The same where samplers reject: they need more registers, and rare branches cost more lanes.
RETRY_GROUP = 32
# Blocks whose rejections are gathered and tried again together. They stay in the first cache.
TILE = 1024

Stream: TypeAlias = tuple[Lanes, Lanes]
Parameters: TypeAlias = tuple[Lanes | Memory, ...]


@cache
def filler(law: Law, single: bool = False) -> Any:
    """The `@njit` function `fill(stream, start, out, count, parameters)` of a law.

    It writes the values at `count` positions from `start` to `out`, a pointer or a C-contiguous
    array. `stream` is two uint64, and `start` and `count` are int64. Each parameter is a float64,
    or `count` of them in memory. It is inlined where it is called, and checks nothing.
    """
    loop = _retrying_loop if law.rejects else _plain_loop
    return njit(loop(law, single), inline="always", fastmath=False)


def _load(parameters: Parameters, offset: Lanes, width: int, count: Lanes) -> tuple[Lanes, ...]:
    return tuple(p.load(offset, width, count) if isinstance(p, Memory) else p for p in parameters)


def _group(
    law: Law, single: bool, stream: Stream, first: Lanes, width: int, shapes: tuple[Lanes, ...]
) -> Lanes:
    """First attempts from block `first` on. It is a multiple of `width`, so nothing carries."""
    index = first | lane_numbers(first, width)
    return law.standard(single, stream, index, shapes, index_high=first >> 32)


def _plain_loop(law: Law, single: bool) -> Callable[..., None]:
    per_block = law.per_block(single)
    step = GROUP * per_block

    @compiled()
    def store_group(
        stream: Stream, first: Lanes, out: Memory, offset: Lanes, count: Lanes, given: Parameters
    ) -> None:
        shapes = _load(given[: law.shapes], offset, step, count)
        values = _group(law, single, stream, first, GROUP, shapes)
        scales = _load(given[law.shapes :], offset, step, count)
        out.store(offset, law.finished(single, values, shapes + scales), count)

    def fill(stream: Any, start: int, out: Any, count: int, parameters: Any) -> None:
        offset = -(start & (step - 1))
        first = (start + offset) // per_block
        while offset < count:
            store_group(stream, first, out, offset, count, parameters)
            offset += step
            first += GROUP

    return fill


def _retrying_loop(law: Law, single: bool) -> Callable[..., None]:
    """Attempt a tile, try its rejected blocks again in full vectors until none is left, copy out.

    `origin` is the tile's first block, and `base` the offset of its first value in `out`.
    """
    per_block = law.per_block(single)
    step = RETRY_GROUP * per_block
    new_tile, new_pending = scratch(types.float64, TILE * per_block), scratch(types.int64, TILE)
    new_retried = scratch(types.float64, step)

    @compiled(types.int64)
    def attempt_group(
        stream: Stream,
        origin: Lanes,
        base: Lanes,
        at: Lanes,
        tile: Memory,
        count: Lanes,
        given: Parameters,
    ) -> Lanes:
        """Returns a bit for each block that has a rejection and reaches into `out`."""
        offset = base + at * per_block
        shapes = _load(given[: law.shapes], offset, step, count)
        values = _group(law, single, stream, origin + at, RETRY_GROUP, shapes)
        tile.store(at * per_block, values)
        rejected = mask_bits(values.equals(REJECTED))
        rejected &= mask_bits(offset + lane_numbers(offset, step) < count)
        return (rejected | (rejected >> 1)) & 0x5555555555555555 if per_block == 2 else rejected

    @compiled()
    def retry_group(
        stream: Stream,
        origin: Lanes,
        base: Lanes,
        attempt: Lanes,
        pending: Memory,
        done: Lanes,
        waiting: Lanes,
        retried: Memory,
        given: Parameters,
    ) -> None:
        blocks = pending.load(done, RETRY_GROUP)
        # Spare lanes repeat a block whose parameters exist.
        blocks = where(done + lane_numbers(done, RETRY_GROUP) < waiting, blocks, pending[done])
        shapes = tuple(
            p[base + blocks] if isinstance(p, Memory) else p for p in given[: law.shapes]
        )
        retried.store(
            done.constant(0), law.standard(single, stream, origin + blocks, shapes, attempt)
        )

    @compiled()
    def finish_group(
        tile: Memory, at: Lanes, out: Memory, offset: Lanes, count: Lanes, given: Parameters
    ) -> None:
        parameters = _load(given, offset, step, count)
        values = tile.load(at * per_block, step)
        out.store(offset, law.finished(single, values, parameters), count)

    @compiled(types.int64)
    def merge_block(tile: Memory, at: Lanes, retried: Memory, lane: Lanes) -> Lanes:
        """Keeps the values that were accepted before. Returns 1 if one is still rejected."""
        old = tile.load(at * per_block, per_block)
        merged = where(old.equals(REJECTED), retried.load(lane * per_block, per_block), old)
        tile.store(at * per_block, merged)
        return minimum(mask_bits(merged.equals(REJECTED)), 1)

    def fill(stream: Any, start: int, out: Any, count: int, parameters: Any) -> None:
        tile, pending, retried = new_tile(), new_pending(), new_retried()
        base = -(start & (step - 1))
        while base < count:
            origin = (start + base) // per_block
            blocks = waiting = 0
            while blocks < TILE and base + blocks * per_block < count:
                rejected = attempt_group(stream, origin, base, blocks, tile, count, parameters)
                while rejected:
                    pending[waiting] = blocks + trailing_zeros(rejected) // per_block
                    waiting += 1
                    rejected &= rejected - 1
                blocks += RETRY_GROUP

            attempt = 1
            while waiting and attempt < ATTEMPTS:
                left = 0
                for done in range(0, waiting, RETRY_GROUP):
                    retry_group(
                        stream, origin, base, attempt, pending, done, waiting, retried, parameters
                    )
                    for lane in range(min(RETRY_GROUP, waiting - done)):
                        pending[left] = at = pending[done + lane]
                        left += merge_block(tile, at, retried, lane)
                waiting = left
                attempt += 1

            for at in range(0, blocks, RETRY_GROUP):
                finish_group(tile, at, out, base + at * per_block, count, parameters)
            base += TILE * per_block

    return fill
