import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from deviates import default_rng
from deviates._noise import for_paths
from deviates.processes import brownian, geometric_brownian, ornstein_uhlenbeck
from deviates.qmc import Sobol

CONSTRUCTIONS = ["increments", "bridge", "pca"]
PROCESSES = [brownian, geometric_brownian, ornstein_uhlenbeck]
UNEVEN = np.array([0.01, 0.3, 0.35, 1, 2.5])
CORR = np.array([[1, -0.6], [-0.6, 1]])


def worst_sigmas(x, mean, cov):
    """The largest error of a sample's means and covariances, in standard errors."""
    centred, variances = x - mean, cov.diagonal()
    in_means = centred.mean(axis=0) / np.sqrt(variances)
    in_cov = (centred.T @ centred / len(x) - cov) / np.sqrt(np.outer(variances, variances) + cov**2)
    return np.sqrt(len(x)) * max(abs(in_means).max(), abs(in_cov).max())


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_covariance_is_the_earlier_time_times_cov(construction):
    cov = np.array([[4, -1], [-1, 0.5]])
    w = brownian(UNEVEN, 200_000, rng=1, cov=cov, construction=construction).reshape(-1, 10)
    expected = np.kron(np.minimum.outer(UNEVEN, UNEVEN), cov)
    assert worst_sigmas(w, 0, expected) < 5.5 < worst_sigmas(w, 0, 1.03 * expected)


@pytest.mark.parametrize(("paths", "steps"), [(301, 252), (3, 40_001)])
@pytest.mark.parametrize("cov", [None, CORR])
def test_a_path_is_the_sum_of_its_row_of_noise(paths, steps, cov):
    lower = np.linalg.cholesky(np.eye(1) if cov is None else cov)
    times = np.linspace(0, 1, steps + 1) ** 2
    z = np.empty((paths, steps * len(lower)))
    for_paths(1, z.shape[1], paths).normals(0, z)
    increments = z.reshape(paths, steps, -1) @ lower.T * np.sqrt(np.diff(times))[:, None]
    w = brownian(times, paths, rng=1, cov=cov)
    assert w.shape == (paths, steps + 1, *(() if cov is None else (2,)))
    assert_array_equal(w[:, 0], 0)
    assert_allclose(np.atleast_3d(w)[:, 1:], increments.cumsum(axis=1), atol=1e-13)


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_a_path_depends_on_neither_the_count_nor_threads_nor_a_time_of_0(process, construction):
    times, rng = np.linspace(0, 1, 51), default_rng(1, threads=3)
    many = process(times, 2000, rng=rng, construction=construction)
    few = process(times[1:], 701, rng=default_rng(1, threads=1), construction=construction)
    assert_array_equal(many[:701, 1:], few)
    assert rng.position == 1


@pytest.mark.parametrize("process", PROCESSES)
@pytest.mark.parametrize("construction", CONSTRUCTIONS)
@pytest.mark.parametrize(("times", "paths"), [([], 3), ([0], 3), ([2], 1), ([1, 2], 0)])
def test_the_smallest_requests(process, construction, times, paths):
    x = process(times, paths, rng=1, construction=construction)
    assert x.shape == (paths, len(times))
    assert np.isfinite(x).all()


@pytest.mark.parametrize(("construction", "bound"), [("bridge", 0.002), ("pca", 0.0005)])
def test_rms_error_of_an_arithmetic_asian_call_under_sobol(construction, bound):
    days, errors = np.arange(1, 253) / 252, []
    for seed in range(16):
        w = brownian(days, 2**14, rng=Sobol(252, seed), construction=construction)
        average = 100 * np.exp(0.03 * days + 0.2 * w).mean(axis=1)
        errors.append(np.exp(-0.05) * np.maximum(average - 100, 0).mean() - 5.78183)
    assert np.sqrt(np.mean(np.square(errors))) < bound


def test_a_geometric_asian_call_has_quantlibs_price():
    market = {"x0": 100, "drift": 0.06 - 0.03, "volatility": 0.2, "construction": "pca"}
    x = geometric_brownian(np.arange(1, 11) / 10, 2**18, rng=Sobol(10, 1), **market)
    price = np.exp(-0.06) * np.maximum(np.exp(np.log(x).mean(axis=1)) - 100, 0).mean()
    assert price == pytest.approx(5.3425606635, abs=1e-4)


def test_geometric_motion_is_the_exponential_of_brownian_motion():
    times, drift, sigma = np.append(0, UNEVEN), np.array([0.1, -0.2]), np.array([0.3, 0.5])
    x0 = np.random.default_rng(1).uniform(-5, 5, (9000, 2))
    w = brownian(times, 9000, rng=1, cov=CORR)
    x = geometric_brownian(times, 9000, rng=1, x0=x0, drift=drift, volatility=sigma, corr=CORR)
    growth = np.exp(np.outer(times, drift - sigma**2 / 2) + sigma * w)
    assert_allclose(x, x0[:, None] * growth, rtol=1e-14)
    assert_array_equal(x[:, 0], x0)


