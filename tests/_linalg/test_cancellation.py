import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deviates._linalg.covariance import factor

# The second variance is 1 - 1 after rounding, and so is its covariance.
CANCELLED = np.array([[1, 1e-16], [1e-16, -2e-16]])


def posterior(points, every, length, jitter=0, dtype=float):
    x = np.linspace(0, 1, points)
    prior = np.exp(-0.5 * ((x[:, None] - x) / length) ** 2).astype(dtype)
    seen = prior[::every]
    among = seen[:, ::every] + jitter * np.eye(len(seen), dtype=dtype)
    return prior - seen.T @ np.linalg.solve(among, seen)


@pytest.mark.parametrize("scale", [1e-30, 0.3, 1e30])
@pytest.mark.parametrize(
    ("cov", "error"),
    [
        (CANCELLED, 1e-14),
        (posterior(41, 8, 0.15), 1e-11),
        (posterior(201, 20, 0.15), 1e-11),
        (posterior(100, 13, 0.3, jitter=1e-10), 1e-11),
        (posterior(41, 8, 0.15) + 1e-10 * np.eye(41), 1e-11),
        (posterior(41, 8, 0.15, dtype=np.float32), 1e-5),
    ],
)
def test_a_posterior_is_factored_to_its_own_rounding_in_any_units(cov, error, scale):
    lower = factor(scale * cov)
    assert_allclose(lower @ lower.T / scale, cov, rtol=0, atol=error)


def test_a_constant_coordinate_stays_constant():
    assert_array_equal(factor(np.pad(CANCELLED, (0, 1)))[2], 0)


@pytest.mark.parametrize("options", [{"tol": 0}, {"definite": True}])
def test_strict_callers_give_no_second_chance(options):
    with pytest.raises(ValueError, match="not positive semidefinite"):
        factor(CANCELLED, **options)


@pytest.mark.parametrize(
    "cov",
    [
        np.diag([1, -1e-16]),
        [[1, 1e-16], [1e-16, -1e-7]],
        [[1, 3e-8], [3e-8, 1e-16]],
        [[1, 0, 0], [0, 1e-10, 3e-10], [0, 3e-10, 1e-10]],
        np.pad(CANCELLED, (0, 1)) + np.diag([0, 0, 1e-30]),
    ],
)
def test_faults_that_cancellation_does_not_explain_are_refused(cov):
    with pytest.raises(ValueError, match="not positive semidefinite"):
        factor(cov)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.integers(2, 6), st.integers(0, 10**6), st.sampled_from([2, 4, 8]))
def test_wrong_correlations_are_refused_in_mixed_units(d, seed, decades):
    rng = np.random.default_rng(seed)
    corr = np.triu(rng.uniform(-2, 2, (d, d)) * (rng.random((d, d)) < 0.8), 1)
    corr += corr.T + np.eye(d)
    assume(np.linalg.eigvalsh(corr)[0] < -0.01)
    std = 10 ** rng.uniform(-decades, decades, d)
    with pytest.raises(ValueError, match="not positive semidefinite"):
        factor(corr * np.outer(std, std))
