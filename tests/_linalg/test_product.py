from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deviates._linalg import product
from deviates._linalg.product import Product


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(1, 75), st.integers(0, 30), st.integers(1, 4), st.integers(0, 9), st.booleans())
def test_rows_take_the_matrices_in_turn(d, rows, period, first, lower):
    rng = np.random.default_rng(d)
    matrices, shift, z = rng.normal(size=(period, d, d)), rng.normal(size=d), rng.random((rows, d))
    matrices = np.tril(matrices) if lower else matrices
    expected = shift + np.matvec(matrices[(first + np.arange(rows)) % period], z)
    padded = np.full((rows + 2, d), 7.0)
    x = padded[1:-1]
    x[...] = z
    Product(matrices, lower=lower, shift=shift, batch=(period,))(x if lower else z, x, first)
    assert_allclose(x, expected, atol=1e-12)
    assert_array_equal(padded[[0, -1]], 7)


@pytest.mark.parametrize("widest", [8, 32])
def test_each_value_is_one_chain_of_fused_multiply_adds(widest, monkeypatch):
    monkeypatch.setattr(product, "WIDEST", widest)
    rng = np.random.default_rng(1)
    matrix, z, x = np.tril(rng.normal(size=(41, 41))), rng.normal(size=41), np.empty(41)
    expected = [0.0] * 41
    for i, k in np.ndindex(41, 41):
        expected[i] = float(Fraction(matrix[i, k]) * Fraction(z[k]) + Fraction(expected[i]))
    Product(matrix, lower=True)(z, x)
    assert x.tolist() == expected
