"""The grid on which values lie, because of their dtype or of the digits that were written."""

import math
import sys
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from deviates.diagnostics.histogram import REACH

# Longer steps than this, in standard deviations, would excuse values that are nothing like normal.
COARSEST = 0.5
# Across a shorter step the density is flat: an even spread adds under 2e-7 to the variance.
FLAT = 1e-3
# How many values show the digits that a text keeps.
WITNESSES = 4096
ALL_DIGITS = 17
# With no more digits than this, a value times a power of ten rounds to the integer that was meant.
_EXACT_DIGITS = 14
EXPONENT = np.uint64(0x7FF << 52)


@dataclass(frozen=True)
class Precision:
    """A dtype, and for text the most decimal places and significant digits that a value has.

    Tens have -1 places. `multiple` is 5 or 25 if the last places hold only halves or quarters.
    """

    dtype: np.dtype[Any]
    decimals: int | None = None
    digits: int = ALL_DIGITS
    multiple: int = 1

    def step(self, size: NDArray[np.float64] | float) -> NDArray[np.float64]:
        """The distance from a value of magnitude `size` to the next one up."""
        info = np.finfo(self.dtype)
        size = np.asarray(np.maximum(size, float(info.smallest_normal)))
        # With its fraction cleared, a float is the power of two at or below it.
        step = (size.view(np.uint64) & EXPONENT).view(np.float64) * float(info.eps)
        if self.decimals is not None:
            step = np.maximum(step, self.multiple * 10.0**-self.decimals)
        if self.digits < ALL_DIGITS:
            step = np.maximum(step, 10.0 ** (np.floor(np.log10(size)) + 1 - self.digits))
        return np.asarray(step)

    def is_too_coarse(self, loc: float, scale: float) -> bool:
        """Whether even the shortest steps within two deviations of the mean are too long."""
        return bool(self.step(abs(loc) - 2 * scale) > COARSEST * scale)

    def unround(
        self, values: NDArray[np.float64], u: NDArray[np.float64], loc: float, scale: float
    ) -> NDArray[np.float64]:
        """Redraw each value, by a uniform `u`, from the normal law over all that round to it.

        Rounded normals become exactly normal again. An even spread would widen them.
        """
        if self.decimals is None and self.step(abs(loc) + 4 * scale) < FLAT * scale:
            return values + (u - 0.5) * self.step(np.abs(values))
        size, sign = np.abs(values), np.copysign(1.0, values)
        # Just below a power of two or of ten, the steps are shorter.
        inward, outward = self.step(size * (1 - 1e-12)), self.step(size * (1 + 1e-12))
        if self.decimals is not None:  # The shortest text of a float32 is off its cell's centre.
            size = np.round(size / outward) * outward
        ends = (sign * np.stack([size - inward / 2, size + outward / 2]) - loc) / scale
        # The lower tail keeps its digits, so the upper one is mirrored.
        side = np.copysign(1.0, loc - values)
        first, last = np.asarray(ndtr(side * ends))
        z = side * ndtri(first + u * (last - first))
        return np.where(np.abs(values - loc) < REACH * scale, loc + scale * z, values)

    def __str__(self) -> str:
        if self.digits < ALL_DIGITS:
            return f"rounded to {self.digits} significant digit{'s' * (self.digits > 1)}"
        if self.decimals is not None:
            return f"rounded to steps of {self.multiple * 10.0**-self.decimals:g}"
        return self.dtype.name


# All sums are made in float64, so nothing finer can be seen.
FINEST = Precision(np.dtype(np.float64))


def of_array(dtype: np.dtype[Any]) -> Precision:
    return Precision(np.dtype(f"f{min(dtype.itemsize, 8)}"))


def of_text(values: NDArray[Any], loc: float, scale: float) -> Precision:
    """What the first finite values of a text show: their digits, and the dtype that was printed."""
    values = values[np.isfinite(values)][:WITNESSES]
    if values.dtype.kind == "f" and values.itemsize < 8:
        values = values.astype(str)  # Widened as it is, a float32 0.1 would have 17 digits.
    values = values.astype(np.float64)
    if not values.size:
        return FINEST
    digits, decimals = _most_digits(values)
    # If the largest value has every decimal, so will any larger ones that come later.
    # A sample that only just reaches 10.0 shows nothing about the digits from there on.
    largest = Decimal(float(np.abs(values).max()) * (1 - 1e-12))
    is_fixed = largest.adjusted() + 1 + decimals <= digits
    text = FINEST
    if digits < ALL_DIGITS:
        multiple = _multiple(values, digits, decimals)
        kept = ALL_DIGITS if is_fixed or multiple > 1 else digits
        text = replace(text, decimals=decimals, digits=kept, multiple=multiple)

    def is_printed(dtype: type[np.floating[Any]]) -> bool:
        """Whether the text is that of such floats, to a set length or as short as can be."""
        with np.errstate(over="ignore"):
            narrow = values.astype(dtype)
        if np.unique(narrow).size < np.unique(values).size:
            return False
        if (np.abs(values - narrow) <= text.step(np.abs(values)) / 1.99).all():
            return True
        # Many writers widen float16 to float32 first.
        return any(
            all(
                float(str(x)) == value for x, value in zip(narrow.astype(kind), values, strict=True)
            )
            for kind in (np.float32, dtype)
        )

    # Any number of under 4 digits looks like a float16.
    for dtype in (np.float16, np.float32) if digits >= 4 else (np.float32,):
        narrow = replace(text, dtype=np.dtype(dtype))
        if is_printed(dtype) and not narrow.is_too_coarse(loc, scale):
            return narrow
    return text


def _multiple(values: NDArray[np.float64], digits: int, decimals: int) -> int:
    """5 or 25 if the last places hold only halves or quarters, else 1."""
    if digits > _EXACT_DIGITS or abs(decimals) > sys.float_info.max_10_exp:
        return 1
    with np.errstate(over="ignore"):
        units = np.round(np.abs(values) * 10.0**decimals)
    # Larger values have no digit to spare for the last place, and a few may end in 5 by chance.
    units = units[units < 10**digits]
    if 2 * units.size < values.size or not units.any():
        return 1
    return math.gcd(int(np.gcd.reduce(units.astype(np.int64))), 25)


def _most_digits(values: NDArray[np.float64]) -> tuple[int, int]:
    """The most significant digits, and decimal places, in the shortest texts of the values."""
    texts = np.array(orjson.dumps(np.abs(values).tolist())[1:-1].split(b","))
    mantissa, _, exponent = np.strings.partition(texts, b"e")
    whole, _, fraction = np.strings.partition(mantissa, b".")
    digits = np.strings.str_len(np.strings.strip(whole + fraction, b"0"))
    decimals = np.strings.str_len(np.strings.rstrip(whole + fraction, b"0"))
    decimals -= np.strings.str_len(whole)
    decimals[exponent != b""] -= exponent[exponent != b""].astype(int)
    return max(int(digits.max()), 1), int(decimals[values != 0].max()) if values.any() else 0
