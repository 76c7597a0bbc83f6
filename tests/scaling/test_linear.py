from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import minmax_scale, scale

from deviates.scaling import normalize, standardize


@pytest.mark.parametrize("shape", [(50, 3), (40_000, 3), (7, 9000)])
def test_agree_with_scikit_learn_around_missing_values(shape):
    rng = np.random.default_rng(0)
    data = rng.lognormal(size=shape) - 2
    data[1, ::2] = np.nan
    assert_allclose(normalize(data), minmax_scale(data), atol=1e-14)
    assert_allclose(standardize(data), scale(data), atol=1e-12)


def test_normalize_reaches_both_ends_exactly():
    scaled = normalize(np.random.default_rng(1).normal(0.1, 49, (30, 200)))
    assert (scaled.min(axis=0) == 0).all()
    assert (scaled.max(axis=0) == 1).all()


@pytest.mark.parametrize(("mean", "spread"), [(1e9, 1), (-1e9, 1e-4), (1e15, 1)])
def test_standardize_is_accurate_at_a_large_mean(mean, spread):
    data = np.random.default_rng(2).normal(mean, spread, 500)
    exact = [Fraction(value) for value in data]
    centre = sum(exact) / len(exact)
    deviations = np.array([float(value - centre) for value in exact])
    assert_allclose(standardize(data), deviations / np.sqrt(np.mean(deviations**2)), atol=1e-14)


def test_ddof_chooses_the_sample_variance():
    assert standardize([1, 2, 4, 9], ddof=1).var(ddof=1) == pytest.approx(1)
    assert_array_equal(standardize([5], ddof=1), [0])
    with pytest.raises(ValueError, match="ddof must be 0"):
        standardize([1, 2], ddof=2)
