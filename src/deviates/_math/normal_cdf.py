"""The normal distribution function in float64, and its logarithm."""

from deviates._lanes import Lanes, fma, minimum, where
from deviates._math.coefficients import MILLS
from deviates._math.exp import exp
from deviates._math.floats import polynomial
from deviates._math.log import log, log1p


def _scaled_tail(x: Lanes) -> Lanes:
    """exp(x^2 / 2) Phi(-x) for x >= 0: smooth, and falling like 1 / x."""
    x = minimum(x, 1e300)
    # Near 0, where the function is most sensitive to t, this form of (x - 4) / (x + 4) is best.
    t = fma(x / (x + 4.0), 2.0, -1.0)
    # The small high terms go in two chains side by side, which halves the wait for them.
    high, low, square = MILLS[64][:20], MILLS[64][20:], t * t
    total = fma(polynomial(high[::2], square), t, polynomial(high[1::2], square))
    return (polynomial([total, *low], t) + 0.5) / (1.0 + x)


def _tail(x: Lanes, scaled: Lanes) -> Lanes:
    """Phi(-x) for x >= 0."""
    x = minimum(x, 40.0)
    square = x * x
    # The rounding of the square alone would cost hundreds of ulp in the far tail.
    return exp(-0.5 * square) * fma(-0.5 * fma(x, x, -square), scaled, scaled)


def ndtr(x: Lanes) -> Lanes:
    """Phi(x) within 6 ulp for any x."""
    tail = _tail(abs(x), _scaled_tail(abs(x)))
    return where(x > 0.0, 1.0 - tail, tail)


def log_ndtr(x: Lanes) -> Lanes:
    """ln Phi(x) within 6 ulp for any x."""
    scaled = _scaled_tail(abs(x))
    return where(x > 0.0, log1p(-_tail(abs(x), scaled)), fma(-0.5 * x, x, log(scaled)))
