"""Checking the single numbers that set up a simulation."""

import math
import operator
from typing import Any


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """An integer of at least `least`, below 2^63. A whole float such as 1e6 will do."""
    try:
        whole = isinstance(value, float) and value.is_integer()
        number = int(value) if whole else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, got {value!r}") from None
    if not least <= number < 1 << 63:
        raise ValueError(f"{name} must be at least {least} and below 2**63, got {value}")
    return number


def magnitude(name: str, value: Any, *, zero: bool = False) -> float:
    """A finite float above 0, or one that is not negative if `zero` is allowed."""
    try:
        finite = math.isfinite(value)
    except TypeError:
        raise TypeError(f"{name} must be one real number, got {value!r}") from None
    if not (finite and (value > 0 or (zero and value == 0))):
        need = "not negative" if zero else "above 0"
        raise ValueError(f"{name} must be finite and {need}, got {value}")
    return float(value)
