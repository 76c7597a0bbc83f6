"""What a generator is apart from its laws: a place in a stream, and the ways to draw and branch."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numba import types
from numpy import empty, ndarray
from numpy.typing import DTypeLike, NDArray

from deviates._fill.arrays import BUFFERED_PIECE, ONE_CALL
from deviates._fill.kernels import branch_kernel
from deviates._fill.laws import Law
from deviates._scalars import whole_number
from deviates._stream.counters import Stream
from deviates._stream.families import Family
from deviates.random._arguments import Size
from deviates.random._draw import draw
from deviates.random.bit_generator import PhiloxPCG64

MOST_THREADS = 4096


class BaseGenerator(np.random.Generator):
    def __init__(self, bit_generator: PhiloxPCG64, threads: int | None = None) -> None:
        if not isinstance(bit_generator, PhiloxPCG64):
            # NumPy's kind of error for a class that should have been called.
            raise (ValueError if isinstance(bit_generator, type) else TypeError)(
                f"bit_generator must be an instance of PhiloxPCG64, got {bit_generator!r}; "
                "deviates.default_rng takes any seed or generator"
            )
        if threads is not None and (threads := whole_number("threads", threads, 1)) > MOST_THREADS:
            raise ValueError(f"threads must be at most {MOST_THREADS}, got {threads}")
        super().__init__(bit_generator)
        self._bits, self._cursor = bit_generator, bit_generator._cursor
        self._threads = threads

    @property
    def method(self) -> str:
        """How `standard_normal`, `normal` and `multivariate_normal` make their normals."""
        return self._bits.method

    @property
    def threads(self) -> int | None:
        """Threads for large draws. None means `OMP_NUM_THREADS`, or else every usable core."""
        return self._threads

    @property
    def position(self) -> int:
        """How many values our samplers have drawn. Set it to skip anywhere below 2^63 at no cost.

        Setting it also reseeds the methods that stay NumPy's, from the stream and the position.

        Examples
        --------
        >>> import deviates
        >>> rng = deviates.default_rng(1)
        >>> last = rng.standard_normal(1000)[-1]
        >>> rng.position = 999
        >>> bool(rng.standard_normal() == last)
        True
        """
        return self._bits.position

    @position.setter
    def position(self, position: int) -> None:
        self._bits.position = position

    def spawn(self, n_children: int) -> list[Self]:  # type: ignore[override]
        """Independent generators with the same `method` and `threads`."""
        return [type(self)(bits, self._threads) for bits in self._bits.spawn(n_children)]

    def take_key(self) -> tuple[int, int]:
        """Take one position, and return the key of a fresh stream for `deviates.jit`.

        A key is two int64 and holds no state, so `prange` loops and GPU threads can share it.
        """
        return branch_kernel(Family.TAKE_KEY, types.int64)(self._cursor)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bits, self._threads)

    def __repr__(self) -> str:
        return f"deviates.Generator(method={self.method!r}, position={self.position})"

    __str__ = __repr__

    def _take_stream(self, family: Family) -> Stream:
        """Take one position, and derive from it a stream that nothing else uses."""
        return branch_kernel(family)(self._cursor)

    def _draw(
        self,
        law: Law,
        parameters: tuple[Any, ...],
        size: Size,
        dtype: DTypeLike | None,
        out: NDArray[Any] | None,
    ) -> Any:
        """Small plain draws go straight to a kernel, which raises before it acts on any other."""
        try:
            if out is None:
                if size is None:
                    return law.scalar_kernels[dtype](self._cursor, parameters)
                kernel, result = law.array_kernels[dtype], empty(size, dtype)
                if (count := result.size) <= ONE_CALL:
                    kernel(self._cursor, result, count, parameters)
                    return result
                del result
            elif (
                type(out) is ndarray
                and size is None
                and (dtype is None or out.dtype == dtype)
                and (count := out.size) <= ONE_CALL
            ):
                kernel, flags = law.array_kernels[out.dtype], out.flags
                if flags.carray:
                    kernel(self._cursor, out, count, parameters)
                    return out
                if flags.writeable and count <= BUFFERED_PIECE:
                    kernel(self._cursor, result := empty(out.shape, out.dtype), count, parameters)
                    out[...] = result
                    return out
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        return draw(law, self._cursor, parameters, size, dtype, out, self._threads)
