"""The other methods and the one-dimensional laws, a million values at a time."""

import math
from functools import partial

import mkl_random
import numba
import numpy as np
from scipy.stats import truncnorm

import deviates
from benchmarks.timing import Peer, Row

N = 10**6


@numba.njit
def robert(rng, low, high):
    """Robert's (1995) three samplers for standard bounds with low < high and high > 0."""
    out = np.empty(low.size)
    for i in range(out.size):
        a, b = low[i], high[i]
        rate = 0.5 * (a + math.sqrt(a * a + 4.0))
        while True:
            if a < 0.0 and b - a > 2.5:
                x = rng.standard_normal()
                accepted = a <= x <= b
            elif a < 0.0 or rate * (b - a) < 1.2:
                x = rng.uniform(a, b)
                accepted = 2.0 * rng.standard_exponential() >= x * x - max(a, 0.0) ** 2
            else:
                x = a + rng.standard_exponential() / rate
                accepted = x <= b and 2.0 * rng.standard_exponential() >= (x - rate) ** 2
            if accepted:
                break
        out[i] = x
    return out


def rows():
    ours, numpy = deviates.default_rng(0), np.random.default_rng(0)
    intel = mkl_random.MKLRandomState(0, brng="SFMT19937")
    for method, target in [("polar", 6), ("ziggurat", 4), ("inverse", 4)]:
        draw = partial(deviates.default_rng(0, method=method).standard_normal, N)
        yield Row(method, draw, [Peer("NumPy", partial(numpy.standard_normal, N), target)], N)

    for law, parameters, target in [
        ("exponential", (2.0,), 3.5),
        ("rayleigh", (2.0,), 3.5),
        ("lognormal", (0.0, 1.0), 8),
        ("gamma", (2.5, 1.0), 4),
        ("gamma", (0.3, 1.0), 4),
        ("chisquare", (3.0,), 4),
        ("standard_t", (5.0,), 4),
    ]:
        mine, *theirs = (partial(getattr(rng, law), *parameters, N) for rng in (ours, numpy, intel))
        peers = [Peer("NumPy", theirs[0], target), Peer("mkl_random", theirs[1], 2)]
        yield Row(f"{law}({', '.join(f'{p:g}' for p in parameters)})", mine, peers, N)

    lows = numpy.uniform(-3, 3, N)
    highs = np.maximum(lows, 0) + numpy.exponential(2, N)
    for name, low, high, target in [
        ("[-1, 2]", -1.0, 2.0, 25),
        ("[6, inf)", 6.0, np.inf, 25),
        ("per-element bounds", lows, highs, 17),
    ]:
        peers = [
            Peer("SciPy", partial(truncnorm.rvs, low, high, size=N, random_state=numpy), target),
            Peer("Numba loop", partial(robert, numpy, np.full(N, low), np.full(N, high)), 2),
        ]
        draw = partial(ours.truncated_normal, size=N, low=low, high=high)
        yield Row(f"truncated_normal, {name}", draw, peers, N)
