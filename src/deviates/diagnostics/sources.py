"""Arrays, generators, callables and iterators, all as blocks of one size."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._scalars import whole_number


class Sampler(Protocol):
    def standard_normal(self, size: int, /) -> ArrayLike: ...


Source: TypeAlias = ArrayLike | Sampler | Callable[[int], ArrayLike] | Iterator[ArrayLike]

# A few float64 blocks fit in the second-level cache. The size is even, so no pair is split.
BLOCK = 1 << 16
# How many values to take from a source that has no end.
DEFAULT_N = 10**8


class FromText(chain[NDArray[np.float64]]):
    """Arrays whose values were written in decimal, and so rounded."""


def blocks(
    source: Source, n: float | None = None, dtype: DTypeLike | None = None
) -> Iterator[NDArray[Any]]:
    """The first `n` values of `source`. A block is valid until the next one is asked for."""
    wanted = None if n is None else whole_number("n", n, 1)
    if dtype is not None and not isinstance(source, np.random.Generator):
        raise ValueError(f"dtype={dtype} is for a Generator; other sources have their own, omit it")
    if callable(draw := getattr(source, "standard_normal", source)):
        chunks = _drawn(draw, wanted or DEFAULT_N, dtype)
    elif isinstance(source, Iterator):
        chunks = (piece for chunk in source for piece in _pieces(_numbers(chunk)))
    else:
        chunks = _pieces(_numbers(source))
    return _regrouped(chunks if wanted is None else _first(chunks, wanted))


def _numbers(values: Any) -> NDArray[Any]:
    array = values.compressed() if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError(f"the values are {array.dtype}; test their real or imaginary parts")
    # A lone integer is more likely a seed than a sample.
    if array.dtype.kind not in ("fiu" if array.ndim else "f"):
        found = f"values of {array.dtype}" if array.ndim else f"{values!r:.60}"
        raise TypeError(
            f"source must be an array of numbers, a generator or a callable size -> array, "
            f"got {found}"
        )
    return array


def _drawn(draw: Any, n: int, dtype: DTypeLike | None) -> Iterator[NDArray[Any]]:
    options = {} if dtype is None else {"dtype": dtype}
    for start in range(0, n, BLOCK):
        size = min(BLOCK, n - start)
        values = _numbers(draw(size, **options))
        if values.size != size:
            raise ValueError(
                f"source({size}) must give {size} values, got {values.size}; "
                "if size is not its first argument, pass lambda size: source(size=size)"
            )
        yield values.reshape(-1)


def _pieces(array: NDArray[Any]) -> Iterator[Any]:
    return np.nditer(
        array, ("buffered", "external_loop", "zerosize_ok"), order="C", buffersize=BLOCK
    )


def _first(chunks: Iterable[NDArray[Any]], n: int) -> Iterator[NDArray[Any]]:
    left = n
    for chunk in chunks:
        yield chunk[:left]
        left -= chunk.size
        if left <= 0:
            return
    raise ValueError(f"n={n} is more than the {n - left} values that there are; omit n to use all")


def _regrouped(chunks: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any]]:
    """Whole blocks and then the rest, so that no result depends on how the values arrived."""
    buffer, held = None, 0
    for chunk in chunks:
        if not held and chunk.size == BLOCK:
            yield chunk
            continue
        if buffer is None or not held:
            buffer = np.empty(BLOCK, chunk.dtype)
        buffer = buffer.astype(np.result_type(buffer, chunk), copy=False)
        taken = min(chunk.size, BLOCK - held)
        buffer[held : held + taken] = chunk[:taken]
        held += chunk.size
        if held >= BLOCK:
            yield buffer
            held -= BLOCK
            buffer[:held] = chunk[taken:]
    if buffer is not None and held:
        yield buffer[:held]
