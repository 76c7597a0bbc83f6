"""Checking what both filters take: matrices, covariances and a series of observations."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deviates._arrays import Floats, real_array, require_finite
from deviates._linalg.covariance import factor


def finite_array(name: str, value: ArrayLike, axes: int) -> Floats:
    """A float64 copy, with leading axes of length 1 added if it has fewer than `axes`."""
    array = real_array(name, value)
    require_finite(name, array)
    if axes == 1 and array.shape[1:] == (1,):
        array = array[:, 0]  # Textbooks write a state as a column.
    if array.ndim > axes or array.size == 0:
        kind = "vector" if axes == 1 else "matrix"
        raise ValueError(f"{name} must be a number or one {kind}, got shape {array.shape}")
    return np.array(array, np.float64, ndmin=axes, order="C")


def covariance_factor(name: str, value: ArrayLike, order: int, reason: str) -> Floats:
    """The lower factor of a covariance that must be `order` by `order`, for the given reason."""
    array = real_array(name, value)
    if array.shape != (order, order) and not array.size == order == 1:
        raise ValueError(
            f"{name} must have shape {(order, order)}, since {reason}, got {array.shape}; "
            "numpy.diag makes a matrix from variances"
        )
    return factor(array.reshape(order, order), name=name)


def observations(y: Any) -> Floats:
    """`y` as C-contiguous float64 of one or two axes, with NaN for what is missing or masked."""
    if hasattr(y, "select_dtypes") and y.select_dtypes("number").shape == y.shape:
        y = y.astype(np.float64)  # NumPy cannot read pandas.NA out of a data frame.
    series = real_array("y", y).astype(np.float64, order="C")
    if series.ndim not in (1, 2) or series.shape[1:] == (0,):
        raise ValueError(f"y must have shape (steps,) or (steps, components), got {series.shape}")
    if (infinite := np.isinf(series)).any():
        index = np.argwhere(infinite)[0].tolist()
        raise ValueError(
            f"y must not be infinite, got {series[tuple(index)]} at {index}; "
            "write NaN for a missing value"
        )
    return series
