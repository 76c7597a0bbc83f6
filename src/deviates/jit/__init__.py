"""Random numbers and fast mathematics for your own Numba code."""

from deviates.jit import _methods as _methods  # Registers the Numba type of Generator.
from deviates.jit.functions import cos, exp, log, ndtri, sin
from deviates.jit.keys import normal_at, substream, uniform_at

__all__ = ["cos", "exp", "log", "ndtri", "normal_at", "sin", "substream", "uniform_at"]
