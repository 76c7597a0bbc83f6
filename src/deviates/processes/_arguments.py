"""Checking the times and parameters of a process."""

import math

import numpy as np
from numpy.typing import ArrayLike

from deviates._linalg.covariance import Floats, factor, real_array, require_finite


def time_grid(times: ArrayLike) -> Floats:
    """Strictly increasing times from 0 on, as contiguous float64."""
    grid = real_array("times", times)
    if grid.ndim != 1:
        raise ValueError(
            f"times must be 1-D, such as numpy.linspace(0, 1, 253), got shape {grid.shape}"
        )
    grid = np.ascontiguousarray(grid, np.float64)
    rising = grid[1:] > grid[:-1]  # Not beside a NaN.
    if not len(grid) or (
        np.count_nonzero(rising) == len(rising) and grid[0] >= 0 and grid[-1] < math.inf
    ):
        return grid
    require_finite("times", grid)
    if rising.all():
        raise ValueError(f"times must not be negative, as paths start at 0, got {grid[0]}")
    i = rising.argmin()
    raise ValueError(
        f"times must be strictly increasing, got {grid[i]} at [{i}] and then {grid[i + 1]}; "
        "numpy.unique sorts them and drops repeats"
    )


def number(name: str, value: float, least: float = -math.inf) -> float:
    """One finite real number that is `least` or more."""
    return float(numbers(name, value, (), least))


def numbers(
    name: str, value: ArrayLike, shape: tuple[int, ...], least: float = -math.inf
) -> Floats:
    """Finite real numbers that are `least` or more, broadcast to `shape`."""
    if isinstance(value, float | int) and math.isfinite(value) and value >= least:
        # What broadcast_to gives, in a fifth of its time.
        return np.ndarray(shape, np.float64, np.array(float(value)), 0, (0,) * len(shape))
    array = real_array(name, value).astype(np.float64)
    require_finite(name, array)
    if (array < least).any():
        raise ValueError(f"{name} must be {least:g} or more, got {array.min()}")
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        wanted = f" or broadcast to shape {shape}" if shape else ""
        raise ValueError(f"{name} must be one number{wanted}, got shape {array.shape}") from None


def one_factor(name: str, matrix: ArrayLike) -> Floats:
    """The lower factor of one covariance or correlation matrix."""
    lower = factor(matrix, name=name)
    if lower.ndim != 2:
        raise ValueError(f"{name} must be one matrix and not a batch, got shape {lower.shape}")
    return lower


def correlation_factor(corr: ArrayLike) -> Floats:
    """The lower factor of a matrix that must have a unit diagonal."""
    lower = one_factor("corr", corr)
    diagonal = real_array("corr", corr).diagonal()
    if (wrong := abs(diagonal - 1.0) > 1e-6).any():
        raise ValueError(
            f"corr must have ones on its diagonal, got {diagonal[wrong][0]}; "
            "give the scale of each component as its volatility"
        )
    return lower
