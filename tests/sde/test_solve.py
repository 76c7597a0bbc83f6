import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import deviates
from deviates.processes import brownian
from deviates.qmc import Sobol
from deviates.sde import _walker, solve


def linear_drift(x, t, growth, volatility):
    return growth * x


def linear_diffusion(x, t, growth, volatility):
    return volatility * x


def grid(steps):
    return np.linspace(0, 1, steps + 1)


def geometric(**changes):
    functions = {"drift": linear_drift, "diffusion": linear_diffusion, "args": (2.0, 1.0)}
    return solve(**{**functions, "x0": 1.0, "times": grid(20), "paths": 70, "rng": 1, **changes})


def coupled_drift(x, t, table):
    return x[1] - t, -x[0] * table[1], 0


@njit
def coupled_diffusion(x, t, table):
    return 1, math.sqrt(1 + t), table[0] / (1 + x[0] * x[0])


CORR = np.array([[1, 0.5, -0.3], [0.5, 1, 0.2], [-0.3, 0.2, 1]])


def coupled(times, paths, **options):
    start, args = (1, 2, 3), (np.array([0.5, 2.0]),)
    return solve(coupled_drift, coupled_diffusion, start, times, paths, args=args, **options)


def coupled_in_numpy(times, w):
    x = np.empty_like(w)
    x[:, 0] = 1, 2, 3
    for k, (t, dt) in enumerate(zip(times, np.diff(times), strict=False)):
        (a, b, _), dw = x[:, k].T, (w[:, k + 1] - w[:, k]).T
        moves = (
            (b - t) * dt + dw[0],
            -2 * a * dt + (1 + t) ** 0.5 * dw[1],
            0.5 / (1 + a * a) * dw[2],
        )
        x[:, k + 1] = x[:, k] + np.transpose(moves)
    return x


@pytest.mark.parametrize(
    ("scheme", "errors", "order"),
    [
        ("euler", [1.329027, 0.576552, 0.274237], 0.5),
        ("milstein", [0.799114, 0.210051, 0.053195], 1),
    ],
)
def test_strong_errors_and_order(scheme, errors, order):
    measured = []
    for steps in (64, 256, 1024):
        # The bridge's first noise is W(1), which carries the heavy tail of the error.
        options = {"paths": 2**14, "construction": "bridge"}
        x = geometric(times=grid(steps), rng=Sobol(steps, 1), scheme=scheme, save="last", **options)
        w = brownian([0, 1], rng=Sobol(steps, 1).split(1)[0], **options)[:, -1]
        measured.append(np.sqrt(np.mean((x - np.exp(1.5 + w)) ** 2)))
    assert measured == pytest.approx(errors, rel=0.1)
    assert math.log(measured[1] / measured[2], 4) == pytest.approx(order, abs=0.12)


@pytest.mark.parametrize("scheme", ["euler", "milstein"])
def test_the_weak_order_is_one(scheme):
    biases = []
    for steps in (16, 64):
        x = geometric(times=grid(steps), paths=2_000_000, scheme=scheme, save="last")
        assert abs(x.mean() - (1 + 2 / steps) ** steps) < 5 * x.std() / math.sqrt(len(x))
        biases.append(math.e**2 - x.mean())
    assert math.log(biases[0] / biases[1], 4) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("x0", [1e-30, 0.0, 1.0, -1e30])
def test_milstein_has_the_exact_slope_in_any_units(x0):
    dw = np.diff(brownian(grid(20), 70, rng=1))
    exact = x0 * np.prod(1 + 2 / 20 + dw + (dw**2 - 1 / 20) / 2, axis=1)
    np.testing.assert_allclose(geometric(x0=x0, scheme="milstein", save="last"), exact, rtol=1e-8)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    steps=st.integers(1, 40),
    paths=st.integers(1, 200),
    construction=st.sampled_from(["increments", "increments", "bridge", "pca"]),
    sobol=st.booleans(),
)
def test_a_system_follows_euler_on_the_noise_of_brownian(steps, paths, construction, sobol):
    times = 3 + grid(steps) ** 2
    rngs = [Sobol(3 * steps, 1) if sobol else 1 for _ in range(2)]
    w = brownian(times - 3, paths, rng=rngs[0], cov=CORR, construction=construction)
    x = coupled(times, paths, rng=rngs[1], corr=CORR, construction=construction)
    np.testing.assert_allclose(x, coupled_in_numpy(times, w), atol=1e-11)


@pytest.mark.parametrize("steps", [1, 33, 252])
def test_a_path_does_not_depend_on_the_count_of_paths_or_threads(steps):
    many = geometric(times=grid(steps), paths=20_000, rng=deviates.default_rng(1, threads=3))
    for paths in (0, 1, 23, 65, 20_000):
        few = geometric(times=grid(steps), paths=paths, rng=deviates.default_rng(1, threads=1))
        np.testing.assert_array_equal(few, many[:paths])


