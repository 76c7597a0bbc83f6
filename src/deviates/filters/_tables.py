"""Products and triangular factors of small matrices, eight columns at a time.

A table is a C-contiguous matrix whose width is a multiple of eight. On matrices of the size of a
state, a call into BLAS or one of Numba's own vector loops would cost more than the arithmetic.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types

from deviates import _compile
from deviates._lanes import Lanes, Memory, compiled, fma, lane_numbers, where
from deviates._lanes.runtime import scratch
from deviates._linalg.covariance import Floats

WIDTH = 8

# These allocate nothing, and counting references to their arrays would take a third of the time.
kernel, inner = _compile.kernel(_nrt=False), _compile.inner(_nrt=False)

# Stack space that is indexed by constants alone ends up in registers.
_new_register = scratch(types.float64, WIDTH)
_new_tile = scratch(types.float64, WIDTH * WIDTH)


def new_table(*shape: int) -> Floats:
    """Zeros, with the last axis padded and each row at the start of a cache line."""
    shape = (*shape[:-1], -(-shape[-1] // WIDTH) * WIDTH)
    memory = np.zeros(math.prod(shape) + WIDTH)
    first = -memory.ctypes.data % (8 * WIDTH) // 8
    return memory[first : first - WIDTH].reshape(shape)


@compiled()
def _clear(out: Memory, at: Lanes) -> None:
    out.store(at, at.constant(0).to_float().repeated(WIDTH))


@compiled()
def copy_block(out: Memory, at: Lanes, source: Memory, start: Lanes) -> None:
    """Copy eight values. Offsets count elements from the start of each table."""
    out.store(at, source.load(start, WIDTH))


@compiled()
def add_block(out: Memory, at: Lanes, weight: Lanes, source: Memory, start: Lanes) -> None:
    """Add `weight` times eight values of `source` to eight of `out`."""
    out.store(at, fma(weight, source.load(start, WIDTH), out.load(at, WIDTH)))


@compiled(types.float64)
def _element(table: Memory, at: Lanes) -> Lanes:
    return table[at]


def _rows(tile: Memory, like: Lanes) -> list[Lanes]:
    return [tile.load(like.constant(r * WIDTH), WIDTH) for r in range(WIDTH)]


@compiled()
def _clear_tile(tile: Memory, like: Lanes) -> None:
    for r in range(WIDTH):
        tile.store(like.constant(r * WIDTH), like.constant(0).to_float().repeated(WIDTH))


@compiled()
def _add_outer(
    tile: Memory, weights: Memory, start: Lanes, step: Lanes, table: Memory, at: Lanes
) -> None:
    """Add eight values of `table` to each row of the tile, times that row's weight."""
    values = table.load(at, WIDTH)
    for r, total in enumerate(_rows(tile, at)):
        tile.store(at.constant(r * WIDTH), fma(weights[start + r * step], values, total))


@compiled()
def _store_tile(out: Memory, at: Lanes, width: Lanes, tile: Memory) -> None:
    for r, row in enumerate(_rows(tile, at)):
        out.store(at + r * width, row)


@njit(inline="always")
def multiply_row(out: Any, left: Any, right: Any, i: int) -> None:
    """Set row i of `out` to that of `left @ right`, leaving out the padding of `left`."""
    (depth, width), total = right.shape, _new_register()
    for block in range(0, width, WIDTH):
        _clear(total, 0)
        for k in range(depth):
            add_block(total, 0, _element(left, i * left.shape[1] + k), right, k * width + block)
        copy_block(out, i * width + block, total, 0)


@inner
def multiply(out: Any, left: Any, right: Any) -> None:
    """Set the first rows of `out` to `left @ right`. The top square of `left` must be upper."""
    (depth, width), (rows, stride) = right.shape, left.shape
    tile, tiled = _new_tile(), depth & -WIDTH
    for i in range(0, tiled, WIDTH):
        for block in range(0, width, WIDTH):
            _clear_tile(tile, 0)
            for k in range(i, depth):
                _add_outer(tile, left, i * stride + k, stride, right, k * width + block)
            _store_tile(out, i * width + block, width, tile)
    for i in range(tiled, rows):
        multiply_row(out, left, right, i)


