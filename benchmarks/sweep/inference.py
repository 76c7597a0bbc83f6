"""The filters, on models and at sizes that nobody tuned for."""

import math
from functools import partial

import numpy as np
from numba import njit
from scipy import linalg

import deviates
from benchmarks.rows import filters
from benchmarks.timing import Peer, Row
from deviates.filters import LinearGaussian, particle_filter

OURS, THEIRS = deviates.default_rng(1, threads=1), np.random.default_rng(1)


def linear_models():
    """Dense models by (states, observed, steps), then a level with a season of 52 weeks."""
    for n, m, steps in (
        *((1, 1, steps) for steps in (1, 7, 100_003)),
        *((7, 3, steps) for steps in (7, 1000)),
        *((n, 10, 30_000 // n**2 + 30) for n in (23, 50, 101, 150, 300)),
        (3, 100, 100),
        (64, 64, 50),
    ):
        mixing, H = THEIRS.standard_normal((n, n)), THEIRS.standard_normal((m, n))
        F, Q = 0.9 * np.linalg.qr(mixing).Q, mixing @ mixing.T / n
        yield f"{n} states, {m} observed, {steps} steps", F, H, Q, steps
    F, Q = linalg.block_diag(1, linalg.companion(np.ones(52))), np.diag([1.0, 0.1] + [0] * 50)
    yield "a season of 52 weeks, 500 steps", F, np.eye(1, 52) + np.eye(1, 52, 1), Q, 500


@njit
def simulate_loop(F, H, process, rng, steps):
    states = rng.standard_normal((steps, len(F))) @ process.T
    for t in range(1, steps):
        if len(F) > 16:
            states[t] += F @ states[t - 1]
            continue
        for i in range(len(F)):
            for j in range(len(F)):
                states[t, i] += F[i, j] * states[t - 1, j]
    return states, states @ H.T + rng.standard_normal((steps, len(H)))


def kalman_rows():
    for name, F, H, Q, steps in linear_models():
        yield from filters.kalman_pair(name, F, H, Q, steps, 0.2, 1)
        if len(F) in (1, 7, 50, 300):
            model = LinearGaussian(F, H, Q, np.eye(len(H)), np.zeros(len(F)), Q)
            loop = partial(simulate_loop, F, H, np.linalg.cholesky(Q), THEIRS, steps)
            ours = partial(model.simulate, steps, OURS)
            yield Row(f"Kalman simulate, {name}", ours, [Peer("Numba loop", loop, 1)], steps)


def glide(x, t):
    return x[0] + x[2], x[1] + x[3], x[2], x[3]


def bearing(y, x, t):
    return -50.0 * (y[0] - math.atan2(x[1], x[0])) ** 2 - 0.5 * (y[1] - math.hypot(x[0], x[1])) ** 2


def growth(x, t):
    return (0.5 * x[0] + 25 * x[0] / (1 + x[0] ** 2) + 8 * math.cos(1.2 * t),)


def squared(y, x, t):
    return -0.5 * (y[0] - x[0] ** 2 / 20) ** 2


@njit
def bootstrap_loop(transition, log_likelihood, y, x0, spread, count, rng):
    n, loglik = len(x0), 0.0
    x, logs = x0 + spread * rng.standard_normal((count, n)), np.zeros(count)
    means, covs = np.empty((len(y), n)), np.empty((len(y), n, n))
    for t in range(len(y)):
        for i in range(count):
            if t:
                for j, centre in enumerate(transition(x[i], t)):
                    x[i, j] = centre + spread * rng.standard_normal()
            logs[i] += log_likelihood(y[t], x[i], t)
        top = logs.max()
        weights = np.exp(logs - top)
        total = weights.sum()
        weights /= total
        loglik += top + math.log(total / count)
        logs -= top + math.log(total / count)
        means[t] = weights @ x
        offsets = x - means[t]
        covs[t] = (offsets.T * weights) @ offsets
        if weights @ weights > 2 / count:
            old, offset, parent, reached = x.copy(), rng.random(), 0, weights[0]
            for i in range(count):
                while reached < (i + offset) / count and parent < count - 1:
                    parent += 1
                    reached += weights[parent]
                for j in range(n):
                    x[i, j], logs[i] = old[parent, j], 0.0
    return means, covs, loglik


def particle_rows():
    track = np.array([20.0, 5.0]) + 0.1 * np.arange(1000)[:, None]
    seen = np.column_stack([np.arctan2(track[:, 1], track[:, 0]), np.hypot(*track.T)])
    for name, functions, y, x0, spread in (
        ("range and bearing", (glide, bearing), seen, np.array([20, 5, 0.1, 0.1]), 0.05),
        ("Kitagawa's growth", (growth, squared), THEIRS.uniform(0, 9, (1000, 1)), np.zeros(1), 3.0),
    ):
        jitted, cov = [*map(njit, functions)], spread**2 * np.eye(len(x0))
        for count, steps in ((7, 7), (7, 1000), (100, 100), (1000, 7), (1000, 100), (100_003, 7)):
            model = {"Q": cov, "x0": x0, "P0": cov, "rng": OURS, "particles": count}
            loop = partial(bootstrap_loop, *jitted, y[:steps], x0, spread, count, THEIRS)
            yield Row(
                f"particle filter, {name}, {count} particles x {steps}",
                partial(particle_filter, *functions, y[:steps], **model),
                [Peer("Numba loop", loop, 1)],
                count * steps,
            )


def rows():
    yield from kalman_rows()
    yield from particle_rows()
