"""Sums of payoffs that merge exactly, so that no order of threads or workers changes a bit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from numba import types

from deviates._arrays import Floats
from deviates._compile import inner, kernel
from deviates._lanes import Lanes, Memory, compiled, lane_numbers, maximum, where
from deviates._lanes.runtime import scratch

# Partial sums, which are added in the same order on every machine.
_STRANDS = 16
_new_sums = scratch(types.float64, 3 * _STRANDS)


@dataclass(slots=True)
class Moments:
    """The count, sum and sum of squares of some numbers, in units of 2**power. `+` merges two."""

    count: int = 0
    total: int = 0
    squares: int = 0
    power: int = 0

    @classmethod
    def of(cls, values: Floats) -> Moments:
        """The moments of one or more values. All rounding happens here.

        Raises FloatingPointError unless all are finite.
        """
        power, *sums = _summary(values)
        if not math.isfinite(sums[2]):
            raise FloatingPointError
        (centre, a), (offset, b), (spread, c) = map(float.as_integer_ratio, sums)
        scale = max(a, b, c)  # Each is a power of two.
        centre, offset, spread = centre * scale // a, offset * scale // b, spread * scale**2 // c
        total = len(values) * centre + offset
        squares = spread + centre * (total + offset)
        return cls(len(values), total, squares, power + 1 - scale.bit_length())

    def __add__(self, other: Moments) -> Moments:
        fine, coarse = (self, other) if self.power < other.power else (other, self)
        shift = coarse.power - fine.power
        total = fine.total + (coarse.total << shift)
        squares = fine.squares + (coarse.squares << 2 * shift)
        return Moments(self.count + other.count, total, squares, fine.power)

    @property
    def mean(self) -> float:
        return _quotient(self.total, self.count, self.power)

    @property
    def stderr(self) -> float:
        """The standard error of the mean of two or more values."""
        spread = max(self.count * self.squares - self.total**2, 0)
        divisor = self.count**2 * (self.count - 1)
        # The error may be a float where its square is not.
        half = (spread.bit_length() - divisor.bit_length()) // 2
        return math.ldexp(math.sqrt(_quotient(spread, divisor, -2 * half)), half + self.power)


def _quotient(a: int, b: int, power: int) -> float:
    """a / b times 2**power, correctly rounded."""
    return (a << power) / b if power > 0 else a / (b << -power)


@compiled()
def _add(sums: Memory, values: Memory, at: Lanes, end: Lanes, scale: Lanes, centre: Lanes) -> None:
    inside = at + lane_numbers(at, _STRANDS) < end
    offsets = where(inside, values.load(at, _STRANDS, end) * scale - centre, 0.0)
    places = [at.constant(k * _STRANDS) for k in range(3)]
    largest, total, squares = (sums.load(place, _STRANDS) for place in places)
    sums.store(places[0], maximum(largest, abs(offsets)))
    sums.store(places[1], total + offsets)
    sums.store(places[2], squares + offsets * offsets)


@inner
def _sums(values: Any, scale: float, centre: float) -> tuple[float, float, float]:
    """Of the scaled values' offsets from a centre: the largest size, the sum, and of squares."""
    sums = _new_sums()
    for k in range(3 * _STRANDS):
        sums[k] = 0.0
    for at in range(0, len(values), _STRANDS):
        _add(sums, values, at, len(values), scale, centre)
    largest = total = squares = 0.0
    for k in range(_STRANDS):
        largest = max(largest, sums[k])
        total, squares = total + sums[_STRANDS + k], squares + sums[2 * _STRANDS + k]
    return largest, total, squares


@kernel
def _summary(values: Floats) -> tuple[int, float, float, float]:
    """A power of two, and in that unit: a centre, and the sums of offsets and their squares."""
    power = min(max(math.frexp(_sums(values, 1.0, 0.0)[0])[1], -1000), 1000)
    scale = math.ldexp(1.0, -power)
    centre = _sums(values, scale, 0.0)[1] / len(values)
    _, offset, spread = _sums(values, scale, centre)
    return power, centre, offset, spread
