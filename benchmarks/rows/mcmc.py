"""Effective draws a second against BlackJAX, and the time that first calls take to compile.

Every run is four chains of 1000 warm-up iterations and 1000 draws, in float64, with warm-up timed
and compiling not. The effective size is the least over the coordinates and their squares.
"""

import math
import subprocess
import sys
import time
import warnings

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from arviz_stats.base import array_stats

import deviates
from benchmarks.timing import Measured

CHAINS, WARMUP, DRAWS, SEEDS, REPEATS = 4, 1000, 1000, 5, 3
# Coordinates whose effective size is found, which takes far longer than sampling them.
MOST_MEASURED = 100
SCALES = np.logspace(-1, 1, 100)
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])

FIRST_CALLS = {
    "hmc": """
def normal(x, grad):
    grad[:] = -x
    return -0.5 * (x * x).sum()
deviates.mcmc.hmc(normal, [0.0, 0.0], rng=1)
""",
    "LinearGaussian.smooth": "deviates.filters.LinearGaussian(1, 1, 1, 1, 0, 1).smooth([1, 2])",
    "particle_filter": """
deviates.filters.particle_filter(
    lambda x, t: x, lambda y, x, t: -0.5 * (y - x) ** 2, [1, 2], Q=1, x0=0, P0=1, rng=1
)
""",
    "he_normal, truncated": "deviates.init.he_normal((9, 9), rng=1, truncated=True)",
}


def gaussian(x, grad, precisions):
    logp = 0.0
    for i in range(len(x)):
        grad[i] = -x[i] * precisions[i]
        logp += 0.5 * x[i] * grad[i]
    return logp


def gaussian_in_jax(x):
    return -0.5 * jnp.sum((x / SCALES) ** 2)


def schools(x, grad, effects, precisions):
    mu, tau = x[0], math.exp(x[1])
    logp = x[1] - mu * mu / 50 - math.log1p(tau * tau / 25)
    by_mu, by_tau = -mu / 25, -2 * tau / (25 + tau * tau)
    for j in range(len(effects)):
        z = x[2 + j]
        miss = effects[j] - mu - tau * z
        pull = miss * precisions[j]
        logp -= 0.5 * (z * z + miss * pull)
        by_mu += pull
        by_tau += pull * z
        grad[2 + j] = pull * tau - z
    grad[0], grad[1] = by_mu, 1 + tau * by_tau
    return logp


def schools_in_jax(x):
    mu, tau, z = x[0], jnp.exp(x[1]), x[2:]
    misses = (EFFECTS - mu - tau * z) / ERRORS
    return x[1] - mu**2 / 50 - jnp.log1p(tau**2 / 25) - 0.5 * jnp.sum(z**2 + misses**2)


def blackjax_run(algorithm, logp, d, **fixed):
    """One compiled program for all the chains, which it runs side by side."""

    def chain(key):
        first, second = jax.random.split(key)
        nothing = blackjax.adaptation.base.get_filter_adapt_info_fn()
        warmup = blackjax.window_adaptation(algorithm, logp, adaptation_info_fn=nothing, **fixed)
        (state, tuned), _ = warmup.run(first, jnp.zeros(d), WARMUP)
        step = algorithm(logp, **tuned).step

        def advance(state, key):
            state, _ = step(key, state)
            return state, state.position

        return jax.lax.scan(advance, state, jax.random.split(second, DRAWS))[1]

    run = jax.jit(jax.vmap(chain))
    return lambda seed: np.asarray(run(jax.random.split(jax.random.key(seed), CHAINS)))


def nanoseconds_per_effective_draw(runs, seeds):
    """For each sampler, the median over seeds of its best CPU time over its effective size."""
    costs = {label: [] for label in runs}
    for seed in range(seeds):
        for label, run in runs.items():
            spent = math.inf
            for _ in range(REPEATS):
                start = time.process_time_ns()
                draws = run(seed)
                spent = min(spent, time.process_time_ns() - start)
            series = np.moveaxis(draws[..., :MOST_MEASURED], 2, 0)
            both = np.concatenate([series, series**2])
            costs[label].append(spent / array_stats.ess(both, method="bulk").min())
    return {label: np.median(costs[label]) for label in runs}


def effective_draws(name, density, args, in_jax, d, counts=(3, 4, 5, 6), seeds=SEEDS, target=4):
    """BlackJAX's plain HMC is told how many steps to take, so it gets the best of `counts`."""

    def ours(seed):
        rng = deviates.default_rng(seed, threads=1)
        sizes = {"draws": DRAWS, "chains": CHAINS, "warmup": WARMUP}
        return deviates.mcmc.hmc(density, np.zeros(d), rng=rng, args=args, **sizes).draws

    # A divergence or two in a run of eight schools is usual.
    with (
        jax.enable_x64(),
        warnings.catch_warnings(action="ignore", category=deviates.mcmc.DivergenceWarning),
    ):
        peers = {"NUTS": blackjax_run(blackjax.nuts, in_jax, d)}
        for steps in counts:
            peers[f"HMC, {steps} steps"] = blackjax_run(
                blackjax.hmc, in_jax, d, num_integration_steps=steps
            )
        times = nanoseconds_per_effective_draw({"ours": ours, **peers}, seeds)
    mine, best = times.pop("ours"), min(times, key=times.get)
    label = f"HMC on {name}, an effective draw"
    return Measured(label, f"BlackJAX {best}", mine, times[best], target)


def rows():
    yield effective_draws("a 100-d Gaussian", gaussian, (SCALES**-2,), gaussian_in_jax, 100)
    yield effective_draws("eight schools", schools, (EFFECTS, ERRORS**-2), schools_in_jax, 10)
    for name, call in FIRST_CALLS.items():
        script = (
            f"import time, deviates\nstart = time.process_time_ns()\n{call}\n"
            "print(time.process_time_ns() - start)"
        )
        spent = float(subprocess.check_output([sys.executable, "-c", script]))
        yield Measured(f"first call of {name}, compiling", "the limit", spent, 6e9, 1)
