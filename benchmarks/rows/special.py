"""Functions on users' own arrays, beside SciPy's and beside the formulas written in NumPy."""

from functools import partial

import numpy as np
import scipy.special

from benchmarks.timing import Peer, Row
from deviates import special, transforms

MILLION = 1_000_000


def numpy_box_muller(u1, u2):
    radius, angle = np.sqrt(-2 * np.log(u1)), 2 * np.pi * u2
    return radius * np.cos(angle), radius * np.sin(angle)


def numpy_polar(v1, v2):
    s = v1 * v1 + v2 * v2
    accepted = np.flatnonzero((s > 0) & (s < 1))
    s = s[accepted]
    factor = np.sqrt(-2 * np.log(s) / s)
    return v1[accepted] * factor, v2[accepted] * factor


def rows():
    rng = np.random.default_rng(1)
    u, z = rng.random((2, MILLION)), rng.standard_normal(MILLION)
    for name, x, target in (("ndtri", u[0], 5), ("ndtr", z, 2), ("log_ndtr", z, 2)):
        ours, theirs = getattr(special, name), getattr(scipy.special, name)
        for label, given in (("scalar", x.item(0)), ("10", x[:10]), ("1e3", x[:1000]), ("1e6", x)):
            peer = Peer("SciPy", partial(theirs, given), target if given is x else 1)
            yield Row(f"{name}, {label}", partial(ours, given), [peer], np.size(given))

    for name, theirs, x in (("box_muller", numpy_box_muller, u), ("polar", numpy_polar, 2 * u - 1)):
        for label, given in (("10", x[:, :10]), ("1e6", x)):
            ours, peer = getattr(transforms, name), Peer("NumPy", partial(theirs, *given), 1)
            yield Row(f"transforms.{name}, {label}", partial(ours, *given), [peer], given.shape[1])
