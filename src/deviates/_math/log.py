"""The natural logarithm."""

import math

from deviates._lanes import U32, Lanes, Operand, fma, where
from deviates._math.coefficients import ATANH
from deviates._math.floats import EXPONENT_BIAS, FRACTION_BITS, encoding, polynomial

LN2 = 0.6931471805599453


def log_of_normal(x: Lanes, times: float = 1.0, *, doublings: Operand | None = None) -> Lanes:
    """`times` ln(x 2^doublings) within 2 ulp, for x that is positive, finite and not subnormal.

    `times` is a power of two, of either sign, and costs nothing: it is folded into constants.
    With x = m 2^e, f = m - 1 and s = f / (m + 1), ln m = 2 atanh(s) = f - s (f - s^2 P(s^2)).
    """
    size, fraction_bits = x.size, FRACTION_BITS[x.size]
    # Adding this offset carries into the exponent just when the significand is above sqrt(2).
    shifted = x.bits() + (encoding(1.0, size) - encoding(math.sqrt(0.5), size))
    exponent = _small_integer(shifted >> fraction_bits, minus=EXPONENT_BIAS[size])
    if doublings is not None:
        exponent += doublings
    fraction = shifted & ((1 << fraction_bits) - 1)
    m = (fraction + encoding(times * math.sqrt(0.5), size)).from_bits()
    f = m - times
    s = f / (m + times)
    square = s * s
    rest = fma(square, polynomial([times * c for c in ATANH[size]], square), -f)
    return fma(exponent, times * LN2, fma(s, rest, f))


def _small_integer(word: Lanes, *, minus: int) -> Lanes:
    """word - minus as a float. AVX2 has no conversion from 64-bit words, so go by the bits."""
    if word.element == U32:
        return (word - minus).to_float(signed=True)
    return (word | encoding(2.0**52, 64)).from_bits() - (2.0**52 + minus)


def log(x: Lanes) -> Lanes:
    """ln x within 2 ulp for any x, with IEEE's answers at 0, infinity and below 0."""
    boost = FRACTION_BITS[x.size]
    subnormal = x < 2.0 ** (1 - EXPONENT_BIAS[x.size])
    doublings = where(subnormal, x.constant(-boost), 0.0)
    result = log_of_normal(where(subnormal, x * 2.0**boost, x), doublings=doublings)
    edge = where(x.equals(0.0), -math.inf, where(x < 0.0, math.nan, x))
    return where((x > 0.0) & (x < math.inf), result, edge)


def log1p(x: Lanes) -> Lanes:
    """ln(1 + x) within 3 ulp, for finite x above -1."""
    rounded = 1.0 + x
    return log_of_normal(rounded) + (x - (rounded - 1.0)) / rounded
