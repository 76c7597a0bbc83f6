"""Sobol normals beside SciPy's Sobol and ndtri. Each call builds and scrambles its sequence."""

from functools import partial

from scipy.special import ndtri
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
