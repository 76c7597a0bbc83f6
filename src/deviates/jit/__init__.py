"""Random numbers and fast mathematics for your own Numba code."""

from deviates.jit.keys import normal_at, substream, uniform_at

__all__ = ["normal_at", "substream", "uniform_at"]
