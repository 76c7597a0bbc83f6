"""The checked lower-triangular factor of a covariance matrix."""

import math
import warnings
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from deviates._linalg.semidefinite import factor_spectrum

Floats: TypeAlias = NDArray[np.float64]

# Up to this order a plain loop beats the calls into LAPACK, and gives equal bits on every machine.
SMALL = 48
# A squared pivot of a correlation matrix below this may be a rounded zero.
_SAFE_PIVOT = 1e-9
# By size of float: half of its digits, since computed covariances lose many to cancellation.
_TOLERANCE = {2: 2.0**-5, 4: 2.0**-11.5, 8: 2.0**-26}
_IF_ROUNDING = "if that comes from rounding, add a little to the diagonal"


def factor(
    cov: ArrayLike,
    *,
    name: str = "cov",
    definite: bool = False,
    tol: float | None = None,
    check_valid: str = "raise",
) -> Floats:
    """The lower-triangular L with L L' = `cov`, as a new C-contiguous float64 array.

    For a positive definite matrix this is Cholesky's factor. For a singular one, a coordinate
    that those before it determine has a column of zeros, so the rank is the count of nonzeros
    on the diagonal. All checks are made on the correlation matrix, so units do not matter.

    Parameters
    ----------
    cov : array_like, shape (..., d, d)
        One matrix or a batch.
    name : str
        What errors call the argument.
    definite : bool
        Refuse singular matrices too, for callers that invert the factor.
    tol : float, optional
        The asymmetry and the negative eigenvalue that pass as rounding. By default the square
        root of the epsilon of `cov`'s dtype.
    check_valid : {"raise", "warn", "ignore"}
        What to do past `tol`. Unless it raises, negative eigenvalues are taken as zero.

    Examples
    --------
    >>> factor([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    >>> factor([[4, 2], [2, 1]])
    array([[2., 0.],
           [1., 0.]])
    """
    given = square_matrices(name, cov)
    if tol is None:
        tol = _TOLERANCE.get(given.itemsize if given.dtype.kind == "f" else 8, _TOLERANCE[8])
    d = given.shape[-1]
    matrices = np.ascontiguousarray(given, np.float64).reshape(-1, d, d)
    factors = np.zeros(matrices.shape)
    if d <= SMALL and _factor_small(matrices, tol, factors):
        return factors.reshape(given.shape)
    for number in np.flatnonzero(factors[:, -1, -1] == 0):
        lower = _factor_large(matrices[number], tol) if d > SMALL else None
        if lower is None:
            index = np.unravel_index(number, given.shape[:-2])
            label = f"{name}[{', '.join(map(str, index))}]" if index else name
            lower = _factor_any(matrices[number], label, tol, check_valid, definite)
        if given.ndim == 2:
            return lower
        factors[number] = lower
    return factors.reshape(given.shape)


def real_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as an array of real numbers, in its own dtype."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and value is not None:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        found = f"an array of {array.dtype}" if array.ndim else repr(value)
        raise TypeError(f"{name} must hold real numbers, got {found}")
    return array


