"""The Kalman filter against statsmodels, and the particle filter against two peers."""

import math
from functools import partial

import numpy as np
import particles
from numba import njit
from particles import state_space_models
from particles.collectors import Moments
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

import deviates
from benchmarks.timing import Peer, Row
from deviates.filters import LinearGaussian, particle_filter
from deviates.jit import exp

MU, RHO, SIGMA = VOLATILITY = -1.02, 0.9702, 0.178
LOG_TWO_PI = math.log(2 * math.pi)


def kalman_models():
    """A target that moves in a plane, of which the position is seen, and two large models."""
    F = np.kron([[1, 1], [0, 1]], np.eye(2))
    Q = 0.01 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(2))
    yield F, np.eye(2, 4), Q, 10_000, 0, 4
    yield F, np.eye(2, 4), Q, 10_000, 0.2, 4
    rng = deviates.default_rng(6)
    for n, steps in ((50, 200), (150, 30)):
        mixing, H = rng.standard_normal((n, n)), rng.standard_normal((10, n))
        yield 0.9 * np.linalg.qr(mixing).Q, H, mixing @ mixing.T / n, steps, 0.2, 1


def kalman_pair(name, F, H, Q, steps, missing, target):
    """A row for the filter and one for the smoother."""
    m, n = H.shape
    R, x0, P0 = np.eye(m), np.zeros(n), 10 * np.eye(n)
    model = LinearGaussian(F, H, Q, R, x0, P0)
    y = model.simulate(steps, rng=1).observations
    y[deviates.default_rng(2).random(y.shape) < missing] = np.nan
    # It is told of a noise for each state that has one, and no more.
    noisy = np.flatnonzero(Q.diagonal())
    peer = KalmanSmoother(m, n, len(noisy), transition=F, design=H, selection=np.eye(n)[:, noisy])
    peer["obs_cov"], peer["state_cov"] = R, Q[np.ix_(noisy, noisy)]
    peer.bind(y)
    peer.initialize_known(x0, P0)
    peer.set_smoother_output(0, smoother_state=True, smoother_state_cov=True)
    for job in ("filter", "smooth"):
        peers = [Peer("statsmodels", getattr(peer, job), target)]
        yield Row(f"Kalman {job}, {name}", partial(getattr(model, job), y), peers, steps)


def kalman_rows():
    for F, H, Q, steps, missing, target in kalman_models():
        name = f"{len(F)} states, {steps} steps, {missing:.0%} missing"
        yield from kalman_pair(name, F, H, Q, steps, missing, target)


def transition(x, t, mu, rho, sigma):
    return mu + rho * (x - mu)


def log_likelihood(y, x, t, mu, rho, sigma):
    return -0.5 * (LOG_TWO_PI + x + y * y * exp(-x))


def log_likelihood_by_libm(y, x, t, mu, rho, sigma):
    return -0.5 * (LOG_TWO_PI + x + y * y * math.exp(-x))


@njit(fastmath=True)
def by_hand(y, count, rng, mu, rho, sigma):
    x = mu + sigma / math.sqrt(1 - rho**2) * rng.standard_normal(count)
    logs, weights, spare = np.zeros(count), np.empty(count), np.empty(count)
    means, variances = np.empty(len(y)), np.empty(len(y))
    loglik, mass = 0.0, math.log(count)
    for t in range(len(y)):
        top = -1e300
        for i in range(count):
            if t:
                x[i] = mu + rho * (x[i] - mu) + sigma * rng.standard_normal()
            logs[i] -= 0.5 * (LOG_TWO_PI + x[i] + y[t] * y[t] * math.exp(-x[i]))
            top = max(top, logs[i])
        total = squares = first = second = 0.0
        for i in range(count):
            weights[i] = w = math.exp(logs[i] - top)
            total += w
            squares += w * w
            first += w * x[i]
            second += w * x[i] * x[i]
        means[t], variances[t] = first / total, second / total - (first / total) ** 2
        loglik += top + math.log(total) - mass
        mass = top + math.log(total)
        if total * total < 0.5 * count * squares:
            offset, parent, reached = rng.random(), 0, weights[0]
            for i in range(count):
                while reached < (i + offset) * total / count and parent < count - 1:
                    parent += 1
                    reached += weights[parent]
                spare[i], logs[i] = x[parent], 0.0
            x, spare, mass = spare, x, math.log(count)
    return means, variances, loglik


def particle_rows():
    """Stochastic volatility: the log variance of returns is autoregressive."""
    stationary = SIGMA**2 / (1 - RHO**2)
    x = MU + LinearGaussian(RHO, 1, SIGMA**2, 0, 0, stationary).simulate(500, rng=3).states[:, 0]
    y = deviates.default_rng(4).normal(0, np.exp(x / 2))
    model = {"Q": SIGMA**2, "x0": MU, "P0": stationary, "args": VOLATILITY}
    theirs = state_space_models.Bootstrap(
        ssm=state_space_models.StochVol(mu=MU, rho=RHO, sigma=SIGMA), data=y
    )
    ours, numpys = deviates.default_rng(5), np.random.default_rng(5)
    for count, label, density in (
        (10_000, "jit.exp", log_likelihood),
        (10_000, "math.exp", log_likelihood_by_libm),
        (200, "jit.exp", log_likelihood),
    ):
        yield Row(
            f"particle filter, volatility with {label}, {count} particles x 500 steps",
            lambda f=density, n=count: particle_filter(
                transition, f, y, particles=n, rng=ours, **model
            ),
            [
                Peer(
                    "particles",
                    lambda n=count: particles.SMC(fk=theirs, N=n, collect=[Moments()]).run(),
                    4,
                ),
                Peer("Numba loop", lambda n=count: by_hand(y, n, numpys, *VOLATILITY), 2),
            ],
            items=count * len(y),
        )


def rows():
    yield from kalman_rows()
    yield from particle_rows()
