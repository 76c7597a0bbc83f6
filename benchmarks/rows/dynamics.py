"""Thermostats, beside the loops that a user would write in Numba with NumPy's generator."""

import math

import numpy as np
from numba import njit

import deviates
from benchmarks.timing import Peer, Row

DT, RATE, KT = 0.01, 1.0, 0.5


def double_well(x, out):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            out[i, k] = 4 * x[i, k] * (1 - x[i, k] ** 2)


def double_well_on_arrays(x, out):
    out[:] = 4 * x * (1 - x**2)


@njit
def baoab(force, x, v, steps, rng):
    decay = math.exp(-RATE * DT)
    spread = math.sqrt(KT * (1 - decay**2))
    f = np.empty_like(x)
    force(x, f)
    for _ in range(steps):
        for i in range(x.shape[0]):
            for k in range(x.shape[1]):
                before = v[i, k] + DT / 2 * f[i, k]
                v[i, k] = decay * before + spread * rng.standard_normal()
                x[i, k] += DT / 2 * (before + v[i, k])
        force(x, f)
        for i in range(x.shape[0]):
            for k in range(x.shape[1]):
                v[i, k] += DT / 2 * f[i, k]


@njit
def verlet_with_collisions(force, x, v, steps, rng):
    f = np.empty_like(x)
    force(x, f)
    for _ in range(steps):
        for i in range(x.shape[0]):
            for k in range(x.shape[1]):
                v[i, k] += DT / 2 * f[i, k]
                x[i, k] += DT * v[i, k]
        force(x, f)
        for i in range(x.shape[0]):
            collides = rng.random() < RATE * DT
            for k in range(x.shape[1]):
                v[i, k] += DT / 2 * f[i, k]
                if collides:
                    v[i, k] = math.sqrt(KT) * rng.standard_normal()


def row(name, force, shape, steps, target, *, andersen=False):
    rng, theirs, jitted = deviates.default_rng(1), np.random.default_rng(1), njit(force)
    x0, v0 = rng.standard_normal((2, *shape))
    settings = {"dt": DT, "steps": steps, "kT": KT, "rng": rng, "v0": v0}
    settings["collision_rate" if andersen else "friction"] = RATE
    run = deviates.dynamics.andersen if andersen else deviates.dynamics.langevin
    loop = verlet_with_collisions if andersen else baoab
    peer = Peer("Numba loop", lambda: loop(jitted, x0.copy(), v0.copy(), steps, theirs), target)
    return Row(name, lambda: run(force, x0, **settings), [peer], x0.size * steps)


def rows():
    yield row("BAOAB, 1e4 particles in a 3-D double well", double_well, (10_000, 3), 200, 3)
    yield row("BAOAB, the same force on arrays", double_well_on_arrays, (10_000, 3), 200, 3)
    yield row("BAOAB, 1e6 particles", double_well, (1_000_000, 3), 10, 1)
    yield row("BAOAB, 100 particles", double_well, (100, 3), 10_000, 1)
    yield row("BAOAB, one particle on a line", double_well, (1, 1), 1_000_000, 1)
    yield row("Andersen, 1e4 particles", double_well, (10_000, 3), 200, 1, andersen=True)
