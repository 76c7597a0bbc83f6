"""Counts as people type them."""

from decimal import Decimal, InvalidOperation

from deviates._stream.counters import POSITIONS


def parse_count(text: str) -> int:
    """1000, 1_000 or 1e3, read exactly."""
    try:
        count = Decimal(text)
        if 0 <= count < POSITIONS and count == int(count):
            return int(count)
    except InvalidOperation:
        pass
    raise ValueError(f"a count is a whole number from 0 to 9e18, like 1000 or 1e9; got {text!r}")
