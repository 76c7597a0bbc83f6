"""`InverseTransform`, beside SciPy's numerical inversion at the same accuracy."""

from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy import stats
from scipy.stats.sampling import NumericalInversePolynomial

import deviates
from benchmarks.rows.inverse_transform import PEER
from benchmarks.timing import Peer, Row
from deviates import InverseTransform

OURS, NUMPY = deviates.default_rng(1, threads=1), np.random.default_rng(1)
SIZES = (None, 1, 7, (2, 3), 1000, 100_003, 4_000_000)


def quartic(x):
    return np.exp(-(x**4))


def logistic(u):
    return np.log(u / (1 - u))


def row(name, ours, theirs, peer=PEER):
    return Row(name, ours, [Peer(peer, theirs, 1)])


def setup_rows():
    for dist in (stats.norm(), stats.beta(2, 5), stats.cauchy(), stats.gamma(1.5)):
        theirs = partial(NumericalInversePolynomial, dist, center=dist.median())
        yield row(f"set-up from SciPy's {dist.dist.name}", partial(InverseTransform, dist), theirs)
    theirs = partial(NumericalInversePolynomial, SimpleNamespace(pdf=quartic))
    yield row("set-up from a pdf", partial(InverseTransform, pdf=quartic, normalize=True), theirs)


def rows():
    yield from setup_rows()
    dist = stats.gamma(2.5)
    ours, given = InverseTransform(dist), InverseTransform(ppf=logistic)
    theirs = NumericalInversePolynomial(dist, center=2, random_state=NUMPY)
    for size in SIZES:
        label, u = f"size={size}", NUMPY.random(size)
        yield row(f"sample, {label}", partial(ours.sample, OURS, size), partial(theirs.rvs, size))
        yield row(f"ppf, {label}", partial(ours.ppf, u), partial(theirs.ppf, u))
        yield row(
            f"sample from a ppf, {label}",
            partial(given.sample, OURS, size),
            lambda size=size: logistic(NUMPY.random(size)),
            "NumPy, the ppf of random",
        )
    for n in (7, 100_003):
        outs = {"float32": np.zeros(n, "f4"), "strided": np.zeros(2 * n)[::2]}
        for name, out in (outs | {"Fortran": np.zeros((n, 3), order="F")}).items():
            yield row(
                f"sample into a {name} out of {out.size}",
                partial(ours.sample, OURS, out=out),
                lambda out=out: np.copyto(out, theirs.rvs(out.shape)),
            )
