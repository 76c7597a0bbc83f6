"""Products and triangular factors of small matrices, eight columns at a time.

A table is a C-contiguous matrix whose width is a multiple of eight. On matrices of the size of a
state, a call into BLAS or one of Numba's own vector loops would cost more than the arithmetic.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types

from deviates._lanes import Lanes, Memory, compiled, fma
from deviates._lanes.runtime import scratch
from deviates._linalg.covariance import Floats

WIDTH = 8

# These allocate nothing, and counting references to their arrays would take a third of the time.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
kernel = njit(nogil=True, **_OPTIONS)
inner = njit(no_cpython_wrapper=True, **_OPTIONS)

_new_register = scratch(types.float64, WIDTH)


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


@compiled()
def _divide(out: Memory, at: Lanes, source: Memory, start: Lanes, divisor: Lanes) -> None:
    out.store(at, source.load(start, WIDTH) / divisor)


@compiled(types.float64)
def _element(table: Memory, at: Lanes) -> Lanes:
    return table[at]


@njit(inline="always")
def _combine(
    out: Any, row: int, weights: Any, start: int, step: int, table: Any, first: int
) -> None:
    """From column `first` on, set a row of `out` to a weighted sum of the rows of `table`."""
    (rows, width), total = table.shape, _new_register()
    for block in range(first, width, WIDTH):
        _clear(total, 0)
        for i in range(rows):
            add_block(total, 0, _element(weights, start + i * step), table, i * width + block)
        copy_block(out, row * width + block, total, 0)


@inner
def multiply(out: Any, left: Any, right: Any) -> None:
    """Set the first rows of `out` to `left @ right`, leaving out the padding of `left`."""
    for i in range(len(left)):
        _combine(out, i, left, i * left.shape[1], 1, right, 0)


@inner
def square(out: Any, table: Any) -> None:
    """Set `out` to `table.T @ table`, which comes out exactly symmetric."""
    for i in range(len(out)):
        _combine(out, i, table, i, table.shape[1], table, 0)


@inner
def eliminate(work: Any, triangle: Any, k: int, floor: float) -> None:
    """Take column k of `work` out of all its columns, and record that in row k of `triangle`.

    This is a step of modified Gram-Schmidt: work'work plus the square of that row is what
    work'work was. Columns before k must be zero, and column k becomes so. A column whose squared
    length is at most `floor` is dropped, and its row of `triangle` is zero.
    """
    rows, width = work.shape
    first, shares = k & -WIDTH, _new_register()
    _combine(triangle, k, work, k, width, work, first)
    pivot = _element(triangle, k * width + k)
    if pivot <= floor:
        for block in range(first, width, WIDTH):
            _clear(triangle, k * width + block)
        for i in range(rows):
            work[i, k] = 0.0
        return
    # Backwards, so that column k is the last to change.
    for block in range(width - WIDTH, first - 1, -WIDTH):
        _divide(shares, 0, triangle, k * width + block, pivot)
        for i in range(rows):
            add_block(work, i * width + block, -_element(work, i * width + k), shares, 0)
    length = math.sqrt(pivot)
    for at in range(k * width + first, (k + 1) * width, WIDTH):
        _divide(triangle, at, triangle, at, length)
