import math

import cloudpickle
import dask
import numpy as np
import pytest

import deviates
from deviates import qmc, sde
from deviates._fill import threads
from deviates.dask import expectation

TIMES = np.linspace(0, 1, 9)
MODEL = (
    lambda path, rate: (path[-1], path[-1] ** 2),
    lambda x, t, rate: rate * x,
    lambda x, t, rate: 0.2 * x,
    1.0,
    TIMES,
)


@pytest.fixture(autouse=True)
def _on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.parametrize("tasks", [None, 1, 3, 10**6])
def test_any_count_of_tasks_gives_the_bits_of_one_machine(tasks):
    rngs = deviates.default_rng(1), deviates.default_rng(1)
    found = expectation(*MODEL, 600_001, rng=rngs[0], args=(0.05,), tasks=tasks)
    np.testing.assert_array_equal(
        found, sde.expectation(*MODEL, 600_001, rng=rngs[1], args=(0.05,))
    )
    assert rngs[0].position == rngs[1].position == 1
    assert abs(found.mean[0] - (1 + 0.05 / 8) ** 8) < 5 * found.stderr[0]


@pytest.mark.parametrize("construction", ["increments", "bridge", "pca"])
def test_every_construction_can_travel_to_a_worker(construction):
    options = {"args": (0.05,), "construction": construction, "replicates": 4}
    lazy = expectation(*MODEL, 2**15, rng=qmc.Sobol(8, seed=1), compute=False, **options)
    np.testing.assert_array_equal(
        cloudpickle.loads(cloudpickle.dumps(lazy)).compute(),
        sde.expectation(*MODEL, 2**15, rng=qmc.Sobol(8, seed=1), **options),
    )


def test_later_changes_to_the_model_do_not_reach_a_lazy_estimate():
    speed, extra = 1.0, np.array([2.0])
    model = lambda path: path[-1], lambda x, t, extra: speed + extra[0], lambda x, t, extra: 0
    lazy = expectation(*model, 0.0, TIMES, 100, rng=1, args=(extra,), compute=False)
    speed, extra[0] = 10.0, 20.0
    assert lazy.compute().mean == 3


def test_a_lazy_estimate_of_any_size_is_a_bounded_graph():
    rng = deviates.default_rng(1)
    lazy = expectation(*MODEL, 10**15, rng=rng, args=(0.05,), tasks=1000, compute=False)
    assert 1000 < len(lazy.dask) < 1100
    assert rng.position == 1


def test_a_task_uses_one_thread(monkeypatch):
    monkeypatch.setattr(threads, "_pool", lambda helpers: pytest.fail("a task started threads"))
    rng = deviates.default_rng(1, threads=4)
    assert expectation(*MODEL, 10**5, rng=rng, args=(0.0,), tasks=1).stderr[0] < 1e-3


def test_a_path_that_turns_non_finite_is_an_error():
    with pytest.raises(FloatingPointError, match=r"path \d+ turned non-finite in step 1"):
        expectation(*MODEL, 10**5, rng=1, args=(math.inf,))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"tasks": 0}, ValueError, "tasks must be at least 1"),
        ({"tasks": 10**7}, ValueError, "tasks must be at most"),
        ({"tasks": "auto"}, TypeError, "tasks must be a whole number"),
        ({"scheme": "heun"}, ValueError, "scheme"),
    ],
)
def test_bad_arguments_leave_the_generator_alone(options, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        expectation(*MODEL, 100, rng=rng, args=(0.05,), **options)
    assert rng.position == 0
