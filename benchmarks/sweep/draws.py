"""The generator's methods from Python, beside NumPy's and, where it has the law, mkl_random's."""

import copy
import pickle

import mkl_random
import numpy as np

import deviates
from benchmarks.timing import Peer, Row

SIZES = (1, 7, 1000, 100_003)
LAWS = [
    "random(",
    "uniform(-1, 3, ",
    "standard_normal(",
    "normal(1, 2, ",
    "lognormal(0, 0.5, ",
    "standard_exponential(",
    "exponential(2, ",
    "rayleigh(2, ",
    "standard_gamma(2.5, ",
    "gamma(0.3, 2, ",
    "chisquare(3, ",
    "standard_t(5, ",
]
EXTREMES = [
    *(f"gamma({shape}, 1, " for shape in ("0", "1e-300", "1e-3", "0.999", "1", "1e12")),
    *(f"standard_t({df}, " for df in ("0.01", "1", "2", "1e9")),
    *(f"chisquare({df}, " for df in ("1", "2")),
    "lognormal(-730, 5, ",
    "normal(0, 1e-310, ",
]
# `x` has n values from 1 to 2, and so has `out`. `table` has n rows of 3.
ARRAYS = [
    "normal(x, 2)",
    "normal(x, x)",
    "normal(x32, x32)",
    "normal(x[::-1], 2)",
    "normal(whole, 2)",
    "normal(listed, 2)",
    "normal(x[:, None], three)",
    "normal(three, three, table.shape)",
    "normal(table.T, 2)",
    "uniform(-x, x)",
    "lognormal(x, x)",
    "exponential(x)",
    "gamma(x, x)",
    "gamma(x - 1)",
    "standard_t(x)",
    "standard_normal(out=out)",
    "standard_normal(out=out32, dtype='float32')",
    "standard_normal(out=fortran)",
    "standard_normal((n, 1, 1))",
    "random(n, 'float32')",
    "standard_exponential(n, 'float32')",
    "standard_gamma(2.5, n, 'float32')",
]
SINGLES = [
    "rng.normal(zero_d, zero_d)",
    "rng.normal(zero_d, 2, 7)",
    "rng.normal(np.float16(1), np.uint8(2))",
    "rng.normal(0, True)",
    "rng.normal(size=())",
    "rng.normal(size=0)",
    "rng.normal(size=(3, 0))",
    "rng.normal(size=[2, 3])",
    "rng.normal(size=np.int64(7))",
    "rng.normal(loc=1, scale=2, size=7)",
    "rng.integers(6)",
    "rng.integers(6, size=1000)",
    "rng.choice(3, 1000, p=[0.2, 0.3, 0.5])",
    "random.default_rng()",
    "random.default_rng(1)",
    "random.default_rng([1, 2, 3])",
    "random.default_rng(seeds)",
    "random.default_rng(rng)",
    "random.default_rng(1).standard_normal(7)",
    "random.default_rng(1).integers(6)",
    "rng.spawn(1)",
    "rng.spawn(100)",
    "rng.bit_generator.advance(1000)",
    "rng.bit_generator.jumped()",
    "rng.bit_generator.state",
    "setattr(rng.bit_generator, 'state', state)",
    "pickle.loads(pickle.dumps(rng))",
    "copy.deepcopy(rng)",
]
# What NumPy cannot do in one call, and how its users write it.
BY_HAND = {
    "rng.standard_normal(out=table[:, 1])": "table.__setitem__((..., 1), rng.standard_normal(n))",
    "rng.normal(1, 2, out=out)": "np.copyto(out, rng.normal(1, 2, n))",
    "rng.normal(1, 2, n, dtype='float32')": "1 + 2 * rng.standard_normal(n, 'float32')",
    "rng.standard_normal(n, 'float16')": "rng.standard_normal(n, 'float32').astype('float16')",
    "rng.standard_normal(n, complex)": "rng.normal(0, 0.5**0.5, 2 * n).view(complex)",
}


def inputs(n):
    x = np.random.default_rng(0).uniform(1, 2, n)
    return {
        "n": n,
        "x": x,
        "x32": x.astype("f4"),
        "whole": np.arange(n),
        "listed": x.tolist(),
        "out": np.zeros(n),
        "out32": np.zeros(n, "f4"),
        "table": np.ones((n, 3)),
        "fortran": np.zeros((n, 3), order="F"),
        "three": np.ones(3),
        "zero_d": np.array(1.5),
        "np": np,
        "copy": copy,
        "pickle": pickle,
        "seeds": np.random.SeedSequence(1),
    }


def row(call, n=None, by_hand=None, method=None, intel=False):
    """From text, so that no wrapper adds to any side."""
    names = inputs(n or 1)

    def bound(text, random, rng):
        state = getattr(rng, "bit_generator", np.random.PCG64()).state
        return eval(f"lambda: {text}", {**names, "random": random, "rng": rng, "state": state})

    rng = deviates.default_rng(0, method=method)
    rng.position = 12_345
    peers = [Peer("NumPy", bound(by_hand or call, np.random, np.random.default_rng(0)), 1)]
    if intel:
        other = mkl_random.MKLRandomState(0, brng="SFMT19937")
        text = call.replace("rng.random(", "rng.random_sample(")
        peers.append(Peer("mkl_random", bound(text, mkl_random, other), 1))
    name = ", ".join(filter(None, [call.removeprefix("rng."), method, n and f"n = {n}"]))
    return Row(name, bound(call, deviates.random, rng), peers, n or 1)


def rows():
    for call in SINGLES:
        yield row(call)
    for law in LAWS:
        yield row(f"rng.{law}None)")
    for n in SIZES:
        for law in LAWS:
            yield row(f"rng.{law}n)", n, intel=True)
        for method in ("polar", "ziggurat", "inverse"):
            yield row("rng.standard_normal(n)", n, method=method)
        for call in ARRAYS:
            yield row(f"rng.{call}", n)
        for call, by_hand in BY_HAND.items():
            yield row(call, n, by_hand)
    for law in EXTREMES:
        yield row(f"rng.{law}n)", SIZES[-1])
    ours, numpy, n = deviates.default_rng(0), np.random.default_rng(0), 10**8
    peers = [Peer("NumPy", lambda: numpy.standard_normal(n), 1)]
    yield Row("standard_normal(n), n = 1e8", lambda: ours.standard_normal(n), peers, n)
