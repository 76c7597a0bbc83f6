"""The checked lower-triangular factor of a covariance matrix."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deviates._arrays import Floats, real_array, require_finite
from deviates._linalg.cancellation import mended
from deviates._linalg.cholesky import SAFE_PIVOT, cholesky, plain_factors
from deviates._linalg.semidefinite import factor_low_rank, factor_spectrum, rounding

_EPSILON = {"e": 2.0**-10, "f": 2.0**-23, "d": 2.0**-52}
_IF_ROUNDING = "if that comes from rounding, add a little to the diagonal"


class _InvalidError(Exception):
    """What is wrong with a matrix, in words that follow its name."""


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
    on the diagonal. Checks are made on the correlation matrix, so units do not matter. A matrix
    that fails them is still taken if its faults are plainly those of a subtraction's rounding.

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
        What to do past `tol`. Unless it raises NumPy's LinAlgError, which is a ValueError,
        negative eigenvalues are taken as zero.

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
    epsilon = _EPSILON.get(given.dtype.char, _EPSILON["d"])
    if tol is None:
        tol = math.sqrt(epsilon)  # Half of the digits, since computed covariances lose many.
    matrices = np.ascontiguousarray(given, np.float64)
    factors, complete = plain_factors(matrices, tol, definite)
    if not complete:
        for index in map(tuple, np.argwhere(factors[..., 0, 0] < 0)):
            label = f"{name}[{', '.join(map(str, index))}]" if index else name
            cov = matrices[index]
            factors[index] = _factor_checked(cov, label, tol, epsilon, check_valid, definite)
    return factors


def square_matrices(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as a real array of shape (..., d, d), in its own dtype."""
    array = real_array(name, value)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2] or array.shape[-1] == 0:
        raise ValueError(
            f"{name} must be a square matrix that is not empty, got shape {array.shape}; "
            "numpy.diag makes one from its diagonal"
        )
    return array


def _factor_checked(
    cov: Floats, name: str, tol: float, epsilon: float, check_valid: str, definite: bool
) -> Floats:
    """Factor one matrix that the quick ways left, or say what is wrong with it."""
    require_finite(name, cov)
    try:
        return _factor_any(cov, tol, definite=definite)
    except _InvalidError as fault:
        message = f"{name} {fault}"
    if not definite and (near := mended(cov, tol, epsilon)) is not None:
        cov = near
    elif check_valid == "raise":
        raise np.linalg.LinAlgError(message)
    elif check_valid == "warn":
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    return _factor_any(cov, tol, check=False)


def _factor_any(cov: Floats, tol: float, *, check: bool = True, definite: bool = False) -> Floats:
    """The factor of a finite matrix of any rank. Unchecked, its negative part is dropped."""
    variances = cov.diagonal()
    varying = np.flatnonzero(variances > 0)
    std = np.sqrt(variances[varying])
    block = np.ix_(varying, varying) if len(varying) < len(cov) else np.s_[:, :]
    with np.errstate(over="ignore"):
        corr = cov[block] / std[:, None]
        corr /= std
    if check and (fault := _fault_in_entries(cov, corr, varying, tol)):
        raise _InvalidError(f"is {fault}")
    corr = np.clip(corr, -1, 1, out=corr) + corr.T
    corr *= 0.5
    corr.flat[:: len(corr) + 1] = 1

    lower, regular = _factor_correlations(corr, tol, check)
    if definite and not (regular and len(varying) == len(cov)):
        raise _InvalidError(
            "must be positive definite, but it is singular to rounding; "
            "drop the redundant coordinates, or add a little to its diagonal"
        )
    result = np.zeros(cov.shape)
    result[block] = lower * std[:, None]
    return result


def _factor_correlations(corr: Floats, tol: float, check: bool) -> tuple[Floats, bool]:
    """The factor of a symmetric matrix with a unit diagonal, and whether that is definite."""
    if (lower := factor_low_rank(corr, tol)) is not None:
        return lower, False
    lower = cholesky(corr)
    if lower is not None and lower.diagonal().min(initial=1) ** 2 > SAFE_PIVOT:
        return lower, True
    values, vectors = np.linalg.eigh(corr)
    least = rounding(values[-1], len(corr))
    if check and values[0] < -(tol + least):
        raise _InvalidError(
            "is not positive semidefinite: scaled to a unit diagonal it has the eigenvalue "
            f"{values[0]:.3g}, and the least allowed is {-tol:.2g}; {_IF_ROUNDING}"
        )
    if lower is not None and values[0] > least:
        return lower, True
    # Rounding moves zero eigenvalues up about as far as it moves them down.
    noise = max(least, min(-2 * values[0], tol))
    return factor_spectrum(values, vectors * np.sqrt(np.maximum(values, 0)), noise), False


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
