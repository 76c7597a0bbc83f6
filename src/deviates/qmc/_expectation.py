"""The expectation of a function of normals, with an error bar from independent scramblings."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deviates._arrays import Floats
from deviates.qmc._sobol import POINTS, Sobol, counted, normal_writer

MOST_REPLICATES = 1_000_000
# Normals in one call of the user's function, whose temporaries then stay near the second cache.
_BLOCK = 1 << 16
_LEAST_ROWS = 16


class Estimate(NamedTuple):
    """A mean and its standard error: floats, or arrays if the function gives several values."""

    mean: Any
    stderr: Any


def expectation(
    f: Callable[[Floats], ArrayLike],
    d: int,
    n: int,
    *,
    seed: Any = None,
    replicates: int = 16,
    method: str = "inverse",
) -> Estimate:
    """Estimate E f(Z) for `d` independent standard normals Z, in bounded memory.

    Parameters
    ----------
    f : callable
        Takes an array of shape (m, d) with a point in each row, and returns shape (m,), or
        (m, ...) for several expectations at once.
    d : int
    n : int
        Points in each replicate, best a power of two. `f` sees `n * replicates` in all.
    seed : optional
        Whatever `default_rng` takes.
    replicates : int
        Independent scramblings. The error of the mean, over `stderr`, is roughly Student's t with
        `replicates - 1` degrees of freedom.
    method : {"inverse", "box-muller"}
        As in `Sobol.standard_normal`.

    Examples
    --------
    >>> result = expectation(lambda z: np.exp(z.mean(axis=1)), d=4, n=2**12, seed=1)
    >>> round(result.mean, 3), result.stderr < 1e-4
    (1.133, True)
    """
    if not callable(f):
        raise TypeError(f"f must be a function of an array of shape (m, d), got {f!r}")
    n, write = counted("n", n, 1, POINTS), normal_writer(method)
    replicates = counted("replicates", replicates, 2, MOST_REPLICATES)
    sobol = Sobol(d, seed)
    means = []
    for points in sobol._replicates(n, replicates):
        total, first = 0.0, 0
        while first < n:
            rows = min(n - first, max(_LEAST_ROWS, _BLOCK // sobol.d))
            # In a square block, a function that mistakes the axes would return the right shape.
            z = np.empty((rows - (rows == sobol.d > 1), sobol.d))
            write(points, first, z)
            first += len(z)
            total = total + _checked_sum(f(z), z)
        means.append(total / n)
    mean = np.mean(means, axis=0)
    # Squares would underflow for the chance of a very rare event.
    stderr = np.hypot.reduce(abs(means - mean)) / math.sqrt(replicates * (replicates - 1))
    return Estimate(mean, stderr) if mean.ndim else Estimate(mean.item(), stderr.item())


def _checked_sum(returned: ArrayLike, z: Floats) -> Any:
    values: NDArray[Any] = np.asarray(returned)
    if values.dtype.kind not in "fiubc":
        raise TypeError(f"f must return an array of numbers, got {type(returned).__name__}")
    if values.shape[:1] != z.shape[:1]:
        raise ValueError(
            f"f must return one value for each row of its argument, but for shape {z.shape} it "
            f"returned shape {values.shape}; coordinate j is z[:, j], and sums are over axis=1"
        )
    if np.ma.is_masked(returned):
        raise ValueError("f returned masked values; use numpy.ma.filled to say what they count as")
    if not (finite := np.isfinite(values)).all():
        index = np.unravel_index(finite.argmin(), values.shape)
        point = np.array2string(z[index[0]], threshold=8)
        raise ValueError(f"f must be finite, but it returned {values[index]} at {point}")
    return values.sum(axis=0, dtype=np.result_type(values, np.float64))
