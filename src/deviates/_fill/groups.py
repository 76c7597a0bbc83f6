"""What the loops over runs share: a group of consecutive blocks, one to a lane."""

from typing import TypeAlias

from numba import njit

from deviates._fill.laws import Law
from deviates._lanes import Lanes, Memory, lane_numbers

Stream: TypeAlias = tuple[Lanes, Lanes]
Parameters: TypeAlias = tuple[Lanes | Memory, ...]

inlined = njit(inline="always", fastmath=False)


def load(parameters: Parameters, offset: Lanes, width: int, count: Lanes) -> tuple[Lanes, ...]:
    return tuple(p.load(offset, width, count) if isinstance(p, Memory) else p for p in parameters)


def elements(parameters: Parameters, index: Lanes) -> tuple[Lanes, ...]:
    return tuple(p[index] if isinstance(p, Memory) else p for p in parameters)


def first_attempt(
    law: Law,
    single: bool,
    stream: Stream,
    first: Lanes,
    width: int,
    shapes: tuple[Lanes, ...],
    slot_zero: tuple[Lanes, Lanes] | None = None,
) -> Lanes:
    """The blocks from `first` on. It is a multiple of `width`, so no index carries."""
    index = first | lane_numbers(first, width)
    return law.standard(single, stream, index, shapes, 0, first >> 32, slot_zero)
