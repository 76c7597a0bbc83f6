"""The angle of a point, in float64."""

import math

from deviates._lanes import Lanes, fma, where
from deviates._math.coefficients import ATAN
from deviates._math.floats import polynomial


def turns(x: Lanes, y: Lanes) -> Lanes:
    """The angle from the first axis to (x, y), as a share of a turn in [0, 1], within 3 ulp.

    It is 0 at the origin, and NaN if either coordinate is.
    """
    steep = abs(y) > abs(x)
    low, high = where(steep, abs(x), abs(y)), where(steep, abs(y), abs(x))
    # Infinities count as 1, and what is finite beside them as 0. Their sum must not overflow.
    endless, shrink = high.equals(math.inf), where(high > 1.0, high.constant(0.5), 1.0)
    low = where(endless, where(low < math.inf, 0.0, low), low * shrink)
    high = where(endless | high.equals(0.0), 1.0, high * shrink)
    low = where(low.equals(math.inf), 1.0, low)
    # Past a sixteenth of a turn, measure from the diagonal.
    diagonal = low > (math.sqrt(2) - 1) * high
    t = where(diagonal, low - high, low) / where(diagonal, low + high, high)
    angle = fma(t, polynomial(ATAN[64], t * t), where(diagonal, t.constant(0.125), 0.0))
    angle = where(steep, 0.25 - angle, angle)
    angle = where(x < 0.0, 0.5 - angle, angle)
    return where(y < 0.0, 1.0 - angle, angle)
