import pickle
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deviates import default_rng
from deviates.processes import BrownianPath
from deviates.qmc import Sobol


@pytest.mark.parametrize("shape", [(), 1, (3,), (2, 4), (0,)])
def test_the_order_and_form_of_queries_change_nothing(shape):
    times = [1, 0.3, np.float32(0.5)]
    expected = BrownianPath(0, 1, shape, rng=1)(times)
    assert expected.shape == (3, *np.empty(shape).shape)
    for order in permutations(range(3)):
        w = pickle.loads(pickle.dumps(BrownianPath(0, 1, shape, rng=1)))
        assert_array_equal([w(times[i]) for i in order], expected[list(order)])


def test_a_path_starts_at_zero_and_takes_one_position():
    rng = default_rng(1)
    w, other = BrownianPath(-2, 5, rng=rng), BrownianPath(-2, 5, rng=rng)
    assert repr(w(-2)) == repr(w(-2.0)) == "0.0"
    assert w(1.0) != other(1.0)
    assert rng.position == 2


def test_given_the_end_the_path_is_a_bridge():
    end, inside = BrownianPath(0, 1, 100_000, rng=1)([1, 0.3])
    rest = inside - 0.3 * end
    assert stats.kstest(rest, stats.norm(0, 0.21**0.5).cdf).pvalue > 1e-6
    assert stats.kstest(rest, stats.norm(0, 0.25**0.5).cdf).pvalue < 1e-6
    assert abs(np.corrcoef(rest, end)[0, 1]) < 5 / 100_000**0.5
    assert abs(np.corrcoef(end[::2], end[1::2])[0, 1]) < 5 / 50_000**0.5


def test_covariance_is_the_earlier_lapse():
    times = np.array([-1.9, 0, 1.5, 1.51, 5])
    w = BrownianPath(-2, 5, 100_000, rng=1)(times)
    lapses = times + 2
    errors = (np.cov(w) - np.minimum.outer(lapses, lapses)) / np.sqrt(np.outer(lapses, lapses))
    assert_allclose(errors, 0, atol=0.023)


@pytest.mark.parametrize(("start", "step"), [(0, 4e-5), (0.4, 1e-9), (0.9, 2**-52), (0, 2**-63)])
def test_increments_are_independent_normals_at_every_scale(start, step):
    times = start + step * np.arange(20_001)
    z = np.diff(BrownianPath(0, 1, rng=1)(times)) / np.sqrt(np.diff(times))
    assert stats.kstest(z, "norm").pvalue > 1e-6
    assert z.var() == pytest.approx(1, abs=0.05)
    assert abs(z[1:] @ z[:-1]) < 5 * len(z) ** 0.5


def test_a_short_step_far_from_the_start_of_an_awkward_interval():
    times = 1e6 + 2 + 1e-9 * np.arange(20_001)
    z = np.diff(BrownianPath(1e6, 1e6 + 3, rng=1)(times)) / np.sqrt(np.diff(times))
    assert z.var() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BrownianPath(1, 1, rng=1), ValueError, "t1 must be above t0"),
        (lambda: BrownianPath(0, np.inf, rng=1), ValueError, "t1 must be finite"),
        (lambda: BrownianPath(0, 1, rng=Sobol(1)), TypeError, "Sobol"),
        (lambda: BrownianPath(0, 1, rng=1)(1.5), ValueError, "to t1=1.0, got 1.5"),
        (lambda: BrownianPath(0, 1, rng=1)([0, -0.1]), ValueError, "got -0.1"),
        (lambda: BrownianPath(0, 1, rng=1)(np.nan), ValueError, "got nan"),
    ],
)
def test_bad_input_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
