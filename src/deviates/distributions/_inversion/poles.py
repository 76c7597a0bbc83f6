"""The mass beside an end of the support where a density is infinite, as the arcsine law's is.

Floats crowd around 0, but elsewhere they are too coarse to integrate up to such a pole.
"""

from typing import NamedTuple

import numpy as np

from deviates._arrays import Floats
from deviates.distributions._inversion.functions import Function

# As a share of |end|. Nearer in, rounding spoils the density; further out, it is no pure power.
_WIDTH = 2.0**-27


class Pole(NamedTuple):
    """The mass within a distance d <= `width` of the end is `mass` (d / `width`)^`power`."""

    width: float = 0.0
    mass: float = 0.0
    power: float = 1.0
    error: float = 0.0

    def within(self, distance: Floats) -> Floats | float:
        return self.mass * np.clip(distance / self.width, 0, 1) ** self.power if self.mass else 0.0


def pole_at(pdf: Function, end: float, other_end: float) -> Pole:
    """The power law that the density follows beside `end`, or one of no width if it has none."""
    width = float(np.spacing(abs(end))) / 2.0**-52 * _WIDTH
    if end == 0 or not 16 * width < abs(other_end - end):
        return Pole()
    values = pdf(end + np.sign(other_end - end) * width * np.array([1, 2, 4]))
    power, next_power = 1 - np.log2(values[:-1] / values[1:])
    if not (0 < power < 0.999 and abs(next_power - power) < 1e-3):
        return Pole()
    mass = values[0] * width / power
    return Pole(width, mass, power, mass * abs(next_power / power - 1))
