"""Fit the eight schools model by Hamiltonian Monte Carlo. The summary needs the `mcmc` extra.

School j's true effect is mu + tau z[j], with z[j] ~ N(0, 1), mu ~ N(0, 5), tau ~ half-Cauchy(5).
"""

import math

import numpy as np

import deviates

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def logp_and_grad(x, grad, effects, errors):
    """x is mu, log tau and the z. Sampling log tau adds log tau to the log density."""
    mu, tau = x[0], math.exp(x[1])
    logp = x[1] - mu**2 / 50 - math.log1p(tau**2 / 25)
    grad[0], grad[1] = -mu / 25, 1 - 2 * tau**2 / (25 + tau**2)
    for j in range(len(effects)):
        z = x[2 + j]
        miss = (effects[j] - mu - tau * z) / errors[j]
        logp -= 0.5 * (z**2 + miss**2)
        grad[0] += miss / errors[j]
        grad[1] += miss / errors[j] * tau * z
        grad[2 + j] = miss / errors[j] * tau - z
    return logp


# At the default of 0.9, about one run in ten has a divergence or two.
fit = deviates.mcmc.hmc(
    logp_and_grad, np.zeros(10), args=(EFFECTS, ERRORS), target_accept=0.97, rng=0
)
print(fit)
print(fit.summary())
mu, tau = fit.draws[..., 0].mean(), np.exp(fit.draws[..., 1]).mean()
print(f"posterior means: mu {mu:.2f} (exactly 4.40), tau {tau:.2f} (exactly 3.60)")
