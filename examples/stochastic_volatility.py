"""Recover the hidden volatility of daily returns, and compare values of its persistence."""

import math

import numpy as np

import deviates
from deviates.jit import exp

RHO, SIGMA = 0.97, 0.2


def transition(x, t, rho):
    return rho * x


def log_likelihood(y, x, t, rho):
    """The return y is normal, and x is the log of its variance."""
    return -0.5 * (math.log(2 * math.pi) + x + y * y * exp(-x))


rng = deviates.default_rng(0)
hidden = deviates.filters.LinearGaussian(RHO, 1, SIGMA**2, 0, 0, 0.5).simulate(1000, rng).states
returns = rng.normal(0, np.exp(hidden[:, 0] / 2))

for rho in (0.8, 0.9, RHO, 1.0):
    run = deviates.filters.particle_filter(
        transition, log_likelihood, returns, Q=SIGMA**2, x0=0.0, P0=0.5, args=(rho,), rng=rng
    )
    error = np.sqrt(np.mean((run.mean - hidden) ** 2))
    print(f"rho {rho:.2f}: log-likelihood {run.loglik:.1f}, log variance off by {error:.2f}")
