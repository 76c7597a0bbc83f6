"""Correlated normals beside NumPy's fastest method."""

from functools import partial

import numpy as np
import scipy.stats

import deviates
from benchmarks.timing import Peer, Row

ELEMENTS = 2_000_000


def problem(d):
    source = np.random.default_rng(d)
    root = source.standard_normal((d, 2 * d))
    return source.standard_normal(d), root @ root.T / (2 * d)


def rows():
    ours, numpy = deviates.default_rng(1, threads=1), np.random.default_rng(1)
    cholesky = partial(numpy.multivariate_normal, method="cholesky")
    cases = [(2, ELEMENTS // 2, 6), (10, ELEMENTS // 10, 6), (100, ELEMENTS // 100, 3)]
    for d, n, target in [*cases, (1000, ELEMENTS // 1000, 1.8), (3, 1, 1), (37, 100, 1)]:
        arguments = (*problem(d), n)
        yield Row(
            f"multivariate_normal, {n} of d = {d}, with factoring",
            partial(ours.multivariate_normal, *arguments),
            [Peer('NumPy, method="cholesky"', partial(cholesky, *arguments), target)],
            n * d,
        )

    mean, cov = problem(10)
    law, lower = deviates.MultivariateNormal(mean, cov), np.linalg.cholesky(cov)
    yield Row(
        "MultivariateNormal.sample, one of d = 10",
        lambda: law.sample(ours),
        [Peer("NumPy, mean + L @ z", lambda: mean + lower @ numpy.standard_normal(10), 2)],
    )
    x, frozen = law.sample(ours, 100_000), scipy.stats.multivariate_normal(mean, cov)
    yield Row(
        "MultivariateNormal.logpdf, 1e5 of d = 10",
        lambda: law.logpdf(x),
        [Peer("SciPy", lambda: frozen.logpdf(x), 1)],
        len(x),
    )
