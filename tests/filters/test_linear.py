import pickle
from itertools import count

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats
from statsmodels.datasets import nile

import deviates
from deviates.filters import LinearGaussian, linear

TRACKER = {
    "F": np.array([[1.0, 1.0], [0.0, 1.0]]),
    "H": np.array([[1.0, 0.0], [1.0, 0.5]]),
    "Q": 0.1 * np.outer([0.5, 1.0], [0.5, 1.0]),
    "R": np.array([[1.0, 0.6], [0.6, 2.0]]),
    "x0": np.array([3.0, -1.0]),
    "P0": np.array([[4.0, 1.0], [1.0, 1.0]]),
}


def joint_law(steps, F, H, Q, R, x0, P0):
    """The mean and covariance of all states followed by all observations."""
    power = np.linalg.matrix_power
    states = np.block(
        [[power(F, abs(t - s)) * (s <= t) for s in range(steps)] for t in range(steps)]
    )
    both = np.vstack([states, np.kron(np.eye(steps), H) @ states])
    cov = both @ linalg.block_diag(P0, *[Q] * (steps - 1)) @ both.T
    cov[len(states) :, len(states) :] += np.kron(np.eye(steps), R)
    return both[:, : len(x0)] @ x0, cov


def by_conditioning(model, y):
    """Each state's moments given all of `y`, and the log-likelihood, with no recursion."""
    steps, n = len(y), len(model["x0"])
    mean, cov = joint_law(steps, **model)
    seen = np.flatnonzero(~np.isnan(y))
    at, loglik = steps * n + seen, 0.0
    if len(seen):
        misses, spread = y.ravel()[seen] - mean[at], cov[np.ix_(at, at)]
        loglik = stats.multivariate_normal(cov=spread).logpdf(misses)
        gain = np.linalg.solve(spread, cov[at]).T
        mean, cov = mean + gain @ misses, cov - gain @ cov[at]
    blocks = [cov[i : i + n, i : i + n] for i in range(0, steps * n, n)]
    return mean[: steps * n].reshape(steps, n), np.array(blocks), loglik


def assert_agrees_with_conditioning(model, y):
    ours = LinearGaussian(**model)
    for found, expected in zip(ours.smooth(y), by_conditioning(model, y), strict=True):
        assert_allclose(found, expected, rtol=1e-8, atol=1e-8)
    filtered = ours.filter(y)
    for t in (0, len(y) // 2, len(y) - 1):
        mean, cov, loglik = by_conditioning(model, y[: t + 1])
        assert_allclose(filtered.mean[t], mean[-1], rtol=1e-8, atol=1e-8)
        assert_allclose(filtered.cov[t], cov[-1], rtol=1e-8, atol=1e-8)
    assert_allclose(filtered.loglik, loglik, rtol=1e-8, atol=1e-8)


def test_the_nile():
    flow = nile.load().data["volume"]
    run = LinearGaussian(1, 1, 1469.1, 15099, 0, 1e7).filter(flow)
    assert run.loglik == pytest.approx(-641.5855784594, abs=1e-9)
    assert run.mean[-1, 0] == pytest.approx(798.3702926, abs=1e-7)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 26), st.integers(1, 18), st.sampled_from([0, 0.3, 1]), st.integers(0, 999))
def test_any_sizes_ranks_and_gaps(n, m, missing, seed):
    rng = np.random.default_rng(seed)
    F, H = rng.normal(size=(n, n)) / np.sqrt(n), rng.normal(size=(m, n))
    F[:, rng.random(n) < 0.2] = 0
    Q, P0, R = (a @ a.T for a in (rng.normal(size=(k, rng.integers(k + 1))) for k in (n, n, m)))
    model = {"F": F, "H": H, "Q": Q, "R": R + np.eye(m), "x0": rng.normal(size=n), "P0": P0}
    y = rng.normal(size=(5, m))
    y[rng.random(y.shape) < missing] = np.nan
    assert_agrees_with_conditioning(model, y)


@pytest.mark.parametrize("noise", [1e-6, 1e-2, 1e4])
def test_noise_that_is_small_or_large_beside_the_prior(noise):
    """Some rows of noise join the others in the factoring, and some stay in their triangle."""
    rng, n, m = np.random.default_rng(7), 19, 9
    F, H, A = rng.normal(size=(n, n)) / 5, rng.normal(size=(m, n)), rng.normal(size=(n, n))
    model = {"F": F, "H": H, "Q": noise * A @ A.T / n, "R": np.diag(np.logspace(-2, 2, m))}
    y = np.where(rng.random((4, m)) < 0.3, np.nan, rng.normal(size=(4, m)))
    assert_agrees_with_conditioning(model | {"x0": np.ones(n), "P0": np.eye(n)}, y)


