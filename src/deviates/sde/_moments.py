"""Sums of payoffs that merge exactly, so that no order of threads or workers changes a bit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from numba import njit

from deviates._linalg.covariance import Floats


@dataclass(frozen=True)
class Moments:
    """The count, sum and sum of squares of some numbers. `+` merges two."""

    count: int = 0
    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)

    @classmethod
    def of(cls, values: Floats) -> Moments:
        """The moments of one or more finite values. All rounding happens here."""
        unit, centre, offset, spread = map(Fraction, _summary(values))
        count = len(values)
        total = count * centre + offset
        return cls(count, unit * total, unit * unit * (spread + centre * (total + offset)))

    def __add__(self, other: Moments) -> Moments:
        return Moments(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    @property
    def mean(self) -> float:
        return float(self.total / self.count)

    @property
    def stderr(self) -> float:
        """The standard error of the mean of two or more values."""
        square = (self.squares - self.total**2 / self.count) / (self.count * (self.count - 1))
        # The error may be a float where its square is not.
        half = (square.numerator.bit_length() - square.denominator.bit_length()) // 2
        return math.ldexp(math.sqrt(max(float(square / Fraction(4) ** half), 0.0)), half)


@njit(nogil=True, fastmath=False)
def _summary(values: Floats) -> tuple[float, float, float, float]:
    """A power of two, and in that unit: a centre, and the sums of offsets and their squares."""
    largest = 0.0
    for value in values:
        largest = max(largest, abs(value))
    unit = math.ldexp(1.0, min(max(math.frexp(largest)[1], -1000), 1000))
    scale, total, offset, spread = 1 / unit, 0.0, 0.0, 0.0
    for value in values:
        total += value * scale
    centre = total / len(values)
    for value in values:
        deviation = value * scale - centre
        offset, spread = offset + deviation, spread + deviation * deviation
    return unit, centre, offset, spread
