"""Users' compiled loops, beside the same loops on NumPy's generator and on libm."""

import math
from functools import partial

import numpy as np
from numba import njit

import deviates
from benchmarks.timing import Peer, Row
from deviates import jit

COUNT = 20_000
NUMPY = "NumPy's generator in Numba"
# Each draw takes the generator and the number of the step, and has its target.
DRAWS = {
    "standard_normal()": (lambda rng, i: rng.standard_normal(), 1.5),
    "standard_normal(dtype=float32)": (lambda rng, i: rng.standard_normal(dtype=np.float32), 1),
    "normal(i, 2)": (lambda rng, i: rng.normal(i, 2.0), 1),
    "random()": (lambda rng, i: rng.random(), 1),
    "uniform(-1, i)": (lambda rng, i: rng.uniform(-1.0, i), 1),
    "standard_normal() + random()": (lambda rng, i: rng.standard_normal() + rng.random(), 1),
    "exponential(i)": (lambda rng, i: rng.exponential(i), 1),
    "rayleigh()": (lambda rng, i: rng.rayleigh(), 1),
    "lognormal()": (lambda rng, i: rng.lognormal(), 1),
    "gamma(2.5, i)": (lambda rng, i: rng.gamma(2.5, i), 1),
    "gamma(2.5 + i)": (lambda rng, i: rng.gamma(2.5 + i), 1),
    "gamma(0.5 + 1e-6 i)": (lambda rng, i: rng.gamma(0.5 + 1e-6 * i), 1),
    "chisquare(3)": (lambda rng, i: rng.chisquare(3.0), 1),
    "standard_t(5)": (lambda rng, i: rng.standard_t(5.0), 1),
    "standard_t(5 + i)": (lambda rng, i: rng.standard_t(5.0 + i), 1),
    "standard_normal(3)": (lambda rng, i: rng.standard_normal(3)[0], 1),
    "standard_normal(100)": (lambda rng, i: rng.standard_normal(100)[0], 1),
}


def summed(draw):
    draw = njit(draw)

    @njit
    def loop(rng, count):
        total = 0.0
        for i in range(count):
            total += draw(rng, i)
        return total

    return loop


def mapped(function, x):
    @njit
    def loop(x, out):
        for i in range(len(x)):
            out[i] = function(x[i])

    return partial(loop, x, np.empty_like(x))


@njit
def from_key(key, out):
    for i in range(len(out)):
        out[i] = jit.normal_at(key, i)


@njit
def from_generator(rng, out):
    for i in range(len(out)):
        out[i] = rng.standard_normal()


def rows():
    ours, numpy = deviates.default_rng(1, threads=1), np.random.default_rng(1)
    for name, (draw, target) in DRAWS.items():
        loop = summed(draw)
        peer = Peer(NUMPY, partial(loop, numpy, COUNT), target)
        yield Row(f"@njit {name}", partial(loop, ours, COUNT), [peer], COUNT)

    out = np.empty(COUNT)
    peer = Peer(NUMPY, partial(from_generator, numpy, out[:1]), 1)
    yield Row("@njit call with a generator", partial(from_generator, ours, out[:1]), [peer])
    peer = Peer(NUMPY, partial(from_generator, numpy, out), 1)
    yield Row("jit.normal_at", partial(from_key, ours.take_key(), out), [peer], COUNT)

    x = numpy.uniform(0, 20, COUNT)
    for name in ("exp", "log", "sin", "cos"):
        peer = Peer(f"math.{name} in Numba", mapped(getattr(math, name), x), 2)
        yield Row(f"jit.{name}", mapped(getattr(jit, name), x), [peer], COUNT)
