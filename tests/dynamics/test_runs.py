import copy
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import deviates
from deviates.dynamics import (
    andersen,
    andersen_update,
    langevin,
    langevin_update,
    maxwell_boltzmann,
)
from deviates.dynamics._bath import EPOCH

THERMOSTATS = pytest.mark.parametrize(
    ("run", "update", "rate"),
    [(langevin, langevin_update, "friction"), (andersen, andersen_update, "collision_rate")],
    ids=["langevin", "andersen"],
)


def spring(x, out, stiffness):
    for i in range(x.shape[0]):
        for k in range(x.shape[1]):
            out[i, k] -= stiffness * x[i, k]


def simulate(run=langevin, force=spring, x0=((1.0, 2.0, 3.0),) * 4, **changes):
    rate = {"friction" if run is langevin else "collision_rate": 1.0}
    defaults = {"dt": 0.1, "steps": 10, "kT": 1.0, "rng": 1, "args": (1.0,), **rate}
    return run(force, x0, **{**defaults, **changes})


def variance_pvalue(values, variance):
    law = stats.chi2(values.size)
    statistic = np.square(values).sum() / variance
    return 2 * min(law.cdf(statistic), law.sf(statistic))


@pytest.mark.parametrize("run", [langevin, andersen])
def test_a_harmonic_well_has_exact_positions_and_the_known_bias_in_momenta(run):
    w, h = 2.0, 0.5
    end = simulate(run, x0=np.zeros((50_000, 3)), dt=h, steps=150, args=(w * w,))
    assert variance_pvalue(end.x, 1 / w**2) > 1e-6
    assert variance_pvalue(end.v, 1 - (h * w) ** 2 / 4) > 1e-6
    # What the splitting OBABO would give.
    assert variance_pvalue(end.x, 1 / w**2 / (1 - (h * w) ** 2 / 4)) < 1e-6


@pytest.mark.parametrize("run", [langevin, andersen])
def test_each_mass_has_its_share_of_energy(run):
    mass = np.tile([0.5, 8.0], 10_000)
    end = simulate(
        run, x0=np.zeros((20_000, 3)), dt=0.05, steps=2000, kT=3.0, mass=mass, save_every=2000
    )
    for kind in (0, 1):
        assert variance_pvalue(end.v[kind::2], 3 / mass[kind]) > 1e-6
        assert variance_pvalue(end.x[kind::2], 3) > 1e-6
    assert end.temperature == pytest.approx([(mass[:, None] * end.v**2).mean()], rel=1e-12)


@THERMOSTATS
def test_a_run_equals_a_loop_in_numpy_around_the_update(run, update, rate):
    rng = deviates.default_rng(5)
    mass, (x, v), h = rng.uniform(1, 3, (201, 1)), rng.standard_normal((2, 201, 3)), 0.1
    bath = {"dt": h, "kT": 2.0, "mass": mass, rate: 3.0}
    result = simulate(run, x0=x, v0=v, steps=20, save_every=6, rng=copy.deepcopy(rng), **bath)
    frames = []
    for _ in range(20):
        v -= h / 2 * x / mass
        x += h / 2 * v
        update(v, rng=rng, **bath)
        x += h / 2 * v
        v -= h / 2 * x / mass
        frames.append(x.copy())
    np.testing.assert_allclose(result.trajectory, frames[5::6], atol=1e-12)
    np.testing.assert_allclose([result.x, result.v], [x, v], atol=1e-12)


@pytest.mark.parametrize("run", [langevin, andersen])
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    particles=st.integers(1, 700),
    first=st.integers(0, 100),
    position=st.sampled_from([0, EPOCH - 70, 2**62]),
)
def test_a_resumed_run_equals_the_unbroken_run(run, particles, first, position):
    rng, x0 = deviates.default_rng(3), np.ones((particles, 3))
    rng.position = position
    whole = simulate(run, x0=x0, v0=x0, steps=200, rng=copy.deepcopy(rng), save_every=7)
    half = simulate(run, x0=x0, v0=x0, steps=first, rng=rng)
    assert rng.position == position + first
    rest = simulate(
        run, x0=half.x, v0=half.v, steps=200 - first, rng=pickle.loads(pickle.dumps(rng))
    )
    np.testing.assert_array_equal([rest.x, rest.v], [whole.x, whole.v])
    assert (x0 == 1).all()


