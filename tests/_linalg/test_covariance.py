import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deviates._linalg.cholesky import SMALL
from deviates._linalg.covariance import factor

ORDERS = [2, 7, 32, 33, 130, SMALL, SMALL + 1]


def gram(d, rank, seed=0):
    root = np.random.default_rng(seed).standard_normal((d, rank))
    return root @ root.T / rank


def rbf(length, points=60):
    x = np.linspace(0, 1, points)
    return np.exp(-0.5 * ((x[:, None] - x) / length) ** 2)


def assert_factors(lower, cov, tolerance):
    std = np.sqrt(cov.diagonal())
    assert lower.dtype == np.float64
    assert lower.flags.c_contiguous
    assert not np.triu(lower, 1).any()
    assert (lower.diagonal() >= 0).all()
    assert (abs(lower @ lower.T - cov) <= tolerance * np.outer(std, std)).all()


@pytest.mark.parametrize("d", [1, 12, 33, SMALL, SMALL + 1])
def test_a_definite_matrix_gets_choleskys_factor(d):
    cov = 0.5 * np.ones((d, d)) + 0.5 * np.eye(d)
    k = np.arange(1, d + 1)
    exact = np.tril(np.ones((d, d)) + np.diag(k)) / np.sqrt(2 * k * (k + 1))
    assert_allclose(factor(cov), exact, rtol=1e-13)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 70), st.integers(1, 90), st.integers(0, 100), st.sampled_from([0, 8, 140]))
def test_any_rank_in_any_units(d, rank, seed, decades):
    std = 10 ** np.random.default_rng(seed).uniform(-decades, decades, d)
    cov = gram(d, rank, seed) * np.outer(std, std)
    lower = factor(cov)
    assert_factors(lower, cov, 1e-9)
    assert np.count_nonzero(lower.diagonal()) == min(d, rank)


def test_a_determined_coordinate_has_an_empty_column():
    assert_array_equal(factor(np.ones((3, 3))), [[1, 0, 0]] * 3)
    assert_array_equal(factor(np.diag([4, 0, 9])), np.diag([2, 0, 3]))
    assert_array_equal(factor(np.zeros((2, 2))), np.zeros((2, 2)))
    lower = np.array([[1, 0, 0, 0], [2, 0, 0, 0], [1, 0, 3, 0], [-1, 0, 1, 2]])
    assert_allclose(factor(lower @ lower.T), lower, atol=1e-12)


@pytest.mark.parametrize("d", ORDERS)
def test_repeated_coordinates_repeat_rows_of_the_factor(d):
    cov = gram(d, 3 * d)
    expected = np.kron(np.linalg.cholesky(cov), [[1, 0], [1, 0]])
    assert_allclose(factor(np.kron(cov, np.ones((2, 2)))), expected, atol=1e-11)


@pytest.mark.parametrize("gap", [1e-6, 1e-10, 1e-13, 2e-16, 0, -1e-12])
def test_the_factor_is_continuous_up_to_a_singular_matrix(gap):
    rho = 1 - gap
    expected = [[1, 0], [1, np.sqrt(2 * max(gap, 0))]]
    assert_allclose(factor([[1, rho], [rho, 1]]), expected, atol=3e-8 + 2 * abs(gap))


@pytest.mark.parametrize("length", [0.05, 0.2, 1, 10])
@pytest.mark.parametrize(("dtype", "tolerance"), [(float, 1e-9), ("f4", 3e-6), ("f2", 1e-2)])
def test_smooth_kernels_are_accepted(length, dtype, tolerance):
    assert_factors(factor(rbf(length).astype(dtype)), rbf(length), tolerance)


def test_rounding_does_not_choose_the_factor_of_a_smooth_kernel():
    assert_allclose(factor(rbf(0.2)), factor(rbf(0.2 + 1e-9)), atol=1e-5)


@pytest.mark.parametrize("d", [12, 60, 200])
def test_a_smooth_kernel_has_its_small_eigenvalues_raised(d):
    values, vectors = np.linalg.eigh(rbf(0.2, d))
    raised = vectors * np.maximum(values, 1e-10) @ vectors.T
    std, lower = np.sqrt(raised.diagonal()), factor(rbf(0.2, d))
    assert_allclose(lower @ lower.T, raised / np.outer(std, std), rtol=0, atol=2e-12)