def test_gaps_that_come_after_the_covariance_has_settled():
    model = {**TRACKER, "F": np.array([[0.5, 0.2], [0.0, 0.3]])}
    y = LinearGaussian(**model).simulate(120, rng=1).observations
    y[30:60, 0] = y[60, 1] = y[90] = y[-1, 1] = np.nan
    assert_agrees_with_conditioning(model, y)


def test_an_arma_model_with_no_observation_noise():
    F, Q = np.array([[0.7, 1.0], [0.0, 0.0]]), np.outer([1.0, 0.4], [1.0, 0.4])
    model = {"F": F, "H": np.array([[3.0, 0.0]]), "Q": Q, "R": np.zeros((1, 1))}
    model |= {"x0": np.zeros(2), "P0": linalg.solve_discrete_lyapunov(F, Q)}
    y = LinearGaussian(**model).simulate(60, rng=2).observations
    y[45] = np.nan
    assert_agrees_with_conditioning(model, y)


@pytest.mark.parametrize("n", [2, 21])
def test_an_exact_observation_adds_nothing_when_repeated_and_cannot_be_contradicted(n):
    H, prior = np.linspace(0.3, 0.7, n), 0.3 + np.eye(n)
    model = LinearGaussian(np.eye(n), H, np.zeros((n, n)), 0, np.zeros(n), prior)
    once, thrice = model.filter([1.1]), model.smooth([1.1, 1.1, 1.1])
    assert thrice.loglik == once.loglik
    assert_allclose(thrice.mean, np.repeat(once.mean, 3, axis=0))
    assert_allclose(thrice.cov, np.repeat(once.cov, 3, axis=0))
    with pytest.raises(ValueError, match=r"y\[2, 0\] is 1.2, which the model rules out"):
        model.filter([1.1, 1.1, 1.2])


