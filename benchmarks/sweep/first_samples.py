"""A whole process that draws one path, Sobol point or sample of a law, compiling included."""

from benchmarks.rows.process import nanoseconds
from benchmarks.timing import Measured

CALLS = {
    "brownian": "processes.brownian([1, 2], 3, rng=1)",
    "geometric_brownian, correlated, by bridge": (
        "processes.geometric_brownian([1, 2], 3, rng=1, corr=np.eye(2), construction='bridge')"
    ),
    "ornstein_uhlenbeck": "processes.ornstein_uhlenbeck([1, 2], 3, rng=1)",
    "poisson": "processes.poisson(3, 1, rng=1)",
    "BrownianPath": "processes.BrownianPath(0, 1, rng=1)(0.3)",
    "Sobol normals": "qmc.Sobol(3, 1).standard_normal(4)",
    "MultivariateNormal": "MultivariateNormal(0, np.eye(3)).sample(1, 5)",
    "InverseTransform": "InverseTransform(pdf=lambda x: 2 * x, support=(0, 1)).sample(1, 5)",
}


def rows():
    for name, call in CALLS.items():
        ours = nanoseconds("-c", f"import deviates, numpy as np; deviates.{call}", repeats=1)
        yield Measured(f"import and first call of {name}", "a limit of 4 s", ours, 4e9, 1)
