"""Fast, reproducible Gaussian random numbers, and the simulations that consume them.

>>> import deviates
>>> rng = deviates.default_rng(42)
>>> rng.standard_normal((2, 3)).shape
(2, 3)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from deviates import jit  # Teaches Numba our generator's type.
from deviates.random import Generator, default_rng

# Everything else loads on first use, so that a program pays only for what it calls.
_SUBMODULES = [
    *("cuda", "dask", "diagnostics", "dynamics", "filters", "init", "mcmc", "plots"),
    *("processes", "qmc", "scaling", "sde", "special", "symbolic", "transforms"),
]
_CLASSES = {
    "InverseTransform": "distributions.inverse_transform",
    "MultivariateNormal": "distributions.multivariate_normal",
}

__all__ = ["Generator", "InverseTransform", "MultivariateNormal", "default_rng", "jit"]

if TYPE_CHECKING:
    from deviates import cuda as cuda
    from deviates import dask as dask
    from deviates import diagnostics as diagnostics
    from deviates import dynamics as dynamics
    from deviates import filters as filters
    from deviates import init as init
    from deviates import mcmc as mcmc
    from deviates import plots as plots
    from deviates import processes as processes
    from deviates import qmc as qmc
    from deviates import scaling as scaling
    from deviates import sde as sde
    from deviates import special as special
    from deviates import symbolic as symbolic
    from deviates import transforms as transforms
    from deviates.distributions.inverse_transform import InverseTransform as InverseTransform
    from deviates.distributions.multivariate_normal import MultivariateNormal as MultivariateNormal
else:

    def __getattr__(name):
        if name in _SUBMODULES:
            return import_module(f"{__name__}.{name}")
        if name in _CLASSES:
            return getattr(import_module(f"{__name__}.{_CLASSES[name]}"), name)
        if name == "arange":  # Dask's `permutation` takes a generator's package for NumPy.
            return import_module("numpy").arange
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *_SUBMODULES, *_CLASSES})
