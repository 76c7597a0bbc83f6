import math
import sys
import threading

import numpy as np
import pytest
from arviz_stats.base import array_stats
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.datasets import longley

import deviates
from deviates.mcmc import DivergenceWarning, _chain, hmc

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def gaussian(x, grad, precision):
    logp = 0.0
    for i in range(len(precision)):
        for j in range(len(precision)):
            grad[i] -= precision[i, j] * x[j]
        logp += 0.5 * x[i] * grad[i]
    return logp


def boxed(x, grad, low, high, curvature, outside):
    """Independent normals, or with no curvature uniforms, each cut to an interval."""
    logp = 0.0
    for i in range(len(x)):
        grad[i] = -curvature * x[i]
        logp += 0.5 * x[i] * grad[i] if low[i] < x[i] < high[i] else outside
    return logp


def laplace(x, grad, scales):
    logp = 0.0
    for i in range(len(x)):
        grad[i] = -np.sign(x[i]) / scales[i]
        logp += x[i] * grad[i]
    return logp


def schools(x, grad, centred):
    mu, tau = x[0], math.exp(x[1])
    logp = x[1] - mu * mu / 50 - math.log1p(tau * tau / 25)
    grad[0], grad[1] = -mu / 25, 1 - 2 * tau * tau / (25 + tau * tau)
    for j in range(8):
        theta, z = (x[2 + j], (x[2 + j] - mu) / tau) if centred else (mu + tau * x[2 + j], x[2 + j])
        pull = (EFFECTS[j] - theta) / ERRORS[j] ** 2
        logp -= 0.5 * (z * z + pull * (EFFECTS[j] - theta)) + centred * x[1]
        grad[0] += z / tau if centred else pull
        grad[1] += z * z - 1 if centred else pull * tau * z
        grad[2 + j] = pull - z / tau if centred else pull * tau - z
    return logp


def regression(x, grad, design, y):
    """Flat priors on the coefficients, and on the log of the noise, which comes last."""
    logp, precision = 0.0, math.exp(-2 * x[-1])
    for i in range(len(y)):
        miss = y[i]
        for j in range(design.shape[1]):
            miss -= design[i, j] * x[j]
        for j in range(design.shape[1]):
            grad[j] += precision * miss * design[i, j]
        logp -= x[-1] + 0.5 * precision * miss**2
        grad[-1] += precision * miss**2 - 1
    return logp


def least_ess(draws):
    return array_stats.ess(np.moveaxis(draws, 2, 0), method="bulk").min()


def has_mean(series, expected):
    """Whether the mean of (chain, draw) values is within five Monte Carlo errors."""
    return abs(series.mean() - expected) < 5 * array_stats.mcse(series, method="mean")


def plane(**options):
    return hmc(gaussian, **{"x0": np.zeros(2), "rng": 1, "args": (np.eye(2),)} | options)


def test_eight_schools():
    fit = hmc(schools, np.zeros(10), draws=20_000, rng=1, args=(False,), target_accept=0.97)
    mu, tau = fit.draws[..., 0], np.exp(fit.draws[..., 1])
    assert has_mean(mu, 4.3968)
    assert has_mean(tau, 3.5977)
    assert not has_mean(tau, 3.8)
    assert_allclose(fit.acceptance, 0.97, atol=0.02)


def test_the_funnel_of_centred_schools_is_reported_unasked():
    with pytest.warns(DivergenceWarning, match="of 4000 trajectories diverged") as caught:
        fit = hmc(schools, np.zeros(10), rng=1, args=(True,))
    assert str(caught[0].message).startswith(f"{fit.divergences.sum()} of")
    assert caught[0].filename == __file__
    log_tau = fit.draws[..., 1]
    assert log_tau[fit.diverging].mean() < log_tau.mean()


