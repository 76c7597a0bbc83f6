"""The value at one position, computed on one lane."""

from functools import cache
from typing import Any

from numba import njit, types

from deviates._fill.laws import Law
from deviates._lanes import Lanes, compiled, pick
from deviates._samplers import REJECTED
from deviates._stream.counters import ATTEMPTS


@cache
def picker(law: Law, single: bool = False) -> Any:
    """The `@njit` function `value_at(stream, position, parameters)` of a law.

    `stream` is two uint64, `position` is an int64, and the parameters are a tuple of float64.
    It is inlined where it is called, and checks nothing.
    """
    per_block, rejects = law.per_block(single), law.rejects

    @compiled(types.float32 if single and law.native32 else types.float64)
    def attempt_at(
        stream: tuple[Lanes, Lanes], position: Lanes, attempt: Lanes, parameters: tuple[Lanes, ...]
    ) -> Lanes:
        index = position >> (per_block.bit_length() - 1)
        values = law.standard(single, stream, index, parameters[: law.shapes], attempt)
        return pick(values, position & (per_block - 1))

    @compiled(types.float32 if single else types.float64)
    def finished(value: Lanes, parameters: tuple[Lanes, ...]) -> Lanes:
        return law.finished(single, value, parameters)

    def value_at(stream: Any, position: int, parameters: Any) -> Any:
        attempt = 0
        while True:
            value = attempt_at(stream, position, attempt, parameters)
            attempt += 1
            if not rejects or value != REJECTED or attempt == ATTEMPTS:
                return finished(value, parameters)

    return njit(value_at, inline="always", fastmath=False)
