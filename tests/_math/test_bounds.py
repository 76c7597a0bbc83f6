"""Each error bound that a docstring states. `worst` holds what long searches found."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from deviates._math import radians
from deviates._math.exp import exp, expm1
from deviates._math.log import log, log1p, log_of_normal
from deviates._math.normal_cdf import log_ndtr, ndtr
from deviates._math.normal_quantile import ndtri
from deviates._math.sincos import sincos_quarters
from tests._math.ulps import (
    PRECISIONS,
    every_size,
    exact_log_ndtr,
    exact_ndtri,
    on_array,
    spread,
    worst_ulps,
)

both_precisions = pytest.mark.parametrize("dtype", PRECISIONS)
inf, nan = np.inf, np.nan


def exponents(dtype):
    """From where e^x is 0 to where it is infinite."""
    reach = np.log(float(np.finfo(dtype).max))
    small = every_size(dtype, 300, most=1)
    return spread(-1.2 * reach, 1.02 * reach, 2000), spread(-2, 2), small, -small


@both_precisions
def test_the_measure_sees_an_error_of_two_ulp(dtype):
    def nudged(x):
        return x + 2 * np.spacing(x)

    assert worst_ulps(nudged, lambda x: x, every_size(dtype, 50, most=1), dtype=dtype) == 2


@both_precisions
def test_exp(dtype):
    worst = [-472.32752519635756, 37.13569]
    assert worst_ulps(on_array(exp), mp.exp, *exponents(dtype), worst, dtype=dtype) <= 1.5


@both_precisions
def test_expm1(dtype):
    worst = [0.3803520036440209, 0.39074513]
    assert worst_ulps(on_array(expm1), mp.expm1, *exponents(dtype), worst, dtype=dtype) <= 3


@both_precisions
def test_log(dtype):
    inputs = every_size(dtype), spread(0.5, 2), 1 + spread(-1e-5, 1e-5), [0.6419281626992771]
    assert worst_ulps(on_array(log), mp.log, *inputs, dtype=dtype) <= 2


@both_precisions
@pytest.mark.parametrize("times", [-1.0, -2.0])
def test_log_of_normal_with_a_factor_and_doublings(dtype, times):
    def formula(x):
        return log_of_normal(x, times, doublings=-3.0)

    inputs = every_size(dtype, least=float(np.finfo(dtype).tiny)), spread(4, 16)
    error = worst_ulps(on_array(formula), lambda x: times * mp.log(x / 8), *inputs, dtype=dtype)
    assert error <= 2


@both_precisions
def test_log1p(dtype):
    inputs = every_size(dtype), -every_size(dtype, most=1 - 2.0**-24), spread(-0.99, 2)
    assert worst_ulps(on_array(log1p), mp.log1p, *inputs, [-0.3580115888799606], dtype=dtype) <= 3


@both_precisions
@pytest.mark.parametrize(("which", "exact"), [(0, mp.sinpi), (1, mp.cospi)])
def test_sincos_quarters(dtype, which, exact):
    formula = on_array(lambda t: sincos_quarters(t)[which])
    inputs = spread(-0.5, 0.5, 2000), every_size(dtype, 300, most=0.5), [-0.0024792853327023634]
    assert worst_ulps(formula, lambda t: exact(t / 2), *inputs, dtype=dtype) <= 2


@pytest.mark.parametrize(("formula", "exact"), [(radians.sin, mp.sin), (radians.cos, mp.cos)])
def test_sine_and_cosine_of_any_angle(formula, exact):
    # The float64 nearest to a multiple of pi / 2, and the nearest below 2^32.
    nearest = [6381956970095103 * 2.0**797, 6411027962775774 * 2.0**-47]
    worst = [1.9217692479086905e176, 9.308115034915276e280]
    switch = 2.0**32 + np.arange(-3, 4) * 2.0**-21
    multiples = np.round(2.0 ** spread(0, 40)) * (np.pi / 2)
    every_exponent = np.ldexp(spread(1, 2, 1024), np.arange(1024))
    inputs = spread(-20, 20), -every_size(float), every_exponent, multiples, switch, nearest, worst
    assert worst_ulps(on_array(formula), exact, *inputs) <= 2.5


def test_ndtri():
    worst = [0.07299880720167164, 6.893368560361665e-16, 9.961513539965244e-188]
    near_half = 0.5 + 2.0 ** spread(-52, -5, 100)
    inputs = every_size(float, most=0.4), spread(0, 1), 1 - 2.0 ** spread(-53, -1), near_half
    assert worst_ulps(on_array(ndtri), exact_ndtri, *inputs, worst) <= 4


def test_ndtr():
    small = every_size(float, 100, most=1)
    inputs = spread(-39, 9), spread(-4, 1), small, -small, [-0.6817349980030639]
    assert worst_ulps(on_array(ndtr), mp.ncdf, *inputs) <= 6


def test_log_ndtr():
    worst = [0.35087004163425595, 0.775443479080748]
    inputs = spread(-40, 39), spread(-1, 1), -every_size(float, 300), worst
    assert worst_ulps(on_array(log_ndtr), exact_log_ndtr, *inputs) <= 6


@both_precisions
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (exp, [0, 1, 1, inf, nan]),
        (expm1, [-1, 0, 0, inf, nan]),
        (log, [nan, -inf, -inf, inf, nan]),
    ],
)
def test_edges(formula, expected, dtype):
    assert_array_equal(on_array(formula)(np.array([-inf, -0.0, 0, inf, nan], dtype)), expected)


def test_edges_of_sine_and_cosine():
    x = np.array([-inf, inf, nan, -0.0, 5e-324, -1e-9])
    assert_array_equal(on_array(radians.cos)(x), [nan, nan, nan, 1, 1, 1])
    sines = on_array(radians.sin)(x)
    assert_array_equal(sines, [nan, nan, nan, *x[3:]])
    assert np.signbit(sines[3])
