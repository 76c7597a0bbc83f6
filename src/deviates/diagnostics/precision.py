"""The grid on which values lie, because of their dtype or of the digits that were written."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Text that is rounded more coarsely than this, in standard deviations, is no longer normal.
COARSEST_TEXT = 0.02
# How many values show the digits that a text keeps.
WITNESSES = 4096


@dataclass(frozen=True)
class Precision:
    """A dtype, and for text the most significant digits and decimal places that a value has."""

    dtype: np.dtype[Any]
    digits: int = 17
    decimals: int = 324

    def step(self, size: NDArray[np.float64] | float) -> NDArray[np.float64]:
        """The distance from a value of magnitude `size` to the next one up."""
        info = np.finfo(self.dtype)
        size = np.maximum(size, float(info.smallest_normal))
        binary = np.ldexp(1.0, np.frexp(size)[1] - 1 - info.nmant)
        if self.digits == 17:
            return np.asarray(binary)
        place = np.maximum(np.floor(np.log10(size)) + 1 - self.digits, -self.decimals)
        return np.asarray(np.maximum(binary, 10.0**place))

    def spread(self, values: NDArray[np.float64], u: NDArray[np.float64]) -> NDArray[np.float64]:
        """Move each value, by a uniform `u`, to anywhere among the numbers that round to it."""
        size = np.abs(values)
        # Just below a power of two or of ten, the steps are shorter.
        inward, outward = self.step(size * (1 - 1e-12)), self.step(size)
        return values + np.copysign(0.5, values) * (u * (inward + outward) - inward)

    def __str__(self) -> str:
        if self.digits == 17:
            return self.dtype.name
        return f"text of up to {self.digits} digits and {self.decimals} decimals"


def of_array(dtype: np.dtype[Any]) -> Precision:
    """All sums are made in float64, so nothing finer can be seen."""
    return Precision(np.dtype(f"f{min(dtype.itemsize, 8)}"))


def of_text(values: NDArray[np.float64], loc: float, scale: float) -> Precision:
    """What the first finite values of a text show: their digits, and the dtype that was printed."""
    values = values[np.isfinite(values)][:WITNESSES].astype(np.float64)
    written = [Decimal(repr(x)).normalize() for x in values.tolist()]
    digits = max((len(x.as_tuple().digits) for x in written), default=17)
    decimals = max([0, *(-int(x.as_tuple().exponent) for x in written)])
    text = Precision(np.dtype(np.float64), digits, decimals)
    if text.step(abs(loc) + 2 * scale) > COARSEST_TEXT * scale:
        return of_array(text.dtype)

    def is_printed(dtype: type[np.floating[Any]]) -> bool:
        with np.errstate(over="ignore"):
            error = np.abs(values - values.astype(dtype))
        return bool((error <= text.step(np.abs(values))).all())

    # Any number of under 5 digits looks like a float16. Any float32 can be written in 9.
    if digits >= 5 and is_printed(np.float16):
        narrow = Precision(np.dtype(np.float16), digits, decimals)
    elif digits <= 9 or is_printed(np.float32):
        narrow = Precision(np.dtype(np.float32), digits, decimals)
    else:
        return text
    return narrow if narrow.step(abs(loc) + 2 * scale) <= COARSEST_TEXT * scale else text