@pytest.mark.parametrize("seed", range(10))
def test_a_state_that_was_seen_exactly_says_nothing_more_of_the_others(seed):
    rng, n = np.random.default_rng(seed), 6
    root, noise = rng.normal(size=(n, n + 3)), np.array([1.0, 0, 1, 0, 0, 1])
    model = {"F": np.eye(n), "H": np.eye(n), "Q": np.zeros((n, n)), "R": np.diag(noise)}
    model |= {"x0": np.zeros(n), "P0": root @ root.T}
    y = rng.normal(size=n) + noise * rng.normal(size=(4, n))
    unrepeated = y.copy()
    unrepeated[1:, noise == 0] = np.nan
    expected = by_conditioning(model, unrepeated)
    for found, wanted in zip(LinearGaussian(**model).smooth(y), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("seed", [1166, 2036, 2362])
def test_rounding_gives_no_variance_to_observations_that_others_determine(seed):
    rng = np.random.default_rng(seed)
    n, m = int(rng.integers(1, 20)), int(rng.integers(1, 6))
    F, H = rng.normal(size=(n, n)) / np.sqrt(n) * 0.9, rng.normal(size=(m, n))
    roots = [rng.normal(size=(k, rng.integers(k + 1))) for k in (n, n, m)]
    (Q, P0, R), x0 = (a @ a.T for a in roots), rng.normal(size=n)
    model = LinearGaussian(F, H, Q, R, x0, P0)
    y = model.simulate(25, seed).observations
    y[rng.random(y.shape) < 0.2] = np.nan
    with mpmath.workdps(100):
        exact = np.vectorize(mpmath.mpf, [object])
        (Q, P, R), F, x, loglik = (exact(a) @ exact(a).T for a in roots), exact(F), exact(x0), 0
        both = exact(np.vstack([np.eye(n), H]))
        for row in y:
            mean, cov = both @ x, both @ P @ both.T
            cov[n:, n:] += R
            for k, value in enumerate(row, n):
                if not np.isnan(value) and (variance := cov[k, k]) > 1e-60:
                    miss, gain = value - mean[k], cov[k] / variance
                    loglik -= (mpmath.log(2 * mpmath.pi * variance) + miss**2 / variance) / 2
                    mean, cov = mean + gain * miss, cov - np.outer(gain, cov[k])
            x, P = F @ mean[:n], F @ cov[:n, :n] @ F.T + Q
    assert model.filter(y).loglik == pytest.approx(float(loglik), abs=1e-5)


def test_exact_observations_tell_a_vague_prior_from_a_rounded_zero():
    F = linalg.block_diag(1, linalg.companion(np.ones(12)))
    H, Q = np.eye(1, 12) + np.eye(1, 12, 1), np.diag([1, 0.1] + [0] * 10)
    models = (LinearGaussian(F, H, Q, 0, np.zeros(12), p * np.eye(12)) for p in (1e20, 1e10))
    vague, plain = (model.smooth(np.cos(np.arange(30))) for model in models)
    assert_allclose(vague.cov, plain.cov, atol=1e-5)


@pytest.mark.parametrize("method", ["filter", "smooth"])
@pytest.mark.parametrize(
    ("states", "sensors"),
    [([1e-5] * 2, [1e-5] * 2), ([1e-100] * 2, [1e100] * 2), ([1e-9, 1e9], [1e12, 1e-3])],
)
def test_answers_do_not_depend_on_units(method, states, sensors):
    a, b = np.array(states), np.array(sensors)
    F, H, Q, R, x0, P0 = TRACKER.values()
    aa, bb = np.outer(a, a), np.outer(b, b)
    model = LinearGaussian(**TRACKER)
    scaled = LinearGaussian(F * a[:, None] / a, H * b[:, None] / a, Q * aa, R * bb, x0 * a, P0 * aa)
    y = model.simulate(200, rng=3).observations
    plain, other = getattr(model, method)(y), getattr(scaled, method)(y * b)
    assert_allclose(other.mean / a, plain.mean, atol=1e-10)
    assert_allclose(other.cov / aa, plain.cov, atol=1e-12)
    assert other.loglik + 200 * np.log(b).sum() == pytest.approx(plain.loglik, abs=1e-8)


def test_a_vague_prior_and_a_sharp_sensor_keep_their_digits():
    F, H, Q, R, P0 = TRACKER["F"], [[3.0, 0.0]], 1e-9 * np.eye(2), 1e-8, 1e12 * np.eye(2)
    run = LinearGaussian(F, H, Q, R, [0, 0], P0).filter(np.zeros(6))
    with mpmath.workdps(80):
        F, H, Q, P = map(mpmath.matrix, (F, H, Q, P0))
        for found in run.cov:
            P -= P * H.T * H * P / ((H * P * H.T)[0] + R)
            assert_allclose(found, np.array(P.tolist(), float), rtol=1e-5, atol=1e-30)
            P = F * P * F.T + Q


@pytest.mark.parametrize(("vague", "error"), [(1e20, 1e-5), (1e12, 1e-13)])
def test_a_vague_prior_keeps_its_digits_in_a_wide_model(vague, error):
    """A level and a season of 12 months."""
    F = linalg.block_diag(1, linalg.companion(np.ones(12)))
    H, Q, P0 = np.eye(1, 12) + np.eye(1, 12, 1), np.diag([0.1, 0.01] + [0] * 10), vague * np.eye(12)
    run = LinearGaussian(F, H, Q, 1, np.zeros(12), P0).filter(np.zeros(14))
    with mpmath.workdps(60):
        F, H, Q, P = map(mpmath.matrix, (F, H, Q, P0))
        for _ in range(14):
            filtered = P - P * H.T * (H * P) / ((H * P * H.T)[0] + 1)
            P = F * filtered * F.T + Q
    assert_allclose(run.cov[-1], np.array(filtered.tolist(), float), rtol=0, atol=error)


@pytest.mark.parametrize("method", ["filter", "smooth"])
def test_covariances_stay_semidefinite_for_a_million_steps(method):
    model = LinearGaussian(**TRACKER | {"R": 1e-12 * TRACKER["R"], "P0": 1e10 * np.eye(2)})
    y = np.where(np.random.default_rng(4).random((1_000_000, 2)) < 0.3, np.nan, 0.0)
    a, b, c, d = getattr(model, method)(y).cov.reshape(-1, 4).T
    assert_array_equal(b, c)
    assert min(a.min(), d.min()) > 0
    assert (b * b / (a * d)).max() <= 1 + 1e-15


def test_a_state_that_decays_to_nothing_leaves_the_others_right():
    model = LinearGaussian(np.diag([0.5, 0.9]), [1, 1], np.diag([0, 1]), 1, [0, 0], np.eye(2))
    y = np.cos(np.arange(1500))
    alone = LinearGaussian(0.9, 1, 1, 1, 0, 1).smooth(y)
    assert_allclose(model.smooth(y).cov[100:, 1, 1], alone.cov[100:, 0, 0], rtol=1e-12)


def test_results_do_not_depend_on_where_the_work_is_cut(monkeypatch):
    model = LinearGaussian(**TRACKER)
    y = model.simulate(300, rng=5).observations
    y[200, 0] = np.nan
    runs = []
    for noises, cut in ((99, lambda n: [range(n)]), (1, lambda n: map(range, range(n), count(1)))):
        monkeypatch.setattr(linear, "_NOISES", noises)
        monkeypatch.setattr(linear, "paced", cut)
        runs.append([*model.filter(y), *model.smooth(y), *model.simulate(9, rng=1)])
    for whole, pieces in zip(*runs, strict=True):
        assert_array_equal(whole, pieces)


def test_simulations_have_the_law_of_the_model():
    model, rng = LinearGaussian(**TRACKER | {"Q": TRACKER["P0"] / 2}), deviates.default_rng(6)
    runs = np.array([np.concatenate(model.simulate(3, rng), axis=None) for _ in range(1500)])

    def pvalue(Q):
        mean, cov = joint_law(3, **TRACKER | {"Q": Q})
        squares = ((runs - mean) * np.linalg.solve(cov, (runs - mean).T).T).sum(axis=1)
        return stats.kstest(squares, stats.chi2(12).cdf).pvalue

    assert pvalue(TRACKER["P0"] / 2) > 1e-6 > pvalue(TRACKER["P0"] / 3)
    assert rng.position == 1500
    assert_array_equal(model.simulate(50, rng=7).states[:8], model.simulate(8, rng=7).states)


def test_a_pickle_holds_the_matrices_as_they_were_and_nothing_private():
    given = {name: matrix.copy() for name, matrix in TRACKER.items()}
    model = LinearGaussian(**given)
    y = model.simulate(5, rng=1).observations
    given["Q"][:] = 0
    stored = pickle.dumps(model)
    assert b"_process" not in stored
    assert_array_equal(pickle.loads(stored).smooth(y).cov, model.smooth(y).cov)


def test_data_as_users_hold_it():
    model, y = LinearGaussian(**TRACKER), np.array([[1.0, np.nan], [2.0, 3.0], [4.0, 5.0]])
    masked = np.ma.masked_equal([[1, -99], [2, 3], [4, 5]], -99)
    frames = pd.DataFrame(y), pd.DataFrame(y).convert_dtypes()
    for form in (masked, *frames, np.asfortranarray(y, np.float32), y.tolist()):
        assert model.filter(form).loglik == model.filter(y).loglik
    from_column = LinearGaussian(**TRACKER | {"x0": TRACKER["x0"][:, None]})
    assert from_column.filter(y).loglik == model.filter(y).loglik
    empty = model.smooth(y[:0])
    assert (empty.mean.shape, empty.cov.shape, empty.loglik) == ((0, 2), (0, 2, 2), 0)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("F", np.ones((2, 3)), "must be a square"),
        ("F", np.ones((5, 2, 2)), "must be a number or one matrix"),
        ("F", [[1, np.nan], [0, 1]], "must be finite"),
        ("H", np.ones((2, 3)), r"must have shape \(m, 2\)"),
        ("Q", [1, 1], r"must have shape \(2, 2\)"),
        ("Q", [[1, 3], [3, 1]], "is not positive semidefinite"),
        ("R", 1.0, r"must have shape \(2, 2\)"),
        ("R", [[1, 0.9], [0, 1]], "is not symmetric"),
        ("x0", [0, np.inf], "must be finite"),
        ("x0", [0, 0, 0], r"must have shape \(2,\)"),
        ("P0", -np.eye(2), "is not positive semidefinite"),
    ],
)
def test_a_bad_model_names_its_argument(name, value, message):
    with pytest.raises(ValueError, match=f"^{name} {message}"):
        LinearGaussian(**TRACKER | {name: value})


