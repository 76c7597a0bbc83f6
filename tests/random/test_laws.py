"""Each law has its distribution, at ordinary and at extreme parameters."""

import numpy as np
import pytest
from scipy import special, stats

import deviates

N, INF = 400_000, np.inf
METHODS = ["box-muller", "polar", "ziggurat", "inverse"]


def fit(values, cdf):
    """The p-value of a chi-square over 200 bins of equal mass, with the outer ones cut finer."""
    edges = np.array([0, 1e-4, 1e-3, *np.arange(1, 200) / 200, 1 - 1e-3, 1 - 1e-4, 1])
    counts = np.histogram(cdf(values.astype(float)), edges)[0]
    return stats.chisquare(counts, np.diff(edges) * values.size).pvalue


def test_the_fit_catches_a_scale_that_is_two_percent_off():
    assert fit(deviates.default_rng(1).normal(0, 1.02, N), special.ndtr) < 1e-6


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_normals_are_normal_and_pairs_are_independent(method, dtype):
    z = deviates.default_rng(1, method=method).standard_normal(4 * N, dtype)
    assert fit(z, special.ndtr) > 1e-6
    for x, y in (z[0::2], z[1::2]), (z[1:-1:2], z[2::2]):
        assert fit(x * x + y * y, stats.chi2(2).cdf) > 1e-6
        assert fit(np.arctan2(y, x), stats.uniform(-np.pi, 2 * np.pi).cdf) > 1e-6


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("law", "parameters", "distribution"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-2, 3), stats.uniform(-2, 5)),
        ("exponential", (3,), stats.expon(scale=3)),
        ("rayleigh", (3,), stats.rayleigh(scale=3)),
        ("lognormal", (1, 2), stats.lognorm(2, scale=np.e)),
        *(("gamma", (a, 3), stats.gamma(a, scale=3)) for a in (0.15, 0.999, 1, 2.5, 1e4)),
        ("chisquare", (1,), stats.chi2(1)),
        *(("standard_t", (df,), stats.t(df)) for df in (0.3, 1, 5, 1e6)),
        ("standard_t", (INF,), stats.norm()),
    ],
)
def test_laws_have_their_distributions(law, parameters, distribution, dtype):
    x = getattr(deviates.default_rng(2), law)(*parameters, size=N, dtype=dtype)
    assert fit(x, distribution.cdf) > 1e-6


@pytest.mark.parametrize("shape", [1e13, 1e20])
def test_gamma_of_a_huge_shape_is_normal(shape):
    x = deviates.default_rng(3).standard_gamma(shape, N)
    assert fit((x - shape) / shape**0.5, special.ndtr) > 1e-6


def test_gamma_of_a_tiny_shape_has_its_mass_below_each_level():
    x = deviates.default_rng(3).standard_gamma(1e-3, N)
    for level in 1e-300, 1e-100, 1e-3, 1:
        below = np.count_nonzero(x < level)
        assert stats.binomtest(below, N, special.gammainc(1e-3, level)).pvalue > 1e-6


def test_many_values_have_no_zero_and_no_duplicate():
    rng, out = deviates.default_rng(4), np.empty(1 << 22, np.float32)
    for _ in range(16):
        assert rng.standard_normal(out=out).all()
        assert rng.standard_exponential(out=out).all()
    assert np.unique(rng.standard_normal(1 << 22)).size == 1 << 22


