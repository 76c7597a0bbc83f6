"""Sine and cosine."""

from deviates._lanes import Lanes, fma
from deviates._math.coefficients import COSINE, SINE
from deviates._math.floats import polynomial


def sincos_quarters(t: Lanes) -> tuple[Lanes, Lanes]:
    """Sine and cosine of t quarter turns, each within 2 ulp, for |t| <= 1/2."""
    square = t * t
    sine = t * polynomial(SINE[t.size], square)
    return sine, fma(square, polynomial(COSINE[t.size], square), 1.0)