def test_first_velocities_come_from_maxwell_boltzmann():
    expected = maxwell_boltzmann((4, 3), kT=2.0, mass=3.0, rng=1)
    np.testing.assert_array_equal(simulate(steps=0, kT=2.0, mass=3.0).v, expected)


def test_with_no_friction_energy_is_kept():
    end = simulate(friction=0, dt=0.001, steps=1000, v0=np.zeros((4, 3)))
    np.testing.assert_allclose(end.x, np.tile([1, 2, 3], (4, 1)) * math.cos(1), rtol=1e-6)


def test_memory_does_not_grow_with_steps():
    simulate()
    tracemalloc.start()
    simulate(steps=1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000


@pytest.mark.parametrize("run", [langevin, andersen])
def test_an_explosion_names_the_particle_and_the_step(run):
    x0 = np.zeros((4, 3))
    x0[2] = 1
    # Each step multiplies by 1e100 or so, and the fourth passes 1e308.
    with pytest.raises(FloatingPointError, match=r"particle 2 .* step 4;"):
        simulate(run, x0=x0, dt=1, kT=0, args=(1e100,), steps=1000)


def test_a_last_force_that_is_not_finite_is_an_error():
    with pytest.raises(FloatingPointError, match="step 3;"):
        simulate(dt=1, kT=0, args=(1e100,), steps=3)


def returns_it(x, out, stiffness):
    return -stiffness * x


def rebinds_it(x, out, stiffness):
    out = -stiffness * x  # noqa: F841


def adds_to_a_copy(x, out, _):
    out = out - x


def scales_a_copy(x, out, _):
    out[:] = x
    out = -out


def test_a_force_may_work_in_place_or_through_a_view():
    def in_place(x, out, _):
        out -= x
        out = out.reshape(-1)
        out *= 2

    def plain(x, out, _):
        out[:] = -2 * x

    np.testing.assert_array_equal(simulate(force=in_place).x, simulate(force=plain).x)


@pytest.mark.parametrize("force", [returns_it, rebinds_it, adds_to_a_copy, scales_a_copy])
def test_a_force_that_never_fills_its_output_is_refused(force):
    with pytest.raises(TypeError, match=f"{force.__name__}.* unfilled"):
        simulate(force=force, x0=np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"x0": [1.0, 2.0]}, ValueError, r"x0 must be \(particles, dimensions\)"),
        ({"x0": [[math.nan]]}, ValueError, "x0 must be finite"),
        ({"v0": np.zeros((4, 2))}, ValueError, "v0 must have the shape of x0"),
        ({"dt": 0}, ValueError, "dt must be finite and above 0"),
        ({"friction": -1}, ValueError, "friction"),
        ({"kT": math.inf}, ValueError, "kT"),
        ({"kT": "hot"}, TypeError, "kT"),
        ({"steps": 2.5}, TypeError, "steps"),
        ({"steps": -1}, ValueError, "steps"),
        ({"save_every": 0}, ValueError, "save_every"),
        ({"mass": [1, 2, 3]}, ValueError, "each of the 4 particles"),
        ({"mass": [1, 2, 0, 4]}, ValueError, r"mass\[2\]"),
        ({"force": lambda x: x}, TypeError, "force"),
    ],
)
def test_bad_input_is_named_and_leaves_the_generator_alone(changes, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        simulate(rng=rng, **changes)
    assert rng.position == 0


def test_progress_goes_to_standard_error_and_changes_nothing(capsys):
    np.testing.assert_array_equal(simulate(progress=True).x, simulate().x)
    printed = capsys.readouterr()
    assert (printed.out, "100%" in printed.err) == ("", True)
