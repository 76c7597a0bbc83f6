"""Draws in users' `@njit` code, beside the same code on NumPy's generator."""

import time
from functools import partial

import numpy as np
from numba import njit

import deviates
from benchmarks.rows.jit import NUMPY, summed
from benchmarks.timing import Measured, Peer, Row

SIZED = {
    "standard_normal(n)": lambda rng, n: rng.standard_normal(n),
    "standard_normal(n, float32)": lambda rng, n: rng.standard_normal(n, np.float32),
    "normal(1, 2, (n, 1))": lambda rng, n: rng.normal(1.0, 2.0, (n, 1)),
    "random(n)": lambda rng, n: rng.random(n),
    "exponential(2, n)": lambda rng, n: rng.exponential(2.0, n),
    "lognormal(0, 1, n)": lambda rng, n: rng.lognormal(0.0, 1.0, n),
    "gamma(0.3, 1, n)": lambda rng, n: rng.gamma(0.3, 1.0, n),
    "standard_t(5, n)": lambda rng, n: rng.standard_t(5.0, n),
}
MIXED = {
    "a normal and an integer": lambda rng, i: rng.standard_normal() + rng.integers(0, 6),
    "three laws in turn": lambda rng, i: rng.normal() + rng.random() + rng.exponential(),
    "two gammas in turn": lambda rng, i: rng.gamma(2.0) + rng.gamma(7.0),
    "a uniform in every 30 normals": lambda rng, i: rng.normal() if i % 30 else rng.random(),
    "ten gammas in turn": lambda rng, i: rng.gamma(1.8 + i % 10),
    "gamma(1)": lambda rng, i: rng.gamma(1.0),
}


def repeated(draw):
    draw = njit(draw)

    @njit
    def loop(rng, n, times):
        total = 0.0
        for _ in range(times):
            total += draw(rng, n).flat[n - 1]
        return total

    return loop


def first_call(rng):
    start = time.process_time_ns()
    summed(lambda rng, i: rng.rayleigh(2.0))(rng, 1)
    return time.process_time_ns() - start


def rows():
    ours, numpy = deviates.default_rng(1, threads=1), np.random.default_rng(1)
    ours.position = 12_345
    njit(lambda: 0)()  # Numba's own start-up.
    yield Measured("first call of a loop", NUMPY, first_call(ours), first_call(numpy), 1)
    for name, draw in SIZED.items():
        loop = repeated(draw)
        for n in (1, 7, 1000, 100_003):
            times = 20_000 // n + 1
            peer = Peer(NUMPY, partial(loop, numpy, n, times), 1)
            yield Row(f"{name}, n = {n}", partial(loop, ours, n, times), [peer], n * times)
    for name, draw in MIXED.items():
        loop = summed(draw)
        peer = Peer(NUMPY, partial(loop, numpy, 20_000), 1)
        yield Row(name, partial(loop, ours, 20_000), [peer], 20_000)

    loop = summed(lambda rng, i: rng.standard_normal())
    for n in (1, 1000):
        fresh = [lambda r=r, n=n: loop(r.default_rng(1), n) for r in (deviates, np.random)]
        yield Row(f"a new generator and {n} normals", fresh[0], [Peer(NUMPY, fresh[1], 1)])
