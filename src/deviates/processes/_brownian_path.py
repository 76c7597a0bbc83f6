"""One Brownian path that can be read at any time, with nothing stored."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from deviates._arrays import real_array
from deviates._fill.kernels import KEY, SALT, entry_point, new_cursor, stream_of
from deviates._fill.laws import STANDARD_NORMAL
from deviates._lanes import Lanes, Memory, compiled, interleave, lane_numbers, minimum, where
from deviates._lanes.memory import lookup
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch
from deviates._noise import Source, for_unbounded
from deviates._stream.counters import derive
from deviates._stream.families import Family
from deviates.processes._arguments import number
from deviates.random._arguments import Size, as_shape

# The straight line to the end of the path, and 63 levels of bisection.
_TERMS = 64
# Values in a piece of a large query: a few milliseconds.
_PIECE = 1 << 14


class BrownianPath:
    """Standard Brownian motion on [t0, t1] with W(t0) = 0, as a function of time.

    `w(t)` depends on the seed and `t` alone, so queries may come in any order and from any
    thread, and an adaptive solver can reject a step and look again. Memory is constant. The path
    is resolved to 2^-63 of the interval, which is finer than floats can divide most of it.

    Parameters
    ----------
    t0, t1 : float
    shape : int or tuple of ints
        The shape of W at one time. Its elements are independent.
    rng : generator or seed
        A generator moves on by one position.

    Examples
    --------
    >>> w = BrownianPath(0, 1, rng=7)
    >>> late, early = w(0.9), w(0.1)
    >>> w([0, 0.1, 0.9]).tolist() == [0, early, late]
    True
    """

    def __init__(self, t0: float, t1: float, shape: Size = (), *, rng: Source) -> None:
        self._t0, self._t1 = number("t0", t0), number("t1", t1)
        if not 0 < self._t1 - self._t0 < math.inf:
            raise ValueError(f"t1 must be above t0 by a finite amount, got t0={t0} and t1={t1}")
        self._shape = () if shape is None else as_shape(shape)
        self._size = math.prod(self._shape)
        otherwise = ", or use brownian(..., construction='bridge')"
        self._name = new_cursor(for_unbounded(rng, "BrownianPath", otherwise))

    def __call__(self, t: ArrayLike) -> Any:
        """W(t), with the axes of `t` and then those of `shape`. A float if there are none."""
        t0, t1, size = self._t0, self._t1, self._size
        if isinstance(t, float) and t0 <= t <= t1:
            result = np.empty(self._shape)
            _kernel()(self._name, np.array(t), 1, t0, t1, size, result)
            return result if self._shape else result.item()

        given = real_array("t", t)
        times = np.ascontiguousarray(given, np.float64).ravel()
        if not t0 <= times.min(initial=t0) <= times.max(initial=t1) <= t1:
            inside = (t0 <= times) & (times <= t1)
            raise ValueError(f"t must be from t0={t0} to t1={t1}, got {times[inside.argmin()]}")
        result, step = np.empty((len(times), size)), max(1, _PIECE // max(1, size))
        for first in range(0, len(times), step):
            some = times[first : first + step]
            _kernel()(self._name, some, len(some), t0, t1, size, result[first:])
        shape = given.shape + self._shape
        return result.reshape(shape) if shape else result.item()

    def __getstate__(self) -> dict[str, Any]:
        """Pickles are stored data, so they hold only what defines the path."""
        return {"span": (self._t0, self._t1), "shape": self._shape, "stream": stream_of(self._name)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        (self._t0, self._t1), self._shape = state["span"], state["shape"]
        self._size, self._name = math.prod(self._shape), new_cursor(state["stream"])

    def __repr__(self) -> str:
        return f"<BrownianPath on [{self._t0}, {self._t1}] with shape={self._shape}>"


@cache
def _kernel() -> Callable[..., None]:
    """Levy's construction: W is a sum of tents, one from each level, with normal heights.

    No level waits on another, so each has a lane. The tents are numbered as in a binary heap,
    and that number is the index of a block, whose two normals serve two elements of W.
    """
    law, new_terms = STANDARD_NORMAL["box-muller"], scratch(types.float64, 2 * _TERMS)
    heights = np.sqrt(np.ldexp(1.0, np.append(0, -np.arange(_TERMS - 1)))) * 2.0**-64
    heights[0] = 2.0**-63

    @compiled(types.UniTuple(types.float64, 2))
    def pair_at(
        stream: tuple[Lanes, Lanes], pair: Lanes, place: Lanes, terms: Memory
    ) -> tuple[Lanes, Lanes]:
        """`place` counts 2^-63 of the unit interval."""
        term = lane_numbers(place, _TERMS)
        tent = ((place | (1 << 63)) >> (63 - term)) >> 1
        across = place << term
        rise = where(term.equals(0), place, minimum(across, 0 - across))
        weight = rise.to_float() * lookup(heights, term)
        normals = law.standard(False, derive(stream, Family.SUBSTREAM, pair), tent, ())
        zero, sums = place.constant(0), interleave(weight, weight) * normals
        while sums.width > 2:
            terms.store(zero, sums)
            half = sums.width // 2
            sums = terms.load(zero, half) + terms.load(zero + half, half)
        terms.store(zero, sums)
        return terms[0], terms[1]

    def evaluate(
        name: Any, times: Any, count: int, t0: float, t1: float, size: int, out: Any
    ) -> None:
        token = release_gil(count * size >= 64)
        stream, terms, scale = (name[KEY], name[SALT]), new_terms(), math.sqrt(t1 - t0)
        for i in range(count):
            place = np.uint64((times[i] - t0) / (t1 - t0) * 2.0**63)
            for j in range(0, size, 2):
                first, second = pair_at(stream, j // 2, place, terms)
                out[i * size + j] = scale * first + 0.0  # No -0 at the start.
                if j + 1 < size:
                    out[i * size + j + 1] = scale * second + 0.0
        retake_gil(token)

    floats, count, real = ArrayData(types.float64), types.int64, types.float64
    kernel: Callable[..., None] = entry_point(
        evaluate, ArrayData(types.uint64), floats, count, real, real, count, floats
    )
    return kernel
