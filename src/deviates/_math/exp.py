"""The exponential function."""

from deviates._lanes import Lanes, fma, maximum, minimum
from deviates._math.coefficients import EXP
from deviates._math.floats import EXPONENT_BIAS, FRACTION_BITS, polynomial
from deviates._math.log import LN2

# ln 2 as the nearest float and what that leaves.
_LN2_PARTS = {64: (LN2, 2.3190468138462996e-17), 32: (0.6931471824645996, -1.904654299957768e-09)}
# Past these the result is 0 or infinite.
_LIMIT = {64: 750.0, 32: 105.0}


def _reduce(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """p, and powers of two a and b, with exp(x) = (1 + p) a b. Neither a nor b overflows."""
    size, fraction_bits = x.size, FRACTION_BITS[x.size]
    x = maximum(minimum(x, _LIMIT[size]), -_LIMIT[size])
    # The sum rounds x / ln 2 to an integer k, and leaves k plus two biases in its low bits.
    rounder = 1.5 * 2.0**fraction_bits + 2 * EXPONENT_BIAS[size]
    shifted = fma(x, 1 / LN2, rounder)
    k = shifted - rounder
    high, low = _LN2_PARTS[size]
    r = fma(k, -low, fma(k, -high, x))
    half = shifted.bits() >> 1
    a, b = ((part << fraction_bits).from_bits() for part in (half, shifted.bits() - half))
    return fma(r * r, polynomial(EXP[size], r), r), a, b


def exp(x: Lanes) -> Lanes:
    """e^x within 1.5 ulp for any x, through the subnormals to 0, and up to infinity."""
    p, a, b = _reduce(x)
    return fma(p, a, a) * b


def expm1(x: Lanes) -> Lanes:
    """e^x - 1 within 3 ulp for any x."""
    # With the floor, 1 / b is finite; the result has long since rounded to -1.
    p, a, b = _reduce(maximum(x, -40.0))
    inverse_b = ((2 * EXPONENT_BIAS[x.size] << FRACTION_BITS[x.size]) - b.bits()).from_bits()
    return fma(p, a, a - inverse_b) * b
