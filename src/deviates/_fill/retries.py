"""The compiled loop that fills a run of positions from a sampler that rejects."""

from typing import Any

from numba import types

from deviates._fill.groups import Parameters, Stream, elements, first_attempt, inlined, load
from deviates._fill.laws import Law
from deviates._lanes import Lanes, Memory, compiled, lane_numbers, mask_bits, where
from deviates._lanes.runtime import scratch, trailing_zeros
from deviates._samplers import REJECTED
from deviates._stream.counters import ATTEMPTS

# Blocks in one step. More would run out of registers, and send more lanes down rare branches.
GROUP = 32
# Blocks whose rejections are gathered and tried again together. They stay in the first cache.
TILE = 1024


def retrying_loop(law: Law, single: bool) -> Any:
    """Attempt a tile, try its rejected blocks again in full vectors until none is left, copy out.

    `origin` is the tile's first block, and `base` the offset of its first value in `out`.
    """
    per_block = law.per_block(single)
    step = GROUP * per_block
    new_tile, new_pending = scratch(types.float64, TILE * per_block), scratch(types.int64, TILE + 1)
    new_masks = scratch(types.int64, TILE // GROUP)

    def rejected_blocks(values: Lanes, wanted: Lanes) -> Lanes:
        """Bit i * per_block is set if block i has a rejected value that is wanted."""
        bits = mask_bits(values.equals(REJECTED)) & wanted
        return (bits | (bits >> 1)) & 0x5555555555555555 if per_block == 2 else bits

    @compiled(types.int64)
    def attempt_group(
        stream: Stream,
        origin: Lanes,
        base: Lanes,
        at: Lanes,
        tile: Memory,
        out: Memory,
        count: Lanes,
        given: Parameters,
    ) -> Lanes:
        offset = base + at * per_block
        out.prefetch(offset, step)  # The tile is copied out in one burst.
        shapes = load(given[: law.shapes], offset, step, count)
        values = first_attempt(law, single, stream, origin + at, GROUP, shapes)
        tile.store(at * per_block, values)
        return rejected_blocks(values, mask_bits(offset + lane_numbers(offset, step) < count))

    @compiled(types.int64)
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
    ) -> Lanes:
        blocks = pending.load(done, GROUP)
        # Spare lanes repeat a block whose parameters exist.
        blocks = where(done + lane_numbers(done, GROUP) < waiting, blocks, pending[done])
        shapes = elements(given[: law.shapes], base + blocks)
        values = law.standard(single, stream, origin + blocks, shapes, attempt)
        retried.store(done * per_block, values)
        in_use = lane_numbers(done, step) < (waiting - done) * per_block
        return rejected_blocks(values, mask_bits(in_use))

    @compiled()
    def finish_group(
        tile: Memory, at: Lanes, out: Memory, offset: Lanes, count: Lanes, given: Parameters
    ) -> None:
        parameters = load(given, offset, step, count)
        values = tile.load(at * per_block, step)
        out.store(offset, law.finished(single, values, parameters), count)

    @compiled()
    def merge_block(tile: Memory, at: Lanes, retried: Memory, lane: Lanes) -> None:
        """Keeps the values that were accepted before."""
        old = tile.load(at * per_block, per_block)
        new = retried.load(lane * per_block, per_block)
        tile.store(at * per_block, where(old.equals(REJECTED), new, old))

    @inlined
    def fill(stream: Any, start: int, out: Any, count: int, parameters: Any) -> None:
        tile, retried = new_tile(), new_tile()
        pending, found, masks = new_pending(), new_pending(), new_masks()
        base = -(start & (step - 1))
        while base < count:
            origin = (start + base) // per_block
            # Masks are read in a later loop: a branch on one would stall the next group.
            blocks = 0
            while blocks < TILE and base + blocks * per_block < count:
                mask = attempt_group(stream, origin, base, blocks, tile, out, count, parameters)
                masks[blocks // GROUP] = mask
                blocks += GROUP
            waiting = _list_bits(masks, blocks, per_block, pending)

            attempt = 1
            while waiting and attempt < ATTEMPTS:
                for done in range(0, waiting, GROUP):
                    masks[done // GROUP] = retry_group(
                        stream, origin, base, attempt, pending, done, waiting, retried, parameters
                    )
                for lane in range(waiting):
                    merge_block(tile, pending[lane], retried, lane)
                waiting = _list_bits(masks, waiting, per_block, found)
                for lane in range(waiting):
                    pending[lane] = pending[found[lane]]
                attempt += 1

            for at in range(0, blocks, GROUP):
                finish_group(tile, at, out, base + at * per_block, count, parameters)
            base += TILE * per_block

    return fill


@inlined
def _list_bits(masks: Any, lanes: int, spacing: int, found: Any) -> int:
    """Count the lanes whose bits are set, and list them in `found`, which has room for one more."""
    total = 0
    for first in range(0, lanes, GROUP):
        bits = masks[first // GROUP]
        while bits:
            # Ten steps, wanted or not, so that the end of the loop is nearly always predicted.
            for _ in range(10):
                found[total] = first + trailing_zeros(bits) // spacing
                total += bits != 0
                bits &= bits - 1
    return total