@pytest.mark.parametrize("paths", [1, 3, 50, 130])
@pytest.mark.parametrize("save", ["all", "last", [0, 7, 14, 15]])
def test_long_paths_are_the_same_in_spans(paths, save, monkeypatch):
    whole = coupled(grid(101), paths, rng=1, corr=CORR, save=save)
    monkeypatch.setattr(_walker, "_CALL", 1400)
    monkeypatch.setattr(_walker, "_TABLE", 45)
    np.testing.assert_array_equal(coupled(grid(101), paths, rng=1, corr=CORR, save=save), whole)


@pytest.mark.parametrize(
    "save", [[3], (0, 20), [-1, 2, 2, 0], slice(None, None, 5), range(1, 21), 4, grid(20) > 0.5]
)
def test_save_indexes_the_times(save):
    expected = coupled(grid(20), 70, rng=1)[:, list(save) if isinstance(save, tuple) else save]
    np.testing.assert_array_equal(coupled(grid(20), 70, rng=1, save=save), expected, strict=True)


def test_functions_may_use_np_where():
    x = geometric(drift=lambda x, t, growth, _: np.where(t < 2, growth * x, 0.0))
    np.testing.assert_array_equal(x, geometric())


def test_arrays_in_args_cannot_be_scratch_space_that_threads_would_race_for():
    def drift(x, t, spaces):
        spaces[0][0] = x
        return spaces[0].sum()

    space = np.zeros(2)
    with pytest.raises(TypeError, match=r"drift.*setitem\(readonly"):
        geometric(drift=drift, args=((space,),))
    assert space.flags.writeable


def test_each_call_takes_one_position_and_new_noise():
    rng = deviates.default_rng(1)
    first, second = geometric(rng=rng, save="last"), geometric(rng=rng, save="last")
    assert (rng.position, first.shape) == (2, (70,))
    assert not set(first) & set(second)


def test_a_path_that_turns_non_finite_is_named_with_its_step():
    w = brownian(grid(50), 3000, rng=1)
    outside = np.argwhere(w[:, :-1] > 3.3)
    path, time = outside[0]
    with pytest.raises(FloatingPointError, match=f"path {path} .* step {time + 1}, from t="):
        solve(lambda x, t: 0 * math.sqrt(3.3 - x), lambda x, t: 1, 0, grid(50), path + 1, rng=1)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_a_long_path_midway(threads, monkeypatch):
    spans, original = [], _walker.Walker._spans

    def interrupted(self, *arguments):
        for steps in original(self, *arguments):
            spans.append(steps)
            if len(spans) == 3:
                raise KeyboardInterrupt
            yield steps

    monkeypatch.setattr(_walker.Walker, "_spans", interrupted)
    rng = deviates.default_rng(1, threads=threads)
    with pytest.raises(KeyboardInterrupt):
        geometric(times=grid(3_000_000), paths=128, rng=rng, save="last")
    assert sum(spans) < 2_000_000


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"x0": math.nan}, ValueError, "x0 must be finite"),
        ({"x0": np.ones(1000)}, ValueError, "x0 must be a number or a tuple"),
        ({"times": [0]}, ValueError, "at least one more"),
        ({"times": [0, 2, 1]}, ValueError, "increasing"),
        ({"paths": -1}, ValueError, "paths"),
        ({"paths": 1.5}, TypeError, "paths"),
        ({"scheme": "heun"}, ValueError, "'euler' or 'milstein'"),
        ({"scheme": "milstein", "x0": (1, 2)}, ValueError, "scalar x0"),
        ({"save": "first"}, ValueError, "save must be"),
        ({"save": [21]}, ValueError, "the 21 times"),
        ({"save": [1, [2]]}, ValueError, "save must be"),
        ({"args": (1.0, np.random.default_rng(1))}, TypeError, r"args\[1\] holds a generator"),
        ({"save": [0.5]}, ValueError, "indices"),
        ({"corr": np.eye(2)}, ValueError, "corr must be 1 by 1"),
        ({"corr": 1.5, "x0": (1, 2)}, ValueError, "corr is not positive semidefinite"),
        ({"corr": 2 * np.eye(2), "x0": (1, 2)}, ValueError, "ones on its diagonal"),
        ({"construction": "haar"}, ValueError, "construction"),
        ({"args": (1.0,)}, TypeError, "drift .*linear_drift.* 3 arguments"),
        ({"diffusion": lambda x, t, a, b: (x, x)}, TypeError, "diffusion must return one number"),
        ({"diffusion": lambda x, t, a, b: 1j}, TypeError, "returns complex128"),
    ],
)
def test_bad_input_is_named_and_leaves_the_generator_alone(changes, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        geometric(rng=rng, **changes)
    assert rng.position == 0


def test_progress_goes_to_standard_error_and_changes_nothing(capsys):
    np.testing.assert_array_equal(geometric(progress=True), geometric())
    printed = capsys.readouterr()
    assert (printed.out, "100%" in printed.err) == ("", True)
