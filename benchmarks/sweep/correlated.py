"""Correlated normals and their density, beside NumPy and SciPy."""

from functools import partial
from itertools import product

import numpy as np
from scipy import stats

import deviates
from benchmarks.rows.multivariate import problem
from benchmarks.timing import Peer, Row
from deviates import MultivariateNormal

OURS, NUMPY = deviates.default_rng(1, threads=1), np.random.default_rng(1)
MOST_VALUES = 4_000_000


def factored(mean, lower, size, dtype=np.float64, out=None):
    if size is None:
        return mean + lower @ NUMPY.standard_normal(len(lower), dtype)
    x = np.matmul(NUMPY.standard_normal((size, len(lower)), dtype), lower.T, out=out)
    x += mean
    return x


def batched(mean, lower, size):
    z = NUMPY.standard_normal((*lower.shape[:-1], size))
    return (lower @ z).transpose(2, 0, 1) + mean


def kernel(points, length=0.2):
    x = np.linspace(0, 1, points)
    return np.exp(-0.5 * ((x[:, None] - x) / length) ** 2)


def one_call(name, method, *arguments):
    peer = partial(NUMPY.multivariate_normal, *arguments, method=method)
    ours = partial(OURS.multivariate_normal, *arguments)
    return Row(f"multivariate_normal, {name}", ours, [Peer(f'NumPy, method="{method}"', peer, 1)])


def size_rows(d, size):
    mean, cov = problem(d)
    law, label = MultivariateNormal(mean, cov), f"{size or 'one'} of d = {d}"
    yield one_call(label, "cholesky", mean, cov, size)
    peer = Peer("NumPy, mean + L @ z", partial(factored, mean, law.cholesky, size), 1)
    yield Row(f"sample, {label}", partial(law.sample, OURS, size), [peer])
    x, frozen = law.sample(OURS, size), stats.multivariate_normal(mean, cov)
    peer = Peer("SciPy", partial(frozen.logpdf, x), 1)
    yield Row(f"logpdf, {label}", partial(law.logpdf, x), [peer])


def layout_rows(d, size):
    law = MultivariateNormal(*problem(d))
    for name, out in {
        "out": np.zeros((size, d)),
        "float32 out": np.zeros((size, d), "f4"),
        "Fortran out": np.zeros((size, d), order="F"),
        "strided out": np.zeros((2 * size, d))[::2],
    }.items():
        given = law.mean.astype(out.dtype), law.cholesky.astype(out.dtype), size, out.dtype, out
        peer = Peer("NumPy, mean + L @ z", partial(factored, *given), 1)
        yield Row(f"sample, {size} of d = {d}, {name}", partial(law.sample, OURS, out=out), [peer])
    x = np.asfortranarray(law.sample(OURS, size, dtype="f4"))
    peer = Peer("SciPy", partial(stats.multivariate_normal(law.mean, law.cov).logpdf, x), 1)
    yield Row(f"logpdf, {size} of d = {d}, Fortran float32", partial(law.logpdf, x), [peer])


def batch_rows(d, batch, size):
    mean, cov = problem(d)
    scales, label = np.linspace(1, 2, batch)[:, None], f"{size} of {batch} laws of d = {d}"
    means, covs = scales * mean, scales[..., None] * cov
    law = MultivariateNormal(means, covs)
    peer = Peer("NumPy, matmul", partial(batched, means, law.cholesky, size), 1)
    yield Row(f"sample, {label}", partial(law.sample, OURS, size), [peer])
    peer = Peer("NumPy, cholesky", lambda: batched(means, np.linalg.cholesky(covs), size), 1)
    ours = partial(OURS.multivariate_normal, means, covs, size)
    yield Row(f"multivariate_normal, {label}", ours, [peer])


def rows():
    for d, size in product((1, 3, 17, 48, 49, 130, 500), (None, 7, 1000, 100_003)):
        if d * (size or 1) <= MOST_VALUES:
            yield from size_rows(d, size)
    for d, size in product((2, 23), (1, 100_003)):
        yield from layout_rows(d, size)
    for d, (batch, size) in product((2, 23), [(3, 1), (1000, 1), (30, 1000)]):
        yield from batch_rows(d, batch, size)
    yield one_call("lists", "cholesky", [0, 1], [[2, 1], [1, 2]])
    for d in (10, 60, 400):
        root = np.random.default_rng(d).standard_normal((d, d // 2))
        yield one_call(f"a smooth kernel at {d} points", "eigh", np.zeros(d), kernel(d, 0.5))
        yield one_call(f"rank {d // 2} of d = {d}", "eigh", np.zeros(d), root @ root.T)
    for d in (3, 130):
        mean, cov = problem(d)
        yield Row(
            f"MultivariateNormal of d = {d}, built for one logpdf",
            lambda mean=mean, cov=cov: MultivariateNormal(mean, cov).logpdf(mean),
            [Peer("SciPy", partial(stats.multivariate_normal.logpdf, mean, mean, cov), 1)],
        )
