"""Any block of a Sobol sequence's points, as uniforms or as normals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from numba import types

from deviates import special
from deviates._arrays import Floats
from deviates._fill.kernels import FEW, entry_point
from deviates._lanes import Lanes, Memory, compiled
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch, trailing_zeros
from deviates._noise import Noise
from deviates.qmc._directions import BITS, Words
from deviates.transforms import box_muller

_CELL = 2.0**-BITS
# Coordinates that are stepped side by side, for each width of a block up to the widest.
_LANES = {width: 1 << (width - 1).bit_length() for width in range(1, 33)}


@dataclass
class Points(Noise):
    """The points of a table of direction numbers, where row 0 is point number `start`."""

    d: int
    threads: int | None
    table: Words
    start: int

    def corners(self, first: int, out: Floats, column: int = 0, offset: float = 0.0) -> None:
        """Write the points as they are: multiples of 2^-52 in [0, 1)."""
        table, (count, width) = self.table, out.shape
        write = _writer(_LANES.get(width, 32))
        write(table, table.size, self.d, self.start + first, count, column, width, offset, out)

    def uniforms(self, first: int, out: Floats, column: int = 0) -> None:
        # The middles of the cells are symmetric about 1/2, and neither 0 nor 1.
        self.corners(first, out, column, _CELL / 2)

    def normals(self, first: int, out: Floats, column: int = 0) -> None:
        self.corners(first, out, column, _CELL / 2)
        special.ndtri(out, out)

    def box_muller_normals(self, first: int, out: Floats) -> None:
        """Each pair of coordinates is a radius and an angle. An odd one out is inverted."""
        self.uniforms(first, out)
        radii, angles = out[:, :-1:2], out[:, 1::2]
        radii[...], angles[...] = box_muller(radii, angles)
        if self.d % 2:
            out[:, -1] = special.ndtri(out[:, -1])


@cache
def _writer(lanes: int) -> Callable[..., None]:
    """Neighbours in Gray code differ in one bit, so each point is one XOR from the last."""
    # Each group of coordinates goes through a strip of points, which stays in the first cache.
    strip = 512 // lanes
    # LLVM keeps this in registers, as every index into it is a constant.
    new_words = scratch(types.int64, lanes)

    @compiled()
    def begin(words: Memory, table: Memory, at: Lanes, limit: Lanes) -> None:
        words.store(at.constant(0), table.load(at, lanes, limit))

    @compiled()
    def step(words: Memory, table: Memory, at: Lanes, limit: Lanes) -> None:
        zero = at.constant(0)
        words.store(zero, words.load(zero, lanes) ^ table.load(at, lanes, limit))

    @compiled()
    def store(words: Memory, offset: Lanes, out: Memory, at: Lanes, limit: Lanes) -> None:
        # With the exponent of 1, a word is 1 + its fraction.
        ones = (words.load(at.constant(0), lanes) | offset.constant(1).bits()).from_bits()
        out.store(at, ones - (1.0 - offset), limit)

    def write(
        table: Any,
        size: int,
        d: int,
        first: int,
        count: int,
        column: int,
        width: int,
        offset: float,
        out: Any,
    ) -> None:
        token, words = release_gil(count * width > FEW), new_words()
        for top in range(0, count, strip):
            point, end = first + top, min(top + strip, count)
            for j in range(0, width, lanes):
                begin(words, table, column + j, size)
                gray = point ^ (point >> 1)
                while gray:
                    step(words, table, (trailing_zeros(gray) + 1) * d + column + j, size)
                    gray &= gray - 1
                for i in range(top, end):
                    if i > top:
                        step(words, table, (trailing_zeros(first + i) + 1) * d + column + j, size)
                    store(words, offset, out, i * width + j, (i + 1) * width)
        retake_gil(token)

    count, floats = types.int64, ArrayData(types.float64)
    kernel: Callable[..., None] = entry_point(
        write, ArrayData(count), *[count] * 6, types.float64, floats
    )
    return kernel
