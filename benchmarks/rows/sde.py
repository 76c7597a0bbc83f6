"""SDEs, beside the loops that a user would write in Numba with NumPy's generator, and in JAX."""

import math
import subprocess
import sys

import numpy as np
from numba import njit

import deviates
from benchmarks.timing import Measured, Peer, Row

PATHS, STEPS = 100_000, 252
TIMES, DT = np.linspace(0, 1, STEPS + 1), 1 / STEPS
RATE, VOL, STRIKE = 0.05, 0.2, 100.0
KAPPA, THETA, XI, RHO = 2.0, 0.04, 0.3, -0.7
ACROSS = math.sqrt(1 - RHO**2)


def heston_drift(x, t):
    return RATE * x[0], KAPPA * (THETA - max(x[1], 0.0))


def heston_diffusion(x, t):
    vol = math.sqrt(max(x[1], 0.0))
    return vol * x[0], XI * vol


def heston(rng, paths=PATHS, times=TIMES, save="last"):
    start, corr = (100.0, THETA), [[1, RHO], [RHO, 1]]
    return deviates.sde.solve(
        heston_drift, heston_diffusion, start, times, paths, rng=rng, corr=corr, save=save
    )


@njit
def heston_loop(rng, paths, steps, out):
    """Saves every step if `out` has room for them, and else the last."""
    dt = 1 / steps
    for p in range(paths):
        s, v = 100.0, THETA
        for k in range(steps):
            if out.shape[1] > 1:
                out[p, k, 0], out[p, k, 1] = s, v
            first = rng.standard_normal()
            second = RHO * first + ACROSS * rng.standard_normal()
            move = math.sqrt(max(v, 0.0) * dt)
            s += RATE * s * dt + move * s * first
            v += KAPPA * (THETA - max(v, 0.0)) * dt + XI * move * second
        out[p, -1, 0], out[p, -1, 1] = s, v
    return out


def heston_scan():
    import jax
    from jax import numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def step(state, key):
        (s, v), (first, other) = state, jax.random.normal(key, (2, PATHS))
        floored = jnp.maximum(v, 0.0)
        move, second = jnp.sqrt(floored * DT), RHO * first + ACROSS * other
        s += RATE * s * DT + move * s * first
        return (s, v + KAPPA * (THETA - floored) * DT + XI * move * second), None

    start = jnp.full(PATHS, 100.0), jnp.full(PATHS, THETA)
    scan = jax.jit(lambda key: jax.lax.scan(step, start, jax.random.split(key, STEPS))[0])
    return lambda: jax.block_until_ready(scan(jax.random.key(1)))


def asian(rng):
    return deviates.sde.expectation(
        lambda path: max(path[1:].mean() - STRIKE, 0.0),
        lambda x, t: RATE * x,
        lambda x, t: VOL * x,
        100.0,
        TIMES,
        PATHS,
        rng=rng,
    )


@njit
def asian_loop(rng):
    total = squares = 0.0
    for _ in range(PATHS):
        s, fixings = 100.0, 0.0
        for _ in range(STEPS):
            s += RATE * s * DT + VOL * s * math.sqrt(DT) * rng.standard_normal()
            fixings += s
        payoff = max(fixings / STEPS - STRIKE, 0.0)
        total, squares = total + payoff, squares + payoff**2
    return total / PATHS, math.sqrt((squares - total**2 / PATHS) / PATHS / (PATHS - 1))


def first_call(name, call):
    """In a fresh process, with the imports that the call sets off."""
    script = (
        f"import time; from {__name__} import *; rng = deviates.default_rng(1); "
        f"start = time.perf_counter(); {call}; print(time.perf_counter() - start)"
    )
    seconds = float(subprocess.check_output([sys.executable, "-c", script]))
    return Measured(f"First call of {name}", "a limit of 4 s", seconds * 1e9, 4e9, 1)


def rows():
    rng, theirs = deviates.default_rng(1, threads=1), np.random.default_rng(1)
    two, items = deviates.default_rng(1, threads=2), PATHS * STEPS

    def loop(target, paths=PATHS, steps=STEPS, saved=1):
        def call():
            return heston_loop(theirs, paths, steps, np.empty((paths, saved, 2)))

        return Peer("Numba loop", call, target)

    def other_shape(name, paths, steps, save="last"):
        times = np.linspace(0, 1, steps + 1)
        peer = loop(1, paths, steps, steps + 1 if save == "all" else 1)
        return Row(name, lambda: heston(rng, paths, times, save), [peer], paths * steps)

    peers = [loop(5), Peer("JAX scan", heston_scan(), 12)]
    yield Row("Heston by Euler, 1e5 paths x 252 steps", lambda: heston(rng), peers, items)
    peers = [Peer("Numba loop", lambda: asian_loop(theirs), 3)]
    yield Row("Arithmetic Asian call by expectation", lambda: asian(rng), peers, items)
    peers = [Peer("one thread", lambda: heston(rng), 1.8)]
    yield Row("Heston on two threads", lambda: heston(two), peers, items)
    yield other_shape("Heston, 2e4 paths with every step saved", 20_000, STEPS, "all")
    yield other_shape("Heston, 1e6 paths x 5 steps", 1_000_000, 5)
    yield other_shape("Heston, 1000 paths x 50 steps", 1000, 50)
    yield other_shape("Heston, one path of 1e6 steps", 1, 1_000_000, "all")
    yield first_call("solve", "heston(rng, 100)")
    yield first_call("expectation", "asian(rng)")
