import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import deviates
from deviates.filters import LinearGaussian, particle, particle_filter
from deviates.filters._cloud import choose_systematically

LOG_TWO_PI = math.log(2 * math.pi)


def decay(x, t, rho, variance):
    return rho * x


def noisy_reading(y, x, t, rho, variance):
    return -0.5 * ((y - x) ** 2 / variance + math.log(variance) + LOG_TWO_PI)


def best_guess(x, y, t, rho, variance):
    return (rho * x * variance + y) / (1 + variance), variance / (1 + variance)


def scalar_run(y, variance=1.0, **options):
    model = {"Q": 1, "x0": 2, "P0": 3, "rng": 1, "args": (0.9, variance)}
    return particle_filter(decay, noisy_reading, y, **model | options)


def scalar_model(variance=1.0):
    return LinearGaussian(0.9, 1, 1, variance, 2, 3)


def glide(x, t):
    return x[0] + x[1], 0.8 * x[1]


def two_readings(y, x, t):
    total = 0.0
    for k in range(2):
        if not math.isnan(y[k]):
            total -= 0.5 * ((y[k] - x[k]) ** 2 + LOG_TWO_PI)
    return total


def tilted_guess(x, y, t):
    return (x[0] + x[1] + 0.1, 0.8 * x[1]), ((1, 0.2), (0.2, 0.6))


def upright_guess(x, y, t):
    return (x[0] + x[1], 0.8 * x[1] - 0.1), (1, 0.7)


@pytest.mark.parametrize("resample_below", [0.5, 1])
def test_the_error_against_the_kalman_filter_falls_as_the_root_of_the_count(resample_below):
    y = scalar_model().simulate(200, rng=2).observations[:, 0]
    y[[0, 50, 51]] = np.nan
    exact = scalar_model().filter(y)
    few, many = (scalar_run(y, particles=n, resample_below=resample_below) for n in (501, 50_100))
    errors = [np.median(abs(run.mean - exact.mean)) for run in (few, many)]
    assert 5 < errors[0] / errors[1] < 20
    assert_allclose(many.cov, exact.cov, rtol=0.15)
    assert many.loglik == pytest.approx(exact.loglik, abs=0.5)
    assert many.loglik != pytest.approx(scalar_model(2.0).filter(y).loglik, abs=0.5)


@pytest.mark.parametrize("proposal", [None, best_guess])
@pytest.mark.parametrize("resample_below", [0, 1])
def test_the_likelihood_is_unbiased_with_few_particles(proposal, resample_below):
    y, rng = [1.0, 2.0, np.nan, 0.5], deviates.default_rng(3)
    options = {"particles": 7, "proposal": proposal, "resample_below": resample_below, "rng": rng}
    logliks = np.array([scalar_run(y, **options).loglik for _ in range(1500)])
    ratios = np.exp(logliks - scalar_model().filter(y).loglik)
    assert abs(ratios.mean() - 1) < 5 * ratios.std() / math.sqrt(len(ratios)) < 0.15


def test_a_proposal_rescues_a_sharp_sensor():
    y = scalar_model(1e-6).simulate(100, rng=4).observations[:, 0]
    y[0] = np.nan
    exact = scalar_model(1e-6).filter(y).loglik
    assert scalar_run(y, 1e-6, particles=1000, proposal=best_guess).loglik == pytest.approx(
        exact, abs=0.2
    )
    assert abs(scalar_run(y, 1e-6, particles=1000).loglik - exact) > 10


@pytest.mark.parametrize(
    ("proposal", "Q"),
    [
        (None, [[0.25, 0.5], [0.5, 1]]),
        (tilted_guess, [[0.8, 0.3], [0.3, 0.5]]),
        (upright_guess, [[0.8, 0.3], [0.3, 0.5]]),
    ],
)
def test_a_vector_state_with_gaps_matches_the_kalman_filter(proposal, Q):
    prior = {"Q": Q, "x0": [1e6, -1], "P0": [[2, -1], [-1, 1]]}
    model = LinearGaussian([[1, 1], [0, 0.8]], np.eye(2), R=np.eye(2), **prior)
    y = model.simulate(25, rng=5).observations
    y[3] = y[7, 0] = y[8, 1] = np.nan
    run = particle_filter(glide, two_readings, y, **prior, rng=6, particles=1e5, proposal=proposal)
    exact = model.filter(y)
    assert_allclose(run.mean, exact.mean, atol=0.05, rtol=0)
    assert_allclose(run.cov, exact.cov, atol=0.05, rtol=0.05)
    assert run.loglik == pytest.approx(exact.loglik, abs=0.15)


def test_weights_far_below_the_smallest_float_still_count():
    run = scalar_run([1e4, 9e3], particles=100)
    assert run.loglik < -1e7
    assert run.ess[0] == pytest.approx(1)
    assert np.isfinite(run.mean).all()


