import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from deviates import MultivariateNormal, default_rng

MEAN, COV = [1, -2], [[4, 2], [2, 10]]
INDEFINITE = [[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]]


@pytest.mark.parametrize("size", [None, 0, 1, (), 5, (2, 3), [4], np.int64(3)])
def test_shapes_are_numpys(size):
    expected = np.random.default_rng(1).multivariate_normal(MEAN, COV, size)
    assert default_rng(1).multivariate_normal(MEAN, COV, size).shape == expected.shape


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
@pytest.mark.parametrize("cov", [COV, np.ones((2, 2))])
def test_every_method_gives_the_samples_of_the_class(method, cov):
    samples = default_rng(1).multivariate_normal(MEAN, cov, 9, method=method)
    assert_array_equal(samples, MultivariateNormal(MEAN, cov).sample(default_rng(1), 9))


def test_samples_move_continuously_with_the_covariance():
    first, second = (
        default_rng(1).multivariate_normal([0, 0], np.diag([1, x]), 99) for x in (1, 1 + 1e-9)
    )
    assert_allclose(first, second, rtol=1e-9)


def test_check_valid_chooses_what_an_indefinite_matrix_does():
    with pytest.raises(ValueError, match="not positive semidefinite"):
        default_rng(1).multivariate_normal([0, 0, 0], INDEFINITE)
    with pytest.warns(RuntimeWarning, match="not positive semidefinite") as caught:
        warned = default_rng(1).multivariate_normal([0, 0, 0], INDEFINITE, 10**5, "warn")
    assert caught[0].filename == __file__
    ignored = default_rng(1).multivariate_normal([0, 0, 0], INDEFINITE, 10**5, "ignore")
    assert_array_equal(warned, ignored)
    nearest = [[1, 0.5, -0.5], [0.5, 1, 0.5], [-0.5, 0.5, 1]]
    assert_allclose(np.cov(ignored.T), nearest, atol=0.025)


def test_an_ignored_negative_variance_is_zero():
    x = default_rng(1).multivariate_normal([3, 0], np.diag([-1e-17, 1]), 5, check_valid="ignore")
    assert_array_equal(x[:, 0], 3)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_tol_is_relative(scale):
    cov = scale * np.array([[1, 1.001], [1.001, 1]])
    x = default_rng(1).multivariate_normal([0, 0], cov, tol=0.002)
    assert x[0] == pytest.approx(x[1], rel=1e-12, abs=0)
    with pytest.raises(ValueError, match="not positive semidefinite"):
        default_rng(1).multivariate_normal([0, 0], cov, tol=0.0005)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"mean": [0, 0, 0]}, ValueError, "same length"),
        ({"mean": [0, np.nan]}, ValueError, "mean must be finite"),
        ({"mean": [0, 1j]}, TypeError, "mean must be a real number.*complex"),
        ({"mean": np.ma.masked_equal([0, 9], 9)}, ValueError, "mean must be finite"),
        ({"method": "qr"}, ValueError, "method"),
        ({"check_valid": "no"}, ValueError, "check_valid"),
        ({"tol": -1}, ValueError, "tol"),
        ({"tol": np.nan}, ValueError, "tol"),
        ({"size": -1}, ValueError, "negative"),
        ({"size": 1e3}, TypeError, "size"),
        ({"dtype": int}, TypeError, "dtype"),
        ({"out": np.empty((2, 3))}, ValueError, "ends in"),
        ({"out": np.empty((4, 2)), "size": 3}, ValueError, r"shape \(3, 2\)"),
    ],
)
def test_bad_arguments_leave_the_position_alone(change, error, message):
    rng = default_rng(1)
    with pytest.raises(error, match=message):
        rng.multivariate_normal(**{"mean": MEAN, "cov": COV} | change)
    assert rng.position == 0


def test_another_blas_kernel_gives_the_same_samples_and_scipy_linalg_is_not_imported():
    script = """
import sys, numpy as np, deviates
assert "scipy.linalg" not in sys.modules
for d in (12, 60):
    print(*deviates.default_rng(1).multivariate_normal(np.zeros(d), 0.5 + 0.5 * np.eye(d)))
"""
    environment = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    text = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    small, large = (np.array(line.split(), float) for line in text.splitlines())
    assert_array_equal(small, MultivariateNormal(0, 0.5 + 0.5 * np.eye(12)).sample(1, ()))
    assert_allclose(large, MultivariateNormal(0, 0.5 + 0.5 * np.eye(60)).sample(1, ()), atol=1e-13)


def test_a_posterior_whose_small_variances_are_all_rounding_is_sampled():
    x = np.linspace(0, 1, 41)
    prior = np.exp(-0.5 * ((x[:, None] - x) / 0.15) ** 2)
    seen = prior[::8]
    cov = prior - seen.T @ np.linalg.solve(seen[:, ::8], seen)
    samples = default_rng(1).multivariate_normal(np.zeros(41), cov, 10**5)
    assert abs(samples[:, ::8]).max() < 1e-6
    assert_allclose(np.cov(samples.T), cov, atol=0.025 * cov.max())
