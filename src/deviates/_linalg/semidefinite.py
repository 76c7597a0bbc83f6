"""A triangular factor for a correlation matrix that Cholesky's method cannot take."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Eigenvalues this far above the noise are told from it with confidence.
_CLEAR_GAP = 1e3
# Where they fade into the noise, none is left below this. It bounds how much rounding can grow.
_LEAST_EIGENVALUE = 1e-10
# A coordinate with less deviation than this, given those before it, is determined by them.
_NEGLIGIBLE = 1e-10
# A last pivot above this shows the rank with no need of eigenvalues.
_CLEAR_PIVOT = 1e-2
_EPSILON = 2.0**-52


def rounding(largest: float, d: int) -> float:
    """How far rounding may move the eigenvalues of a correlation matrix, given its largest."""
    return 4 * _EPSILON * (largest + math.sqrt(d))


def factor_low_rank(corr: NDArray[np.float64], tol: float) -> NDArray[np.float64] | None:
    """The lower factor, if fewer columns than its order account for `corr` to rounding.

    Cholesky's method with pivots finds those columns in a fraction of an eigensystem's time.
    """
    from scipy.linalg.lapack import dpstrf

    if (d := len(corr)) < 2:
        return None
    packed, order, rank, _ = dpstrf(corr.T, tol=rounding(0, d), lower=True)
    if rank == d:
        return None
    root = np.empty((d, rank))
    root[order - 1] = np.tril(packed[:, :rank])
    residual = root @ root.T
    residual -= corr
    # No eigenvalue of root root' is further than this from the matrix's own.
    if not (error := np.linalg.norm(residual)) <= min(tol, _LEAST_EIGENVALUE / 10):
        return None
    if packed[rank - 1, rank - 1] > _CLEAR_PIVOT:
        return _unit_rows(_triangle(root))
    values, rotation = np.linalg.eigh(root.T @ root)
    return factor_spectrum(values, root @ rotation, rounding(values[-1], d) + float(error))


def factor_spectrum(
    values: NDArray[np.float64], root: NDArray[np.float64], noise: float
) -> NDArray[np.float64]:
    """The lower factor of root root', whose eigenvectors are the columns of `root`.

    Eigenvalues up to `noise` count as zero if the rest stand clear of them. If they do not, as
    with a smooth kernel, the matrix has no definite rank and rounding alone would choose among
    very different factors, so the small eigenvalues are raised and the factor is unique again.
    """
    kept = values > noise
    if kept.any() and values[kept][0] > min(_CLEAR_GAP * noise, 0.1):
        return _unit_rows(_triangle(root[:, kept]))
    kept = values > _LEAST_EIGENVALUE
    excess = root[:, kept] * np.sqrt(1 - _LEAST_EIGENVALUE / values[kept])
    raised = excess @ excess.T
    raised.flat[:: len(raised) + 1] += _LEAST_EIGENVALUE
    return _unit_rows(np.linalg.cholesky(raised.T))


def _triangle(root: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lower factor of root root', with a column of zeros for each determined coordinate."""
    d, rank = root.shape
    upper = np.zeros((d, d))
    upper[:rank] = np.linalg.qr(root.T, mode="r")
    if abs(upper.diagonal()[:rank]).min() <= _NEGLIGIBLE:
        _clear_dependent_rows(upper)
    upper[upper.diagonal() < 0] *= -1
    upper += 0.0  # No -0.
    return upper.T


def _unit_rows(lower: NDArray[Any]) -> NDArray[np.float64]:
    """Each variance is then just what was asked for."""
    lower /= np.sqrt(np.einsum("ij,ij->i", lower, lower))[:, None]
    return lower


@njit(fastmath=False, error_model="numpy")
def _clear_dependent_rows(upper: NDArray[np.float64]) -> None:
    """Rotate each row that has no pivot into the rows below it, which keeps upper' upper."""
    d = len(upper)
    for j in range(d):
        spare = upper[j]
        if abs(spare[j]) > _NEGLIGIBLE:
            continue
        spare[j] = 0.0
        for k in range(j + 1, d):
            row = upper[k]
            pivot = math.hypot(row[k], spare[k])
            if spare[k] != 0 and pivot > _NEGLIGIBLE:
                cosine, sine = row[k] / pivot, spare[k] / pivot
                for i in range(k, d):
                    a, b = row[i], spare[i]
                    row[i], spare[i] = cosine * a + sine * b, cosine * b - sine * a
            spare[k] = 0.0
