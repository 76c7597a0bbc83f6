"""Running a formula over an array, and measuring its error against mpmath."""

from functools import cache

import mpmath as mp
import numpy as np
from numba import njit

from deviates._lanes import compiled

PRECISIONS = [np.float64, np.float32]


@cache
def looped(function):
    """A compiled function of one number, as a function of an array."""

    @njit
    def loop(x):
        result = np.empty_like(x)
        for i in range(len(x)):
            result[i] = function(x[i])
        return result

    return loop


@cache
def on_array(formula):
    return looped(compiled(lambda kind: kind)(formula))


def spread(low, high, count=500):
    return np.random.default_rng(0).uniform(low, high, count)


def every_size(dtype, count=1000, *, least=None, most=None):
    """Positive numbers with evenly spread exponents, subnormals among them, and both limits."""
    info = np.finfo(dtype)
    least, most = least or float(info.smallest_subnormal), most or float(info.max)
    return np.append(2.0 ** spread(np.log2(least), np.log2(most), count), [least, most])


def worst_ulps(function, exact, *inputs, dtype=np.float64):
    """The largest error of `function` over the inputs, in units of the exact value's last place."""
    x = np.concatenate(inputs).astype(dtype)
    info, results = np.finfo(dtype), function(x)
    assert results.dtype == dtype
    assert not np.isnan(results).any()
    worst = 0
    with mp.workdps(30):
        for given, result in zip(x.tolist(), results.tolist(), strict=True):
            value = exact(mp.mpf(given))
            if abs(value) > float(info.max) and result == mp.sign(value) * mp.inf:
                continue
            exponent = max(mp.frexp(value)[1] - 1, info.minexp) if value else info.minexp
            worst = max(worst, mp.ldexp(abs(result - value), info.nmant - exponent))
    return float(worst)


def exact_ndtri(p):
    """SciPy's quantile, and a step of Newton's method that doubles its digits."""
    from scipy.special import ndtri

    smaller = min(p, 1 - p)
    z = mp.mpf(ndtri(float(smaller)))
    z -= (mp.ncdf(z) - smaller) / mp.npdf(z)
    return z if p < 0.5 else -z


def exact_log_ndtr(x):
    if x < -1e6:  # The series is exact to 30 digits here, where mpmath's erfc overflows.
        return -x * x / 2 - mp.log(-x * mp.sqrt(2 * mp.pi)) - 1 / x**2
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))
