"""Lazy Dask arrays whose values do not depend on chunks or workers.

Each function takes a generator, then the arguments of its method of the same name, and `chunks`
as Dask reads it. The result equals, bit for bit, what that method would have returned, and the
generator moves on at once as it would have. Parameters may be numbers, NumPy arrays or Dask arrays.
"""

from deviates._extras import require

require("dask", extra="dask")

from deviates.dask._draws import (  # noqa: E402
    chisquare,
    exponential,
    gamma,
    lognormal,
    normal,
    random,
    rayleigh,
    standard_exponential,
    standard_gamma,
    standard_normal,
    standard_t,
    truncated_normal,
    uniform,
)
from deviates.dask._expectation import expectation  # noqa: E402

__all__ = [
    "chisquare",
    "expectation",
    "exponential",
    "gamma",
    "lognormal",
    "normal",
    "random",
    "rayleigh",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "truncated_normal",
    "uniform",
]
