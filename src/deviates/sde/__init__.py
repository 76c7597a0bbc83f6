"""Stochastic differential equations, dX = drift(X, t) dt + diffusion(X, t) dW, in Ito's sense."""

from deviates.sde._expectation import expectation
from deviates.sde._solve import solve

__all__ = ["expectation", "solve"]
