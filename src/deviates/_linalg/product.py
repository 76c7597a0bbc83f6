"""Multiplying many rows of noise by one matrix, or by each of a batch in turn.

Each result is one chain of fused multiply-adds in column order. So unlike a BLAS's, its bits do
not depend on the processor, the threads, or the rows that are multiplied with it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from deviates._arrays import aligned_zeros
from deviates._fill.kernels import entry_point
from deviates._lanes import Lanes, Memory, compiled, fma, minimum
from deviates._lanes.runtime import ArrayData, register_lanes, release_gil, retake_gil, scratch

# Rows that share each load from the matrix. Their sums fill three quarters of the registers.
ROWS = 6
WIDEST = 32 if register_lanes() == 8 else 8
# Multiply-adds that end before another thread could make use of the GIL.
_WORTH_RELEASING = 1 << 14
_FIRST_MATRIX: NDArray[np.int64] = np.zeros(1, np.int64)


class Product:
    """x = shift + M z for square matrices M of shape (..., d, d), laid out once for many calls.

    `shift` has shape (d,). Rows of z take the matrices in turn, as they broadcast to `batch`.
    """

    def __init__(
        self,
        matrices: NDArray[np.float64],
        *,
        lower: bool,
        shift: NDArray[np.float64] | None = None,
        batch: tuple[int, ...] = (),
    ) -> None:
        d = matrices.shape[-1]
        width = min(WIDEST, max(2, 1 << (d - 1).bit_length()))
        count, ends = matrices.size // (d * d), range(d, 0, -width)
        size = width * (sum(ends) if lower else d * len(ends))
        panels, shifts, offsets = aligned_zeros((count * size,)), np.zeros(d + width), _FIRST_MATRIX
        _packer()(np.ascontiguousarray(matrices, np.float64), count, d, width, lower, panels)
        if shift is not None:
            shifts[:d] = shift
        if count != 1:
            offsets = np.empty(batch, np.int64)
            offsets[...] = np.arange(0, count * size, size).reshape(matrices.shape[:-2])
        self.width, self.kernel = width, _kernel(width)
        self.layout = panels, offsets, shifts, offsets.size, d, lower

    def __getstate__(self) -> Any:
        """Machine code cannot travel, so each process compiles its own."""
        return self.width, self.layout

    def __setstate__(self, state: Any) -> None:
        self.width, self.layout = state
        self.kernel = _kernel(self.width)

    def __call__(self, z: NDArray[np.float64], x: NDArray[np.float64], first: int = 0) -> None:
        """Write to `x` the products for `z`, whose first row takes matrix number `first`.

        Both are C-contiguous float64 of one size, unchecked. If M is lower, `x` may be `z`.
        """
        self.kernel(z, x, z.size, first, self.layout)


@cache
def _packer() -> Callable[..., None]:
    """A panel is `width` rows of a matrix, transposed.

    The last rows are the longest in a triangle, so they come first, and the panel that is left
    short is the cheapest.
    """

    def pack(matrices: Any, count: int, d: int, width: int, lower: bool, panels: Any) -> None:
        at = 0
        for number in range(count):
            for end in range(d, 0, -width):
                start = max(0, end - width)
                for k in range(end if lower else d):
                    for i in range(end - start):
                        panels[at + i] = matrices[(number * d + start + i) * d + k]
                    at += width

    floats, count = ArrayData(types.float64), types.int64
    kernel: Callable[..., None] = entry_point(
        pack, floats, count, count, count, types.boolean, floats
    )
    return kernel


@cache
def _kernel(width: int) -> Callable[..., None]:
    # LLVM keeps this in registers, as every index into it is a constant.
    new_sums = scratch(types.float64, ROWS * width)

    @compiled(types.UniTuple(types.int64, ROWS))
    def begin(sums: Memory, row: Lanes, stride: Lanes, last: Lanes) -> tuple[Lanes, ...]:
        """Clears the sums, and gives the offsets of the rows. Spare ones repeat the last."""
        zeros = row.constant(0).from_bits().repeated(width)
        for i in range(ROWS):
            sums.store(row.constant(i * width), zeros)
        return tuple(minimum(row + i * stride, last) for i in range(ROWS))

    @compiled()
    def add_column(
        sums: Memory, panels: Memory, at: Lanes, z: Memory, rows: tuple[Lanes, ...], k: Lanes
    ) -> None:
        column = panels.load(at + k * width, width)
        for i, row in enumerate(rows):
            slot = k.constant(i * width)
            sums.store(slot, fma(z[row + k], column, sums.load(slot, width)))

    @compiled()
    def finish(
        sums: Memory, shifts: Memory, x: Memory, rows: tuple[Lanes, ...], start: Lanes, end: Lanes
    ) -> None:
        shift = shifts.load(start, width)
        for i, row in enumerate(rows):
            values = sums.load(row.constant(i * width), width) + shift
            x.moved(row).store(start, values, end)

    def multiply(z: Any, x: Any, size: int, first: int, layout: Any) -> None:
        panels, offsets, shifts, period, d, lower = layout
        token = release_gil(size * d >= _WORTH_RELEASING)
        sums, stride = new_sums(), period * d
        for turn in range(min(period, size // d)):
            at = offsets[(first + turn) % period]
            last = turn * d + (size - 1 - turn * d) // stride * stride
            # From right to left, so that in a triangle no z is overwritten before its last use.
            for end in range(d, 0, -width):
                depth = end if lower else d
                for row in range(turn * d, size, ROWS * stride):
                    rows = begin(sums, row, stride, last)
                    for k in range(depth):
                        add_column(sums, panels, at, z, rows, k)
                    finish(sums, shifts, x, rows, max(0, end - width), end)
                at += depth * width
        retake_gil(token)

    floats, count = ArrayData(types.float64), types.int64
    layout = types.Tuple([floats, ArrayData(count), floats, count, count, types.boolean])
    kernel: Callable[..., None] = entry_point(multiply, floats, floats, count, count, layout)
    return kernel
