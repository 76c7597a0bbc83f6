"""Sobol normals beside SciPy's Sobol and ndtri. Each call builds and scrambles its sequence.

`python -m benchmarks.rows.qmc` prints the tables of errors in docs/quasi-monte-carlo.md.
"""

from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

import deviates
from benchmarks.timing import Peer, Row


def ours(rng, d, n):
    return deviates.qmc.Sobol(d, rng).standard_normal(n)


def scipy(d, n):
    points = qmc.Sobol(d, rng=1).random(n)
    return ndtri(points, out=points)


def rows():
    rng = deviates.default_rng(1, threads=1)
    for d, power, target in ((252, 14, 5), (2, 20, 2), (13, 8, 2), (5000, 8, 2)):
        yield Row(
            f"Sobol normals, 2^{power} x {d}",
            partial(ours, rng, d, 2**power),
            [Peer("SciPy's Sobol with ndtri", partial(scipy, d, 2**power), target)],
            d * 2**power,
        )


# A name, a dimension, a function of normals and its exact expectation.
INTEGRANDS = [
    ("exp(z₁/2 + z₂/2)", 2, lambda z: np.exp(z.mean(axis=1)), np.exp(1 / 4)),
    ("z₁ + z₂ > 1", 2, lambda z: z.sum(axis=1) > 1, ndtr(-(0.5**0.5))),
    ("cos ‖z‖²", 4, lambda z: np.cos((z * z).sum(axis=1)), -3 / 25),
    ("max(z₁, …, z₄)", 4, lambda z: z.max(axis=1), 6 * np.arctan(2**0.5) / np.pi**1.5),
    ("exp(mean z)", 16, lambda z: np.exp(z.mean(axis=1)), np.exp(1 / 32)),
    ("max(Σz, 0)", 16, lambda z: np.maximum(z.sum(axis=1), 0), 4 / (2 * np.pi) ** 0.5),
]
POINTS, SEEDS = 2**14, range(200)


def rmse(estimates, exact):
    return np.sqrt(np.mean((np.array(list(estimates)) - exact) ** 2))


def asian_call(rng, construction):
    market = {"x0": 100, "drift": 0.05, "volatility": 0.2, "construction": construction}
    x = deviates.processes.geometric_brownian(np.arange(1, 253) / 252, POINTS, rng=rng, **market)
    return np.exp(-0.05) * np.maximum(x.mean(axis=1) - 100, 0).mean()


def print_errors():
    sobol = deviates.qmc.Sobol
    print("| Integrand | d | Inversion | Box-Muller | Ratio |\n|---|--:|--:|--:|--:|")
    for name, d, f, exact in INTEGRANDS:
        inverse, paired = (
            rmse(
                (f(sobol(d, s).standard_normal(POINTS, method=method)).mean() for s in SEEDS), exact
            )
            for method in ("inverse", "box-muller")
        )
        print(f"| {name} | {d} | {inverse:.1e} | {paired:.1e} | {paired / inverse:.2f} |")
    print("\n| Noise | `construction` | RMS error |\n|---|---|--:|")
    cases = [("Sobol", partial(sobol, 252), name) for name in ("increments", "bridge", "pca")]
    for noise, source, name in [("generator", deviates.default_rng, "increments"), *cases]:
        error = rmse((asian_call(source(seed), name) for seed in SEEDS), 5.78183)
        print(f'| {noise} | `"{name}"` | {error:.2g} |')


if __name__ == "__main__":
    print_errors()
