"""Tiles: rows of one number for each of 64 paths, so that a loop over paths vectorises."""

from typing import Any

from numba import njit, types

from deviates._compile import inner
from deviates._fill.laws import STANDARD_NORMAL
from deviates._lanes import Lanes, Memory, compiled, interleave, lane_numbers, where
from deviates._lanes.runtime import register_lanes, scratch
from deviates._stream.counters import block

LANES = 64
# The side of a square that is transposed in registers.
SIDE = 8

# Positions that agree above these bits share the high word of their blocks' indices.
_ERA_BITS = 33
_LAW = STANDARD_NORMAL["box-muller"]
# As in `_fill.runs`, Philox and the transform each get a loop that fits the registers.
_WORD_GROUP, _VALUE_GROUP = 8 * register_lanes(), 4 * register_lanes()
_new_words = scratch(types.uint64, 2 * LANES)
_new_square = scratch(types.float64, SIDE * SIDE)


def _positions(position: Lanes, d: Lanes, lane: Lanes, width: int) -> Lanes:
    return position + (lane + lane_numbers(lane, width)) * d


@compiled()
def _make_words(
    words: Memory, lane: Lanes, position: Lanes, d: Lanes, stream: Any, high: Lanes
) -> None:
    index = (_positions(position, d, lane, _WORD_GROUP) + 1) >> 1
    first, second = block(stream, _LAW.family, index, index_high=high)
    words.store(lane, first)
    words.store(lane + LANES, second)


@compiled()
def _make_normals(
    words: Memory, lane: Lanes, position: Lanes, d: Lanes, z: Memory, at: Lanes, spare: Memory
) -> None:
    """Two rows of noise, whose first path has them at `position`, and the others `d` apart.

    A block holds an even position and the next. A path that is at an odd one takes the spare half
    of its last block, and leaves half of its new one.
    """
    pair = words.load(lane, _VALUE_GROUP), words.load(lane + LANES, _VALUE_GROUP)
    first, second = _LAW.sample(lambda slot: pair)
    in_step = (_positions(position, d, lane, _VALUE_GROUP) & 1).equals(0)
    z.store(at + lane, where(in_step, first, spare.load(lane, _VALUE_GROUP)))
    z.store(at + lane + LANES, where(in_step, second, first))
    spare.store(lane, second)


def drawable(positions: range) -> bool:
    """Whether `draw` can serve these. It saves work by taking one high word for all its lanes."""
    return positions[0] >> _ERA_BITS == positions[-1] >> _ERA_BITS


@inner
def draw(stream: Any, position: int, d: int, z: Any, rows: int, spare: Any, stale: bool) -> None:
    """Fill an even count of rows, at least `rows`, with normals whose positions are `drawable`.

    Path p gets the values from `position + p d` on. `spare` is a row that links one call to the
    next; it is `stale` unless the last call ended at `position`.
    """
    lead = 2 if stale and (d | position) & 1 else 0
    words = _new_words()
    for row in range(-lead, rows, 2):
        for lane in range(0, LANES, _WORD_GROUP):
            _make_words(words, lane, position + row, d, stream, position >> _ERA_BITS)
        for lane in range(0, LANES, _VALUE_GROUP):
            _make_normals(words, lane, position + row, d, z, max(row, 0) * LANES, spare)


def _zipped(rows: list[Lanes]) -> Lanes:
    return interleave(_zipped(rows[::2]), _zipped(rows[1::2])) if rows[1:] else rows[0]


@compiled()
def _transpose_square(
    source: Memory, start: Lanes, stride: Lanes, out: Memory, to: Lanes, step: Lanes, square: Memory
) -> None:
    # LLVM keeps the square in registers, as every index into it is a constant.
    square.store(
        to.constant(0), _zipped([source.load(start + i * stride, SIDE) for i in range(SIDE)])
    )
    for i in range(SIDE):
        out.store(to + i * step, square.load(to.constant(i * SIDE), SIDE))


@compiled()
def _copy_one(source: Memory, start: Lanes, out: Memory, to: Lanes) -> None:
    out.store(to, source[start])


@inner(_nrt=False)
def transpose(
    source: Any, start: int, stride: int, out: Any, to: int, step: int, rows: int, columns: int
) -> None:
    """out[to + j step + i] = source[start + i stride + j], for i < rows and j < columns."""
    square, whole_rows, whole_columns = _new_square(), rows & -SIDE, columns & -SIDE
    for j in range(0, whole_columns, SIDE):
        for i in range(0, whole_rows, SIDE):
            _transpose_square(
                source, start + i * stride + j, stride, out, to + j * step + i, step, square
            )
    for j in range(whole_columns, columns):
        for i in range(rows):
            _copy_one(source, start + i * stride + j, out, to + j * step + i)
    for i in range(whole_rows, rows):
        for j in range(whole_columns):
            _copy_one(source, start + i * stride + j, out, to + j * step + i)


@njit(inline="always")
def correlate(z: Any, row: int, lower: Any, components: int, n: int) -> None:
    """Multiply the rows of one step, from `row` on, by the factor of a correlation matrix."""
    # From the last, which nothing else needs, to the second. The first has the weight 1.
    for j in range(components - 1, 0, -1):
        for k in range(j):
            own, weight = lower[j, j] if k == 0 else 1.0, lower[j, k]
            for p in range(n):
                lane = (row + j) * LANES + p
                z[lane] = own * z[lane] + weight * z[(row + k) * LANES + p]