@inner
def square(out: Any, root: Any) -> None:
    """Set `out`, a square table, to `root.T @ root` for an upper-triangular `root`.

    It comes out exactly symmetric.
    """
    (rows, width), tile = root.shape, _new_tile()
    for i in range(0, width, WIDTH):
        for block in range(0, width, WIDTH):
            _clear_tile(tile, 0)
            for k in range(min(i + WIDTH, block + WIDTH, rows)):
                _add_outer(tile, root, k * width + i, 1, root, k * width + block)
            _store_tile(out, i * width + block, width, tile)


@compiled()
def _shares(out: Memory, products: Memory, at: Lanes, lane: Lanes, pivot: Lanes) -> None:
    """The multiple of column `lane` that each later column of its block holds."""
    later = lane_numbers(lane, WIDTH) > lane
    out.store(at.constant(0), where(later, products.load(at, WIDTH) / pivot, 0.0))


@compiled()
def _record(out: Memory, at: Lanes, products: Memory, lane: Lanes, length: Lanes) -> None:
    """Write a row of the triangle, for the block in which it starts."""
    row = where(length <= 0.0, 0.0, products.load(lane * WIDTH, WIDTH) / length)
    out.store(at, where(lane_numbers(lane, WIDTH) >= lane, row, 0.0))


@compiled()
def _solve(tile: Memory, products: Memory, inverses: Memory, like: Lanes) -> None:
    """Turn dot products with a panel's columns into the shares that taking them in turn gives."""
    shares: list[Lanes] = []
    for r, row in enumerate(_rows(tile, like)):
        for j, share in enumerate(shares):
            row = fma(-products[r * WIDTH + j], share, row)
        shares.append(row * inverses[r])
        tile.store(like.constant(r * WIDTH), shares[r])


@compiled()
def _subtract_shares(work: Memory, at: Lanes, panel: Lanes, tile: Memory) -> None:
    row = work.load(at, WIDTH)
    for r, share in enumerate(_rows(tile, at)):
        row = fma(-work[panel + r], share, row)
    work.store(at, row)


@compiled()
def _scale(out: Memory, at: Lanes, source: Memory, start: Lanes, factor: Lanes) -> None:
    out.store(at, source.load(start, WIDTH) * factor)


@inner
def triangulate(triangle: Any, work: Any, floors: Any) -> None:
    """Take each of the first `len(floors)` columns of `work` out of all the later ones.

    This is modified Gram-Schmidt, and row k of `triangle` records step k. A column whose squared
    length is at most its floor is dropped, and its row is zero. The columns past the last floor
    are left holding what the others do not explain.

    Eight columns at a time form a panel, which then leaves each later block in one pass.
    """
    (rows, width), count = work.shape, len(floors)
    total, inverses = _new_register(), _new_register()
    products, tile, shares = _new_tile(), _new_tile(), _new_tile()
    for first in range(0, count, WIDTH):
        taken = min(WIDTH, count - first)
        _clear_tile(products, 0)
        _clear(inverses, 0)
        for lane in range(taken):
            k = first + lane
            _clear(total, 0)
            for i in range(rows):
                at = i * width + first
                add_block(total, 0, _element(work, at + lane), work, at)
            copy_block(products, lane * WIDTH, total, 0)
            pivot, length = products[lane * WIDTH + lane], 0.0
            if not pivot <= floors[k]:
                inverses[lane], length = 1 / pivot, math.sqrt(pivot)
                _shares(total, products, lane * WIDTH, lane, pivot)
                for i in range(rows):
                    at = i * width + first
                    add_block(work, at, -_element(work, at + lane), total, 0)
            _record(triangle, k * width + first, products, lane, length)
        for block in range(WIDTH, width - first, WIDTH):
            _clear_tile(tile, 0)
            for i in range(rows):
                at = i * width + first
                _add_outer(tile, work, at, 1, work, at + block)
            _solve(tile, products, inverses, 0)
            for i in range(rows):
                at = i * width + first
                _subtract_shares(work, at + block, at, tile)
            _store_tile(shares, 0, WIDTH, tile)
            for lane in range(taken):
                at = (first + lane) * width + first
                _scale(triangle, at + block, shares, lane * WIDTH, _element(triangle, at + lane))
