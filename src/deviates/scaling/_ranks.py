"""Sort columns, find their ties, and give each rank its normal score.

Each function takes a block of a table, which has one column in each of its rows.
"""

from typing import Any, NamedTuple

import numpy as np

from deviates import special
from deviates.random import Generator, default_rng
from deviates.scaling._table import Array


class Scored(NamedTuple):
    """Sorted values, their scores, and whether each value is the first to get its score."""

    values: Array
    scores: Array
    starts: Array


def tie_breaker(ties: str, rng: Any) -> Generator | None:
    """Return the generator that orders equal values, or None if they share a score."""
    if ties not in ("average", "random"):
        raise ValueError(f'ties must be "average" or "random", got {ties!r}')
    return default_rng(rng) if ties == "random" else None


def score_in_place(block: Array, rng: Generator | None) -> Scored:
    """Replace each value by its score."""
    order, values = ascending(block, rng)
    result = scored(values, spread=rng is not None)
    block.reshape(-1)[order] = result.scores
    return result


def ascending(block: Array, rng: Generator | None) -> tuple[Array, Array]:
    """Return where each column's values are in `block.flat`, smallest first, and those values.

    NaN goes last. With `rng`, equal values come in a random order.
    """
    if rng is None:
        return _ascending(block, stable=False)
    shuffle = np.arange(block.size).reshape(block.shape)
    rng.permuted(shuffle, axis=1, out=shuffle)
    # An unstable sort would leave ties in an order that depends on the CPU.
    order, values = _ascending(block.take(shuffle), stable=True)
    return shuffle.take(order), values


def _ascending(block: Array, *, stable: bool) -> tuple[Array, Array]:
    values = np.sort(block)
    order = _roughly_ascending(block, values)
    wrong = np.flatnonzero((block.take(order) != values) & ~np.isnan(values))
    if wrong.size:
        places = order.take(wrong)
        places = places[block.take(places).argsort(stable=stable)]
        order.put(wrong, places[(places // block.shape[1]).argsort(stable=True)])
    return order, values


def _roughly_ascending(block: Array, values: Array) -> Array:
    """Sort words that hold the leading bits of a value above its place in the block.

    NumPy's argsort is slower, much so where one value is common.
    """
    # Subtracting never reverses an order, and it sheds the leading bits that a bunch shares.
    low, high = values[:, values.shape[1] // 8], values[:, -1 - values.shape[1] // 8]
    is_bunched = np.abs(high / 2 - low / 2) < np.abs(low) / 4
    with np.errstate(over="ignore"):
        words = np.subtract(block, np.where(is_bunched, low, 0.0)[:, None], dtype=float)
    words += 0.0  # Turns -0.0 into 0.0.
    words[np.isnan(words)] = np.nan  # One bit pattern, and a positive one.
    keys, place_mask = words.view(np.int64), 2 ** block.size.bit_length() - 1
    keys ^= (keys >> 63) & np.iinfo(np.int64).max
    keys &= ~place_mask
    keys |= np.arange(block.size).reshape(block.shape)
    keys.sort()
    keys &= place_mask
    return keys


def run_starts(values: Array) -> Array:
    """Return whether each sorted value differs from the one before it."""
    starts = np.ones(values.shape, bool)
    np.not_equal(values[..., 1:], values[..., :-1], out=starts[..., 1:])
    return starts


def scored(values: Array, *, spread: bool) -> Scored:
    """Score sorted values. With `spread` each has its own score, unless its column is constant."""
    starts = run_starts(values)
    if spread:
        starts |= (values > values[:, :1]).any(axis=1, keepdims=True)
    counts = (values == values).sum(axis=1, keepdims=True, dtype=float)
    # Counted from the middle, in halves, ranks give scores that are exactly symmetric.
    ranks = _doubled_ranks(starts) - counts
    shares = counts - np.abs(ranks)  # Negative for NaN, whose score is therefore NaN.
    shares /= 2 * np.maximum(counts, 1)
    return Scored(values, np.copysign(special.ndtri(shares, out=shares), ranks, out=shares), starts)


def _doubled_ranks(starts: Array) -> Array:
    """Twice the mean rank of each value's run, where the ranks are 1/2, 3/2 and so on."""
    length = starts.shape[1]
    if starts.all():
        return np.arange(1.0, 2 * length, 2)
    firsts = np.flatnonzero(starts)
    sizes = np.diff(firsts, append=starts.size)
    return np.asarray((2 * (firsts % length) + sizes).repeat(sizes).reshape(starts.shape))
