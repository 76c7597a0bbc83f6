"""Which noise shapes which part of a path: step by step, by bisection, or by principal component.

Each construction is an orthogonal map from a path's noises to its standardised steps, which are
the Brownian increments divided by sqrt(dt). So independent normals stay independent normals, and
any simulation can put one in front of its steps. What changes is that the first noises carry most
of a path's variance, and those are the coordinates in which Sobol points are most even.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types

from deviates._arrays import Floats
from deviates._fill.kernels import FEW, entry_point
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch
from deviates._linalg.product import Product

# The principal components are a dense matrix, and finding them takes 2.4 GB at this size.
MOST_PCA_STEPS = 10_000
# Stretches whose rotations are held at once.
_BLOCK = 256
_FLOATS, _INDICES, _COUNT = ArrayData(types.float64), ArrayData(types.intp), types.intp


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
        self._bounds, padded = np.empty(3 * (len(dt) - 1), np.intp), np.zeros(len(dt) + 1)
        _planner()(self._bounds, len(dt))
        padded[:-1] = dt
        # Summed afresh, because a difference of times has no digits left for a tiny step.
        self._lengths = np.add.reduceat(padded, self._bounds)

    def steps(self, z: Floats) -> Floats:
        steps = np.empty(z.shape)
        _bisector()(z, *z.shape, self._bounds, self._lengths, steps)
        return steps


@cache
def _planner() -> Callable[..., None]:
    """The start, middle and end of each stretch of steps, level by level and from left to right."""

    def plan(bounds: Any, steps: int) -> None:
        bounds[0], bounds[2], free = 0, steps, 3
        for at in range(0, 3 * (steps - 1), 3):
            bounds[at + 1] = (bounds[at] + bounds[at + 2]) // 2
            for half in range(at, at + 2):
                if bounds[half + 1] - bounds[half] > 1:
                    bounds[free], bounds[free + 2] = bounds[half], bounds[half + 1]
                    free += 3

    kernel: Callable[..., None] = entry_point(plan, _INDICES, _COUNT)
    return kernel


@cache
def _bisector() -> Callable[..., None]:
    """Turn a stretch's standardised increment, kept at its first step, into its two halves'."""
    new_block = scratch(types.float64, _BLOCK)

    def bisect(
        z: Any, paths: int, steps: int, components: int, bounds: Any, lengths: Any, out: Any
    ) -> None:
        row, cosines, sines = steps * components, new_block(), new_block()
        token = release_gil(paths * row > FEW)
        for j in range(components):
            for at in range(j, paths * row, row):
                out[at] = z[at]
        for base in range(0, steps - 1, _BLOCK):
            stretches = range(base, min(base + _BLOCK, steps - 1))
            for i, k in enumerate(stretches):
                before, after = lengths[3 * k], lengths[3 * k + 1]
                cosines[i] = math.sqrt(before / (before + after))
                sines[i] = math.sqrt(after / (before + after))
            for p in range(paths):
                for at in range(p * row, p * row + components):
                    for i, k in enumerate(stretches):
                        left = at + bounds[3 * k] * components
                        right = at + bounds[3 * k + 1] * components
                        whole, fresh = out[left], z[at + (k + 1) * components]
                        out[left] = cosines[i] * whole + sines[i] * fresh
                        out[right] = sines[i] * whole - cosines[i] * fresh
        retake_gil(token)

    kernel: Callable[..., None] = entry_point(
        bisect, _FLOATS, _COUNT, _COUNT, _COUNT, _INDICES, _FLOATS, _FLOATS
    )
    return kernel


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