def test_a_few_columns_do_not_excuse_what_they_leave():
    """Once the first coordinate is taken out, the diagonal is 0 and the rest is not."""
    with pytest.raises(np.linalg.LinAlgError, match="not positive semidefinite"):
        factor([[1, 1, 1], [1, 1, 0.99], [1, 0.99, 1]])


def test_the_tolerance_follows_the_dtype():
    rounded = rbf(0.2).astype(np.float32)
    with pytest.raises(ValueError, match="not positive semidefinite"):
        factor(rounded.astype(np.float64))
    assert_factors(factor(rounded.astype(np.float64), tol=1e-5), rbf(0.2), 3e-6)


@pytest.mark.parametrize("scale", [1e-300, 1e-10, 1, 1e300])
@pytest.mark.parametrize("padding", [0, SMALL])
@pytest.mark.parametrize(
    ("corner", "message"),
    [
        ([[1, 3], [3, 1]], "not positive semidefinite.* correlation of size 3"),
        ([[1, 0.9], [0, 1]], "not symmetric"),
        ([[1, 0], [0.9, 1]], "not symmetric"),
        ([[1, 0], [0, -1e-20]], r"not positive semidefinite.* at \[1, 1\]"),
        ([[0, 1e-3], [1e-3, 1]], "row and column 0 must be 0"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "eigenvalue -0.8,"),
        ([[1, np.nan], [0, 1]], r"finite, got nan at \[0, 1\]"),
        ([[1, 0], [0, np.nan]], r"finite, got nan at \[1, 1\]"),
        ([[np.inf, 0], [0, 1]], "finite, got inf"),
        ([[1, np.inf], [np.inf, 1]], "finite, got inf"),
    ],
)
def test_a_bad_matrix_is_refused_at_any_scale(corner, message, padding, scale):
    cov = np.eye(len(corner) + padding)
    cov[: len(corner), : len(corner)] = scale * np.array(corner)
    with pytest.raises(ValueError, match=message):
        factor(cov)


def test_a_correlation_that_overflows_is_refused():
    with pytest.raises(ValueError, match="not positive semidefinite"):
        factor([[1e-300, 1e300], [1e300, 1e-300]])


@pytest.mark.parametrize("d", ORDERS)
def test_a_batch_equals_its_members(d):
    batch = np.array([[gram(d, 2 * d), gram(d, 1)], [np.zeros((d, d)), gram(d, d + 3)]])
    assert_array_equal(factor(batch), [[factor(cov) for cov in row] for row in batch])
    batch[1, 0, 0, 0] = -1
    with pytest.raises(ValueError, match=r"corr\[1, 0\] is not positive"):
        factor(batch, name="corr")


@pytest.mark.parametrize("cov", [np.ones((2, 2)), np.diag([1, 0]), rbf(0.2)])
def test_definite_refuses_singular_matrices(cov):
    with pytest.raises(ValueError, match="mass must be positive definite"):
        factor(cov, name="mass", definite=True)


def test_the_input_is_left_alone():
    cov = rbf(0.2)
    factor(cov)
    assert_array_equal(cov, rbf(0.2))
    cov.flags.writeable = False
    assert_array_equal(factor(cov.T), factor(rbf(0.2)))


@pytest.mark.parametrize(
    ("cov", "error", "message"),
    [
        ([1, 2], ValueError, "square"),
        (np.ones((2, 3)), ValueError, "square"),
        (np.ones((0, 0)), ValueError, "not empty"),
        ([[1, 0], [1]], ValueError, "rectangular"),
        (np.eye(2) * 1j, TypeError, "must be a real number.*complex"),
        (np.ma.masked_equal([[1, 0], [0, 9]], 9), ValueError, r"finite, got nan at \[1, 1\]"),
        ("eye", TypeError, "real"),
        (None, TypeError, "real"),
    ],
)
def test_what_is_not_a_matrix_is_refused(cov, error, message):
    with pytest.raises(error, match=message):
        factor(cov)
