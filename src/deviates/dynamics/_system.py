"""Checking the arrays that describe a system of particles."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import ArrayLike

from deviates._arrays import Floats, aligned_zeros, real_array, require_finite
from deviates._compile import REMEMBERED, kernel
from deviates._scalars import magnitude


def require_system(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or 0 in shape:
        raise ValueError(
            f"{name} must be (particles, dimensions), with at least one of each, got {shape}; "
            "n particles on a line are (n, 1)"
        )


def state(name: str, value: ArrayLike) -> Floats:
    """A checked copy of positions or velocities."""
    given = real_array(name, value)
    require_system(f"the shape of {name}", given.shape)
    require_finite(name, given)
    copy = aligned_zeros(given.shape)
    copy[...] = given
    return copy


def inverse_roots(mass: Any, shape: tuple[int, ...]) -> float | Floats:
    """1 / sqrt(mass): one float, or a flat array with an entry for each coordinate."""
    masses = real_array("mass", mass)
    if masses.ndim == 0:
        return 1 / math.sqrt(magnitude("mass", masses.item()))
    if masses.shape not in (shape[:1], (shape[0], 1)):
        raise ValueError(
            f"mass must be one number, or one for each of the {shape[0]} particles, "
            f"got shape {masses.shape}"
        )
    masses, roots = np.ascontiguousarray(masses, np.float64).ravel(), np.empty(shape[0] * shape[1])
    if not _root_finder(shape[1])(masses, roots):
        particle = np.argmin(np.isfinite(masses) & (masses > 0))
        magnitude(f"mass[{particle}]", masses[particle])
    return roots


@lru_cache(REMEMBERED)
def _root_finder(dimensions: int) -> Any:
    def find(masses: Floats, roots: Floats) -> bool:
        """Says whether all masses are finite and positive."""
        valid = True
        for i in range(len(masses)):
            valid &= (masses[i] > 0) & (masses[i] < math.inf)
            root = 1 / math.sqrt(masses[i])
            for k in range(dimensions):
                roots[uint64(i * dimensions + k)] = root
        return valid

    return kernel(find)
