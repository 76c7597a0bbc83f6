import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deviates import MultivariateNormal, default_rng
from deviates.qmc import Sobol


def problem(d, means=(), covs=()):
    rng = np.random.default_rng(d)
    root = rng.standard_normal((*covs, d, 2 * d + 1))
    return rng.standard_normal((*means, d)), root @ root.mT / d


BATCHES = [((), ()), ((3,), ()), ((), (3,)), ((2, 1), (3,)), ((5, 3), (5, 1)), ((1,), (1,))]


@pytest.mark.parametrize("d", [1, 2, 3, 10, 33, 100])
@pytest.mark.parametrize("method", ["box-muller", "inverse"])
def test_a_sample_is_the_mean_plus_the_factor_times_the_generators_normals(d, method):
    mean, cov = problem(d)
    law, rng = MultivariateNormal(mean, cov), default_rng(1, method=method)
    for size in ((), (7,), (70_000 // d,)):
        twin = pickle.loads(pickle.dumps(rng))
        expected = mean + twin.standard_normal((*size, d)) @ np.linalg.cholesky(cov).T
        assert_allclose(law.sample(rng, size or None), expected, atol=1e-12)
        assert rng.position == twin.position


@pytest.mark.parametrize(("means", "covs"), BATCHES)
@pytest.mark.parametrize("size", [1, 9001])
def test_batches_broadcast(means, covs, size):
    mean, cov = problem(3, means, covs)
    z = default_rng(1).standard_normal((size, *np.broadcast_shapes(means, covs), 3))
    expected = mean + np.matvec(np.linalg.cholesky(cov), z)
    for rng in (1, default_rng(1)):
        assert_allclose(MultivariateNormal(mean, cov).sample(rng, size), expected, atol=1e-12)


def test_a_batch_that_is_longer_than_a_tile():
    mean, cov = problem(2, (40_000,))
    expected = mean + default_rng(1).standard_normal((2, 40_000, 2)) @ np.linalg.cholesky(cov).T
    assert_allclose(MultivariateNormal(mean, cov).sample(1, 2), expected, atol=1e-12)


@pytest.mark.parametrize(("means", "covs"), [((0,), ()), ((), (0,))])
def test_an_empty_batch(means, covs):
    law = MultivariateNormal(*problem(3, means, covs))
    assert law.sample(1, 4).shape == law.sample(default_rng(1), 4).shape == (4, 0, 3)
    assert law.logpdf(np.zeros(3)).shape == (0,)


@pytest.mark.parametrize("d", [3, 70])
def test_bits_do_not_depend_on_chunks_or_threads(d):
    law, rng, n = MultivariateNormal(*problem(d)), default_rng(1, threads=1), 200_000 // d
    chunks = [law.sample(rng)[None], law.sample(rng, 7), law.sample(rng, n - 8)]
    assert_array_equal(np.concatenate(chunks), law.sample(default_rng(1, threads=3), n))


@pytest.mark.parametrize(
    "out",
    [
        np.empty((9, 2000, 3)),
        np.empty((9, 2000, 3), np.float32),
        np.empty((9, 2000, 3), order="F"),
        np.empty((20_000, 3), order="F"),
        np.empty((4, 3), np.float32),
        np.empty((10, 6))[::-2, ::2],
        np.empty(6)[::2],
        np.empty((0, 3)),
    ],
    ids=lambda out: f"{out.dtype}{out.strides}",
)
def test_any_out_gets_the_same_values(out):
    law = MultivariateNormal(*problem(3))
    assert law.sample(default_rng(1), out=out) is out
    assert_array_equal(out, law.sample(1, out.shape[:-1]).astype(out.dtype))
    assert_array_equal(out, law.sample(1, out.shape[:-1], dtype=out.dtype), strict=True)


def test_scales_sixteen_decades_apart_keep_their_deviations_and_correlations():
    std, corr = np.array([1e-8, 1, 1e8]), 0.5 + 0.5 * np.eye(3)
    x = MultivariateNormal(0, corr * np.outer(std, std)).sample(1, 10**6)
    assert_allclose(x.std(axis=0), std, rtol=0.004)
    assert_allclose(np.corrcoef(x.T), corr, atol=0.004)


def test_a_matrix_of_ones_gives_equal_coordinates():
    x = MultivariateNormal(0, np.ones((3, 3))).sample(1, 99)
    assert_array_equal(x, default_rng(1).standard_normal((99, 3))[:, [0, 0, 0]])


@pytest.mark.parametrize(("d", "covs"), [(4, ()), (4, (2,)), (60, ())])
def test_the_three_forms_give_the_same_samples(d, covs):
    mean, cov = problem(d, covs=covs)
    expected = MultivariateNormal(mean, cov=cov).sample(1, 5)
    for form in ({"cholesky": np.linalg.cholesky(cov)}, {"precision": np.linalg.inv(cov)}):
        law = MultivariateNormal(mean, **form)
        assert_allclose(law.sample(1, 5), expected, atol=1e-11)
        assert_allclose(law.cov, cov, atol=1e-11)
        assert not np.triu(law.cholesky, 1).any()


def test_bivariate():
    assert_allclose(MultivariateNormal.bivariate([0, 0], 3).cov, 9 * np.eye(2))
    law = MultivariateNormal.bivariate([1, 2], [2, 3], rho=[-1, 0.5])
    assert_allclose(law.cov, [[[4, -6], [-6, 9]], [[4, 3], [3, 9]]])


@pytest.mark.parametrize(("means", "covs"), [((), ()), ((7,), (7,))])
def test_a_sobol_point_is_one_sample_of_the_whole_batch(means, covs):
    mean, cov = problem(3, means, covs)
    sobol, law = Sobol(mean.size, 1), MultivariateNormal(mean, cov)
    z = Sobol(mean.size, 1).standard_normal(2**14).reshape(-1, *mean.shape)
    assert_allclose(law.sample(sobol, 2**14), mean + np.matvec(law.cholesky, z), atol=1e-12)
    with pytest.raises(ValueError, match="has been used"):
        law.sample(sobol, 2**14)
    with pytest.raises(ValueError, match=f"takes {mean.size} noises"):
        law.sample(Sobol(2, 1), 8)


@pytest.mark.parametrize(("means", "covs"), BATCHES)
def test_logpdf_is_scipys(means, covs):
    mean, cov = problem(3, means, covs)
    batch = np.broadcast_shapes(means, covs)
    x = default_rng(1).standard_normal((50_000 if batch == () else 4, *batch, 3))
    law = MultivariateNormal(mean, cov)
    mean, cov = np.broadcast_to(mean, (*batch, 3)), np.broadcast_to(cov, (*batch, 3, 3))
    for index in np.ndindex(batch):
        expected = stats.multivariate_normal(mean[index], cov[index]).logpdf(x[:, *index])
        assert_allclose(law.logpdf(x)[:, *index], expected, rtol=1e-12)


def test_logpdf_stretches_a_batch_axis_of_one():
    mean, cov = problem(2, covs=(3, 1))
    x = default_rng(1).standard_normal((4, 2))
    expected = [stats.multivariate_normal(mean, c[0]).logpdf(x) for c in cov]
    assert_allclose(MultivariateNormal(mean, cov).logpdf(x), expected, rtol=1e-12)


def test_logpdf_with_scales_far_apart():
    value = MultivariateNormal(0, np.diag([1e6, 1e-6])).logpdf([0, 0])
    assert isinstance(value, float)
    assert value == pytest.approx(-1.8378770664093455, rel=1e-15)


@pytest.mark.parametrize("cov", [np.eye(2), np.ones((2, 2))])
def test_logpdf_at_the_edges(cov):
    x = [[np.inf, 0], [0, -np.inf], [1e200, 0], [np.nan, 0], [0, np.nan]]
    assert_array_equal(MultivariateNormal(0, cov).logpdf(x), [-np.inf] * 3 + [np.nan] * 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_singular_law_has_a_density_within_its_subspace(dtype):
    root = np.random.default_rng(1).standard_normal((6, 3))[[0, 0, 1, 2, 3, 4, 5]]
    law = MultivariateNormal(np.arange(7), root @ root.T)
    x = law.sample(1, 500)
    expected = stats.multivariate_normal(law.mean, root @ root.T, allow_singular=True).logpdf(x)
    assert_allclose(law.logpdf(x.astype(dtype)), expected, rtol=1e4 * np.finfo(dtype).eps)
    x[:, 1] += 1e-3
    assert_array_equal(law.logpdf(x.astype(dtype)), -np.inf)


def test_logpdf_of_a_masked_point_is_nan():
    x = np.ma.masked_equal([[0, 0], [0, -999]], -999)
    assert_allclose(MultivariateNormal(0, np.eye(2)).logpdf(x), [-np.log(2 * np.pi), np.nan])


@pytest.mark.parametrize("std", [1e-200, 1e200])
def test_a_subspace_is_as_thin_in_any_units(std):
    law = MultivariateNormal.bivariate([0, 0], std, rho=1)
    inside = stats.norm.logpdf(1) - np.log(np.sqrt(2) * std)
    assert_allclose(law.logpdf([[std, std], [std, 0]]), [inside, -np.inf])


def test_logpdf_with_a_deviation_of_zero():
    law = MultivariateNormal.bivariate([5, 0], [0, 2], rho=0.5)
    assert_allclose(law.logpdf([[5, 1], [4, 1]]), [stats.norm(0, 2).logpdf(1), -np.inf])


def test_the_law_is_a_frozen_copy_that_pickles():
    mean, lower = np.zeros(2), np.eye(2)
    law = MultivariateNormal(mean, cholesky=lower)
    before = law.sample(1, 3)
    mean += 1
    lower *= 2
    assert_array_equal(pickle.loads(pickle.dumps(law)).sample(1, 3), before)
    with pytest.raises(ValueError, match="read-only"):
        law.mean[0] = 1


def test_memory_beyond_the_result_is_small():
    law, out = MultivariateNormal(*problem(100)), np.empty((50_000, 100), np.float32)
    law.sample(1, out=out[:1000])
    tracemalloc.start()
    law.sample(default_rng(1, threads=2), out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: MultivariateNormal([0]), TypeError, "got none"),
        (lambda: MultivariateNormal([0], [[1]], precision=[[1]]), TypeError, "cov and precision"),
        (lambda: MultivariateNormal([0], np.eye(2)), ValueError, "same length"),
        (lambda: MultivariateNormal(*problem(2, (2,), (3,))), ValueError, "must broadcast"),
        (lambda: MultivariateNormal(0, cholesky=[[1, 1], [0, 1]]), ValueError, "lower triangular"),
        (lambda: MultivariateNormal(0, cholesky=[[np.nan]]), ValueError, "cholesky must be finite"),
        (lambda: MultivariateNormal(0, precision=np.ones((2, 2))), ValueError, "singular"),
        (lambda: MultivariateNormal(0, precision=np.diag([-1, 1])), ValueError, r"at \[0, 0\]"),
        (lambda: MultivariateNormal.bivariate([0, 0], 1, 1.5), ValueError, "rho.*1.5"),
        (lambda: MultivariateNormal.bivariate([0, 0], 1, np.nan), ValueError, "rho.*nan"),
        (lambda: MultivariateNormal.bivariate([0, 0], [1, -1]), ValueError, "std must be 0 or"),
        (lambda: MultivariateNormal.bivariate(0, [[1, 2]] * 3, [0, 0]), ValueError, "std and rho"),
        (lambda: MultivariateNormal.bivariate([0, 0, 0], 1), ValueError, "mean.*a pair"),
        (lambda: MultivariateNormal(0, np.eye(2)).logpdf([1]), ValueError, "2 coordinates"),
        (
            lambda: MultivariateNormal(np.eye(2), np.eye(2)).logpdf([[0, 0]] * 3),
            ValueError,
            "batch",
        ),
    ],
)
def test_bad_input_is_explained(build, error, message):
    with pytest.raises(error, match=message):
        build()
