"""Hashes of what a seed gives. `python -m tests.golden [NAME ...]` prints them.

golden.json is stored data: add to it, and never change an entry that has been released.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np

import deviates

SEED, COUNT = 20260101, 100_003
# Odd, and close enough to 2^34 that each law's block index carries into its high word.
START = 2**34 - 50_001
DTYPES = ("float64", "float32")

_SHAPES = np.resize([1e-3, 0.3, 1.0, 2.5, 40.0, 1e9], COUNT)
_LOWS = np.resize([-np.inf, -1.0, -0.2, 0.5, 8.0, -50.0, 1.0], COUNT)
_HIGHS = np.resize([np.inf, 2.0, 0.3, np.inf, 8.5, -40.0, 1.0 + 1e-4], COUNT)
# The generator's method, the law, and its parameters.
CASES = {
    "box-muller": ("box-muller", "standard_normal", {}),
    "polar": ("polar", "standard_normal", {}),
    "ziggurat": ("ziggurat", "standard_normal", {}),
    "inverse": ("inverse", "standard_normal", {}),
    "normal": ("box-muller", "normal", {"loc": 0.1, "scale": 3.7}),
    "random": ("box-muller", "random", {}),
    "uniform": ("box-muller", "uniform", {"low": -0.1, "high": 3.7}),
    "exponential": ("box-muller", "exponential", {"scale": 3.7}),
    "rayleigh": ("box-muller", "rayleigh", {"scale": 3.7}),
    "lognormal": ("box-muller", "lognormal", {"mean": 0.1, "sigma": 3.7}),
    "gamma": ("box-muller", "gamma", {"shape": _SHAPES, "scale": 3.7}),
    "chisquare": ("box-muller", "chisquare", {"df": _SHAPES}),
    "standard_t": ("box-muller", "standard_t", {"df": _SHAPES}),
    "truncated_normal": ("box-muller", "truncated_normal", {"low": _LOWS, "high": _HIGHS}),
}


def generator(name):
    rng = deviates.default_rng(SEED, method=CASES[name][0])
    rng.position = START
    return rng


def digest(values):
    return hashlib.sha256(values.astype(values.dtype.newbyteorder("<")).tobytes()).hexdigest()[:32]


def computed(name):
    _, law, parameters = CASES[name]
    return {
        dtype: digest(getattr(generator(name), law)(size=COUNT, dtype=dtype, **parameters))
        for dtype in DTYPES
    }


def stored():
    return json.loads(Path(__file__).with_suffix(".json").read_text())


if __name__ == "__main__":
    print(json.dumps({name: computed(name) for name in sys.argv[1:] or CASES}, indent=1))
