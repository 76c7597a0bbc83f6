"""Covariances that are differences of larger ones, such as a Gaussian process's posterior.

Their rounding errors have one size throughout, so on the scale of correlations they swamp the
smallest variances. A wrong matrix in mixed units can be just as near to a valid one, so being near
is not enough. Either no variance may be affected much, or one must show that it has cancelled.
"""

import numpy as np
from numpy.typing import NDArray

# A variance that is this many times the noise is as good as unchanged by it.
_CLEAR = 1e3


def mended(cov: NDArray[np.float64], tol: float, epsilon: float) -> NDArray[np.float64] | None:
    """A semidefinite matrix within rounding of `cov`, if cancellation explains its faults.

    The noise, which is added to the diagonal, may be at most `tol` times the largest variance.
    """
    largest = cov.diagonal().max()
    if not 0 < abs(cov).max() / 2 <= largest:
        return None
    given = cov / largest
    variances = given.diagonal()
    # A difference is 0, or at least the last digit of its terms. Anything less is in other units.
    if (cov.diagonal()[abs(variances) < epsilon / _CLEAR] != 0).any():
        return None
    result: NDArray[np.float64] = (given + given.T) / 2
    noise = max(-2 * np.linalg.eigvalsh(result)[0], abs(given - given.T).max(), 8 * epsilon)
    if noise > tol:
        return None
    varying = np.flatnonzero(given.any(axis=0) | given.any(axis=1))
    if variances[varying].min() <= _CLEAR * noise and not _has_cancelled(given, noise, tol):
        return None
    result[varying, varying] += noise
    result *= largest
    return result


def _has_cancelled(cov: NDArray[np.float64], noise: float, tol: float) -> bool:
    """Whether some variance is all rounding.

    Beside the large variances, a coordinate in small units has correlations of ordinary size or
    exactly 0. One that has cancelled has faint ones, or a variance that cannot have any.
    """
    variances = cov.diagonal()
    large, small = variances * tol >= noise, variances <= noise
    links = np.maximum(abs(cov), abs(cov.T))[np.ix_(large, small)]
    strongest = (links / np.sqrt(variances[large, None])).max(axis=0, initial=0)
    left = variances[small]
    return bool(((strongest > 0) & ((left <= 0) | (_CLEAR * strongest < np.sqrt(abs(left))))).any())
