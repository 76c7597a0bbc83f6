"""Tiles: rows of one number for each of 64 paths, so that a loop over paths vectorises."""

from typing import Any

from numba import njit, types

from deviates._fill.laws import STANDARD_NORMAL
from deviates._lanes import Lanes, Memory, compiled, interleave, lane_numbers, where
from deviates._lanes.runtime import scratch
from deviates._stream.counters import block

LANES = 64
# The side of a square that is transposed in registers.
SIDE = 8

# Positions that agree above these bits share the high word of their blocks' indices.
_ERA_BITS = 33
_LAW = STANDARD_NORMAL["box-muller"]
_new_square = scratch(types.float64, SIDE * SIDE)

# For the parts of a kernel, which only compiled code calls.
INNER = {
    "fastmath": False,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


@compiled()
def _draw_pair(
    stream: tuple[Lanes, Lanes],
    high: Lanes,
    position: Lanes,
    d: Lanes,
    z: Memory,
    row: Lanes,
    spare: Memory,
) -> None:
    """Two rows of noise, whose first path has them at `position`, and the others `d` apart.

    A block holds an even position and the next. A path that is at an odd one takes the spare half
    of its last block, and leaves half of its new one.
    """
    positions = position + lane_numbers(position, LANES) * d
    index = (positions + 1) >> 1
    first, second = _LAW.sample(
        lambda slot: block(stream, _LAW.family, index, slot, index_high=high)
    )
    in_step, zero = (positions & 1).equals(0), row.constant(0)
    z.store(row * LANES, where(in_step, first, spare.load(zero, LANES)))
    z.store((row + 1) * LANES, where(in_step, second, first))
    spare.store(zero, second)


def drawable(positions: range) -> bool:
    """Whether `draw` can serve these. It saves work by taking one high word for all its lanes."""
    return positions[0] >> _ERA_BITS == positions[-1] >> _ERA_BITS


@njit(**INNER)
def draw(stream: Any, position: int, d: int, z: Any, rows: int, spare: Any, stale: bool) -> None:
    """Fill an even count of rows, at least `rows`, with normals whose positions are `drawable`.

    Path p gets the values from `position + p d` on. `spare` is a row that links one call to the
    next; it is `stale` unless the last call ended at `position`.
    """
    lead = 2 if stale and (d | position) & 1 else 0
    for row in range(-lead, rows, 2):
        _draw_pair(stream, position >> _ERA_BITS, position + row, d, z, max(row, 0), spare)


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


@njit(_nrt=False, **INNER)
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
    for i in range(0 if whole_columns < columns else whole_rows, rows):
        for j in range(whole_columns if i < whole_rows else 0, columns):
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
