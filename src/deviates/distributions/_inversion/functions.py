"""Calling a user's function of one variable on an array."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from deviates._arrays import Floats

Function: TypeAlias = Callable[[Floats], Floats]

# The error in u that each step of the set-up may add, of the 1e-10 that is promised in all.
TOLERANCE = 2.5e-11


class OnArrays:
    """A function that takes either arrays or single floats, as one that takes float64 arrays."""

    def __init__(self, function: Callable[[Any], Any], name: str, probe: Floats) -> None:
        """`probe` is a few points at which the function is defined."""
        if not callable(function):
            raise TypeError(f"{name} must be a function of one number, got {function!r}")
        self.function, self.name = function, name
        try:
            with np.errstate(all="ignore"):
                self.takes_arrays = np.shape(function(probe.copy())) == probe.shape
        except Exception:  # Whatever else is wrong with it shows again on single floats.
            self.takes_arrays = False

    @np.errstate(all="ignore")
    def __call__(self, x: Floats) -> Floats:
        flat = x.flatten()  # A copy, which the function may change.
        if self.takes_arrays:
            values = np.asarray(self.function(flat))
        else:
            values = np.array([self._at(point) for point in flat.tolist()])
        if values.dtype.kind not in "fiub" or values.shape != flat.shape:
            raise TypeError(
                f"{self.name} must give one real number for each point, got {values.dtype} of "
                f"shape {values.shape} for {flat.size} points"
            )
        return np.ascontiguousarray(values, np.float64).reshape(x.shape)

    def _at(self, point: float) -> Any:
        try:
            return self.function(point)
        except (ArithmeticError, ValueError) as error:
            # Where `math` raises, NumPy gives NaN or infinity, and the callers judge those.
            return math.inf if isinstance(error, OverflowError) else math.nan
