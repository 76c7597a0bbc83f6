import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deviates.processes._constructions import construct


def steps_of_each_noise(name, dt):
    return construct(name, dt).steps(np.eye(len(dt))[..., None])[..., 0]


def paths_of_each_noise(name, dt):
    return np.cumsum(steps_of_each_noise(name, dt) * np.sqrt(dt), axis=1)


@pytest.mark.parametrize("name", ["increments", "bridge", "pca"])
@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(1e-30, 1e6), min_size=1, max_size=70))
def test_steps_are_independent_standard_normals_on_any_grid(name, dt):
    steps = steps_of_each_noise(name, np.array(dt))
    assert_allclose(steps.T @ steps, np.eye(len(dt)), atol=1e-12)


def test_the_bridge_sets_the_end_and_then_the_middles():
    half = np.sqrt(0.5)
    expected = [[0.5, 1, 1.5, 2], [0.5, 1, 0.5, 0], [half, 0, 0, 0], [0, 0, half, 0]]
    assert_allclose(paths_of_each_noise("bridge", np.ones(4)), expected, atol=1e-15)


def test_a_long_bridge_has_independent_steps_too():
    steps = steps_of_each_noise("bridge", np.random.default_rng(1).uniform(0.1, 1, 600))
    assert_allclose(steps.T @ steps, np.eye(600), atol=1e-12)


@pytest.mark.parametrize("dt", [np.full(50, 0.02), np.random.default_rng(1).uniform(0.1, 1, 40)])
def test_pca_gives_the_eigenvectors_in_falling_order(dt):
    times, paths = np.cumsum(dt), paths_of_each_noise("pca", dt)
    variances = np.linalg.eigvalsh(np.minimum.outer(times, times))[::-1]
    assert_allclose(paths @ paths.T, np.diag(variances), atol=1e-10)


@pytest.mark.parametrize("name", ["bridge", "pca"])
def test_constructions_move_continuously_with_the_grid(name):
    dt = np.full(252, 1 / 252)
    nudged = dt * np.random.default_rng(1).uniform(1, 1 + 1e-12, 252)
    assert_allclose(steps_of_each_noise(name, dt), steps_of_each_noise(name, nudged), atol=1e-7)


@pytest.mark.parametrize("name", ["bridge", "pca"])
def test_components_are_constructed_apart(name):
    construction = construct(name, np.arange(1.0, 12))
    z = np.random.default_rng(1).standard_normal((5, 11, 3))
    apart = [construction.steps(z[..., [j]].copy()) for j in range(3)]
    assert_array_equal(construction.steps(z), np.concatenate(apart, axis=2))
