"""The truncated normal by rejection, with Robert's (1995) exponential envelope off centre."""

import math

from deviates._lanes import F64, Lanes, fma, maximum, minimum, rarely, sqrt, where
from deviates._math.exp import expm1
from deviates._math.log import log1p, log_of_normal
from deviates._samplers import REJECTED, Words, box_muller
from deviates._samplers.uniform import open_uniform


def sample(words: Words, loc: Lanes, scale: Lanes, low: Lanes, high: Lanes) -> tuple[Lanes]:
    """A value in [low, high], accepted 70% of the time or more. NaN is accepted at once."""
    scale = abs(scale)  # -0.0 is allowed.
    below, above = (low - loc) / scale, (loc - high) / scale
    # Work from the bound that is nearer the mode: `start` sigmas past it, and `width` to the other.
    mirrored = (above > below) | (high <= loc)
    start, span = where(mirrored, above, below), high - low
    width = span / scale
    wide = (start < -0.1) & (width > 2.0)

    def from_normals() -> Lanes:
        first, second = box_muller.sample(words)
        z = where((first < below) | (first > -above), second, first)
        return where((z < below) | (z > -above), REJECTED, clipped(loc + scale * z))

    def from_bound() -> Lanes:
        # Sample the offset from the bound: far in the tail, bound + offset has too few digits left.
        offset_word, test_word = words(0)
        touch = minimum(2.0 / (start + sqrt(fma(start, start, 4.0))), 0.5 * width)
        rate = start + touch
        decay = maximum(rate * width, 2.0**-60)
        exponential = -log1p(open_uniform(offset_word) * expm1(-decay))
        flat = decay < 1.0
        offset = exponential * (1.0 / where(flat, decay, rate)) * where(flat, span, scale)
        miss = offset / scale - touch
        rejected = miss * miss > log_of_normal(open_uniform(test_word), -2.0)
        return where(rejected, REJECTED, clipped(where(mirrored, high - offset, low + offset)))

    def clipped(x: Lanes) -> Lanes:
        return maximum(minimum(x, high), low)

    # A scale of 0 takes neither branch.
    point = where(low < high, clipped(loc), math.nan).repeated(words(0)[0].width)
    spread = ~scale.equals(0.0)
    return (rarely(~wide & spread, from_bound, rarely(wide & spread, from_normals, point)),)


def keep_inside(x: Lanes, _loc: Lanes, _scale: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """Step a float32 that rounding took past a bound back inside, if a float32 lies there."""
    exact = x.to(F64)
    outside = (exact < low) | (exact > high)
    away_from_zero = (exact < low) ^ (x.bits() >= 1 << 31)
    stepped = where(away_from_zero, x.bits() + 1, x.bits() - 1).from_bits()
    return where(outside & (stepped.to(F64) >= low) & (stepped.to(F64) <= high), stepped, x)
