"""Sort a column, find its ties, and give each rank its normal score."""

from typing import Any

import numpy as np

from deviates.random import Generator, default_rng
from deviates.scaling._table import Array
from deviates.special import ndtri


def tie_breakers(ties: str, rng: Any, count: int) -> list[Generator] | list[None]:
    """Return a generator for each of `count` columns, or None for each if ties share a score."""
    if ties not in ("average", "random"):
        raise ValueError(f'ties must be "average" or "random", got {ties!r}')
    return default_rng(rng).spawn(count) if ties == "random" else [None] * count


def ascending(column: Array, rng: Generator | None) -> tuple[Array, Array]:
    """Return the positions of the values that are not NaN, smallest first, and those values.

    With `rng`, equal values come in a random order.
    """
    if rng is not None:
        shuffle = rng.permutation(len(column))
        order, values = ascending(column[shuffle], None)
        return shuffle[order], values
    present = len(column) - np.count_nonzero(np.isnan(column))
    order, values = _roughly_ascending(column)[:present], np.sort(column)[:present]
    wrong = np.flatnonzero(column.take(order) != values)
    order[wrong] = order[wrong[column[order[wrong]].argsort(kind="stable")]]
    return order, values


def _roughly_ascending(column: Array) -> Array:
    """Sort words that hold the leading bits of a value above its position. NaN goes last.

    NumPy's argsort is slower, much so where one value is common, and it leaves ties in an order
    that depends on the CPU.
    """
    low, high = (f.reduce(column, initial=np.nan) for f in (np.fmin, np.fmax))
    # Subtracting never reverses an order, and it sheds the leading bits that all values share.
    words = np.subtract(column, low if low > 0 else min(high, 0.0), dtype=float)
    words += 0.0  # Turns -0.0 into 0.0.
    words[np.isnan(words)] = np.nan  # One bit pattern, and a positive one.
    keys, position_mask = words.view(np.int64), 2 ** len(column).bit_length() - 1
    if low < 0:
        keys ^= (keys >> 63) & np.iinfo(np.int64).max
    keys &= ~position_mask
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= position_mask
    return keys


def run_edges(values: Array) -> Array:
    """Return where each run of equal sorted values starts, and then where the last one ends."""
    is_edge = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_edge[1:-1])
    return np.flatnonzero(is_edge)


def scored_runs(values: Array, *, spread: bool) -> tuple[Array, Array]:
    """Return the edges of the runs of sorted `values` that share a score, and those scores.

    With `spread` each value is a run of its own, unless they are all equal.
    """
    count = len(values)
    edges = (
        np.arange(count + 1) if spread and count and values[0] < values[-1] else run_edges(values)
    )
    # Twice (mid-rank - 1/2). Counting the upper half from the top makes the scores symmetric.
    ranks = np.add(edges[:-1], edges[1:], dtype=float)
    upper = np.searchsorted(ranks, count, side="right")
    np.subtract(2 * count, ranks[upper:], out=ranks[upper:])
    ranks /= 2 * count
    scores = ndtri(ranks, out=ranks)
    scores[upper:] *= -1
    return edges, scores
