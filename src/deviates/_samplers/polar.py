"""Marsaglia's polar method: a point of the unit disc stands in for Box-Muller's sine and cosine."""

from deviates._lanes import Lanes, fma, sqrt, where
from deviates._math.log import log_of_normal
from deviates._samplers import REJECTED, Words


def sample(words: Words) -> tuple[Lanes, ...]:
    """Two independent standard normals, with probability pi/4.

    The coordinates are odd multiples of 2^-63, so S is never 0 and neither is a result.
    """
    x, y = ((word | 1).to_float(signed=True) * 2.0**-63 for word in words(0))
    s = fma(x, x, y * y)
    factor = sqrt(log_of_normal(s, -2.0) / s)
    return tuple(where(s < 1.0, v * factor, REJECTED) for v in (x, y))
