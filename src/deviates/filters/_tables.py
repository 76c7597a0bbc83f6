"""Products of small matrices, eight columns at a time.

A table is a C-contiguous matrix that is padded with zeros to whole tiles of eight by eight. On
matrices of the size of a state, a call into BLAS or one of Numba's own vector loops would cost
more than the arithmetic. A place in a table is an offset, which counts elements from its start.
"""

from typing import Any

from numba import njit, types

from deviates import _compile
from deviates._arrays import Floats, aligned_zeros
from deviates._lanes import Lanes, Memory, compiled, fma
from deviates._lanes.runtime import scratch

WIDTH = 8
# Rows that are summed apart, so that each sum hides the latency of the others.
_STRANDS = 4

# These allocate nothing, and counting references to their arrays would take a third of the time.
kernel, inner = _compile.kernel(_nrt=False), _compile.inner(_nrt=False)

# Stack space that is indexed by constants alone ends up in registers.
new_tile = scratch(types.float64, WIDTH * WIDTH)


def aligned(*shape: int) -> Floats:
    """Zeros that start a cache line however few they are, since every step reads them."""
    return aligned_zeros(shape, above=0)


def new_table(*shape: int) -> Floats:
    """Zeros. A row is an odd count of cache lines, or a column would crowd into a few sets."""
    *batch, rows, columns = shape
    return aligned(*batch, -(-rows // WIDTH) * WIDTH, (-(-columns // WIDTH) | 1) * WIDTH)


def as_table(matrix: Floats) -> Floats:
    table = new_table(*matrix.shape)
    table[..., : matrix.shape[-2], : matrix.shape[-1]] = matrix
    return table


def tile_rows(tile: Memory, like: Lanes, count: int = WIDTH) -> list[Lanes]:
    return [tile.load(like.constant(r * WIDTH), WIDTH) for r in range(count)]


@compiled()
def clear_tile(tile: Memory, like: Lanes) -> None:
    for r in range(WIDTH):
        tile.store(like.constant(r * WIDTH), like.constant(0).to_float().repeated(WIDTH))


@compiled()
def add_block(out: Memory, at: Lanes, weight: Lanes, source: Memory, start: Lanes) -> None:
    """Add `weight` times eight values of `source` to eight of `out`."""
    out.store(at, fma(weight, source.load(start, WIDTH), out.load(at, WIDTH)))


@compiled(types.float64)
def element(table: Memory, at: Lanes) -> Lanes:
    return table[at]


@compiled()
def add_outer(
    tile: Memory, weights: Memory, start: Lanes, step: Lanes, table: Memory, at: Lanes
) -> None:
    """Add eight values of `table` to each row of the tile, times that row's weight."""
    values = table.load(at, WIDTH)
    for r, total in enumerate(tile_rows(tile, at)):
        tile.store(at.constant(r * WIDTH), fma(weights[start + r * step], values, total))


@compiled()
def _add_strands(
    tile: Memory, weights: Memory, start: Lanes, step: Lanes, table: Memory, at: Lanes, width: Lanes
) -> None:
    """Add eight values from each of `_STRANDS` rows of `table`, weighted, to a row of the tile."""
    for r, total in enumerate(tile_rows(tile, at, _STRANDS)):
        values = table.load(at + r * width, WIDTH)
        tile.store(at.constant(r * WIDTH), fma(weights[start + r * step], values, total))


@compiled()
def _join_strands(out: Memory, at: Lanes, tile: Memory) -> None:
    a, b, c, d = tile_rows(tile, at, _STRANDS)
    out.store(at, (a + b) + (c + d))


@compiled()
def _store_tile(out: Memory, at: Lanes, width: Lanes, tile: Memory) -> None:
    for r, row in enumerate(tile_rows(tile, at)):
        out.store(at + r * width, row)


@compiled()
def _copy_block(out: Memory, at: Lanes, source: Memory, start: Lanes, left: Lanes) -> None:
    out.store(at, source.load(start, WIDTH, start + left), at + left)


@njit(inline="always")
def copy(out: Any, at: int, source: Any, start: int, rows: int, columns: int) -> None:
    """Copy a rectangle between C-contiguous arrays, which need not be tables."""
    for i in range(rows):
        to, place = at + i * out.shape[-1], start + i * source.shape[-1]
        for j in range(0, columns, WIDTH):
            _copy_block(out, to + j, source, place + j, columns - j)


@njit(inline="always")
def sum_rows(
    out: Any, at: int, weights: Any, start: int, step: int, table: Any, corner: int, rows: int
) -> None:
    """Set eight values of `out` to a weighted sum of eight from each of some rows of `table`."""
    width, sums, whole = table.shape[-1], new_tile(), rows & -_STRANDS
    clear_tile(sums, 0)
    for k in range(0, whole, _STRANDS):
        _add_strands(sums, weights, start + k * step, step, table, corner + k * width, width)
    for k in range(whole, rows):
        add_block(sums, 0, element(weights, start + k * step), table, corner + k * width)
    _join_strands(out, at, sums)


@_compile.inner(_nrt=False, forceinline=True)
def multiply_row(out: Any, row: Any, right: Any, corner: int, depth: int, columns: int) -> None:
    """Start `out` with `row` times the `depth` rows of `right` from `corner` on."""
    for j in range(0, columns, WIDTH):
        sum_rows(out, j, row, 0, 1, right, corner + j, depth)


@inner
def multiply(
    out: Any, left: Any, right: Any, corner: int, depth: int, columns: int, upper: bool
) -> None:
    """Start `out` with upper-triangular `left` times the `depth` rows of `right` from `corner` on.

    If those are `upper` too, the tiles below the diagonal are left alone.
    """
    width, stride, tile = right.shape[1], left.shape[1], new_tile()
    for j in range(0, columns, WIDTH):
        last = min(depth, j + WIDTH) if upper else depth
        for i in range(0, last, WIDTH):
            clear_tile(tile, 0)
            for k in range(i, last):
                add_outer(tile, left, i * stride + k, stride, right, corner + k * width + j)
            _store_tile(out, i * out.shape[1] + j, out.shape[1], tile)


@inner
def square(out: Any, root: Any, n: int) -> None:
    """Set `out` to `root.T @ root`, exactly symmetric, for an upper-triangular root of order n."""
    width, tile = root.shape[1], new_tile()
    for i in range(0, n, WIDTH):
        for j in range(0, n, WIDTH):
            clear_tile(tile, 0)
            for k in range(min(i + WIDTH, j + WIDTH, n)):
                add_outer(tile, root, k * width + i, 1, root, k * width + j)
            _store_tile(out, i * width + j, width, tile)
