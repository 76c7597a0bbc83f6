"""Finding where a CDF rises, and checking that it rises from 0 to 1."""

import math
from contextlib import suppress

import numpy as np

from deviates._arrays import Floats
from deviates.distributions._inversion.functions import TOLERANCE, Function

# Doublings of the distance that are tried at once. Far out, many formulas overflow into nonsense.
_BLOCK = 8
_SPENT = 2.0**-53


class Rescaled:
    """A CDF, made to run from just 0 at `low` to just 1 at `high`, which are finite."""

    def __init__(self, cdf: Function, support: tuple[float, float], normalize: bool) -> None:
        low, high = support
        centre = min(max(0.0, low), high)
        self.cdf = cdf
        self.low, first = _end(cdf, centre, low, -1)
        self.high, last = _end(cdf, centre, high, 1)
        require_rising("cdf", "x", np.array([self.low, self.high]), np.array([first, last]))
        whole = abs(first) <= TOLERANCE and abs(last - 1) <= TOLERANCE
        if not (whole or (normalize and last > first)):
            raise ValueError(
                f"cdf runs from {first:.12g} to {last:.12g} over the support {support}, not from "
                f"0 to 1{': mass is missing' if last - first < 1 else ''}. Pass normalize=True if "
                "it is cut off on purpose; else correct the support"
            )
        if (last - first) * TOLERANCE < np.spacing(max(abs(first), abs(last))):
            raise ValueError(
                f"cdf rises by only {last - first:.3g} from {first:.17g} over the support "
                f"{support}, which leaves too few digits; pass the pdf, with normalize=True"
            )
        self.first, self.rise = first, last - first

    def __call__(self, x: Floats) -> Floats:
        return (self.cdf(x) - self.first) / self.rise


def _end(cdf: Function, centre: float, end: float, side: int) -> tuple[float, float]:
    """The end of the support if it is finite, or a point past all the mass, and the CDF there."""
    found = _at_bound(cdf, end, side) if math.isfinite(end) else _far_out(cdf, centre, side)
    if found is None:
        raise ValueError(f"cdf gives no finite number at x={end}; check it and the support")
    if not -TOLERANCE <= found[1] <= 1 + TOLERANCE:
        raise ValueError(
            f"cdf gives {found[1]:.12g} at x={found[0]:.17g}, which is no probability; "
            "correct it, or pass the support on which it holds"
        )
    return found


def _at_bound(cdf: Function, end: float, side: int) -> tuple[float, float] | None:
    # A formula may have only a limit at the very end, as x ln x has at 0.
    for point in (end, math.nextafter(end, -side * math.inf)):
        if math.isfinite(value := cdf(np.array(point)).item()):
            break
    else:
        return None
    if side < 0 and value > TOLERANCE:
        # The lower end may hold mass of its own, as 0 does in a day's rainfall.
        before = math.nextafter(end, -math.inf)
        with suppress(ValueError):  # An interpolator may refuse a point outside the support.
            if cdf(np.array(before)) == 0:
                return before, 0.0
    return point, value


def _far_out(cdf: Function, centre: float, side: int) -> tuple[float, float] | None:
    """The first point where the CDF has settled at 0 or 1, or else where it comes nearest."""
    best, limit = None, float(side > 0)
    for first in range(0, 1016, _BLOCK):
        x = centre + side * 2.0 ** np.arange(first, first + _BLOCK + 1)
        values = cdf(x).tolist()
        for point, value, further in zip(x.tolist(), values, values[1:], strict=False):
            if math.isfinite(value) and (best is None or side * (value - best[1]) > 0):
                best = point, value
            gap, next_gap = abs(value - limit), abs(further - limit)
            closing = gap > _SPENT and next_gap < gap
            if gap <= TOLERANCE and not closing and not next_gap > TOLERANCE:
                return point, value
    return best


def require_rising(
    name: str, variable: str, x: Floats, values: Floats, slack: float = TOLERANCE
) -> None:
    """Raise unless the values are finite, and fall by no more than `slack` along the last axis."""
    if not np.isfinite(values).all():
        fault = np.isfinite(values).argmin()
        raise ValueError(
            f"{name} gives {values.flat[fault]} at {variable}={x.flat[fault]:.17g}; "
            "it must be finite there, so check it and the support"
        )
    falls = np.maximum.accumulate(values, axis=-1) - values
    if falls.max() > slack:
        fault = falls.argmax()
        raise ValueError(
            f"{name} is decreasing: it falls from {values.flat[fault] + falls.flat[fault]:.12g} "
            f"to {values.flat[fault]:.12g} at {variable}={x.flat[fault]:.17g}; "
            "correct it, or pass the support on which it holds"
        )
