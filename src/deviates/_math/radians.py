"""Sine and cosine of any float64 angle in radians."""

import math

import numpy as np

from deviates._lanes import Lanes, fma, lookup, where
from deviates._math.coefficients import HALF_PI, RADIAN_COSINE, RADIAN_SINE, TURNS_PER_RADIAN
from deviates._math.floats import (
    EXPONENT_BIAS,
    FRACTION_BITS,
    Seldom,
    by_branch,
    flip_sign,
    polynomial,
)

# From 2^32 on, the three parts of pi / 2 give way to the digits of 1 / (2 pi).
_HUGE_EXPONENT = 32
# The fraction of a turn in the last bit of the least such angle, 2^-20, as words of 64 bits.
_DIGITS = int(TURNS_PER_RADIAN, 16) >> (FRACTION_BITS[64] - _HUGE_EXPONENT)
_BYTES = _DIGITS.to_bytes(len(TURNS_PER_RADIAN) // 2)
_WORDS = np.frombuffer(_BYTES, ">u8").astype(np.uint64).view(np.float64)
_LOW = (1 << 32) - 1


def sin(x: Lanes, seldom: Seldom = by_branch) -> Lanes:
    """sin x within 2.5 ulp for any x. Infinity gives NaN."""
    sine = seldom(_is_huge(x), _huge_sine, abs(x), _sine_past(*_reduce(abs(x))))
    return flip_sign(sine, x.bits())


def cos(x: Lanes, seldom: Seldom = by_branch) -> Lanes:
    """cos x within 2.5 ulp for any x. Infinity gives NaN."""
    return seldom(_is_huge(x), _huge_cosine, abs(x), _cosine_past(*_reduce(abs(x))))


def _is_huge(x: Lanes) -> Lanes:
    return (abs(x) >= 2.0**_HUGE_EXPONENT) & (abs(x) < math.inf)


def _huge_sine(x: Lanes) -> Lanes:
    return _sine_past(*_reduce_huge(x))


def _huge_cosine(x: Lanes) -> Lanes:
    return _cosine_past(*_reduce_huge(x))


def _cosine_past(angle: Lanes, quarters: Lanes) -> Lanes:
    return _sine_past(angle, quarters + 1)


def _sine_past(angle: Lanes, quarters: Lanes) -> Lanes:
    """The sine of a whole number of quarter turns plus an angle of at most pi / 4."""
    square = angle * angle
    sine = fma(angle * square, polynomial(RADIAN_SINE[64], square), angle)
    cosine = fma(square, polynomial(RADIAN_COSINE[64], square), 1.0)
    return flip_sign(where((quarters & 1).equals(0), sine, cosine), quarters << 62)


def _reduce(x: Lanes) -> tuple[Lanes, Lanes]:
    """For x >= 0, an angle and a word whose low two bits count quarter turns. x is their sum."""
    # The sum rounds x / (pi / 2) to an integer, and leaves it in its low bits.
    rounder = 1.5 * 2.0**52
    shifted = fma(x, 2 / math.pi, rounder)
    angle = x
    for part in HALF_PI:
        angle = fma(shifted - rounder, -part, angle)
    return angle, shifted.bits()


def _reduce_huge(x: Lanes) -> tuple[Lanes, Lanes]:
    """Payne and Hanek (1983): x / (2 pi) modulo 1, to 128 bits, in integers.

    No float64 is nearer than 2^-64 turns to a multiple of pi / 2, so 64 bits are always left.
    """
    significand = (x.bits() & ((1 << 52) - 1)) | (1 << 52)
    first, second, third = _digits_from((x.bits() >> 52) - (EXPONENT_BIAS[64] + _HUGE_EXPONENT))
    carried = _high_product(significand, third)
    low = significand * second + carried
    high = significand * first + _high_product(significand, second)
    high = where(low < carried, high + 1, high)

    quarters = (high + (1 << 61)) >> 62
    coarse, fine = (high - (quarters << 62)).to_float(signed=True), (low >> 1).to_float(signed=True)
    unit, unit_rest = (part * 2.0**-62 for part in HALF_PI[:2])
    return fma(coarse, unit, fma(coarse, unit_rest, fine * (unit * 2.0**-63))), quarters


def _digits_from(start: Lanes) -> list[Lanes]:
    """192 bits of `_WORDS` from bit `start` on. No `start` reads past the table."""
    words, shift = [lookup(_WORDS, ((start >> 6) & 15) + i).bits() for i in range(4)], start & 63
    return [(words[i] << shift) | ((words[i + 1] >> 1) >> (63 - shift)) for i in range(3)]


def _high_product(a: Lanes, b: Lanes) -> Lanes:
    """The top 64 bits of a 128-bit product."""
    cross = (a >> 32) * (b & _LOW) + ((a & _LOW) * (b & _LOW) >> 32)
    middle = (a & _LOW) * (b >> 32) + (cross & _LOW)
    return (a >> 32) * (b >> 32) + (cross >> 32) + (middle >> 32)