@pytest.mark.parametrize("more", [{}, {"x0": 0}, {"corr": CORR}])
def test_geometric_motion_that_overflows_is_an_error(more):
    with pytest.raises(ValueError, match="path 0 overflows at t=252"):
        geometric_brownian([1, 252], 3, rng=1, drift=5, volatility=0.2, **more)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_ornstein_uhlenbeck_is_exact_with_long_steps(construction):
    model = {"x0": 4, "rate": 3, "mean": -1, "volatility": 2, "construction": construction}
    x, s, t = ornstein_uhlenbeck(UNEVEN, 200_000, rng=1, **model), UNEVEN[:, None], UNEVEN
    mean = -1 + 5 * np.exp(-3 * t)
    cov = 4 / 6 * (np.exp(-3 * abs(t - s)) - np.exp(-3 * (t + s)))
    assert worst_sigmas(x, mean, cov) < 5.5 < worst_sigmas(x, mean, 1.03 * cov)


@pytest.mark.parametrize("rate", [0, 5e-324, 1e-14])
def test_ornstein_uhlenbeck_without_a_pull_is_brownian_motion(rate):
    times, x0 = np.linspace(0, 1, 40_000), np.arange(3.0)
    x = ornstein_uhlenbeck(times, 3, rng=1, x0=x0, rate=rate, mean=9)
    assert_allclose(x, x0[:, None] + brownian(times, 3, rng=1), atol=1e-11)


def test_ornstein_uhlenbeck_with_a_huge_rate_is_stationary_at_once():
    x = ornstein_uhlenbeck([1], 99, rng=1, x0=1e6, rate=5e15, volatility=1e8)
    assert_allclose(x, brownian([1], 99, rng=1), rtol=1e-14)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_memory_beyond_the_result_is_small(construction):
    times, rng = np.linspace(0, 1, 253), default_rng(1, threads=2)
    brownian(times, 1, rng=rng, construction=construction)
    tracemalloc.start()
    w = brownian(times, 10_000, rng=rng, construction=construction)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - w.nbytes < 4e6


@pytest.mark.parametrize(
    ("process", "change", "error", "message"),
    [
        (brownian, {"times": [0, 2, 1]}, ValueError, r"increasing, got 2.0 at \[1\] and then 1"),
        (brownian, {"times": [1, 1]}, ValueError, "strictly increasing"),
        (brownian, {"times": [-1, 1]}, ValueError, "negative"),
        (brownian, {"times": [0, np.nan]}, ValueError, "times must be finite"),
        (brownian, {"times": [np.nan]}, ValueError, "times must be finite"),
        (brownian, {"times": [0, np.inf]}, ValueError, "times must be finite"),
        (brownian, {"times": 1.0}, ValueError, "1-D"),
        (
            brownian,
            {"times": np.array(["2020"], "M8[D]")},
            TypeError,
            "times must be a real number",
        ),
        (brownian, {"paths": -1}, ValueError, "paths"),
        (brownian, {"paths": 2.5}, TypeError, "paths must be a whole number"),
        (brownian, {"cov": [[1, 2], [2, 1]]}, ValueError, "not positive semidefinite"),
        (brownian, {"cov": [CORR, CORR]}, ValueError, "not a batch"),
        (brownian, {"construction": "haar"}, ValueError, "construction must be"),
        (brownian, {"construction": "pca", "times": range(10_002)}, ValueError, "at most 10000"),
        (brownian, {"rng": Sobol(3, 1)}, ValueError, "takes 2 noises"),
        (geometric_brownian, {"volatility": -1}, ValueError, "volatility must be 0 or more"),
        (geometric_brownian, {"drift": [1, 2]}, ValueError, "drift must be one number"),
        (geometric_brownian, {"corr": 2 * CORR}, ValueError, "ones on its diagonal"),
        (geometric_brownian, {"x0": [1, 2, 3], "corr": CORR}, ValueError, r"shape \(4, 2\)"),
        (ornstein_uhlenbeck, {"rate": -1}, ValueError, "rate must be 0 or more"),
        (ornstein_uhlenbeck, {"mean": np.nan}, ValueError, "mean must be finite"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_position_alone(process, change, error, message):
    arguments = {"times": [0, 1, 2], "paths": 4, "rng": default_rng(1)} | change
    with pytest.raises(error, match=message):
        process(**arguments)
    assert arguments["rng"].position == 0
