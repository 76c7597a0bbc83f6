"""What a generator and a Sobol sequence both offer: a table of noise, with random access.

A row holds the d noises of one sample or path. Check every other argument, then reserve the rows
with one of the functions here, and read them in any order, in any pieces, on any threads:

>>> noise = for_paths(42, d=252, rows=10_000)
>>> tile = np.empty((16, 252))
>>> noise.normals(32, tile)  # Rows 32 to 47.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deviates._fill.kernels import array_kernel, claim_kernel, new_cursor, stream_of
from deviates._fill.laws import RANDOM, STANDARD_NORMAL, Law
from deviates._lanes import maximum
from deviates._stream.counters import POSITIONS, Stream
from deviates._stream.families import Family
from deviates.random import Generator, default_rng

# Whatever `default_rng` takes, or a `PointSequence`.
Source: TypeAlias = Any

_OPEN_UNIFORM = replace(RANDOM, finish=lambda u: maximum(u, 2.0**-54))


class Noise(ABC):
    """Reserved rows of `d` noises each. Reading changes nothing, and releases the GIL.

    `out` is a C-contiguous float64 array of shape (n, m), and that is not checked. It receives
    columns [column, column + m) of rows [first, first + n).
    """

    d: int
    # For `_fill.threads.share`.
    threads: int | None

    @abstractmethod
    def normals(self, first: int, out: NDArray[np.float64], column: int = 0) -> None:
        """Write standard normals, all finite."""

    @abstractmethod
    def uniforms(self, first: int, out: NDArray[np.float64], column: int = 0) -> None:
        """Write uniforms that are strictly between 0 and 1."""

    def flat_normals(self, start: int, out: NDArray[np.float64]) -> None:
        """Write to a 1-D array the normals from number `start` on, counting row after row."""
        while len(out):
            row, column = divmod(start, self.d)
            width = min(self.d - column, len(out))
            count = width if column else len(out) // width * width
            self.normals(row, out[:count].reshape(-1, width), column)
            start, out = start + count, out[count:]


@dataclass
class StreamNoise(Noise):
    """Noise k of row p is the stream's value at position `start` + p d + k."""

    d: int
    threads: int | None
    stream: Stream
    start: int = 0
    normal: Law = STANDARD_NORMAL["box-muller"]

    def normals(self, first: int, out: NDArray[np.float64], column: int = 0) -> None:
        self._read(self.normal, first, out, column)

    def uniforms(self, first: int, out: NDArray[np.float64], column: int = 0) -> None:
        self._read(_OPEN_UNIFORM, first, out, column)

    def _read(self, law: Law, first: int, out: NDArray[np.float64], column: int) -> None:
        kernel, position = array_kernel(law, False), self.start + first * self.d + column
        for number, run in enumerate([out] if out.shape[1] == self.d else out):
            kernel(new_cursor(self.stream, position + number * self.d), run, run.size, ())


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
    if isinstance(rng, PointSequence):
        return _matching(rng, d, "path")._reserve(rows)[0]
    if rows * d >= POSITIONS:
        raise ValueError(f"{rows} paths of {d} noises each pass the stream's 2**63; ask for fewer")
    rng = _generator(rng)
    return StreamNoise(d, rng.threads, rng._take_stream(Family.SIMULATION))


def for_samples(rng: Source, d: int, rows: int) -> Noise:
    """The noise of `rows` draws from a distribution. A sequence acts as in `for_paths`.

    A generator moves on by `rows * d`, and gives what its `standard_normal` or `random` would
    have (but 2^-54 for a uniform of 0), so that drawing in chunks equals drawing at once.
    """
    if isinstance(rng, PointSequence):
        return _matching(rng, d, "sample")._reserve(rows)[0]
    rng = _generator(rng)
    stream = stream_of(rng._cursor)
    start = claim_kernel()(rng._cursor, rows * d)
    return StreamNoise(d, rng.threads, stream, start, STANDARD_NORMAL[rng.method])


def for_replicates(sequence: PointSequence, d: int, rows: int, replicates: int) -> list[Noise]:
    """Independent scramblings of a sequence's next `rows` points, which must be scrambled.

    The spread of the replicates' means gives a quasi-Monte Carlo estimate its standard error.
    """
    return _matching(sequence, d, "path")._reserve(rows, replicates)


def _generator(rng: Any) -> Generator:
    if hasattr(rng, "fast_forward"):  # SciPy's engines, known without importing scipy.stats.
        raise TypeError(f"rng is SciPy's {type(rng).__name__}; pass a deviates.qmc.Sobol instead")
    return default_rng(rng)


def _matching(sequence: PointSequence, d: int, row: str) -> PointSequence:
    if sequence.d != d:
        raise ValueError(
            f"one {row} takes {d} noises, but the Sobol sequence has d={sequence.d}; "
            f"make it with Sobol({d}), or cut that many dimensions from a wider one with split"
        )
    return sequence
