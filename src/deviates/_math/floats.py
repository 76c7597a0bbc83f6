"""The layout of IEEE floats, and the small operations that the other functions share."""

import struct
from collections.abc import Callable, Sequence
from typing import TypeAlias

from deviates._lanes import Lanes, Operand, fma, rarely

FRACTION_BITS = {64: 52, 32: 23}
EXPONENT_BIAS = {64: 1023, 32: 127}

Formula: TypeAlias = Callable[[Lanes], Lanes]
# A way to emit `where(condition, formula(x), usual)` for a condition that seldom holds.
Seldom: TypeAlias = Callable[[Lanes, Formula, Lanes, Lanes], Lanes]


def by_branch(condition: Lanes, formula: Formula, x: Lanes, usual: Lanes) -> Lanes:
    """The plain `Seldom`."""
    return rarely(condition, lambda: formula(x), usual)


def encoding(number: float, size: int) -> int:
    """The bits of `number` as a float of `size` bits."""
    return int.from_bytes(struct.pack(">d" if size == 64 else ">f", number))


def flip_sign(x: Lanes, word: Lanes) -> Lanes:
    """-x where the top bit of `word` is set, and x elsewhere."""
    return (x.bits() ^ (word & (1 << (word.size - 1)))).from_bits()


def polynomial(coefficients: Sequence[Operand], x: Lanes) -> Lanes:
    """Horner's rule. The highest power comes first."""
    total = fma(x, coefficients[0], coefficients[1])
    for coefficient in coefficients[2:]:
        total = fma(total, x, coefficient)
    return total
