"""SDEs, thermostats and initial weights, at sizes and in forms that nobody tuned for."""

import math
from functools import partial

import numpy as np
import torch
from numba import njit
from scipy.special import ndtri
from scipy.stats import qmc

import deviates
from benchmarks.rows import dynamics
from benchmarks.rows.sde import RATE, STRIKE, VOL, heston, heston_loop
from benchmarks.timing import Peer, Row

OURS, THEIRS = deviates.default_rng(1, threads=1), np.random.default_rng(1)
SHAPES = (1, 7), (7, 7), (1, 1000), (7, 1000), (23, 1000), (1000, 7), (100_003, 1), (3, 100_003)


def growth(x, t, rate, vol):
    return rate * x


def spread(x, t, rate, vol):
    return vol * x


def call(path, rate, vol):
    return max(path[-1] - STRIKE, 0.0)


@njit
def geometric_loop(rng, paths, times, rate, vol, milstein):
    out, dt = np.empty((paths, len(times))), np.diff(times)
    roots = np.sqrt(dt)
    for p in range(paths):
        out[p, 0] = x = STRIKE
        for k in range(len(dt)):
            dw = roots[k] * rng.standard_normal()
            extra = 0.5 * vol * vol * x * (dw * dw - dt[k]) if milstein else 0.0
            out[p, k + 1] = x = x + rate * x * dt[k] + vol * x * dw + extra
    return out


@njit
def call_loop(rng, paths, steps, rate, vol):
    total, squares, root = 0.0, 0.0, math.sqrt(1 / steps)
    for _ in range(paths):
        x = STRIKE
        for _ in range(steps):
            x += rate * x / steps + vol * x * root * rng.standard_normal()
        total, squares = total + max(x - STRIKE, 0.0), squares + max(x - STRIKE, 0.0) ** 2
    return total / paths, math.sqrt((squares - total**2 / paths) / paths / (paths - 1))


def sobol_in_numpy(paths, steps):
    z = ndtri(qmc.Sobol(steps, rng=1).random(paths))
    return STRIKE * np.cumprod(1 + RATE / steps + VOL / math.sqrt(steps) * z, axis=1)


def ring_drift(x, t):
    return x[7] - x[0], x[0] - x[1], x[1] - x[2], x[2] - x[3], -x[4], -x[5], -x[6], -x[7]


def ring_diffusion(x, t):
    return 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0


@njit
def ring_loop(drift, rng, paths, steps):
    out, root = np.zeros((paths, 8)), math.sqrt(1 / steps)
    for x in out:
        for _ in range(steps):
            for j, pull in enumerate(drift(x, 0.0)):
                x[j] += pull / steps + root * rng.standard_normal()
    return out


def sde_rows():
    def row(name, paths, steps, ours, theirs, peer="Numba loop"):
        return Row(f"{name}, {paths} x {steps}", ours, [Peer(peer, theirs, 1)], paths * steps)

    model = {"rng": OURS, "args": (RATE, VOL)}
    for paths, steps in (*SHAPES, (1000, 1000)):
        times = np.linspace(0, 1, steps + 1)
        ours = partial(deviates.sde.solve, growth, spread, STRIKE, times, paths, **model)
        loop = partial(geometric_loop, THEIRS, paths, times, RATE, VOL)
        yield row("solve", paths, steps, ours, partial(loop, False))
        if paths == 1000:
            milstein = partial(ours, scheme="milstein")
            yield row("solve by Milstein", paths, steps, milstein, partial(loop, True))
        loop = partial(heston_loop, THEIRS, paths, steps, np.empty((paths, 1, 2)))
        yield row("solve Heston", paths, steps, partial(heston, OURS, paths, times), loop)
        if paths > 1:
            ours = partial(deviates.sde.expectation, call, *ours.args, **model)
            loop = partial(call_loop, THEIRS, paths, steps, RATE, VOL)
            yield row("expectation", paths, steps, ours, loop)

    times = np.linspace(0, 1, 101)
    ours = partial(deviates.sde.solve, growth, spread, STRIKE, times, 1024, **model)
    loop = partial(geometric_loop, THEIRS, 1024, times, RATE, VOL, False)
    yield row("solve, saving backwards", 1024, 100, partial(ours, save=np.s_[::-1]), loop)
    yield row("solve by bridge", 1024, 100, partial(ours, construction="bridge"), loop)
    yield row(
        "solve on Sobol points",
        1024,
        100,
        lambda: ours(rng=deviates.qmc.Sobol(100, 1)),
        partial(sobol_in_numpy, 1024, 100),
        "SciPy and NumPy",
    )
    ours = partial(deviates.sde.solve, ring_drift, ring_diffusion, (0,) * 8, times, 1001, rng=OURS)
    loop = partial(ring_loop, njit(ring_drift), THEIRS, 1001, 100)
    yield row("solve 8 components", 1001, 100, partial(ours, save="last"), loop)


