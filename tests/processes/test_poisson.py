import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from deviates import default_rng
from deviates.processes import poisson
from deviates.qmc import Sobol


@pytest.mark.parametrize("rate", [0.7, 2000])
def test_the_count_has_the_rate_as_mean_and_variance(rate):
    rng, runs = default_rng(1), 10_000
    counts = np.array([len(poisson(rate, 1, rng=rng)) for _ in range(runs)])
    assert counts.mean() == pytest.approx(rate, abs=5 * math.sqrt(rate / runs))
    assert counts.var() == pytest.approx(rate, abs=5 * math.sqrt((rate + 2 * rate**2) / runs))
    assert rng.position == runs


def test_waits_are_exponential():
    events = poisson(50, 4000, rng=1)
    waits = np.diff(events, prepend=0)
    assert stats.kstest(waits, stats.expon(scale=1 / 50).cdf).pvalue > 1e-6
    assert stats.kstest(waits, stats.expon(scale=1 / 52).cdf).pvalue < 1e-6
    assert 3999 < events[-1] < 4000


@pytest.mark.parametrize("rate", [10, lambda t: 5 + 5 * np.sin(t)])
def test_a_longer_duration_continues_the_same_events(rate):
    long = poisson(rate, 10_000, rng=1, max_rate=10)
    for duration in (0, 3, 5000):
        assert_array_equal(poisson(rate, duration, rng=1, max_rate=10), long[long < duration])


def test_thinned_events_follow_the_rate():
    events = poisson(lambda t: 30_000 * t**2, 2, rng=1, max_rate=150_000)
    assert len(events) == pytest.approx(80_000, abs=5 * math.sqrt(80_000))
    assert stats.kstest((events / 2) ** 3, "uniform").pvalue > 1e-6
    assert stats.kstest((events / 2) ** 3.2, "uniform").pvalue < 1e-6


@pytest.mark.parametrize(
    ("scalar", "array"),
    [
        (lambda t: 90 if t < 1 else 10, lambda t: np.where(t < 1, 90, 10)),
        (lambda t: 50 * math.sqrt(t), lambda t: 50 * np.sqrt(t)),
        (lambda t: 9 + t.is_integer(), lambda t: np.full_like(t, 9)),
        (lambda t: 50, lambda t: np.full_like(t, 50)),
    ],
)
def test_a_function_of_one_time_serves_as_well(scalar, array):
    assert_array_equal(*(poisson(rate, 2, rng=1, max_rate=100) for rate in (scalar, array)))


@pytest.mark.parametrize(("rate", "duration"), [(0, 5), (-0.0, 5), (5, 0), (1e-320, 1)])
def test_no_events(rate, duration):
    assert_array_equal(poisson(rate, duration, rng=1), np.empty(0), strict=True)


def test_a_narrow_peak_above_the_bound_is_found_at_a_candidate():
    with pytest.raises(ValueError, match="above max_rate=100000"):
        poisson(lambda t: 1e6 * (abs(t - 0.5) < 1e-3), 1, rng=1, max_rate=1e5)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"rate": -1}, ValueError, "rate must be 0 or more"),
        ({"rate": np.nan}, ValueError, "rate must be finite"),
        ({"duration": np.inf}, ValueError, "duration must be finite"),
        ({"duration": -1}, ValueError, "duration must be 0 or more"),
        ({"rate": 1e15}, ValueError, "limit"),
        ({"max_rate": 2}, ValueError, "above max_rate"),
        ({"rate": np.exp}, TypeError, "needs max_rate"),
        ({"rate": np.exp, "max_rate": 1e-9}, ValueError, "above max_rate"),
        ({"rate": lambda t: t - 1, "max_rate": 9}, ValueError, "0 or more, got -0.99"),
        ({"rate": lambda t: t * np.nan, "max_rate": 9}, ValueError, "got nan"),
        ({"rate": lambda t: [t, t], "max_rate": 9}, ValueError, "one number for each time"),
        ({"rng": Sobol(1, 1)}, TypeError, "Sobol"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_position_alone(change, error, message):
    arguments = {"rate": 3, "duration": 1, "rng": default_rng(1)} | change
    with pytest.raises(error, match=message):
        poisson(**arguments)
    assert arguments["rng"].position == 0
