"""What a generator and a Sobol sequence both offer: a table of noise, with random access.

A row holds the d noises of one sample or path. Check every other argument, then reserve the rows
with one of the functions here, and read them in any order, in any pieces, on any threads:

>>> import numpy as np
>>> noise = for_paths(42, d=252, rows=10_000)
>>> tile = np.empty((16, 252))
>>> noise.normals(32, tile)  # Rows 32 to 47.
"""

from abc import ABC, abstractmethod
from typing import Any, TypeAlias

from deviates._stream.counters import POSITIONS, Stream
from deviates._stream.families import Family
from deviates.random import Generator, default_rng
from deviates.random._rows import Noise as Noise
from deviates.random._rows import StreamNoise as StreamNoise
from deviates.random._rows import next_rows

# Whatever `default_rng` takes, or a `PointSequence`.
Source: TypeAlias = Any


class PointSequence(ABC):
    """A low-discrepancy sequence, as the samplers see it. One point is one row of noise."""

    @property
    @abstractmethod
    def d(self) -> int:
        """The count of coordinates in a point."""

    @abstractmethod
    def _reserve(self, rows: int, replicates: int | None = None) -> list[Noise]:
        """Move on by `rows` points and give them, or `replicates` fresh scramblings of them.

        Raises if the sequence has been used since its position was last set.
        """


def for_paths(rng: Source, d: int, rows: int) -> Noise:
    """The noise of a many-path simulation, where noise k is step * components + component.

    A generator moves on by one position, and gives a `StreamNoise` of Box-Muller normals on a
    sub-stream, with `start` 0. A sequence moves on by `rows`; it must be unused, and of `d`
    dimensions.
    """
    if (generator := _generator(rng)) is None:
        return _matching(rng, d, "path")._reserve(rows)[0]
    if rows * d >= POSITIONS:
        raise ValueError(f"{rows} paths of {d} noises each pass the stream's 2**63; ask for fewer")
    return StreamNoise(d, generator._threads, generator._take_stream(Family.SIMULATION))


def for_samples(rng: Source, d: int, rows: int) -> Noise:
    """The noise of `rows` draws from a distribution. A sequence acts as in `for_paths`.

    A generator moves on by `rows * d`, so that drawing in chunks equals drawing at once.
    """
    if (generator := _generator(rng)) is None:
        return _matching(rng, d, "sample")._reserve(rows)[0]
    return next_rows(generator, d, rows)


def for_replicates(sequence: PointSequence, d: int, rows: int, replicates: int) -> list[Noise]:
    """Independent scramblings of a sequence's next `rows` points, which must be scrambled.

    The spread of the replicates' means gives a quasi-Monte Carlo estimate its standard error.
    """
    return _matching(sequence, d, "path")._reserve(rows, replicates)


def for_unbounded(rng: Source, user: str, otherwise: str = "") -> Stream:
    """A stream for a `user` that has no fixed count of noises. A generator moves on by one."""
    if (generator := _generator(rng)) is None:
        raise TypeError(
            f"{user} has no fixed count of noises, so rng cannot be a Sobol sequence; "
            f"pass a generator{otherwise}"
        )
    return generator._take_stream(Family.SIMULATION)


def _generator(rng: Source) -> Generator | None:
    """The generator that `rng` stands for, or None if it is a sequence."""
    if type(rng) is Generator:
        return rng
    if hasattr(rng, "fast_forward"):  # SciPy's engines, known without importing scipy.stats.
        raise TypeError(f"rng is SciPy's {type(rng).__name__}; pass a deviates.qmc.Sobol instead")
    return None if isinstance(rng, PointSequence) else default_rng(rng)


def _matching(sequence: PointSequence, d: int, row: str) -> PointSequence:
    if sequence.d != d:
        raise ValueError(
            f"one {row} takes {d} noises, but the Sobol sequence has d={sequence.d}; "
            f"make it with Sobol({d}), or cut that many dimensions from a wider one with split"
        )
    return sequence