def square_matrices(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as a real array of shape (..., d, d), in its own dtype."""
    array = real_array(name, value)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2] or array.shape[-1] == 0:
        raise ValueError(
            f"{name} must be a square matrix that is not empty, got shape {array.shape}; "
            "numpy.diag makes one from its diagonal"
        )
    return array


def require_finite(name: str, array: NDArray[Any]) -> None:
    """Raise a ValueError that locates the first NaN or infinity, if there is one."""
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:
        index = np.unravel_index(finite.argmin(), array.shape)
        place = f" at [{', '.join(map(str, index))}]" if index else ""
        raise ValueError(f"{name} must be finite, got {array[index]}{place}")


@njit(fastmath=False, error_model="numpy")
def _symmetric(a: Floats, tol: float) -> bool:
    """Whether `a` is symmetric to `tol` on the scale of correlations. Not if it holds a NaN."""
    for corner in range(0, len(a), 32):  # In strips, so that the columns stay in the cache.
        for i in range(corner, len(a)):
            for j in range(corner, min(i, corner + 32)):
                skew = abs(a[i, j] - a[j, i])
                if not (skew == 0 or skew <= tol * math.sqrt(a[i, i]) * math.sqrt(a[j, j])):
                    return False
    return True


@njit(fastmath=False, error_model="numpy")
def _factor_small(matrices: Floats, tol: float, factors: Floats) -> bool:
    """Factor what is symmetric and safely definite, and say whether all of the batch was.

    The last element of any other matrix's factor is left at zero.
    """
    complete = True
    for number in range(len(matrices)):
        a, lower = matrices[number], factors[number]
        for i in range(len(a) if _symmetric(a, tol) else 0):
            pivot = a[i, i]
            for j in range(i):
                rest = a[i, j]
                for k in range(j):
                    rest -= lower[i, k] * lower[j, k]
                lower[i, j] = rest / lower[j, j]
                pivot -= lower[i, j] * lower[i, j]
            if not pivot > _SAFE_PIVOT * abs(a[i, i]):
                break
            lower[i, i] = math.sqrt(pivot)
        complete &= lower[-1, -1] != 0
    return complete


def _factor_large(cov: Floats, tol: float) -> Floats | None:
    """The factor, if `cov` is symmetric and safely definite."""
    lower = _cholesky(cov) if _symmetric(cov, tol) else None
    if lower is None or not (lower.diagonal() ** 2 > _SAFE_PIVOT * cov.diagonal()).all():
        return None
    return lower


def _factor_any(cov: Floats, name: str, tol: float, check_valid: str, definite: bool) -> Floats:
    """Factor one matrix of any rank, or say what is wrong with it."""
    require_finite(name, cov)
    variances = cov.diagonal()
    varying = np.flatnonzero(variances > 0)
    std = np.sqrt(variances[varying])
    block = np.ix_(varying, varying) if len(varying) < len(cov) else np.s_[:, :]
    with np.errstate(over="ignore"):
        corr = cov[block] / std[:, None]
        corr /= std
    if fault := _fault_in_entries(cov, corr, varying, tol):
        _report(name, fault, check_valid)
    corr = np.clip(corr, -1, 1, out=corr) + corr.T
    corr *= 0.5
    np.fill_diagonal(corr, 1)

    lower, regular = _cholesky(corr), True
    if lower is None or lower.diagonal().min(initial=1) ** 2 <= _SAFE_PIVOT:
        values, vectors = np.linalg.eigh(corr)
        rounding = 4 * np.finfo(float).eps * (values[-1] + math.sqrt(len(corr)))
        if not fault and values[0] < -(tol + rounding):
            fault = (
                "not positive semidefinite: scaled to a unit diagonal it has the eigenvalue "
                f"{values[0]:.3g}, and the least allowed is {-tol:.2g}; {_IF_ROUNDING}"
            )
            _report(name, fault, check_valid)
        if lower is None or values[0] <= rounding:
            # Rounding moves zero eigenvalues up about as far as it moves them down.
            noise = max(rounding, min(-2 * values[0], tol))
            lower, regular = factor_spectrum(values, vectors, noise), False

    if definite and not (regular and len(varying) == len(cov)):
        raise ValueError(
            f"{name} must be positive definite, but it is singular to rounding; "
            "drop the redundant coordinates, or add a little to its diagonal"
        )
    result = np.zeros(cov.shape)
    result[block] = lower * std[:, None]
    return result


def _report(name: str, fault: str, check_valid: str) -> None:
    if check_valid == "raise":
        raise ValueError(f"{name} is {fault}")
    if check_valid == "warn":
        warnings.warn(f"{name} is {fault}", RuntimeWarning, stacklevel=5)


def _cholesky(matrix: Floats) -> Floats | None:
    try:
        return np.asarray(np.linalg.cholesky(matrix), np.float64)
    except np.linalg.LinAlgError:
        return None


def _fault_in_entries(cov: Floats, corr: Floats, varying: NDArray[np.intp], tol: float) -> str:
    """What single entries show to be wrong. `corr` covers the coordinates that are `varying`."""
    variances = cov.diagonal()
    if variances.min() < 0:
        i = int(variances.argmin())
        return (
            f"not positive semidefinite: its diagonal has {variances[i]:.6g} at [{i}, {i}]; "
            f"{_IF_ROUNDING}"
        )
    for i in np.flatnonzero(variances == 0).tolist():
        if cov[i].any() or cov[:, i].any():
            return (
                f"not positive semidefinite: its diagonal has 0 at [{i}, {i}], "
                f"so the rest of row and column {i} must be 0 too; {_IF_ROUNDING}"
            )
    if not corr.size:
        return ""

    def largest(sizes: Floats) -> tuple[float, int, int]:
        row, column = divmod(int(sizes.argmax()), len(sizes))
        return sizes[row, column], varying[row], varying[column]

    with np.errstate(invalid="ignore"):
        skew, i, j = largest(abs(corr - corr.T))
    if skew > tol and cov[i, j] != cov[j, i]:
        return (
            f"not symmetric: it has {cov[i, j]} at [{i}, {j}] and {cov[j, i]} at [{j}, {i}]; "
            "give the whole matrix, not a triangle or a factor"
        )
    size, i, j = largest(abs(corr))
    if size > 1 + tol + 4 * np.finfo(float).eps:
        return (
            f"not positive semidefinite: {cov[i, j]:.9g} at [{i}, {j}] means a correlation of "
            f"size {size:.9g}, and none can exceed 1; {_IF_ROUNDING}"
        )
    return ""
