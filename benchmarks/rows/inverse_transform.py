"""Sampling any distribution, beside SciPy's numerical inversion at the same accuracy."""

from functools import partial

import numpy as np
from scipy import stats
from scipy.stats.sampling import NumericalInversePolynomial

import deviates
from benchmarks.timing import Peer, Row

PEER = "SciPy's NumericalInversePolynomial"


def rows():
    rng = deviates.default_rng(1, threads=1)
    for name, dist in (("beta(2, 5)", stats.beta(2, 5)), ("t(3)", stats.t(3))):
        ours = deviates.InverseTransform(dist)
        theirs = NumericalInversePolynomial(
            dist, center=dist.median(), random_state=np.random.default_rng(1)
        )
        for label, size, target in (("scalar", None, 1), ("10", 10, 1), ("1e6", 10**6, 3)):
            peer = Peer(PEER, partial(theirs.rvs, size), target)
            yield Row(
                f"InverseTransform {name}, {label}",
                partial(ours.sample, rng, size),
                [peer],
                size or 1,
            )
