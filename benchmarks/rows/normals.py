"""Standard normals and uniforms in bulk, beside every peer."""

import itertools
from functools import partial

import jax
import mkl_random
import numba
import numpy as np
import torch

import deviates
from benchmarks import mkl
from benchmarks.timing import Peer, Row

MILLION = 10**6


@numba.njit
def numba_loop(rng, out, dtype):
    for i in range(out.size):
        out[i] = rng.standard_normal(dtype=dtype)


def jax_normals(count, dtype):
    jax.config.update("jax_enable_x64", True)
    draw, key = jax.jit(lambda key: jax.random.normal(key, count, dtype)), jax.random.key(0)
    return lambda: draw(key).block_until_ready()


def rows():
    ours, numpy = deviates.default_rng(0), np.random.default_rng(0)
    for (dtype, over_mkl, over_numpy), power in itertools.product(
        [(np.float64, 2, 11), (np.float32, 2.5, 18)], [16, 24]
    ):
        out, best = np.zeros(1 << power, dtype), mkl.fastest(dtype)
        peers = [
            Peer(f"MKL {' '.join(best)}", mkl.filler(*best, out), over_mkl),
            Peer("NumPy", partial(numpy.standard_normal, dtype=dtype, out=out), over_numpy),
        ]
        if power == 16:
            peers += [
                Peer("NumPy in Numba", partial(numba_loop, numpy, out, dtype), 2),
                Peer("torch", torch.from_numpy(out).normal_, 2),
                Peer("JAX", jax_normals(out.size, dtype), 2),
            ]
        name = f"standard_normal, 2^{power} {out.dtype} into out"
        yield Row(name, partial(ours.standard_normal, out=out), peers, out.size)

    intel = mkl_random.MKLRandomState(0, brng="SFMT19937")
    peers = [Peer("mkl_random", partial(intel.standard_normal, MILLION), 2)]
    yield Row("standard_normal(1e6)", partial(ours.standard_normal, MILLION), peers, MILLION)

    loc, scale = numpy.random((2, MILLION))
    for name, method, arguments, target in [
        ("normal(1, 2, 1e6)", "normal", (1.0, 2.0, MILLION), 7),
        ("normal, 1e6 array parameters", "normal", (loc, scale), 7),
        ("normal, rows of 10 parameters", "normal", (loc[:10], scale[:10], (10**5, 10)), 7),
        ("normal, a column of parameters", "normal", (loc[:1000, None], 2.0, (1000, 1000)), 7),
        ("random(1e6)", "random", (MILLION,), 4),
        ("uniform(1, 2, 1e6)", "uniform", (1.0, 2.0, MILLION), 4),
    ]:
        mine, theirs = (partial(getattr(rng, method), *arguments) for rng in (ours, numpy))
        yield Row(name, mine, [Peer("NumPy", theirs, target)], MILLION)

    def copied(out):
        out[...] = numpy.standard_normal(out.shape)

    for name, out in [
        ("every other element", np.zeros(2 * MILLION)[::2]),
        ("a Fortran array", np.zeros((1000, 1000), order="F")),
        ("float16", np.zeros(MILLION, np.float16)),
    ]:
        peers = [Peer("NumPy and a copy", partial(copied, out), 2)]
        yield Row(
            f"standard_normal into {name}", partial(ours.standard_normal, out=out), peers, MILLION
        )

    out = np.zeros(10**7)
    both = partial(deviates.default_rng(0, threads=2).standard_normal, out=out)
    peers = [Peer("one thread", partial(ours.standard_normal, out=out), 1.8)]
    yield Row("standard_normal, 1e7 on two threads", both, peers, out.size)
