"""HMC beside BlackJAX, on densities that nobody tuned for."""

import math

import numpy as np
from jax import numpy as jnp

from benchmarks.rows.mcmc import effective_draws, gaussian


def logistic(x, grad, design, outcomes):
    scores = design @ x
    grad[:] = (outcomes - 1 / (1 + np.exp(-scores))) @ design - x
    return (outcomes * scores - np.log1p(np.exp(scores))).sum() - 0.5 * (x @ x)


def chained(x, grad):
    """An autoregression with the coefficient 0.9."""
    logp, grad[0] = -0.5 * x[0] ** 2, -x[0]
    for i in range(1, len(x)):
        miss = (x[i] - 0.9 * x[i - 1]) / 0.19
        logp, grad[i] = logp - 0.095 * miss**2, -miss
        grad[i - 1] += 0.9 * miss
    return logp


def student(x, grad):
    logp = 0.0
    for i in range(len(x)):
        logp, grad[i] = logp - 3 * math.log1p(x[i] ** 2 / 5), -6 * x[i] / (5 + x[i] ** 2)
    return logp


def rows():
    """Each row offers BlackJAX the counts of leapfrog steps that are near its best."""
    rng = np.random.default_rng(1)
    design = rng.standard_normal((200, 7)) + 1
    outcomes = (rng.logistic(size=200) < design @ np.linspace(-1, 1, 7)) * 1.0

    def logistic_in_jax(x):
        return jnp.sum(outcomes * (design @ x) - jnp.log1p(jnp.exp(design @ x))) - 0.5 * (x @ x)

    def chained_in_jax(x):
        return -0.5 * (x[0] ** 2 + jnp.sum((x[1:] - 0.9 * x[:-1]) ** 2) / 0.19)

    for row in (
        ("a 1-d normal", gaussian, (np.ones(1),), lambda x: -0.5 * (x @ x), 1, (1, 3)),
        ("a 1000-d normal", gaussian, (np.ones(1000),), lambda x: -0.5 * (x @ x), 1000, (7, 9)),
        ("a logistic regression", logistic, (design, outcomes), logistic_in_jax, 7, (3, 5)),
        ("a 50-d autoregression", chained, (), chained_in_jax, 50, (24, 40)),
        ("a 17-d t(5)", student, (), lambda x: -3 * jnp.sum(jnp.log1p(x**2 / 5)), 17, (4, 6)),
    ):
        yield effective_draws(*row, seeds=1, target=1)
