"""The error bounds of the formulas are tested in tests/_math."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numba.core.errors import TypingError
from numpy.testing import assert_allclose, assert_array_equal

from deviates import special

each_function = pytest.mark.parametrize("name", special.__all__)
EDGES = [-np.inf, -1e300, -1e5, -1, -1e-320, -0.0, 0, 5e-324, 0.5, 1, 1.5, 1e300, np.inf, np.nan]


def test_known_quantiles():
    expected = [-0.67448975019608174, -9.2623400897984076, -37.047096299361199, -38.467405617144346]
    assert_allclose(special.ndtri([0.25, 1e-20, 1e-300, 5e-324]), expected, rtol=5e-16)


@each_function
def test_edges_and_ordinary_values_are_scipys_and_raise_no_warning(name):
    x = np.append(EDGES, np.random.default_rng(0).uniform(-1, 1, 100))
    with np.errstate(all="raise"):
        results = getattr(special, name)(x)
        assert_array_equal(results, [getattr(special, name)(value) for value in x.tolist()])
    assert_allclose(results, getattr(scipy.special, name)(x), rtol=1e-14)


@each_function
def test_float32_is_rounded_from_float64(name):
    function, x = getattr(special, name), np.random.default_rng(0).random(99, np.float32)
    assert_array_equal(function(x), function(x.astype(float)).astype(np.float32), strict=True)


@given(st.integers(0, 100), st.sampled_from([-3, -1, 1, 2]), st.sampled_from([-2, 1, 3]))
def test_any_length_and_strides_touch_only_their_elements(count, step, out_step):
    x = np.linspace(-3, 3, 400)
    out, expected = np.full((2, 400), 7.0)
    expected[::out_step][:count] = special.ndtr(x)[::step][:count]
    special.ndtr(x[::step][:count], out=out[::out_step][:count])
    assert_array_equal(out, expected)


@pytest.mark.parametrize("shift", [0, 1, 5, 9])
def test_out_may_overlap_the_input(shift):
    x = np.linspace(0, 1, 209)
    expected = special.ndtri(x[4:204])
    assert_array_equal(special.ndtri(x[4:204], out=x[shift : shift + 200]), expected)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64])
def test_integers_give_float64(dtype):
    assert special.ndtr(np.ones(2, dtype)).dtype == np.float64


def test_they_are_ufuncs_that_other_libraries_can_use():
    result = special.ndtr(pd.Series([0, 0], index=["a", "b"]))
    assert result.to_dict() == {"a": 0.5, "b": 0.5}
    assert special.ndtr(np.ma.array([0.0, 1], mask=[0, 1])).tolist() == [0.5, None]
    assert pickle.loads(pickle.dumps(special.ndtri)) is special.ndtri


@each_function
def test_compiled_code_gets_the_same_value_for_one_number(name):
    function = getattr(special, name)
    compiled = njit(lambda x: function(x))
    assert [compiled(x) for x in (1e-300, 0.3)] == function([1e-300, 0.3]).tolist()
    with pytest.raises(TypingError, match=rf"special\.{name} takes one real number"):
        compiled(np.ones(2))


@pytest.mark.parametrize("bad", ["0.5", 1j, None])
def test_what_is_not_real_is_refused(bad):
    with pytest.raises(TypeError, match="ndtri"):
        special.ndtri(bad)
