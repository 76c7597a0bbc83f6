"""Cholesky's method, for covariances that are plainly valid."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numpy.typing import NDArray

from deviates._fill.kernels import entry_point
from deviates._lanes import Lanes, Memory, compiled
from deviates._lanes.runtime import ArrayData, scratch

# Up to this order our loop beats the call into LAPACK, and gives equal bits on every machine.
SMALL = 256
# A squared pivot of a correlation matrix below this may be a rounded zero.
SAFE_PIVOT = 1e-9
# What is left of a correlation, once earlier coordinates explain all of it.
_ROUNDED_ZERO = 1e-14
# Rows that are eliminated side by side.
_PANEL = 32
_FLOATS, _COUNT = ArrayData(types.float64), types.int64


def plain_factors(
    matrices: NDArray[np.float64], tol: float, definite: bool
) -> tuple[NDArray[np.float64], bool]:
    """The factors of C-contiguous matrices, of shape (..., d, d), and whether all were found.

    A matrix that is not symmetric to `tol`, or has a pivot in doubt, gets a factor whose first
    element is negative.
    """
    d = matrices.shape[-1]
    if d <= SMALL:
        factors = np.zeros(matrices.shape)
        return factors, _eliminator()(matrices, matrices.size, d, tol, definite, factors)
    if matrices.ndim == 2:
        lower = _by_lapack(matrices, tol)
    else:
        lower = np.empty(matrices.shape)
        for index in np.ndindex(matrices.shape[:-2]):
            lower[index] = _by_lapack(matrices[index], tol)
    return lower, bool((lower[..., 0, 0] >= 0).all())


def cholesky(matrix: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """LAPACK's factor of a symmetric matrix, if it finds one."""
    try:
        # LAPACK wants Fortran's order, and NumPy's copy of the transpose is the quicker.
        return np.ascontiguousarray(np.linalg.cholesky(matrix.T), np.float64)
    except np.linalg.LinAlgError:
        return None


def _by_lapack(cov: NDArray[np.float64], tol: float) -> NDArray[np.float64]:
    lower = cholesky(cov) if _symmetry_check()(cov, 0, len(cov), tol) else None
    if lower is None or not (lower.diagonal() ** 2 > SAFE_PIVOT * cov.diagonal()).all():
        return np.full(cov.shape, -1.0)
    return lower


@njit(inline="always")
def _symmetric(a: Any, at: int, d: int, tol: float) -> bool:
    """Whether a matrix is symmetric to `tol` on the scale of correlations. Not if it has a NaN."""
    for corner in range(0, d, 32):  # In strips, so that the columns stay in the cache.
        for i in range(corner, d):
            for j in range(corner, min(i, corner + 32)):
                row, other = at + i * d, at + j * d
                skew = abs(a[row + j] - a[other + i])
                if not (skew == 0 or skew <= tol * math.sqrt(a[row + i]) * math.sqrt(a[other + j])):
                    return False
    return True


@cache
def _symmetry_check() -> Callable[..., bool]:
    kernel: Callable[..., bool] = entry_point(
        _symmetric.py_func, _FLOATS, _COUNT, _COUNT, types.float64
    )
    return kernel


@cache
def _eliminator() -> Callable[..., bool]:
    """It fails at a column that is neither clear of 0 nor a rounded 0.

    A panel holds some rows of the factor, transposed, so each row has a lane.
    """
    new_panel, new_rest = scratch(types.float64, SMALL * _PANEL), scratch(types.float64, _PANEL)

    @compiled()
    def clear(panel: Memory, j: Lanes) -> None:
        panel.store(j * _PANEL, j.constant(0).from_bits().repeated(_PANEL))

    @compiled()
    def copy(target: Memory, j: Lanes, source: Memory, k: Lanes) -> None:
        target.store(j * _PANEL, source.load(k * _PANEL, _PANEL))

    @compiled()
    def subtract(rest: Memory, panel: Memory, k: Lanes, entry: Lanes) -> None:
        zero = k.constant(0)
        rest.store(zero, rest.load(zero, _PANEL) - panel.load(k * _PANEL, _PANEL) * entry)

    @compiled()
    def divide(panel: Memory, j: Lanes, pivot: Lanes) -> None:
        panel.store(j * _PANEL, panel.load(j * _PANEL, _PANEL) / pivot)

    def eliminate(a: Any, size: int, d: int, tol: float, definite: bool, lower: Any) -> bool:
        panel, rest, complete = new_panel(), new_rest(), True
        for at in range(0, size, d * d):
            valid, start = _symmetric(a, at, d, tol), 0
            while valid and start < d:
                # The short panel comes first, where it is the cheapest.
                end = start + (d - start - 1) % _PANEL + 1
                for j in range(end):
                    clear(panel, j)
                    for i in range(max(start, j), end):
                        panel[j * _PANEL + i - start] = a[at + i * d + j]
                for j in range(end):
                    row, column = at + j * d, j * _PANEL - start
                    copy(rest, 0, panel, j)
                    for k in range(j):
                        subtract(rest, panel, k, lower[row + k])
                    copy(panel, j, rest, 0)
                    if j >= start and panel[column + j] > SAFE_PIVOT * abs(a[row + j]):
                        lower[row + j] = math.sqrt(panel[column + j])
                    if lower[row + j] > 0:
                        divide(panel, j, lower[row + j])
                        for i in range(max(start, j + 1), end):
                            lower[at + i * d + j] = panel[column + i]
                        continue
                    for i in range(max(start, j), end):
                        least = _ROUNDED_ZERO * math.sqrt(a[at + i * d + i]) * math.sqrt(a[row + j])
                        valid &= (abs(panel[column + i]) <= least) & (least < math.inf)
                    valid &= not definite
                    clear(panel, j)
                start = end
            if not valid:
                complete, lower[at] = False, -1
        return complete

    kernel: Callable[..., bool] = entry_point(
        eliminate, _FLOATS, _COUNT, _COUNT, types.float64, types.boolean, _FLOATS
    )
    return kernel
