"""Seeded paths and points are stored data: a change here changes users' results."""

import hashlib

import numpy as np
import pytest

from deviates import processes
from deviates.qmc import Sobol

TIMES = np.arange(30) ** 2 / 10


@pytest.mark.parametrize(
    ("draw", "digest"),
    [
        (lambda: Sobol(30, 1).random(1000), "d5e8b1b8942412b6"),
        (lambda: Sobol(30, 1).standard_normal(1000), "edeaba3397fda2bb"),
        (lambda: processes.brownian(TIMES, 50, rng=1, cov=[[2, 1], [1, 3]]), "eb4c89da3e22ce46"),
        (lambda: processes.brownian(TIMES, 50, rng=1, construction="bridge"), "a9bf350b4711ec12"),
        (lambda: processes.geometric_brownian(TIMES, 50, rng=1), "22eb40bf081a2317"),
        (lambda: processes.ornstein_uhlenbeck(TIMES, 50, rng=1, x0=2), "6786da8821e2d521"),
        (lambda: processes.BrownianPath(0, 99, 3, rng=1)(TIMES), "f7eb8853372cc3a9"),
        (lambda: processes.poisson(lambda t: t, 50, rng=1, max_rate=50), "30ebd8450ef7a073"),
    ],
)
def test_values_are_pinned(draw, digest):
    assert hashlib.sha256(draw().astype("<f8").tobytes()).hexdigest()[:16] == digest