@pytest.mark.parametrize("y", [np.zeros(4), np.zeros((2, 5)), 1.0, [[0, np.inf]], [[0], [0, 1]]])
def test_bad_data_is_named(y):
    with pytest.raises(ValueError, match=r"^y must"):
        LinearGaussian(**TRACKER).filter(y)


def test_overflow_names_the_step():
    model = LinearGaussian(1e10, 1, 1, 1, 1, 1)
    with pytest.raises(OverflowError, match="step 16"):
        model.filter(np.full(50, np.nan))
    with pytest.raises(OverflowError, match="step 31"):
        model.simulate(50, rng=1)


@pytest.mark.parametrize("method", ["filter", "smooth"])
def test_a_model_that_doubles_its_rounding_at_each_step_is_refused(method):
    def moving_average(weight, noise):
        """y[t] = e[t] + weight e[t-1] from a known start, so that e is found by recursion."""
        shock = np.diag([1.0, 0])
        return LinearGaussian(np.eye(2, k=-1), [[1, weight]], shock, noise, [0, 0], shock)

    states, y = moving_average(0.6, 0).simulate(80, 1)
    assert_allclose(getattr(moving_average(0.6, 0), method)(y).mean, states, atol=1e-12)
    states, y = moving_average(2.1, 0).simulate(80, 1)
    with pytest.raises(ValueError, match="depend on the last bit of y"):
        getattr(moving_average(2.1, 0), method)(y)
    assert abs(getattr(moving_average(2.1, 1e-12), method)(y).mean - states).max() < 5
