"""Checking the times and parameters of a process."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from deviates._arrays import Floats, real_array, require_finite
from deviates._fill.kernels import entry_point
from deviates._lanes.runtime import ArrayData
from deviates._linalg.covariance import factor


def time_grid(times: ArrayLike) -> Floats:
    """Strictly increasing times from 0 on, as contiguous float64."""
    grid = real_array("times", times)
    if grid.ndim != 1:
        raise ValueError(
            f"times must be 1-D, such as numpy.linspace(0, 1, 253), got shape {grid.shape}"
        )
    grid = np.ascontiguousarray(grid, np.float64)
    if _grid_check()(grid, len(grid)):
        return grid
    require_finite("times", grid)
    if (rising := grid[1:] > grid[:-1]).all():
        raise ValueError(f"times must not be negative, as paths start at 0, got {grid[0]}")
    i = rising.argmin()
    raise ValueError(
        f"times must be strictly increasing, got {grid[i]} at [{i}] and then {grid[i + 1]}; "
        "numpy.unique sorts them and drops repeats"
    )


@cache
def _grid_check() -> Callable[[Floats, int], bool]:
    def is_grid(times: Any, count: int) -> bool:
        valid = count == 0 or (times[0] >= 0 and times[count - 1] < math.inf)
        for k in range(1, count):
            valid &= times[k] > times[k - 1]  # Not beside a NaN.
        return bool(valid)

    kernel: Callable[..., bool] = entry_point(is_grid, ArrayData(types.float64), types.int64)
    return kernel


def number(name: str, value: Any, least: float = -math.inf) -> float:
    """One finite real number that is `least` or more."""
    if isinstance(value, (float, int)) and math.isfinite(value) and value >= least:
        return float(value)
    return numbers(name, real_array(name, value), (), least).item()


def numbers(
    name: str, value: ArrayLike, shape: tuple[int, ...], least: float = -math.inf
) -> Floats:
    """Finite real numbers that are `least` or more, broadcast to a contiguous array of `shape`."""
    result = np.empty(shape)
    if isinstance(value, (float, int)):
        result.fill(number(name, value, least))
        return result
    array = real_array(name, value).astype(np.float64, copy=False)
    require_finite(name, array)
    if least > -math.inf and np.count_nonzero(array < least):
        raise ValueError(f"{name} must be {least:g} or more, got {array.min()}")
    if array.ndim <= len(shape):
        with suppress(ValueError):
            result[...] = array
            return result
    wanted = f" or broadcast to shape {shape}" if shape else ""
    raise ValueError(f"{name} must be one number{wanted}, got shape {array.shape}")


def starts(x0: ArrayLike, paths: int, shape: tuple[int, ...]) -> tuple[Floats, int]:
    """The starts, of `shape` each, and the stride between paths, which is 0 if they share one."""
    if isinstance(x0, (float, int)) or (x0 := real_array("x0", x0)).shape in ((), shape):
        return numbers("x0", x0, shape), 0
    return numbers("x0", x0, (paths, *shape)), math.prod(shape)


def one_factor(name: str, matrix: ArrayLike) -> Floats:
    """The lower factor of one covariance or correlation matrix."""
    lower = factor(matrix, name=name)
    if lower.ndim != 2:
        raise ValueError(f"{name} must be one matrix and not a batch, got shape {lower.shape}")
    return lower


def correlation_factor(corr: ArrayLike) -> Floats:
    """The lower factor of a matrix that must have a unit diagonal."""
    lower = one_factor("corr", corr)
    for entry in real_array("corr", corr).diagonal().tolist():
        if abs(entry - 1.0) > 1e-6:
            raise ValueError(
                f"corr must have ones on its diagonal, got {entry}; "
                "give the scale of each component as its volatility"
            )
    return lower
