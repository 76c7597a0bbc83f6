import itertools
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import deviates
from deviates._noise import for_paths
from deviates.qmc import Sobol
from deviates.sde import expectation, solve
from deviates.sde._expectation import Plan
from deviates.sde._moments import Moments
from deviates.sde._problem import pose

FIXINGS = np.linspace(0, 1, 11)
# The logarithm of a price with r = 0.06, q = 0.03 and volatility 0.2. Euler's steps are exact.
ARGS = (0.06 - 0.03 - 0.2**2 / 2, 0.2)
GEOMETRIC_ASIAN = 5.3425606635


def drift(x, t, growth, volatility):
    return growth


def diffusion(x, t, growth, volatility):
    return volatility


def geometric_asian(path):
    return math.exp(-0.06) * max(100 * math.exp(path[1:].mean()) - 100, 0.0)


def price(payoff=geometric_asian, paths=10_000, rng=1, times=FIXINGS, args=ARGS, **options):
    return expectation(payoff, drift, diffusion, 0.0, times, paths, rng=rng, args=args, **options)


def plan(rng, times=FIXINGS, args=ARGS, paths=50_000):
    problem = pose(drift, diffusion, 0.0, times, args, None, "euler", "increments", "all")
    return Plan.reserve(geometric_asian, problem, paths, rng)


@pytest.mark.parametrize("construction", ["bridge", "pca"])
def test_the_geometric_asian_call_has_its_published_price(construction):
    plain = price(paths=2**18, construction=construction)
    even = price(paths=2**14, rng=Sobol(10, 1), construction=construction)
    for result in (plain, even):
        assert abs(result.mean - GEOMETRIC_ASIAN) < 5 * result.stderr
    assert even.stderr < plain.stderr / 20


@pytest.mark.parametrize(
    ("source", "law"), [(int, stats.norm), (lambda s: Sobol(10, s), stats.t(15))]
)
def test_the_standard_error_is_honest(source, law):
    results = [price(paths=512, rng=source(seed)) for seed in range(300)]
    scores = np.array([(mean - GEOMETRIC_ASIAN) / stderr for mean, stderr in results])
    assert stats.kstest(scores, law.cdf).pvalue > 1e-6
    assert stats.kstest(3 * scores, law.cdf).pvalue < 1e-6


@pytest.mark.parametrize(("paths", "steps"), [(2, 10), (40_001, 10), (70, 70_000)])
def test_it_is_the_mean_over_the_paths_of_solve(paths, steps):
    times = np.linspace(0, 1, steps + 1)
    values = [
        geometric_asian(x) for x in solve(drift, diffusion, 0, times, paths, rng=4, args=ARGS)
    ]
    expected = np.mean(values), stats.sem(values)
    assert price(paths=paths, rng=4, times=times) == pytest.approx(expected, rel=1e-11)


def test_a_payoff_may_take_args_and_saved_times_and_give_several_numbers():
    def several(end, level):
        return end[0], end[1] > level

    model = (lambda x, t, level: (0, 1), lambda x, t, level: (1, x[0]), (0, 0), FIXINGS, 1000)
    options = {"rng": 1, "args": (0.5,), "save": "last", "corr": 0.3}
    ends = solve(*model, **options)
    values = np.array([ends[:, 0], ends[:, 1] > 0.5])
    expected = values.mean(axis=1), stats.sem(values, axis=1)
    np.testing.assert_allclose(expectation(several, *model, **options), expected, rtol=1e-12)


def test_args_replace_the_defaults_that_have_their_names_and_no_others():
    assert price(lambda path, growth=9.0, volatility=9.0: volatility).mean == 0.2
    own = price(lambda path, low=8.0, high=9.0: (high, np.where(low < high, True, False)))
    assert list(own.mean) == [9, 1]


def test_no_bit_depends_on_threads():
    assert (
        len({price(paths=200_000, rng=deviates.default_rng(1, threads=n)) for n in (1, 2, 5)}) == 1
    )


@pytest.mark.parametrize("source", [lambda: 1, lambda: Sobol(10, 1)], ids=["generator", "sobol"])
def test_a_pickled_plan_gives_the_same_bits_in_ranges(source):
    deviates.default_rng(1).standard_normal(3)
    copy = pickle.loads(pickle.dumps(plan(source())))
    cuts = itertools.pairwise([0, copy.piece, 3 * copy.piece, copy.paths])
    tallies = [copy.tally(range(*cut)) for cut in cuts]
    assert copy.estimate(Plan.merge(*reversed(tallies))) == price(paths=50_000, rng=source())


@pytest.mark.parametrize("first", [2**33 // 11 - 200, 2**33 // 11 - 30, 2**33 // 11 + 1, 2**55])
def test_far_paths_have_the_noise_of_their_positions(first):
    far = plan(1, np.arange(12.0), (0.0, 0.1), paths=2**56)
    for_paths(1, 11, 2**56).normals(first, z := np.empty((100, 11)))
    values = [geometric_asian(np.cumsum([0, *row]) / 10) for row in z]
    result = far.estimate(far.tally(range(first, first + 100)))
    assert result.mean == pytest.approx(np.mean(values), rel=1e-12)


def test_memory_does_not_grow_with_paths():
    price()
    tracemalloc.start()
    price(paths=3_000_000, rng=deviates.default_rng(1, threads=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@pytest.mark.parametrize(("shift", "unit"), [(0, 1e-250), (0, 1e300), (2**50, 1), (5, 0)])
def test_moments_are_right_at_any_scale_and_offset(shift, unit):
    values = np.random.default_rng(1).integers(-99, 99, 1000)
    moments = sum(map(Moments.of, np.split(shift + unit * values.astype(float), 4)), Moments())
    expected = shift + unit * values.mean(), unit * stats.sem(values)
    assert (moments.mean, moments.stderr) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_payoff_that_is_not_finite_names_its_path():
    path = np.argmax(solve(drift, diffusion, 0, FIXINGS, 10_000, rng=1, args=ARGS)[:, -1] > 0.6)
    with pytest.raises(FloatingPointError, match=f"is nan on path {path};"):
        price(lambda end: math.sqrt(0.6 - end), save="last")


def test_an_index_past_the_end_of_the_path_is_an_error():
    with pytest.raises(IndexError, match=r"shape \(11,\)"):
        price(lambda path: path[11])


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"paths": 1}, ValueError, "paths must be at least 2"),
        ({"replicates": 1}, ValueError, "replicates"),
        ({"save": [3, 1]}, ValueError, "in order"),
        ({"payoff": lambda path: path}, TypeError, "payoff must return a number"),
        ({"payoff": lambda path: stats.gmean(path)}, TypeError, "cannot compile payoff.*gmean"),
    ],
)
def test_bad_input_is_named_and_leaves_the_generator_alone(changes, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        price(rng=rng, **changes)
    assert rng.position == 0
