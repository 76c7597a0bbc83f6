import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy import special, stats

import deviates
from deviates.diagnostics import LCG, check

METHODS = ["box-muller", "polar", "ziggurat", "inverse"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("method", [*METHODS, "numpy"])
def test_sound_generators_pass(method, dtype):
    rng = np.random.default_rng(3) if method == "numpy" else deviates.default_rng(3, method=method)
    report = check(rng, 3e7, dtype=dtype)
    assert report.failures == []
    assert (report.n, report.precision) == (30_000_000, dtype)


def test_float16_and_the_legacy_generator_pass():
    assert check(deviates.default_rng(3), 2e7, dtype="float16").failures == []
    assert check(np.random.RandomState(3), 1e6).failures == []


def no_square_root(rng, size):
    u1, u2 = rng.random((2, size // 2))
    return -2 * np.log1p(-u1)[:, None] * np.exp(2j * np.pi * u2)[:, None].view(float)


def one_uniform_twice(rng, size):
    u = 1 - rng.random(size // 2)
    return np.column_stack(deviates.transforms.box_muller(u, u))


def sum_of_twelve(rng, size):
    return rng.random((12, size)).sum(axis=0) - 6


def ziggurat_edges():
    r = 3.65415288536101
    area = r * np.exp(-r * r / 2) + np.sqrt(2 * np.pi) * special.ndtr(-r)
    edges = [area / np.exp(-r * r / 2), r]
    for _ in range(254):
        edges.append(np.sqrt(-2 * np.log(np.exp(-(edges[-1] ** 2) / 2) + area / edges[-1])))
    return np.array([*edges, 0.0])


EDGES = ziggurat_edges()


def ziggurat_without_wedges(rng, size):
    layer = rng.integers(256, size=size + size // 10)
    x = rng.random(layer.size) * EDGES[layer]
    outside = x >= EDGES[layer + 1]
    tail = outside & (layer == 0)
    x[tail] = -special.ndtri(rng.random(tail.sum()) * special.ndtr(-EDGES[1]))
    return x[~outside | tail][:size] * rng.choice([-1, 1], size)


def clipped(rng, size):
    return rng.standard_normal(size).clip(-4.5, 4.5)


def inverted_32_bits(rng, size):
    return special.ndtri((rng.integers(2**32, size=size) + 0.5) / 2**32)


def correlated(lag):
    def draw(rng, size):
        z = rng.standard_normal(size + lag)
        return (z[lag:] + 0.01 * z[:-lag]) / np.hypot(1, 0.01)

    return draw


def one_radius_for_two_pairs(rng, size):
    """Each value is normal, and none is correlated with another."""
    radius = rng.rayleigh(size=(size // 2, 1))
    return radius * np.cos(2 * np.pi * rng.random((size // 2, 2)))


def mirrored_far_out(rng, size):
    """Beyond a radius of 4 the two halves of a pair have one sign."""
    z = rng.standard_normal((size // 2, 2))
    far = np.hypot(*z.T) > 4
    z[far, 1] = np.copysign(z[far, 1], z[far, 0])
    return z


@pytest.mark.parametrize(
    ("draw", "n", "culprit"),
    [
        (no_square_root, 1e3, "variance"),
        (one_uniform_twice, 1e3, "skewness"),
        (one_uniform_twice, 1e3, "KS distance"),
        (sum_of_twelve, 1e6, "kurtosis"),
        (ziggurat_without_wedges, 1e6, "chi-square"),
        (clipped, 1e7, "largest |z|"),
        (clipped, 1e8, "below -5 sigma"),
        (inverted_32_bits, 1e6, "repeats"),
        (correlated(1), 1e6, "correlation, lag 1"),
        (correlated(8), 1e6, "correlation, lags 2-8"),
        (one_radius_for_two_pairs, 1e5, "pair radius"),
        (one_radius_for_two_pairs, 1e6, "pair radius, tail"),
        (one_radius_for_two_pairs, 1e5, "pair angle"),
        (mirrored_far_out, 1e6, "pair angle, tail"),
        (lambda rng, size: rng.normal(0.01, 1, size), 1e6, "mean"),
        (lambda rng, size: rng.standard_t(30, size), 1e6, "above +4 sigma"),
    ],
)
def test_a_fault_is_caught_by_the_test_that_is_meant_for_it(draw, n, culprit):
    rng = deviates.default_rng(4)
    report = check(lambda size: draw(rng, size), n)
    assert culprit in report.failures
    assert report[culprit].pvalue < 1e-6
    assert not report.passed


@pytest.mark.parametrize(("engine", "n"), [(LCG.neave, 1e5), (LCG.minstd, 2e7), (LCG.randu, 1e8)])
def test_box_muller_on_each_teaching_engine_is_caught(engine, n):
    assert "pair angle, tail" in check(engine(), n).failures


@pytest.mark.parametrize("n", [10, 60, 1000, 30_000])
def test_false_alarms_keep_to_the_stated_rate(n):
    rng, runs, alarms, small = deviates.default_rng(n), 500, 0, Counter()
    for _ in range(runs):
        report = check(rng, n, alpha=0.1)
        alarms += not report.passed
        small.update(r.name for r in report.results if r.status != "skipped" and r.pvalue < 0.05)
    assert alarms <= 0.1 * runs
    assert max(small.values()) < stats.binom.isf(1e-6, runs, 0.05)
    assert small["mean"] > stats.binom.ppf(1e-6, runs, 0.05)


def test_tests_that_need_more_values_are_skipped():
    z = deviates.default_rng(5).standard_normal(10)
    report = check(z)
    ran = [result.name for result in report.results if result.status != "skipped"]
    assert ran == [
        *("non-finite", "mean", "variance", "KS distance", "largest |z|", "repeats", "zeros")
    ]
    assert report["kurtosis"].pvalue is None
    z[0] = 6.5
    assert check(z)["above +6 sigma"].status == "fail"


def test_figures_agree_with_scipy():
    z = deviates.default_rng(6).standard_normal(200_003)
    report, centred = check(z), z - z.mean()
    expected = {
        "mean": z.mean(),
        "variance": z.var(ddof=1),
        "skewness": stats.skew(z),
        "kurtosis": stats.kurtosis(z, fisher=False),
        "correlation, lag 1": centred @ np.roll(centred, 1) / (centred @ centred),
        "below -3 sigma": (z < -3).sum(),
        "above +4 sigma": (z > 4).sum(),
        "largest |z|": abs(z).max(),
    }
    assert {name: report[name].observed for name in expected} == pytest.approx(expected, rel=1e-8)
    assert report["skewness"].pvalue == pytest.approx(stats.skewtest(z).pvalue, rel=1e-3)
    assert report["kurtosis"].pvalue == pytest.approx(stats.kurtosistest(z).pvalue, rel=1e-2)
    ks = report["KS distance"]
    assert ks.observed <= stats.kstest(z, "norm").statistic <= float(ks.note.split()[-1])


def test_a_wrong_mean_is_not_blamed_on_shape_or_order():
    report = check(deviates.default_rng(7).normal(1e8, 1, 100_000))
    assert report["mean"].status == "fail"
    for name in ("variance", "skewness", "kurtosis", "correlation, lag 1"):
        assert report[name].status == "pass"


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_another_mean_and_scale(dtype):
    z = deviates.default_rng(8).normal(5000, 0.25, 3_000_000, dtype=dtype)
    assert check(z, loc=5000, scale=0.25).failures == []
    assert "variance" in check(z, loc=5000, scale=0.251).failures


def test_non_finite_values_fail_and_the_rest_are_still_tested():
    z = deviates.default_rng(9).standard_normal(200_000)
    z[:65_533] = np.nan
    z[[70_000, 199_999]] = np.inf, -np.inf
    report = check(z)
    assert report.failures == ["non-finite"]
    assert (report.n, report["non-finite"].observed) == (200_000, 65_535)
    assert check(np.full(20, np.nan)).failures == ["non-finite"]


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        np.zeros(1_000_000),
        np.full(10, 0.3),
        np.tile([1.7e308, -1.7e308], 500),
        np.full(100, 5e-324),
        np.frombuffer(np.random.default_rng(0).bytes(80_000), np.float32),
    ],
)
def test_wild_values_fail_with_no_warning(values, rounded):
    assert not check(values, scale=0.5, rounded=rounded).passed


def test_memory_does_not_grow_with_n():
    rng = deviates.default_rng(10)
    check(rng, 100)
    tracemalloc.start()
    try:
        check(rng, 2e7)
        assert tracemalloc.get_traced_memory()[1] < 16e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 9}, "n must be at least 10"),
        ({"alpha": 0}, "alpha must be"),
        ({"alpha": float("nan")}, "alpha must be"),
        ({"scale": 0}, "above 0"),
        ({"loc": float("inf")}, "finite"),
        ({"scale": 1e308}, "finite"),
    ],
)
def test_bad_options_leave_the_generator_alone(options, message):
    rng = deviates.default_rng(1)
    with pytest.raises(ValueError, match=message):
        check(rng, **options)
    assert rng.position == 0
