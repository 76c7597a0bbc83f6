"""Functions of one float that LLVM can vectorise inside your loops, which it cannot do for libm's.

Each is right for every input, and gives the same bits on every machine. A float32 gives a float32,
and any other real number a float64.
"""

import numbers
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from deviates._fill.elementwise import teach_numba
from deviates._lanes import F64, Lanes
from deviates._lanes.rare_call import by_call
from deviates._math import exp as _exp
from deviates._math import log as _log
from deviates._math import normal_quantile, radians
from deviates._math.floats import Formula, Seldom


def exp(x: float) -> float:
    """e^x, within 1.5 ulp.

    >>> round(exp(1.0), 12)
    2.718281828459
    """
    return _from_python(exp, x)


def log(x: float) -> float:
    """ln x, within 2 ulp. As in NumPy, 0 gives -inf and a negative number NaN.

    >>> log(2.0), log(0.0)
    (0.6931471805599453, -inf)
    """
    return _from_python(log, x)


def sin(x: float) -> float:
    """The sine of x radians, within 2.5 ulp however large x is.

    >>> round(sin(1e22), 12)
    -0.852200849767
    """
    return _from_python(sin, x)


def cos(x: float) -> float:
    """The cosine of x radians, within 2.5 ulp however large x is.

    >>> round(cos(1e22), 12)
    0.523214785395
    """
    return _from_python(cos, x)


def ndtri(x: float) -> float:
    """The standard normal quantile, within 4 ulp: infinite at 0 and 1, and NaN outside them.

    >>> round(ndtri(1e-300), 12)
    -37.047096299361
    """
    return _from_python(ndtri, x)


def _from_python(function: Callable[[float], float], x: float) -> float:
    if not isinstance(x, numbers.Real):
        raise TypeError(f"jit.{function.__name__} takes one real number, got {type(x).__name__}")
    result: float = _dispatcher(function)(x if isinstance(x, np.float32) else float(x))
    return result


@cache
def _dispatcher(function: Callable[[float], float]) -> Any:
    return njit(lambda x: function(x))


def _in_float64(formula: Callable[[Lanes, Seldom], Lanes]) -> Formula:
    return lambda x: formula(x.to(F64), by_call).to(x.element)


teach_numba(exp, _exp.exp)
teach_numba(log, _log.log)
teach_numba(sin, _in_float64(radians.sin))
teach_numba(cos, _in_float64(radians.cos))
teach_numba(ndtri, _in_float64(normal_quantile.ndtri))