def test_a_run_is_repeatable_and_takes_one_position(monkeypatch):
    y, rng = np.cos(np.arange(40)), deviates.default_rng(1)
    first = scalar_run(y, rng=rng, particles=300)
    monkeypatch.setattr(particle, "paced", lambda n: [range(n)])
    for a, b in zip(first, scalar_run(y, particles=300), strict=True):
        assert_array_equal(a, b)
    assert rng.position == 1
    assert scalar_run(y, rng=rng, particles=300).loglik != first.loglik


def root(x, t):
    return math.sqrt(x)


def below(y, x, t):
    return math.log(y) if 0 < x < abs(y) else -math.inf


def test_particles_that_are_ruled_out_may_turn_nan():
    run = particle_filter(root, below, [9.0] * 4, Q=0.3, x0=1, P0=1, rng=1, resample_below=0)
    assert np.isfinite(run.cov).all()
    assert (np.diff(run.ess) < 0).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([9, 9, 0, 9], "every weight is zero at step 2"),
        ([9, -9], "log_likelihood gave nan at step 1"),
        ([np.nan, np.nan], "state is not finite.* at step 1; check transition"),
    ],
)
def test_a_failure_names_its_step(y, message):
    with pytest.raises(ValueError, match=message):
        particle_filter(root, below, y, Q=0.3, x0=1, P0=1, rng=1)


def test_a_proposal_with_no_variance_is_named():
    with pytest.raises(ValueError, match=r"step 1.* positive definite cov"):
        scalar_run([np.nan, 1.0], variance=0.0, proposal=best_guess)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"Q": -1}, ValueError, "Q is not positive"),
        ({"P0": np.eye(2)}, ValueError, "P0 must have shape"),
        ({"x0": np.nan}, ValueError, "x0 must be finite"),
        ({"x0": np.zeros(101)}, ValueError, "x0 must have at most 100"),
        ({"particles": 0}, ValueError, "particles must be"),
        ({"resample_below": 500}, ValueError, "resample_below must be"),
        ({"Q": 0, "proposal": best_guess}, ValueError, "Q must be positive definite"),
        ({"proposal": noisy_reading}, TypeError, r"proposal must return \(mean, cov\)"),
        ({"args": ()}, TypeError, "transition .* takes"),
    ],
)
def test_bad_input_is_named_and_draws_nothing(options, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        scalar_run([1.0], rng=rng, **options)
    assert rng.position == 0


def test_functions_must_return_the_right_shapes():
    prior = {"Q": np.eye(3), "x0": np.zeros(3), "P0": np.eye(3), "rng": 1}
    with pytest.raises(TypeError, match="transition must return a tuple of length 3"):
        particle_filter(glide, two_readings, [[1, 2]], **prior)
    with pytest.raises(TypeError, match="log_likelihood must return a number"):
        particle_filter(lambda x, t: x, lambda y, x, t: x, [[1, 2]], **prior)


def children(weights, offset):
    parents = np.empty(len(weights) + 1, np.uint64)
    choose_systematically(np.array(weights), sum(weights), offset, parents)
    return np.bincount(parents[:-1].astype(int), minlength=len(weights))


def test_resampling_at_the_last_offset_stays_in_range():
    counts = children([0.1] * 10, 1 - 2**-53)
    assert (len(counts), counts.sum()) == (10, 10)
    assert children([0.1] * 9 + [0.0], 1 - 2**-53)[-1] == 0


@settings(deadline=None, derandomize=True)
@given(
    st.lists(st.just(0.0) | st.floats(1e-100, 1), min_size=1, max_size=40).filter(any),
    st.floats(0, 1, exclude_max=True),
)
def test_each_particle_gets_its_share_of_children_to_within_one(weights, offset):
    counts, shares = children(weights, offset), len(weights) * np.array(weights) / sum(weights)
    assert (abs(counts - shares) < 1 + 1e-9).all()
    assert not counts[shares == 0].any()


def test_results_may_come_from_where_but_a_log_likelihood_is_no_truth_value():
    def run(transition, log_likelihood):
        return particle_filter(transition, log_likelihood, [0.5, 1], Q=1, x0=0, P0=1, rng=1)

    plain = run(lambda x, t: abs(x), lambda y, x, t: -abs(y - x))
    chosen = run(lambda x, t: np.where(x > 0, x, -x), lambda y, x, t: np.where(y > x, x - y, y - x))
    assert chosen.loglik == plain.loglik
    with pytest.raises(TypeError, match="log_likelihood must return a number, but it returns bool"):
        run(lambda x, t: abs(x), lambda y, x, t: abs(y - x) < 1)
