"""Estimate the chance that wear reaches a limit 6.5 sigma away, by importance sampling.

Wear is Brownian motion with a drift, and the part fails if it ever reaches the limit within one
unit of time. Plain sampling would need about 1e10 paths to see one failure. So the paths get a
drift that takes them to the limit, and each is weighed by how much likelier that has made it.
"""

import math

import numpy as np
from scipy.special import ndtr

import deviates

WEAR_RATE, SIGMA, LIMIT, STEPS = 1.0, 0.5, 4.25, 100
PUSHED_RATE, DT = LIMIT, 1 / STEPS


def weight(wear, t):
    """Girsanov's ratio of the true density of a path so far to the pushed one."""
    gap, middle = PUSHED_RATE - WEAR_RATE, (PUSHED_RATE + WEAR_RATE) / 2
    return math.exp(-gap * (wear - middle * t) / SIGMA**2)


def failure(path):
    """The weighted chance of reaching the limit, between the times of the grid too."""
    chance, intact = 0.0, 1.0
    for k in range(1, STEPS + 1):
        before, after = LIMIT - path[k - 1], max(LIMIT - path[k], 0.0)
        crossing = math.exp(-2 * before * after / (SIGMA**2 * DT))
        chance += intact * crossing * weight(path[k], k * DT)
        intact *= 1 - crossing
        if intact == 0:
            break
    return chance


estimate = deviates.sde.expectation(
    failure,
    lambda wear, t: PUSHED_RATE,
    lambda wear, t: SIGMA,
    0.0,
    np.linspace(0, 1, STEPS + 1),
    paths=500_000,
    rng=deviates.default_rng(6),
)

# The time of failure has an inverse Gaussian law.
reflected = math.exp(2 * WEAR_RATE * LIMIT / SIGMA**2) * ndtr(-(LIMIT + WEAR_RATE) / SIGMA)
exact = ndtr(-(LIMIT - WEAR_RATE) / SIGMA) + reflected
print(f"estimate  {estimate.mean:.4e} +- {estimate.stderr:.1e}")
print(f"exact     {exact:.4e}")
