"""Noise as a table with random access, whose rows are samples or paths."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from deviates._arrays import Floats
from deviates._fill.kernels import array_kernel, claim_kernel, new_cursor, stream_of
from deviates._fill.laws import RANDOM, STANDARD_NORMAL, Law
from deviates._lanes import maximum
from deviates._stream.counters import Stream
from deviates.random._base import BaseGenerator

# What a uniform of 0 stands for: the middle of the first step.
LEAST_UNIFORM = 2.0**-54
_OPEN_UNIFORM = replace(RANDOM, finish=lambda u: maximum(u, LEAST_UNIFORM))


class Noise(ABC):
    """Reserved rows of `d` noises each. Reading changes nothing, and releases the GIL.

    `out` is a C-contiguous float64 array of shape (n, m), and that is not checked. It receives
    columns [column, column + m) of rows [first, first + n).
    """

    d: int
    # For `_fill.threads.share`.
    threads: int | None

    @abstractmethod
    def normals(self, first: int, out: Floats, column: int = 0) -> None:
        """Write standard normals, all finite."""

    @abstractmethod
    def uniforms(self, first: int, out: Floats, column: int = 0) -> None:
        """Write uniforms that are strictly between 0 and 1."""

    def flat_normals(self, start: int, out: Floats) -> None:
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

    def normals(self, first: int, out: Floats, column: int = 0) -> None:
        self._read(self.normal, self.start + first * self.d + column, out)

    def uniforms(self, first: int, out: Floats, column: int = 0) -> None:
        self._read(_OPEN_UNIFORM, self.start + first * self.d + column, out)

    def _read(self, law: Law, position: int, out: Floats) -> None:
        kernel = array_kernel(law, False)
        for run in (out,) if out.shape[1] == self.d else out:
            kernel(new_cursor(self.stream, position), run, run.size, ())
            position += self.d


def next_rows(rng: BaseGenerator, d: int, rows: int) -> StreamNoise:
    """Move on by `rows * d`, and give what `standard_normal` or `random` would have."""
    stream, start = stream_of(rng._cursor), claim_kernel()(rng._cursor, rows * d)
    return StreamNoise(d, rng._threads, stream, start, rng._bits._standard_normal)