def test_squares_mix_as_well_as_values_in_100_dimensions():
    sd = np.logspace(-1, 1, 100)
    fit = hmc(gaussian, np.ones(100), rng=2, args=(np.diag(sd**-2),))
    assert fit.draws.shape == (4, 1000, 100)
    assert least_ess(fit.draws**2) > max(1500, 0.5 * least_ess(fit.draws))
    assert least_ess(fit.draws) > 2000
    assert has_mean(((fit.draws / sd) ** 2).sum(axis=2), 100)
    assert_allclose(fit.logp, -0.5 * ((fit.draws / sd) ** 2).sum(axis=2))
    assert fit.steps.mean() < 8
    assert fit.inverse_mass.shape == (4, 100)


def test_steps_too_long_to_be_accurate_still_give_the_right_law():
    fit = plane(draws=50_000, warmup=0, step_size=1.4, trajectory_length=3)
    assert fit.acceptance.max() < 0.8
    assert_array_equal([fit.step_size, fit.trajectory_length], [[1.4] * 4, [3] * 4])
    thinned = fit.draws[:, ::10].ravel()
    assert stats.kstest(thinned, "norm").pvalue > 1e-6 > stats.kstest(1.1 * thinned, "norm").pvalue


@pytest.mark.parametrize("metric", ["diagonal", "dense"])
@pytest.mark.parametrize(
    ("sd", "start"), [([1e-8, 1e8], 1.0), ([1e-12, 1e-12], 0.0), ([1e12, 1e12], 0.0), ([1, 1], 1e7)]
)
def test_warm_up_finds_any_scale_from_anywhere(metric, sd, start):
    cov = np.diag(np.square(sd, dtype=float))
    fit = plane(x0=[start, start], args=(np.linalg.inv(cov),), metric=metric)
    learnt = (
        fit.inverse_mass if metric == "diagonal" else fit.inverse_mass.diagonal(axis1=1, axis2=2)
    )
    assert_allclose(learnt / cov.diagonal(), 1, rtol=0.01)
    summary = fit.summary()
    assert_allclose(summary.sd, sd, rtol=0.1)
    assert_allclose(summary.mcse, summary.sd / np.sqrt(summary.ess_bulk), rtol=0.1)
    assert 2000 < summary.ess_bulk.min() < 6000


@pytest.mark.parametrize("metric", ["diagonal", "dense"])
def test_warm_up_finds_scales_that_the_gradient_does_not_show(metric):
    scales = np.logspace(-4, 4, 5)
    fit = hmc(laplace, np.zeros(5), chains=16, rng=8, args=(scales,), metric=metric)
    assert fit.steps.mean(axis=1).max() < 40
    assert least_ess(fit.draws) > 4000
    assert has_mean(abs(fit.draws / scales).sum(axis=2), 5)


def test_correlations_lengthen_trajectories_unless_the_mass_is_dense():
    cov = 0.9 + 0.1 * np.eye(30)
    diagonal, dense = (
        hmc(gaussian, np.zeros(30), rng=3, args=(np.linalg.inv(cov),), metric=metric)
        for metric in ("diagonal", "dense")
    )
    assert_allclose(dense.inverse_mass[0], cov, rtol=1e-4)
    assert diagonal.steps.mean() > 5 * dense.steps.mean()
    for fit in (diagonal, dense):
        assert least_ess(fit.draws) > 2000
        assert has_mean(fit.draws[..., 0] * fit.draws[..., 1], 0.9)


def raw_regressions():
    data, noise = longley.load(), np.random.default_rng(0).normal(0, 0.1, 60)
    years, seconds = np.arange(1960.0, 2020), 1.7e9 + 60 * np.arange(60)
    yield np.c_[np.ones(16), data.exog], data.endog.to_numpy()
    yield np.vander(years, 3), 0.02 * years - 30 + noise
    yield np.vander(years, 2), 1e6 + 2 * years + noise
    yield np.vander(seconds, 2), np.linspace(5, 11, 60) + noise


