"""A thermostat's noise: one position of the generator a step, however large the system.

Steps come in epochs of 2^20 positions. An epoch has a stream of its own for each shape of
system, and the step at offset s in the epoch takes that stream's values from s times the count
that a step needs. Steps thus lie end to end, and a system of three numbers is served in bulk too.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numba import njit, types

from deviates._compile import inner
from deviates._fill.kernels import claim_kernel, stream_of
from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._lanes.runtime import scratch
from deviates._stream.counters import Stream, derive
from deviates._stream.families import Family
from deviates.random import Generator

EPOCH = 1 << 20
# Values that are drawn together. They are used while still in the first cache.
TILE = 512

new_tile = scratch(types.float64, TILE)


class Bath:
    """The noise of the next `steps` steps, which this takes from the generator."""

    def __init__(self, rng: Generator, shape: tuple[int, ...], steps: int) -> None:
        self._system = *stream_of(rng._cursor), *shape
        self._position = claim_kernel()(rng._cursor, steps)

    def spans(self, steps: range) -> Iterator[tuple[range, tuple[Any, Any], int]]:
        """Cut at the ends of epochs: the steps, their stream, and the first one's offset."""
        while steps:
            epoch, offset = divmod(self._position + steps.start, EPOCH)
            yield steps[: EPOCH - offset], _epoch_stream(*self._system, epoch), offset
            steps = steps[EPOCH - offset :]


@lru_cache(64)
def _epoch_stream(key: int, salt: int, *labels: int) -> tuple[np.uint64, np.uint64]:
    stream: Stream = key, salt
    for label in labels:
        # Slot 0 belongs to the many-path simulations.
        stream = derive(stream, Family.SIMULATION, label, slot=1)
    return np.uint64(stream[0]), np.uint64(stream[1])


@cache
def reader(law: Law) -> Any:
    """The `@njit` function `read(stream, position, wanted, tile, stale)`.

    For reading a stream in order. It returns where the value at `position` is in the tile, and
    how many of the `wanted` values are there from that one on. `stale` marks the first read.
    """
    fill = filler(law, False)

    @inner
    def refill(stream: Any, position: int, tile: Any) -> None:
        fill(stream, position, tile, TILE, ())

    def read(stream: Any, position: int, wanted: int, tile: Any, stale: bool) -> Any:
        at = position & (TILE - 1)
        if stale or at == 0:
            refill(stream, position - at, tile)
        return at, min(wanted, TILE - at)

    return njit(read, inline="always")
