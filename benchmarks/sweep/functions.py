"""`special` and `transforms` on users' arrays, beside SciPy and the formulas written in NumPy."""

from functools import partial

import numpy as np
import scipy.special

from benchmarks.rows.special import numpy_box_muller, numpy_polar
from benchmarks.timing import Peer, Row
from deviates import special, transforms


def numpy_inverse_box_muller(z1, z2):
    return np.exp(-0.5 * (z1 * z1 + z2 * z2)), np.arctan2(z2, z1) / (2 * np.pi) % 1


def layouts(x):
    """Arrays whose last axis comes from that of `x`."""
    yield "scalar", x[..., 0]
    for n in (1, 3, 7, 1000, 100_003):
        yield f"n = {n}", x[..., :n]
    yield "float32", x[..., :100_003].astype("f4")
    yield "every other element", x[..., ::2]
    yield "rows of 3 in 4", x[..., :200_000].reshape(*x.shape[:-1], -1, 4)[..., :3]


def rows():
    rng = np.random.default_rng(1)
    u, z = rng.random((2, 200_006)), rng.standard_normal((2, 200_006))
    far = {"ndtri": 10 ** (-300 * u[0]), "ndtr": -38 * u[0], "log_ndtr": -1e3 * u[0]}
    for name, x in (("ndtri", u[0]), ("ndtr", z[0]), ("log_ndtr", z[0])):
        ours, theirs = getattr(special, name), getattr(scipy.special, name)
        others = [("far tail", far[name]), ("upper far tail", 1 - far[name])]
        for label, given in [*layouts(x), *others, ("centre", 0.5 + u[0] / 100)]:
            peer = Peer("SciPy", partial(theirs, given), 1)
            yield Row(f"{name}, {label}", partial(ours, given), [peer], np.size(given))

    for name, theirs, x in [
        ("box_muller", numpy_box_muller, u),
        ("inverse_box_muller", numpy_inverse_box_muller, z),
        ("polar", lambda *v: numpy_polar(*map(np.ravel, v)), 2 * u - 1),
    ]:
        for label, given in layouts(x):
            ours = partial(getattr(transforms, name), *given)
            peer = Peer("NumPy", partial(theirs, *given), 1)
            yield Row(f"{name}, {label}", ours, [peer], given[0].size)
