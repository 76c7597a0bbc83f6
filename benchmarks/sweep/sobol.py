"""Sobol points and expectations, beside SciPy's."""

import warnings
from functools import partial
from itertools import product

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

import deviates
from benchmarks.rows.multivariate import problem
from benchmarks.timing import Peer, Row
from deviates.qmc import Sobol, expectation

OURS, NUMPY = deviates.default_rng(1, threads=1), np.random.default_rng(1)
MOST_VALUES = 4_000_000
PEER = "SciPy's Sobol"


def engine(d, **options):
    """With SciPy's default of 30 bits it would run out of points while it is timed."""
    return qmc.Sobol(d, bits=52, rng=NUMPY, **options)


def normals(sobol, n):
    u = sobol.random(n)
    return ndtri(u, out=u)


def box_muller(sobol, n):
    u = sobol.random(n)
    radius, angle = np.sqrt(-2 * np.log(u[:, ::2])), 2 * np.pi * u[:, 1::2]
    u[:, ::2], u[:, 1::2] = radius * np.cos(angle), radius * np.sin(angle)
    return u


def integrand(z):
    return np.exp(z[:, 0] - z[:, -1])


def estimate(d, n):
    means = [integrand(normals(qmc.Sobol(d, rng=NUMPY), n)).mean() for _ in range(16)]
    return np.mean(means), np.std(means, ddof=1) / 4


def row(name, ours, theirs):
    return Row(name, ours, [Peer(PEER, theirs, 1)])


def point_rows(d, n):
    ours, theirs, label = Sobol(d, OURS), engine(d), f"{n} of d = {d}"
    yield row(f"random, {label}", partial(ours.random, n), partial(theirs.random, n))
    yield row(f"normals, {label}", partial(ours.standard_normal, n), partial(normals, theirs, n))
    if d % 2 == 0:
        paired = partial(ours.standard_normal, n, method="box-muller")
        yield row(f"Box-Muller normals, {label}", paired, partial(box_muller, theirs, n))


def correlated_row(d, n):
    mean, cov = problem(d)
    law, sobol = deviates.MultivariateNormal(mean, cov), Sobol(d, OURS)

    def ours():
        sobol.position = sobol.position
        return law.sample(sobol, n)

    theirs = qmc.MultivariateNormalQMC(mean, cov, engine=engine(d))
    return row(f"MultivariateNormal.sample, {n} of d = {d}", ours, partial(theirs.random, n))


def rows():
    warnings.filterwarnings("ignore", "The balance properties")
    for d, n in product((1, 2, 7, 252, 21_200), (1, 7, 1000, 100_003)):
        if d * n <= MOST_VALUES:
            yield from point_rows(d, n)
    for d, scramble in product((1, 7, 1000), (True, False)):
        yield row(
            f"a new sequence of d = {d}, scramble={scramble}, and 8 points",
            lambda d=d, scramble=scramble: Sobol(d, OURS, scramble=scramble).random(8),
            lambda d=d, scramble=scramble: qmc.Sobol(d, scramble=scramble, rng=NUMPY).random(8),
        )
    for d, n in [(1, 1), (7, 1024), (2, 2**16), (500, 256)]:
        ours = partial(expectation, integrand, d, n, seed=OURS)
        yield row(f"expectation, {n} of d = {d}", ours, partial(estimate, d, n))
    for d, n in product((2, 23), (1, 1000, 100_003)):
        yield correlated_row(d, n)
