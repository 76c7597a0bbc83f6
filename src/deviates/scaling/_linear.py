"""Shift and scale each column, without overflow or cancellation in any units."""

import sys
from typing import Any

import numpy as np

from deviates.scaling._table import Array, read_table

# Sums of squares of such values, and of their last digits, neither overflow nor underflow.
_SAFE = 2.0**400


def normalize(data: Any) -> Any:
    """Map each column onto [0, 1], its minimum to 0 and its maximum to 1.

    Parameters
    ----------
    data : array_like, Series or DataFrame
        One column, or a table with a row for each observation. NaN is skipped and kept.

    Returns
    -------
    ndarray, Series or DataFrame
        Of the same shape and labels. A constant column gives zeros.

    Examples
    --------
    >>> normalize([10, 15, 30])
    array([0.  , 0.25, 1.  ])
    """
    table = read_table(data, across=True)
    for block in table.blocks():
        values, low, high = _near_one(block)
        values -= low
        np.divide(values, np.where(high > low, high - low, 1.0), out=block)
    return table.result()


def standardize(data: Any, *, ddof: int = 0) -> Any:
    """Give each column mean 0 and variance 1.

    Parameters
    ----------
    data : array_like, Series or DataFrame
        One column, or a table with a row for each observation. NaN is skipped and kept.
    ddof : {0, 1}
        The variance is the sum of squares over ``n - ddof``, as in `numpy.var`.

    Returns
    -------
    ndarray, Series or DataFrame
        Of the same shape and labels. A constant column gives zeros.

    Examples
    --------
    >>> standardize([1e9 - 1, 1e9, 1e9 + 1], ddof=1)
    array([-1.,  0.,  1.])
    """
    if ddof not in (0, 1):
        raise ValueError(f"ddof must be 0 (population) or 1 (sample), got {ddof!r}")
    table = read_table(data, across=True)
    for block in table.blocks():
        values, low, high = _near_one(block)
        missing = np.isnan(values)
        counts = np.maximum(values.shape[1] - missing.sum(axis=1, keepdims=True), 1)
        # The mean of the raw values would be rounded at their size, not at that of their spread.
        values -= np.clip(0.0, low, high)
        values[missing] = 0.0
        values -= values.sum(axis=1, keepdims=True) / counts
        values[missing] = 0.0
        variances = np.square(values).sum(axis=1, keepdims=True) / np.maximum(counts - ddof, 1)
        np.divide(values, np.where(high > low, np.sqrt(variances), 1.0), out=block)
        block[missing] = np.nan
    return table.result()


def _near_one(block: Array) -> tuple[Array, Array, Array]:
    """Return the columns as float64, their minima and their maxima, all of a size safe to square.

    The columns may be `block` itself.
    """
    low = np.fmin.reduce(block, axis=1, keepdims=True).astype(float, copy=False)
    high = np.fmax.reduce(block, axis=1, keepdims=True).astype(float, copy=False)
    size = np.maximum(-low, high)
    if not np.count_nonzero((size > _SAFE) | (size < 1 / _SAFE)):
        return block.astype(float, copy=False), low, high
    scale = np.ldexp(1.0, -np.maximum(np.frexp(size)[1], sys.float_info.min_exp - 1))
    return block * scale, low * scale, high * scale
