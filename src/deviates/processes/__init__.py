"""Stochastic processes that are sampled exactly."""

from deviates.processes._brownian_path import BrownianPath
from deviates.processes._diffusions import brownian, geometric_brownian, ornstein_uhlenbeck
from deviates.processes._poisson import poisson

__all__ = ["BrownianPath", "brownian", "geometric_brownian", "ornstein_uhlenbeck", "poisson"]
