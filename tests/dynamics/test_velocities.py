import math

import numpy as np
import pytest
from scipy import stats

import deviates
from deviates._noise import StreamNoise
from deviates._stream.counters import derive
from deviates._stream.families import Family
from deviates.dynamics import andersen_update, langevin_update, maxwell_boltzmann
from deviates.dynamics._bath import EPOCH


def test_speeds_follow_maxwell():
    mass = np.tile([1.0, 4.0], 50_000)
    speeds = np.linalg.norm(maxwell_boltzmann((100_000, 3), kT=2, mass=mass, rng=1), axis=1)
    assert stats.kstest(speeds * np.sqrt(mass / 2), "maxwell").pvalue > 1e-6
    assert stats.kstest(speeds * np.sqrt(mass / 2.1), "maxwell").pvalue < 1e-6


def test_the_langevin_update_is_the_exact_transition():
    v = np.full((100_000, 3), 5.0)
    langevin_update(v, dt=0.5, friction=2, kT=3, mass=2, rng=deviates.default_rng(1))
    exact = stats.norm(5 / math.e, math.sqrt(1.5 * (1 - math.e**-2)))
    assert stats.kstest(v.ravel(), exact.cdf).pvalue > 1e-6
    assert stats.kstest(v.ravel(), stats.norm(5 / math.e, math.sqrt(1.5)).cdf).pvalue < 1e-6


def test_the_andersen_update_redraws_whole_particles_at_the_poisson_chance():
    v = np.full((100_000, 3), 50.0)
    andersen_update(v, dt=0.5, collision_rate=1, kT=8, mass=2, rng=deviates.default_rng(1))
    changed = (v != 50).sum(axis=1)
    assert set(changed) == {0, 3}
    hits = np.count_nonzero(changed)
    assert stats.binomtest(hits, len(v), 1 - math.exp(-0.5)).pvalue > 1e-6
    assert stats.binomtest(hits, len(v), 0.5).pvalue < 1e-6
    assert stats.kstest(v[changed == 3].ravel() / 2, "norm").pvalue > 1e-6


def test_no_noise_is_used_twice_across_steps_systems_and_epochs():
    rng, drawn = deviates.default_rng(1), []
    for position in (0, EPOCH - 4, EPOCH + 4):
        rng.position = position
        for shape in [(3, 2), (3, 2), (2, 3), (1, 1), (400, 3), (400, 3), (5, 1), (3, 2)]:
            langevin_update(v := np.zeros(shape), dt=1, friction=1e3, kT=1, rng=rng)
            drawn.extend(v.ravel())
        assert rng.position == position + 8
    drawn.extend(deviates.default_rng(1).standard_normal(10_000))
    assert len(set(drawn)) == len(drawn)


@pytest.mark.parametrize(
    "v", [np.ones((5, 3), np.float32), np.ones((5, 3), order="F"), np.ones((5, 6))[:, ::2]]
)
def test_any_layout_is_updated_in_place(v):
    plain = np.ones((5, 3))
    for target in (v, plain):
        langevin_update(target, dt=1, friction=1, kT=1, rng=deviates.default_rng(1))
    assert (plain != 1).all()
    np.testing.assert_array_equal(v, plain.astype(v.dtype))


@pytest.mark.parametrize(
    ("v", "rng", "message"),
    [
        ([[1.0]], np.random.default_rng(1), "got list"),
        (np.ones((2, 2), int), np.random.default_rng(1), "got int"),
        (np.broadcast_to(1.0, (2, 2)), np.random.default_rng(1), "read-only"),
        (np.ones(2), np.random.default_rng(1), "particles, dimensions"),
        (np.ones((2, 2)), 42, "same noise"),
    ],
)
def test_bad_input_is_named(v, rng, message):
    with pytest.raises((TypeError, ValueError), match=message):
        langevin_update(v, dt=1, friction=1, kT=1, rng=rng)


def test_the_noise_is_where_saved_generators_expect_it():
    rng = deviates.default_rng(1)
    rng.position = 7 * 2**20 + 5
    stream = tuple(rng._cursor[:2].tolist())
    for label in (4, 3, 7):  # Particles, dimensions, epoch.
        stream = derive(stream, Family.SIMULATION, label, slot=1)
    StreamNoise(12, 1, stream).normals(5, expected := np.empty((1, 12)))
    langevin_update(v := np.zeros((4, 3)), dt=1, friction=1e3, kT=1, rng=rng)
    np.testing.assert_array_equal(v.ravel(), expected[0])