@pytest.mark.parametrize(("design", "y"), list(raw_regressions()))
def test_the_defaults_fit_regressions_on_raw_predictors(design, y):
    (n, p), sizes = design.shape, np.linalg.norm(design, axis=0)
    solver = np.linalg.pinv(design / sizes) / sizes[:, None]
    best = solver @ y
    errors = np.linalg.norm(solver, axis=1) * np.linalg.norm(y - design @ best) / math.sqrt(n - p)
    args = np.ascontiguousarray(design), y.copy()
    fit = hmc(regression, np.zeros(p + 1), rng=1, args=args)
    assert fit.inverse_mass.shape == (4, p + 1, p + 1)
    assert least_ess(fit.draws) > 700
    for quantiles in np.moveaxis(stats.t(n - p, best, errors).cdf(fit.draws[..., :p]), 2, 0):
        assert has_mean(quantiles, 1 / 2)
        assert has_mean((quantiles - 1 / 2) ** 2, 1 / 12)


def test_a_dense_mass_copes_with_fewer_warm_up_draws_than_dimensions():
    fit = hmc(
        gaussian, np.zeros(60), draws=500, warmup=100, rng=4, args=(np.eye(60),), metric="dense"
    )
    assert least_ess(fit.draws) > 500


@pytest.mark.parametrize(
    ("inverse_mass", "expected"),
    [
        ([[1, 0.8], [0.8, 1]], [[25 / 9, -20 / 9], [-20 / 9, 25 / 9]]),
        ([4, 0.5], [[0.25, 0], [0, 2]]),
    ],
)
def test_momentum_has_the_covariance_of_the_mass(inverse_mass, expected):
    """On a flat density, one step of size h moves x by h times the inverse mass times p."""
    everywhere = np.full(2, -np.inf), np.full(2, np.inf), 0.0, 0.0
    settings = {"inverse_mass": inverse_mass, "step_size": 1, "max_steps": 1}
    fit = hmc(boxed, [0, 0], draws=200_000, chains=1, warmup=0, rng=5, args=everywhere, **settings)
    assert_allclose(fit.inverse_mass[0], inverse_mass)
    matrix = np.diag(inverse_mass) if np.ndim(inverse_mass) == 1 else inverse_mass
    momenta = np.linalg.solve(matrix, np.diff(fit.draws[0], axis=0).T)
    assert_allclose(np.cov(momenta) / (1 + 0.5**2 / 12), expected, atol=0.04)


@pytest.mark.parametrize("metric", ["diagonal", "dense"])
@pytest.mark.parametrize(
    ("low", "high", "curvature", "outside"),
    [
        ([0, -np.inf], [np.inf, np.inf], 1.0, -np.inf),
        ([0, -np.inf], [np.inf, np.inf], 1.0, np.nan),
        ([0, -np.inf], [2e-4, np.inf], 1.0, -np.inf),
        ([0, 0], [1e-3, 1e3], 0.0, -np.inf),
    ],
)
def test_trajectories_that_leave_the_support_are_rejected(metric, low, high, curvature, outside):
    low, high = np.array(low, float), np.array(high, float)
    with pytest.warns(DivergenceWarning, match="-inf or NaN"):
        fit = hmc(
            boxed,
            [1e-4, 1e-4],
            draws=5000,
            rng=6,
            args=(low, high, curvature, outside),
            metric=metric,
        )
    assert ((low < fit.draws) & (fit.draws < high)).all()
    assert least_ess(fit.draws) > 500
    assert fit.steps.mean() < 20
    for i in range(2):
        law = stats.truncnorm(low[i], high[i]) if curvature else stats.uniform(0, high[i])
        quantiles = law.cdf(fit.draws[..., i])
        assert has_mean(quantiles, 1 / 2)
        assert has_mean((quantiles - 1 / 2) ** 2, 1 / 12)


def test_a_chain_depends_on_its_seed_and_number_alone(monkeypatch):
    rng = deviates.default_rng(7, threads=3)
    four = plane(rng=rng).draws
    assert rng.position == 1
    assert len(np.unique(four[:, -1])) == 8
    assert not np.isin(plane(rng=rng).draws, four).any()
    monkeypatch.setattr(_chain, "paced", lambda _: iter(lambda: range(7), None))
    alone = plane(rng=deviates.default_rng(7, threads=1), chains=2, draws=300)
    assert_array_equal(alone.draws, four[:2, :300])


def test_each_chain_may_have_its_own_start():
    starts = [[-5.0, 0], [5, 0]]
    fit = plane(x0=starts, chains=2, draws=100, warmup=0, step_size=1e-4, max_steps=1)
    assert_allclose(fit.draws[:, -1], starts, atol=0.01)
    assert fit.summary().r_hat[0] > 1.5