def test_uniform_never_rounds_up_to_high():
    x = deviates.default_rng(5).uniform(2**24 - 4, 2**24, N, dtype="float32")
    values, counts = np.unique(x, return_counts=True)
    assert values.tolist() == [2**24 - k for k in (4, 3, 2, 1)]
    assert stats.chisquare(counts).pvalue > 1e-6


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("low", "high", "dtype", "mean", "variance"),
    [
        (-1, 2, "float64", 0.2296371790913, 0.5197625392115),
        (6, 1e4, "float32", 6.158482604545, 0.02398763678917),
        (8, 8.5, "float64", 8.113735989497, 0.01052574035836),
        (40, INF, "float64", 40.02496884721, 6.226683785914e-4),
        (1000, INF, "float64", 1000.000999998, 9.9999400005e-7),
        (1, 1 + 1e-8, "float64", 1.000000005, 8.33333e-18),
        (1e6, INF, "float64", 1e6 + 1e-6, 1e-12),
        (0, 1e-12, "float64", 5e-13, 1e-24 / 12),
    ],
)
def test_truncated_moments(low, high, dtype, mean, variance, sign):
    bounds = dict(zip(("low", "high"), sorted((sign * low, sign * high)), strict=True))
    x = sign * deviates.default_rng(6).truncated_normal(size=N, dtype=dtype, **bounds).astype(float)
    assert low <= x.min() < x.max() <= high
    assert abs(np.mean(x - mean)) < 5 * (variance / N) ** 0.5
    assert np.var(x - mean) / variance == pytest.approx(1, abs=5 * (8 / N) ** 0.5)


def test_truncated_with_bounds_of_every_kind_in_one_array():
    source = np.random.default_rng(0)
    low = source.uniform(-5, 5, N)
    high = low + source.choice([0.01, 0.5, 1.9, 2.1, 5, INF], N)
    x = deviates.default_rng(7).truncated_normal(3, 2, low=3 + 2 * low, high=3 + 2 * high)
    above = special.ndtr(-low)
    assert (
        fit(x, lambda x: (above - special.ndtr((3 - x) / 2)) / (above - special.ndtr(-high))) > 1e-6
    )


def test_truncated_far_from_loc_keeps_its_digits():
    x = deviates.default_rng(8).truncated_normal(-1e8, 1, N, low=0)
    assert fit(x, stats.expon(scale=1e-8).cdf) > 1e-6
    assert np.unique(x).size == N


def test_truncated_with_distant_bounds_is_normal():
    x = deviates.default_rng(9).truncated_normal(0, 0.002, N, low=-2, high=2, dtype="float32")
    assert fit(x, stats.norm(0, 0.002).cdf) > 1e-6


def test_truncated_float32_stays_inside_bounds_that_it_cannot_hold():
    x = deviates.default_rng(9).truncated_normal(size=N, low=0.7, high=0.700001, dtype="float32")
    assert 0.7 <= float(x.min()) < float(x.max()) <= 0.700001


def test_truncated_limits_of_scale():
    rng = deviates.default_rng(10)
    assert rng.truncated_normal([-5, 0.5, 5, 0, 1], 0, low=0, high=1).tolist() == [0, 0.5, 1, 0, 1]
    for scale in 1e300, INF:
        assert fit(rng.truncated_normal(7, scale, N, low=0, high=1), stats.uniform().cdf) > 1e-6
    x = rng.truncated_normal(0, 1e-200, N, low=1e-40)
    assert np.all(x == 1e-40)
    assert rng.truncated_normal(0, 1e-320, low=1, high=2) == 1


def test_odd_parameters_never_leave_a_value_rejected():
    """A value that used up its attempts would come out as minus infinity, after a long wait."""
    rng = deviates.default_rng(11)
    odd = np.array([np.nan, -INF, -1e308, -1, 0, 5e-324, 1e-300, 1, 1e308, INF])
    sizes = odd[~(odd < 0)]
    loc, scale, low, high = (x.ravel() for x in np.meshgrid(odd, sizes, odd, odd))
    loc, scale, low, high = (x[~(low >= high)] for x in (loc, scale, low, high))
    x = rng.truncated_normal(loc, scale, low=low, high=high)
    assert not np.any((x < low) | (x > high))
    given = np.array([loc, scale, low, high])
    assert np.isnan(x[np.isnan(given).any(axis=0)]).all()
    assert np.isfinite(x[(abs(given[:2]) < 1e300).all(axis=0) & ~np.isnan(given).any(axis=0)]).all()
    np.testing.assert_equal(rng.standard_gamma([np.nan, 0, INF]), [np.nan, 0, INF])