def friction_in_numpy(v, mass):
    decay = math.exp(-dynamics.RATE * dynamics.DT)
    v *= decay
    v += np.sqrt(dynamics.KT * (1 - decay**2) / mass) * THEIRS.standard_normal(v.shape, v.dtype)


def collisions_in_numpy(v, mass):
    hit = np.flatnonzero(THEIRS.random(len(v)) < dynamics.RATE * dynamics.DT)
    speed = np.sqrt(dynamics.KT / (mass[hit] if np.ndim(mass) else mass))
    v[hit] = speed * THEIRS.standard_normal((len(hit), v.shape[1]))


def thermal_in_numpy(shape, mass):
    return np.sqrt(dynamics.KT / mass) * THEIRS.standard_normal(shape)


def dynamics_rows():
    for particles, steps in ((1, 7), (7, 1000), (1000, 1), (1000, 7), (100_003, 1), (1, 100_003)):
        for name in ("langevin", "andersen"):
            label, shape = f"{name}, {particles} particles x {steps}", (particles, 3)
            yield dynamics.row(
                label, dynamics.double_well, shape, steps, 1, andersen=name == "andersen"
            )
    bath, ours = {"kT": dynamics.KT, "rng": OURS}, deviates.dynamics
    for n in (1, 7, 1000, 100_003):
        forms = {"": (np.zeros((n, 3)), 2.0), ", masses": (np.zeros((n, 3)), np.ones((n, 1)))}
        if n >= 1000:
            forms[", float32"] = np.zeros((n, 3), np.float32), 2.0
            forms[", Fortran"] = np.zeros((n, 3), order="F"), 2.0
        for form, (v, mass) in forms.items():
            step = {"dt": dynamics.DT, "mass": mass, **bath}
            jobs = {
                "langevin_update": (v, {"friction": dynamics.RATE, **step}, friction_in_numpy),
                "andersen_update": (v, {"collision_rate": 1.0, **step}, collisions_in_numpy),
                "maxwell_boltzmann": (v.shape, {"mass": mass, **bath}, thermal_in_numpy),
            }
            for name, (given, options, theirs) in [*jobs.items()][
                : 2 if "F" in form.title() else 3
            ]:
                job = partial(getattr(ours, name), given, **options)
                peers = [Peer("NumPy", partial(theirs, given, mass), 1)]
                yield Row(f"{name}, {n} particles{form}", job, peers, v.size)


def init_rows():
    torch.set_num_threads(1)
    for shape in ((1, 1), (7, 3), (64, 3, 3, 3), (331, 303)):
        tensors = {"float32": torch.empty(shape), "transposed": torch.empty(shape).transpose(0, 1)}
        for dtype in (torch.float64, torch.float16, torch.bfloat16):
            tensors[str(dtype).removeprefix("torch.")] = torch.empty(shape, dtype=dtype)
        for form, weight in tensors.items():
            ours = partial(deviates.init.he_normal, rng=OURS, out=weight)
            peers = [Peer("torch", partial(torch.nn.init.kaiming_normal_, weight), 1)]
            yield Row(f"he_normal into {shape}, {form}", ours, peers, weight.numel())
        weight = tensors["float32"]
        ours = partial(deviates.init.lecun_normal, rng=OURS, out=weight, truncated=True)
        peers = [Peer("torch", partial(torch.nn.init.trunc_normal_, weight), 1)]
        yield Row(f"lecun_normal into {shape}, truncated", ours, peers, weight.numel())
        ours = partial(deviates.init.xavier_normal, shape, rng=OURS)
        theirs = lambda shape=shape: torch.nn.init.xavier_normal_(torch.empty(shape))  # noqa: E731
        yield Row(f"xavier_normal of {shape}", ours, [Peer("torch", theirs, 1)], weight.numel())


def rows():
    yield from sde_rows()
    yield from dynamics_rows()
    yield from init_rows()
