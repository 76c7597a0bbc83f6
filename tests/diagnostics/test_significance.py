import mpmath
import numpy as np
import pytest
from scipy import stats

import deviates
from deviates.diagnostics import significance
from deviates.diagnostics.moments import kurtosis_pvalue, skewness_pvalue


@pytest.mark.parametrize(("count", "n", "p"), [(0, 10**4, 1e-3), (3, 10, 1e-3), (10, 10, 0.5)])
def test_binomial_pvalue_is_exact(count, n, p):
    def mass(k):
        return mpmath.binomial(n, k) * mpmath.mpf(p) ** k * (1 - mpmath.mpf(p)) ** (n - k)

    with mpmath.workdps(40):
        at_most = sum(map(mass, range(count + 1)))
        expected = float(2 * min(at_most, 1 - at_most + mass(count)))
    assert significance.binomial_pvalue(count, n, p) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("z", [-5, 5])
def test_pvalues_reach_the_normal_limit_for_huge_samples(z):
    n, p = 10**12, 1e-3
    pvalues = [
        significance.chi_square_pvalue(n + z * (2 * n) ** 0.5, n),
        significance.binomial_pvalue(int(n * p + z * (n * p * (1 - p)) ** 0.5), n, p),
        skewness_pvalue(z * (6 / n) ** 0.5, n),
        kurtosis_pvalue(3 + z * (24 / n) ** 0.5, n),
    ]
    assert pvalues == pytest.approx([5.733e-7] * 4, rel=0.01)


def test_skewness_and_kurtosis_raise_no_extra_alarms_in_small_samples():
    n, runs, rank = 50, 400_000, 40
    z = deviates.default_rng(12).standard_normal((runs, n), "float32")
    for statistic, pvalue in (
        (stats.skew(z, axis=1), skewness_pvalue),
        (stats.kurtosis(z, axis=1, fisher=False), kurtosis_pvalue),
    ):
        for extreme in np.sort(statistic)[[rank, -rank]]:
            assert 0.8 * rank / runs < pvalue(float(extreme), n) / 2 < 0.02


def test_goodness_of_fit_merges_bins_and_matches_scipy():
    found = significance.goodness_of_fit(np.array([20, 10, 4, 6]), np.full(4, 0.25))
    statistic = stats.power_divergence([30, 10], lambda_="log-likelihood").statistic
    assert found.expected == 1
    assert found.observed == pytest.approx(statistic / (1 + 3 / (6 * 40)))
