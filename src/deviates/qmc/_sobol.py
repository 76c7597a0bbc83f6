"""Sobol's sequence."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from deviates._arrays import Floats
from deviates._fill.threads import share
from deviates._noise import Noise, PointSequence
from deviates._scalars import whole_number
from deviates._stream.counters import derive
from deviates._stream.families import Family
from deviates.qmc._directions import BITS, MOST_DIMENSIONS, Words, table
from deviates.qmc._points import Points
from deviates.random import default_rng

POINTS = 1 << BITS
# Values in a tile, which becomes normals while it is still in the second cache.
_TILE = 1 << 15


class Sobol(PointSequence):
    """Sobol's low-discrepancy sequence, with Joe and Kuo's direction numbers and 52-bit points.

    It can stand in for `rng` in `MultivariateNormal.sample`, `InverseTransform.sample`, the
    path samplers of `processes` and `sde`, if `d` is the count of noises in one sample. Blocks of
    a sequence are strongly correlated row by row, so those refuse a sequence that has been used:
    `split` gives independent inputs, and setting `position` allows more of the same one.

    Points are most even in counts that are powers of two.

    Parameters
    ----------
    d : int
        Dimensions, from 1 to 21,201.
    seed : optional
        What SciPy calls `rng`: whatever `default_rng` takes. A generator moves on by one
        position, and lends its threads.
    scramble : bool
        Randomise the points by a linear scramble and a digital shift, which keeps them even and
        makes each one uniform. Without it they are those of SciPy's `Sobol(scramble=False)`.

    Examples
    --------
    >>> Sobol(2, scramble=False).random(3)
    array([[0.  , 0.  ],
           [0.5 , 0.5 ],
           [0.75, 0.25]])
    >>> z = Sobol(3, seed=1).standard_normal(2**14)
    >>> z.std(axis=0).round(3)
    array([1., 1., 1.])
    """

    def __init__(self, d: int, seed: Any = None, *, scramble: bool = True) -> None:
        self._dimensions = range(counted("d", d, 1, MOST_DIMENSIONS))
        rng = default_rng(seed)
        self._stream = rng._take_stream(Family.SIMULATION) if scramble else None
        self._threads, self._position, self._used = rng.threads, 0, False
        self._table: Words | None = None

    @property
    def d(self) -> int:
        """The count of coordinates in a point."""
        return len(self._dimensions)

    @property
    def position(self) -> int:
        """The number of the next point, up to 2^52. Setting it is free, and allows another use."""
        return self._position

    @position.setter
    def position(self, position: int) -> None:
        self._position, self._used = counted("position", position, 0, POINTS), False

    def random(self, n: int) -> Floats:
        """The next `n` points, of shape (n, d): multiples of 2^-52 in [0, 1)."""
        return self._draw(n, Points.corners)

    def standard_normal(self, n: int, *, method: str = "inverse") -> Floats:
        """The next `n` points as standard normals, of shape (n, d).

        Each coordinate is moved to the middle of its cell of 2^-52, so even a 0 is finite.

        Parameters
        ----------
        n : int
        method : {"inverse", "box-muller"}
            Inversion maps each coordinate alone. Box-Muller maps coordinates 0 and 1 to a radius
            and an angle, and so on, and inverts the last if `d` is odd.
        """
        return self._draw(n, normal_writer(method))

    def split(self, *widths: int) -> tuple[Self, ...]:
        """Sequences on consecutive, disjoint dimensions of this one, for independent inputs.

        Each starts at this one's position, and this one then counts as used. The first
        dimensions are the most even, so give them to the input that matters most.

        Examples
        --------
        >>> prices, rates = Sobol(5, seed=1).split(3, 2)
        >>> prices.d, rates.d
        (3, 2)
        """
        sizes = [counted("each width", width, 1, MOST_DIMENSIONS) for width in widths]
        if not 0 < sum(sizes) <= self.d:
            raise ValueError(
                f"split takes one or more widths that add up to at most d={self.d}, got {widths}"
            )
        self._require_unused()
        parts = tuple(copy.copy(self) for _ in sizes)
        for part, (start, end) in zip(parts, pairwise(accumulate(sizes, initial=0)), strict=True):
            part._dimensions = self._dimensions[start:end]
        self._used = True
        return parts

    def __getstate__(self) -> dict[str, Any]:
        """Pickles are stored data, so they hold only what defines the sequence."""
        return {
            "dimensions": self._dimensions,
            "stream": self._stream,
            "threads": self._threads,
            "position": self._position,
            "used": self._used,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._dimensions, self._stream = state["dimensions"], state["stream"]
        self._threads, self._table = state["threads"], None
        self._position, self._used = state["position"], state["used"]

    def __repr__(self) -> str:
        return f"<Sobol with d={self.d}, scramble={bool(self._stream)}, position={self._position}>"

    def _draw(self, n: int, write: Callable[[Points, int, Floats], None]) -> Floats:
        n, d = self._fitting(whole_number("n", n)), len(self._dimensions)
        result = np.empty((n, d))
        if n * d <= _TILE:
            write(self._advance(n), 0, result)
        else:
            _write_tiles(partial(write, self._advance(n)), result, self._threads)
        return result

    def _reserve(self, rows: int, replicates: int | None = None) -> list[Noise]:
        self._require_unused()
        if replicates is None:
            return [self._advance(self._fitting(rows))]
        return list(self._replicates(rows, replicates))

    def _replicates(self, rows: int, count: int) -> Iterator[Points]:
        if (stream := self._stream) is None:
            raise ValueError("an error estimate needs a scrambled sequence; omit scramble=False")
        start = self._advance(self._fitting(rows)).start
        for number in range(count):
            scramble = derive(stream, Family.SUBSTREAM, number)
            words = table(self._dimensions, start + rows, scramble)
            yield Points(self.d, self._threads, words, start)

    def _fitting(self, n: int) -> int:
        if self._position + n > POINTS:
            raise ValueError(
                f"{n} points from position {self._position} pass the end of the sequence, at "
                f"2**{BITS}; ask for fewer, or set a lower position"
            )
        return n

    def _advance(self, n: int) -> Points:
        start = self._position
        self._position, self._used = start + n, self._used or n > 0
        if (words := self._table) is None or start + n > 1 << len(words) - 1:
            words = self._table = table(self._dimensions, start + n, self._stream)
        return Points(len(self._dimensions), self._threads, words, start)

    def _require_unused(self) -> None:
        if self._used:
            raise ValueError(
                "this Sobol sequence has been used, and its next points are strongly correlated "
                "with those, row by row. For independent inputs, make one sequence with all their "
                "dimensions and split it. For more of the same input, set its position first: "
                "sobol.position = sobol.position"
            )


def _write_tiles(write: Callable[[int, Floats], None], out: Floats, threads: int | None) -> None:
    step = max(8, _TILE // out.shape[1])

    def work(numbers: Iterator[int]) -> None:
        for first in (step * number for number in numbers):
            write(first, out[first : first + step])

    share(work, -(-len(out) // step), threads)


def counted(name: str, value: int, least: int, most: int) -> int:
    """`value` as an integer from `least` to `most`."""
    if (count := whole_number(name, value, least)) > most:
        limit = f"2**{BITS}" if most == POINTS else most
        raise ValueError(f"{name} must be from {least} to {limit}, got {count}")
    return count


def normal_writer(method: str) -> Callable[[Points, int, Floats], None]:
    """The method of `Points` that makes normals in the named way."""
    if method in ("polar", "ziggurat"):
        raise ValueError(
            f"method={method!r} uses a varying count of uniforms for each normal, which would "
            "move coordinates between dimensions and undo their evenness; "
            "use 'inverse' or 'box-muller'"
        )
    if method not in ("inverse", "box-muller"):
        raise ValueError(f"method must be 'inverse' or 'box-muller', got {method!r}")
    return Points.normals if method == "inverse" else Points.box_muller_normals
