"""One of each public object that users may pickle, and what it must give once it is opened.

`python -m tests.stored VERSION` writes fixtures/VERSION.pickle.xz at a release. It is stored
data: every later release must open it, so it is never changed or removed.
"""

import lzma
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import deviates
from deviates import diagnostics, dynamics, filters, mcmc, processes, qmc, scaling, symbolic

FIXTURES = Path(__file__).with_name("fixtures")
COV = [[2.0, 0.5], [0.5, 1.0]]
TABLE = pd.DataFrame({"a": [3.0, 1, 1, 8, 5], "b": [0.1, 0.7, 0.3, 0.2, 0.9]})
Y = np.array([0.3, -0.1, 0.8])


def _moved(source):
    source.random(4)
    return source


def _logp(x, grad):
    grad[:] = -x
    return -0.5 * (x[0] ** 2 + x[1] ** 2)


def _force(x, f):
    f[:] = -x


def _fit():
    return mcmc.hmc(_logp, [0.1, 0.2], draws=20, chains=2, warmup=200, rng=1)


def _model():
    return filters.LinearGaussian(0.9, 1.0, 0.2, 0.5, 0.0, 1.0)


def _fields(result):
    return [field for field in result if field is not None]


# How each is made, and the numbers that using it gives.
CASES = {
    "Sobol": (lambda: _moved(qmc.Sobol(3, 1)), lambda x: [x.standard_normal(4)]),
    "part of a Sobol": (lambda: qmc.Sobol(3, 1).split(1, 2)[1], lambda x: [x.random(4)]),
    "LCG": (lambda: _moved(diagnostics.LCG.randu()), lambda x: [x.random(3)]),
    "BrownianPath": (lambda: processes.BrownianPath(0, 2, 3, rng=1), lambda x: [x(0.7)]),
    "MultivariateNormal": (
        lambda: deviates.MultivariateNormal([1, 2], COV),
        lambda x: [x.sample(1, 2), x.logpdf([0, 0])],
    ),
    "InverseTransform of a CDF": (
        lambda: deviates.InverseTransform(cdf=lambda x: x, support=(0, 1)),
        lambda x: [x.sample(1, 3), x.support],
    ),
    "InverseTransform of SciPy's": (
        lambda: deviates.InverseTransform(stats.uniform(1, 2)),
        lambda x: [x.sample(1, 3), x.support],
    ),
    "Gaussianizer": (
        lambda: scaling.Gaussianizer().fit(TABLE),
        lambda x: [x.transform(TABLE + 0.05), x.inverse_transform(TABLE)],
    ),
    "LinearGaussian": (_model, lambda x: [*x.smooth(Y), *x.simulate(2, 1)]),
    "Estimates": (lambda: _model().filter(Y), _fields),
    "Estimate": (lambda: qmc.expectation(lambda z: z[:, 0] ** 2, 1, 64, seed=1), _fields),
    "Report": (
        lambda: diagnostics.check(deviates.default_rng(1), 1000),
        lambda x: [x.passed, x["variance"].pvalue, x.histogram.add([0.0]).below(0.5)],
    ),
    "Density": (lambda: symbolic.derive("x ~ Normal(0, 1)", "y = exp(x)"), lambda x: [x(2.0)]),
    "marginal Density": (
        lambda: symbolic.derive("x, y ~ uniform", "u = x + y", "v = x - y").marginal("u"),
        lambda x: [x(0.25), x(1.5)],
    ),
    "Steps": (
        lambda: symbolic.derive("x ~ uniform", "y = 2 * x").steps,
        lambda x: [list(str(x).encode())],
    ),
    "Simulation": (lambda: _model().simulate(3, 1), _fields),
    "ParticleEstimates": (
        lambda: filters.particle_filter(
            lambda x, t: 0.9 * x, lambda y, x, t: -((y - x) ** 2), Y, Q=0.2, x0=0, P0=1, rng=1
        ),
        _fields,
    ),
    "Run": (
        lambda: dynamics.langevin(_force, [[1.0]], dt=0.1, steps=4, friction=1, kT=1, rng=1),
        _fields,
    ),
    "Fit": (_fit, lambda x: [*vars(x).values(), x.divergences]),
    "Summary": (lambda: _fit().summary(), _fields),
}


def numbers(name, thing):
    """What using `thing` gives, as one list."""
    return np.concatenate([np.ravel(part) for part in CASES[name][1](thing)], dtype=float).tolist()


if __name__ == "__main__":
    pickles = {name: pickle.dumps(make()) for name, (make, _) in CASES.items()}
    entries = {name: (data, numbers(name, pickle.loads(data))) for name, data in pickles.items()}
    with lzma.open(FIXTURES / f"{sys.argv[1]}.pickle.xz", "xb") as file:
        pickle.dump(entries, file)
