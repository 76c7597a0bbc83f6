"""Which noise shapes which part of a path: step by step, by bisection, or by principal component.

Each construction is an orthogonal map from a path's noises to its standardised steps, which are
the Brownian increments divided by sqrt(dt). So independent normals stay independent normals, and
any simulation can put one in front of its steps. What changes is that the first noises carry most
of a path's variance, and those are the coordinates in which Sobol points are most even.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from deviates._linalg.covariance import Floats
from deviates._linalg.product import Product

# The principal components are a dense matrix, and finding them takes 2.4 GB at this size.
MOST_PCA_STEPS = 10_000


class Construction:
    """The plain construction, in which noise k is step k. Build any of them with `construct`."""

    # Whether step k needs noise k alone, so that a path can be read in pieces.
    sequential = True

    def steps(self, z: Floats) -> Floats:
        """Standardised steps for a tile of noise, which may be overwritten or returned.

        Both are C-contiguous float64 of shape (paths, steps, components). Threads may share this.
        """
        return z


def construct(name: str, dt: Floats) -> Construction:
    """The construction called `name`, for steps of the positive lengths `dt`."""
    if name not in ("increments", "bridge", "pca"):
        raise ValueError(f"construction must be 'increments', 'bridge' or 'pca', got {name!r}")
    if name == "increments" or len(dt) < 2:
        return Construction()
    return _Bridge(dt) if name == "bridge" else _PrincipalComponents(dt)


class _Bridge(Construction):
    """Noise 0 gives the end of the path, and each later one the middle of a stretch."""

    sequential = False

    def __init__(self, dt: Floats) -> None:
        # Stretches [start, end) of steps, level by level, and within a level from left to right.
        levels, lengths = [], []
        start, end = np.array([0]), np.array([len(dt)])
        while len(start):
            middle = (start + end) // 2
            bounds = np.column_stack((start, middle, end))
            levels.append(bounds[:, :2])
            # Summed afresh, because a difference of times has no digits left for a tiny step.
            lengths.append(np.add.reduceat(np.append(dt, 0), bounds.ravel()).reshape(-1, 3)[:, :2])
            start, end = bounds[:, :2].ravel(), bounds[:, 1:].ravel()
            start, end = start[end - start > 1], end[end - start > 1]
        self._halves = np.concatenate(levels).astype(np.uint64)
        shares = np.concatenate(lengths)
        self._turns = np.sqrt(shares / shares.sum(axis=1, keepdims=True))

    def steps(self, z: Floats) -> Floats:
        steps = np.empty_like(z)
        _bisect(z, self._halves, self._turns, steps)
        return steps


@njit(nogil=True, fastmath=False)
def _bisect(z: Floats, halves: NDArray[Any], turns: Floats, steps: Floats) -> None:
    """Turn a stretch's standardised increment, kept at its first step, into its two halves'."""
    for path in range(z.shape[0]):
        for component in range(z.shape[2]):
            noise, out = z[path, :, component], steps[path, :, component]
            out[0] = noise[0]
            for k in range(len(halves)):
                left, right, cosine, sine = halves[k, 0], halves[k, 1], turns[k, 0], turns[k, 1]
                whole, fresh = out[left], noise[k + 1]
                out[left], out[right] = cosine * whole + sine * fresh, sine * whole - cosine * fresh


class _PrincipalComponents(Construction):
    """Noise k scales the eigenvector of the path's covariance that has the k-th most variance."""

    sequential = False

    def __init__(self, dt: Floats) -> None:
        from scipy.linalg import eigh_tridiagonal

        if len(dt) > MOST_PCA_STEPS:
            raise ValueError(
                f"construction='pca' takes at most {MOST_PCA_STEPS} steps, got {len(dt)}; "
                "use construction='bridge'"
            )
        # The path is A s for steps s, with A = cumsum sqrt(dt), and the inverse of A' A is
        # tridiagonal. The floor keeps one tiny step from drowning the eigenvalues that matter;
        # the law stays exact, as it does with any orthogonal matrix.
        rate = 1 / np.maximum(dt / dt.mean(), 1e-6)
        diagonal = np.append(rate[0], 2 * rate[1:])
        vectors = eigh_tridiagonal(diagonal, -np.sqrt(rate[:-1] * rate[1:]))[1]
        # LAPACK's signs are arbitrary. No eigenvector is near a right angle to an erratic vector.
        erratic = np.arange(1, len(dt) + 1) ** 2 * 0.6180339887498949 % 1
        vectors *= np.copysign(1, erratic @ vectors)
        self._product = Product(vectors, lower=False)

    def steps(self, z: Floats) -> Floats:
        rows = np.ascontiguousarray(z.mT)
        steps = np.empty_like(rows)
        self._product(rows, steps)
        return np.ascontiguousarray(steps.mT)
