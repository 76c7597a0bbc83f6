"""What each law refuses. A rule is one expression, for lanes and for NumPy arrays alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Rule:
    """`broken` takes the named parameters. As in NumPy, most rules let NaN through.

    The finite values that a rule on one parameter allows must form an interval.
    """

    names: tuple[str, ...]
    broken: Callable[[Any], Any] | Callable[[Any, Any], Any]
    # What went wrong, in NumPy's words where it has any, and what is needed.
    fault: str
    need: str
    error: type[Exception] = ValueError


def not_negative(name: str) -> Rule:
    return Rule((name,), lambda x: x < 0.0, f"{name} < 0", f"{name} must be 0 or more")


def positive(name: str) -> Rule:
    return Rule((name,), lambda x: x <= 0.0, f"{name} <= 0", f"{name} must be above 0")


def fits_float32(name: str) -> Rule:
    """A parameter that rounded to infinity would spoil values that float32 can hold."""
    return Rule(
        (name,),
        lambda x: (abs(x) > _LARGEST_FLOAT32) & (abs(x) < math.inf),
        f"{name} overflows float32",
        f"{name} must be within 3.4e38 of 0, or the dtype float64",
        OverflowError,
    )


_LARGEST_FLOAT32 = 2.0**128 - 2.0**104
_BOUNDS = ("low", "high")
FINITE_RANGE = Rule(
    _BOUNDS,
    lambda low, high: ~(abs(high - low) < math.inf),
    "high - low range exceeds valid bounds",
    "high - low must be finite in the result's dtype",
    OverflowError,
)
ORDERED = Rule(_BOUNDS, lambda low, high: high < low, "high - low < 0", "low must not exceed high")
NOT_EMPTY = Rule(
    _BOUNDS,
    lambda low, high: high <= low,
    "low >= high",
    "low must be below high, and both are in data units",
)
