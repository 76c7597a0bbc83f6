"""Scalars and small arrays, where the cost of the call is most of the time."""

import numpy as np

import deviates
from benchmarks.timing import Peer, Row

CALLS = [
    "rng.standard_normal()",
    "rng.random()",
    "rng.normal(1.0, 2.0)",
    "rng.exponential()",
    "rng.gamma(2.5)",
    "rng.standard_t(5)",
    *(f"rng.standard_normal({size})" for size in (1, 10, 100, 1000)),
    "rng.standard_normal(10, 'float32')",
    "rng.random(7)",
    "rng.random(out=ten)",
    "rng.normal(0, 1, 10)",
    "rng.normal(np.float32(1), np.int64(2))",
    "rng.normal(five, five)",
    "rng.normal(0, five, (3, 5))",
    "rng.uniform(0, five)",
    "rng.exponential(2, 7)",
    "rng.lognormal(0, 1, 7)",
    "rng.gamma(2.5, 1, 7)",
    "rng.gamma(five)",
    "rng.standard_gamma(five, dtype='float32')",
    "rng.standard_gamma(five, out=ten[:5])",
    "rng.standard_t(5, 7)",
    "rng.spawn(1)",
    "random.default_rng(1)",
]


def rows():
    for call in CALLS:
        names = {"np": np, "five": np.arange(1.0, 6.0), "ten": np.empty(10)}
        ours, theirs = (
            # From text, so that no wrapper adds to either side.
            eval(f"lambda: {call}", {"random": module, "rng": module.default_rng(0), **names})
            for module in (deviates.random, np.random)
        )
        yield Row(call.partition(".")[2], ours, [Peer("NumPy", theirs, 1)])
