import re

import mpmath as mp
import numpy as np
import pytest
from numba import njit
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal

from deviates import jit
from tests._math.ulps import PRECISIONS, every_size, exact_ndtri, looped, spread, worst_ulps

FUNCTIONS = [jit.exp, jit.log, jit.sin, jit.cos, jit.ndtri]


def inputs(function, dtype):
    """Usual and rare cases, shuffled so that vectors hold both."""
    if function is jit.exp:
        return spread(-760, 720)
    rare = every_size(dtype, 150, most=0.9 if function is jit.ndtri else None)
    return np.random.default_rng(1).permutation(np.append(spread(0.001, 0.999), rare))


@pytest.mark.parametrize("dtype", PRECISIONS)
@pytest.mark.parametrize(
    ("function", "exact", "bound"),
    [
        (jit.exp, mp.exp, 1.5),
        (jit.log, mp.log, 2),
        (jit.sin, mp.sin, 2.5),
        (jit.cos, mp.cos, 2.5),
        (jit.ndtri, exact_ndtri, 4),
    ],
)
def test_a_loop_is_within_the_bound_and_equals_calls_from_python(function, exact, bound, dtype):
    x = inputs(function, dtype).astype(dtype)
    assert worst_ulps(looped(function), exact, x, dtype=dtype) <= bound
    assert_array_equal(looped(function)(x), [function(value) for value in x])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_loop_is_vectorised(function):
    loop = looped(function)
    loop(np.ones(1))
    code = loop.inspect_llvm(loop.signatures[0])
    assert re.search(r"llvm\.fma\.v\d+f(32|64)", code)


@pytest.mark.parametrize("options", [{"fastmath": True}, {"nogil": True}])
def test_functions_mix_in_one_loop_and_keep_their_bits_under_any_options(options):
    @njit(**options)
    def sine(x):
        return jit.sin(x)

    @njit(**options)
    def loop(x, a, b, c, d):
        for i in range(len(x)):
            a[i], b[i], c[i], d[i] = jit.sin(x[i]), sine(x[i]), jit.cos(x[i]), jit.log(x[i])

    x = inputs(jit.sin, float)
    loop(x, *(results := np.empty((4, len(x)))))
    assert_array_equal(results, [looped(f)(x) for f in (jit.sin, jit.sin, jit.cos, jit.log)])


def test_an_integer_gives_a_float64():
    assert_allclose(njit(lambda n: jit.exp(n))(np.int8(3)), np.exp(3.0), rtol=1e-15)
    assert jit.exp(0) == 1.0


def test_an_array_is_refused():
    with pytest.raises(TypeError, match=r"jit\.exp takes one real number, got ndarray"):
        jit.exp(np.ones(2))
    with pytest.raises(TypingError, match=r"jit\.exp takes one real number in compiled code"):
        njit(lambda x: jit.exp(x))(np.ones(2))
