"""A triangular factor for a correlation matrix that Cholesky's method cannot take."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

# Eigenvalues this far above the noise are told from it with confidence.
_CLEAR_GAP = 1e3
# Where they fade into the noise, none is left below this. It bounds how much rounding can grow.
_LEAST_EIGENVALUE = 1e-10
# A coordinate with less deviation than this, given those before it, is determined by them.
_NEGLIGIBLE = 1e-10


def factor_spectrum(
    values: NDArray[np.float64], vectors: NDArray[np.float64], noise: float
) -> NDArray[np.float64]:
    """The lower factor, with rows of length 1, of the matrix that has this eigensystem.

    Eigenvalues up to `noise` count as zero if the rest stand clear of them. If they do not, as
    with a smooth kernel, the matrix has no definite rank and rounding alone would choose among
    very different factors, so the small eigenvalues are raised and the factor is unique again.
    """
    kept = values > noise
    if kept.any() and values[kept][0] > min(_CLEAR_GAP * noise, 0.1):
        root = vectors[:, kept] * np.sqrt(values[kept])
    else:
        root = vectors * np.sqrt(np.maximum(values, _LEAST_EIGENVALUE))
    rank = root.shape[1]
    upper = np.zeros(vectors.shape)
    upper[:rank] = np.linalg.qr(root.T, mode="r")
    if abs(upper.diagonal()[:rank]).min() <= _NEGLIGIBLE:
        _clear_dependent_rows(upper)
    upper[upper.diagonal() < 0] *= -1
    lower: NDArray[np.float64] = (upper / np.linalg.norm(upper, axis=0)).T + 0.0  # No -0.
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
