"""Any block of a Sobol sequence's points, as uniforms or as normals."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from deviates._lanes.runtime import trailing_zeros
from deviates._linalg.covariance import Floats
from deviates._noise import Noise
from deviates.qmc._directions import BITS, Words
from deviates.special import ndtri
from deviates.transforms import box_muller

_CELL = 2.0**-BITS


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
        ndtri(out, out)

    def box_muller_normals(self, first: int, out: Floats) -> None:
        """Each pair of coordinates is a radius and an angle. An odd one out is inverted."""
        self.uniforms(first, out)
        radii, angles = out[:, :-1:2], out[:, 1::2]
        radii[...], angles[...] = box_muller(radii, angles)
        if self.d % 2:
            out[:, -1] = ndtri(out[:, -1])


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
