"""Filling any array in logical C order: any strides, broadcast parameters, on threads."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from deviates._fill.kernels import POSITION, Cursor, array_kernel, claim_kernel
from deviates._fill.laws import Law
from deviates._fill.threads import share, thread_count

Parameter: TypeAlias = float | NDArray[Any]

# Up to here a draw is over before a second thread wakes.
ONE_CALL = 1 << 17
# Values in a piece that passes through buffers, which then stay in the second cache.
BUFFERED_PIECE = 1 << 15
# Values in the largest piece. Ctrl-C is seen between pieces.
LARGEST_PIECE = 1 << 21


def fill(
    law: Law,
    cursor: Cursor,
    out: NDArray[Any],
    parameters: tuple[Parameter, ...] = (),
    threads: int | None = None,
) -> None:
    """Write the next `out.size` values of the cursor's stream to `out`.

    `out` is a writable float16, float32 or float64 array, and the parameters are floats or real
    arrays that broadcast to it.
    """
    count, direct = out.size, out.flags.c_contiguous
    arrays = tuple([not isinstance(p, float) for p in parameters])
    kernel = array_kernel(law, out.itemsize < 8, arrays, half=out.itemsize == 2)
    if count <= (ONE_CALL if direct and True not in arrays else BUFFERED_PIECE):
        target = out if direct else np.empty(out.shape, out.dtype)
        kernel(cursor, target, count, tuple([_spread(p, out) for p in parameters]))
        if not direct:
            out[...] = target
        return

    sources = [p if isinstance(p, float) else _unshared(p, out) for p in parameters]
    piece = BUFFERED_PIECE
    if direct and all(isinstance(p, float) or _is_ready(p) for p in sources):
        out, sources = out.ravel(), [p if isinstance(p, float) else p.ravel() for p in sources]
        piece = min(max(count // (8 * thread_count(threads)), ONE_CALL // 2), LARGEST_PIECE)
    slabs = _Slabs(out.shape, piece)
    start, name = claim_kernel()(cursor, count), cursor.copy()

    def work(numbers: Iterator[int]) -> None:
        own = name.copy()
        stages = [None if isinstance(p, float) else _Stage(p) for p in sources]
        buffer = np.empty(0 if direct else piece, out.dtype)
        for number in numbers:
            offset, index = slabs[number]
            slab, own[POSITION] = out[index], start + offset
            given = tuple(s[index] if s else p for s, p in zip(stages, sources, strict=True))
            kernel(own, slab if direct else buffer, slab.size, given)
            if not direct:
                slab[...] = buffer[: slab.size].reshape(slab.shape)

    share(work, slabs.count, threads if count > ONE_CALL else 1)


def _is_ready(parameter: NDArray[Any]) -> bool:
    return parameter.dtype == np.float64 and parameter.flags.c_contiguous


def _spread(parameter: Parameter, out: NDArray[Any]) -> Parameter:
    """A float as it is, or a fresh float64 array of the shape of `out`."""
    if isinstance(parameter, float):
        return parameter
    spread = np.empty(out.shape)
    spread[...] = parameter
    return spread


def _unshared(parameter: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
    """The parameter in the shape of `out`, copied if filling could change it before it is read."""
    in_step = parameter.__array_interface__ == out.__array_interface__
    if not in_step and np.may_share_memory(parameter, out):
        parameter = parameter.copy()
    return np.broadcast_to(parameter, out.shape)


class _Slabs:
    """Cuts a shape into boxes of at most `limit` elements, each consecutive in C order."""

    def __init__(self, shape: tuple[int, ...], limit: int) -> None:
        axis = next(i for i in range(len(shape)) if math.prod(shape[i + 1 :]) <= limit)
        self.leading, self.length = shape[:axis], shape[axis]
        self.row = math.prod(shape[axis + 1 :])
        self.rows = limit // self.row
        self.cuts = -(-self.length // self.rows)
        self.count = math.prod(self.leading) * self.cuts

    def __getitem__(self, number: int) -> tuple[int, tuple[Any, ...]]:
        """The offset of a box's first element, and the index that selects the box."""
        outer, cut = divmod(number, self.cuts)
        first = cut * self.rows
        leading = np.unravel_index(outer, self.leading) if self.leading else ()
        return (outer * self.length + first) * self.row, (*leading, slice(first, first + self.rows))


class _Stage:
    """Gives slabs of a parameter as contiguous float64."""

    def __init__(self, source: NDArray[Any]) -> None:
        self.source, self.ready = source, source
        self.held: object = None

    def __getitem__(self, index: tuple[Any, ...]) -> NDArray[np.float64]:
        slab = self.source[index]
        # A parameter that is broadcast over the leading axes gives the same view again and again.
        if (view := slab.__array_interface__) != self.held:
            self.ready, self.held = np.ascontiguousarray(slab, np.float64), view
        return self.ready
