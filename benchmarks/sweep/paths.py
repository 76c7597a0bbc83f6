"""Paths and events, beside what a user of NumPy and Numba writes for any grid of times."""

from functools import partial
from itertools import product

import numpy as np
from numba import njit
from scipy.special import ndtri
from scipy.stats import qmc

import deviates
from benchmarks.rows.multivariate import problem
from benchmarks.rows.processes import query_rows
from benchmarks.timing import Peer, Row
from deviates import processes

OURS, NUMPY = deviates.default_rng(1, threads=1), np.random.default_rng(1)
# Paths and steps.
SHAPES = [(1, 1), (1, 7), (1, 252), (7, 7), (1000, 1), (3, 1000), (1, 100_003), (100_003, 3)]
SHAPES += [(4001, 997)]
MARKET = {"x0": 100, "drift": 0.05, "volatility": 0.2}
PULL = {"x0": 1, "rate": 2, "mean": 0.5, "volatility": 0.2}


def lapses(times):
    dt = np.array(times, float)
    dt[1:] -= times[:-1]
    return dt


def brownian(times, paths, cov=None):
    scale = np.sqrt(lapses(times))
    if cov is None:
        w = NUMPY.standard_normal((paths, len(times)))
    else:
        z, scale = NUMPY.standard_normal((paths * len(times), len(cov))), scale[:, None]
        w = (z @ np.linalg.cholesky(cov).T).reshape(paths, len(times), -1)
    w *= scale
    return w.cumsum(axis=1, out=w)


def geometric_brownian(times, paths, x0, drift, volatility, corr=None):
    x = brownian(times, paths, corr)
    x *= volatility
    x += (drift - volatility**2 / 2) * (times if corr is None else times[:, None])
    np.exp(x, out=x)
    x *= x0 if np.isscalar(x0) else x0[:, None]
    return x


@njit
def _pull(x, decay, scale, x0, mean):
    for row in x:
        y = x0 - mean
        for k in range(len(row)):
            y = decay[k] * y + scale[k] * row[k]
            row[k] = y + mean
    return x


def ornstein_uhlenbeck(times, paths, x0, rate, mean, volatility):
    decay = np.exp(-rate * lapses(times))
    scale = volatility * np.sqrt((1 - decay * decay) / (2 * rate))
    return _pull(NUMPY.standard_normal((paths, len(times))), decay, scale, x0, mean)


@njit
def _bridge(z, times):
    t, w = np.append(0, times), np.zeros((len(times) + 1, len(z)))
    w[-1], stretches = np.sqrt(t[-1]) * z[:, 0], [(0, len(times))]
    for k in range(1, len(times)):
        a, c = stretches[k - 1]
        b = (a + c) // 2
        share = (t[b] - t[a]) / (t[c] - t[a])
        spread = np.sqrt(share * (t[c] - t[b]))
        for p in range(len(z)):
            w[b, p] = w[a, p] + share * (w[c, p] - w[a, p]) + spread * z[p, k]
        if b - a > 1:
            stretches.append((a, b))
        if c - b > 1:
            stretches.append((b, c))
    return w[1:].T


def pca(z, times):
    values, vectors = np.linalg.eigh(np.minimum.outer(times, times))
    return z @ (vectors * np.sqrt(values))[:, ::-1].T


def poisson(rate, duration, max_rate=None):
    expected = (max_rate or rate) * duration
    times = NUMPY.random(NUMPY.poisson(expected))
    times.sort()
    times *= duration
    return times[NUMPY.random(len(times)) * max_rate < rate(times)] if max_rate else times


def summed_waits(rate, duration):
    expected = rate * duration
    times = NUMPY.standard_exponential(int(expected + 6 * expected**0.5) + 8)
    times.cumsum(out=times)
    times /= rate
    return times[: times.searchsorted(duration)]


def grid(steps):
    return (np.arange(1, steps + 1) / steps) ** 1.5


def path_row(peer, note, times, paths, **model):
    ours = partial(getattr(processes, peer.__name__), times, paths, rng=OURS, **model)
    name = f"{peer.__name__}, {paths} x {len(times)}{note}"
    return Row(name, ours, [Peer("NumPy or Numba", partial(peer, times, paths, **model), 1)])


def construction_rows():
    def ours(times, paths, name):
        sobol = deviates.qmc.Sobol(len(times), OURS)
        return processes.brownian(times, paths, rng=sobol, construction=name)

    def theirs(times, paths, build):
        return build(ndtri(qmc.Sobol(len(times), rng=NUMPY).random(paths)), times)

    def plain(times, paths, build):
        return build(NUMPY.standard_normal((paths, len(times))), times)

    builders = {"bridge": _bridge, "pca": pca}
    for (name, build), (paths, steps) in product(builders.items(), [(1, 7), (8, 250), (4096, 61)]):
        label, times = f"brownian by {name}, {paths} x {steps}", grid(steps)
        yield Row(
            f"{label}, with its Sobol sequence",
            partial(ours, times, paths, name),
            [Peer("SciPy's Sobol", partial(theirs, times, paths, build), 1)],
        )
        yield Row(
            label,
            partial(processes.brownian, times, paths, rng=OURS, construction=name),
            [Peer("NumPy or Numba", partial(plain, times, paths, build), 1)],
        )


def rows():
    for paths, steps in SHAPES:
        yield path_row(brownian, "", grid(steps), paths)
        yield path_row(geometric_brownian, "", grid(steps), paths, **MARKET)
        yield path_row(ornstein_uhlenbeck, "", grid(steps), paths, **PULL)
    for d, (paths, steps) in product((2, 37), [(1, 7), (101, 97), (10_007, 1)]):
        cov = problem(d)[1]
        corr = cov / np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))
        market = MARKET | {"volatility": np.linspace(0.1, 0.3, d), "corr": corr}
        yield path_row(brownian, f" x {d}", grid(steps), paths, cov=cov)
        yield path_row(geometric_brownian, f" x {d}", grid(steps), paths, **market)
    yield path_row(brownian, ", a list of times", grid(7).tolist(), 1)
    yield path_row(brownian, ", strided float32 times", grid(2000).astype("f4")[::2], 1)
    for paths in (7, 100_003):
        market = MARKET | {"x0": np.linspace(1, 2, paths)}
        yield path_row(geometric_brownian, ", x0 for each", grid(7), paths, **market)
    yield from construction_rows()
    yield from query_rows(OURS, [((), grid(7)), ((3, 7), grid(101)), ((10_007,), 0.3)], 1)

    for rate in (1, 7, 1000, 100_003, 5e6):
        peers = {"NumPy, sorted uniforms": poisson, "NumPy, summed waits": summed_waits}
        yield Row(
            f"poisson, {rate:g} events",
            partial(processes.poisson, rate, 1, rng=OURS),
            [Peer(name, partial(peer, rate, 1), 1) for name, peer in peers.items()],
        )
        varying = {"rate": lambda t, rate=rate: rate * t, "duration": 1, "max_rate": rate}
        yield Row(
            f"poisson, {rate:g} candidates thinned",
            partial(processes.poisson, rng=OURS, **varying),
            [Peer("NumPy, sorted uniforms", partial(poisson, **varying), 1)],
        )
