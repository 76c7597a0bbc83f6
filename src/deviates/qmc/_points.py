"""Any block of a Sobol sequence's points, as uniforms or as normals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numba import njit, types
from numpy.typing import NDArray

from deviates._fill.kernels import entry_point
from deviates._lanes import Lanes, Memory, compiled, minimum
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, trailing_zeros
from deviates._math.floats import flip_sign
from deviates._math.normal_quantile import upper_quantile
from deviates._noise import Noise
from deviates.qmc._directions import BITS, Words

Floats: TypeAlias = NDArray[np.float64]

_CELL = 2.0**-BITS
_WIDTH = 32


@dataclass
class Points(Noise):
    """The points of a table of direction numbers, where row 0 is point number `start`."""

    d: int
    threads: int | None
    table: Words
    start: int

    def corners(self, first: int, out: Floats) -> None:
        """Write the points as they are: multiples of 2^-52 in [0, 1)."""
        _write_points(self.table, self.start + first, 0, 0.0, out)

    def uniforms(self, first: int, out: Floats, column: int = 0) -> None:
        # The middles of the cells are symmetric about 1/2, and neither 0 nor 1.
        _write_points(self.table, self.start + first, column, _CELL / 2, out)

    def normals(self, first: int, out: Floats, column: int = 0) -> None:
        self.uniforms(first, out, column)
        _inversion()(out, out.size)

    def box_muller_normals(self, first: int, out: Floats) -> None:
        """Each pair of coordinates is a radius and an angle. An odd one out is inverted."""
        from deviates.transforms import box_muller

        self.uniforms(first, out)
        radii, angles = out[:, :-1:2], out[:, 1::2]
        radii[...], angles[...] = box_muller(radii, angles)
        if self.d % 2:
            last = out[:, -1].copy()
            _inversion()(last, last.size)
            out[:, -1] = last


@njit(nogil=True, fastmath=False)
def _write_points(table: Words, first: int, column: int, offset: float, out: Floats) -> None:
    """Neighbours in Gray code differ in one bit, so each point is one XOR from the last."""
    count, width = out.shape
    words, gray = np.zeros(width, np.int64), (first ^ (first >> 1)) << 1 | 1
    for row in range(len(table)):
        if gray >> row & 1:
            for j in range(width):
                words[j] ^= table[row, column + j]
    for i in range(count):
        # After the last point there may be no row to step by.
        step = table[min(trailing_zeros(first + i + 1) + 1, len(table) - 1), column:]
        point = out[i]
        for j in range(width):
            point[j] = words[j] * _CELL + offset
            words[j] ^= step[j]


@cache
def _inversion() -> Callable[[Floats, int], None]:
    """`invert(values, count)` replaces uniforms that are inside (0, 1) by their quantiles."""

    @compiled()
    def invert_group(values: Memory, start: Lanes, count: Lanes) -> None:
        u = values.load(start, _WIDTH, count)
        z = upper_quantile(minimum(u, 1.0 - u))
        values.store(start, flip_sign(z, (u - 0.5).bits()), count)

    def invert(values: Any, count: int) -> None:
        token = release_gil(count >= 4096)
        for start in range(0, count, _WIDTH):
            invert_group(values, start, count)
        retake_gil(token)

    kernel: Callable[..., None] = entry_point(invert, ArrayData(types.float64), types.int64)
    return kernel