def test_ctrl_c_stops_every_thread(monkeypatch):
    begun, pieces = threading.Event(), []

    def endless(self, record):
        if threading.current_thread() is threading.main_thread():
            begun.wait()
            raise KeyboardInterrupt
        while True:
            pieces.append(begun.set())
            yield 0

    monkeypatch.setattr(_chain.Chain, "run", endless)
    with pytest.raises(KeyboardInterrupt):
        plane(rng=deviates.default_rng(1, threads=2))
    assert pieces


def test_trajectories_that_are_cut_short_are_reported():
    with pytest.warns(RuntimeWarning, match="max_steps=8.*metric='dense'"):
        plane(args=(np.linalg.inv([[1, 0.9999], [0.9999, 1]]),), max_steps=8, metric="diagonal")


def test_the_summary_is_a_table_of_arviz_statistics():
    fit = plane()
    summary, series = fit.summary(), fit.draws[..., 1]
    assert summary.ess_bulk[1] == pytest.approx(array_stats.ess(series, method="bulk"))
    assert summary.r_hat[1] == pytest.approx(array_stats.rhat(series), abs=1e-4)
    header, _, last = str(summary).splitlines()
    assert header.split() == list(summary._fields)
    assert float(last.split()[1]) == pytest.approx(series.mean(), rel=1e-3)
    assert "4 chains of 1000 draws in 2 dimensions" in repr(fit)


def test_the_summary_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz_stats", None)
    with pytest.raises(ImportError, match=r"\[mcmc\]"):
        plane().summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x0": [0, np.nan]}, "x0 must be finite"),
        ({"x0": np.zeros((3, 2))}, r"x0 must have shape \(d,\), or \(4, d\)"),
        ({"x0": []}, "x0 must have shape"),
        ({"x0": [1e200, 0]}, "log density at x0 is -inf"),
        ({"x0": [[0, 0], [1e200, 0]], "chains": 2}, r"log density at x0\[1\]"),
        ({"args": (np.eye(3),)}, "past the end of an array at x0"),
        ({"args": (np.array([[1.0, 1], [0, 1]]),)}, r"grad\[0\] = .* but finite differences"),
        ({"draws": 0}, "draws must be"),
        ({"chains": 0}, "chains must be"),
        ({"warmup": 0}, "warmup must be at least 20 unless step_size"),
        ({"metric": "full"}, "metric must be"),
        ({"target_accept": 80}, "target_accept must be"),
        ({"step_size": -1}, "step_size must be"),
        ({"inverse_mass": [1, 0]}, "inverse_mass must be positive"),
        ({"inverse_mass": np.ones((2, 2))}, "inverse_mass must be positive definite"),
        ({"inverse_mass": np.eye(3)}, "inverse_mass must have shape"),
    ],
)
def test_bad_input_is_named_and_draws_nothing(options, message):
    rng = deviates.default_rng(1)
    with pytest.raises(ValueError, match=message):
        plane(rng=rng, **options)
    assert rng.position == 0


def test_a_coordinate_that_the_density_ignores_is_named():
    with pytest.raises(ValueError, match=r"does not fall off along x\[1\]"):
        plane(args=(np.eye(1),))


def test_a_likelihood_with_no_maximum_is_named():
    def separable(x, grad):
        grad[0] = 1 / (1 + math.exp(x[0]))
        return -math.log1p(math.exp(-x[0]))

    with pytest.raises(ValueError, match=r"does not fall off along x\[0\]"):
        hmc(separable, [0.0], rng=1)


def test_a_jitted_density_has_its_indices_checked_too():
    with pytest.raises(ValueError, match="past the end"):
        hmc(njit(gaussian), [0, 0], rng=1, args=(np.eye(3),))


def test_a_density_that_returns_its_gradient_is_told_to_fill_it():
    with pytest.raises(TypeError, match="must fill grad and return one number"):
        hmc(lambda x, grad: (x[0], x), [0.0], rng=1)
