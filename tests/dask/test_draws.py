import inspect
import pickle
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import deviates
import deviates.dask
from deviates._fill import threads

LAWS = {
    "random": {},
    "uniform": {"low": -1, "high": 3},
    "standard_normal": {},
    "normal": {"loc": 2, "scale": 0.3},
    "truncated_normal": {"loc": 1, "scale": 2, "low": 3, "high": 9},
    "lognormal": {"mean": 0.5, "sigma": 2},
    "standard_exponential": {},
    "exponential": {"scale": 3},
    "rayleigh": {"scale": 3},
    "standard_gamma": {"shape": 0.4},
    "gamma": {"shape": 2.5, "scale": 3},
    "chisquare": {"df": 3},
    "standard_t": {"df": 5},
}


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_as_in_memory(name, chunks, method=None, **arguments):
    lazy_rng, rng = (deviates.default_rng(7, method=method) for _ in range(2))
    lazy_rng.position = rng.position = 3
    lazy = getattr(deviates.dask, name)(lazy_rng, chunks=chunks, **arguments)
    expected = np.asarray(getattr(rng, name)(**dask.compute(arguments)[0]), arguments.get("dtype"))
    assert lazy_rng.bit_generator.state == rng.bit_generator.state
    found = lazy.compute()
    assert (
        (lazy.shape, lazy.dtype) == (found.shape, found.dtype) == (expected.shape, expected.dtype)
    )
    assert found.tobytes() == expected.tobytes()
    return lazy


def test_every_law_of_the_generator_is_offered_with_its_defaults():
    ours = {name for name in vars(deviates.Generator) if not name.startswith("_")}
    assert ours - {"multivariate_normal"} == set(LAWS)
    for name, arguments in LAWS.items():
        lazy, eager = (
            inspect.signature(getattr(owner, name)).parameters
            for owner in (deviates.dask, deviates.Generator)
        )
        assert all(lazy[key].default == eager[key].default for key in arguments)


@pytest.mark.parametrize("name", LAWS)
def test_each_law_equals_the_draw_in_memory(name):
    assert_as_in_memory(name, (4, 75), size=(7, 150), **LAWS[name])


def test_the_method_of_the_generator_reaches_the_tasks():
    assert_as_in_memory("standard_normal", (4, 75), "inverse", size=(7, 150))


@st.composite
def chunkings(draw):
    lengths = st.lists(st.integers(0, 4), min_size=1, max_size=3).map(tuple)
    last = st.lists(st.integers(1, 150), min_size=1, max_size=3).map(tuple)
    return (*draw(st.lists(lengths, max_size=2)), draw(last))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(chunkings(), st.sampled_from(["float64", "float32", "float16", "complex128"]))
def test_any_chunks_and_dtype(chunks, dtype):
    lazy = assert_as_in_memory("standard_normal", chunks, size=tuple(map(sum, chunks)), dtype=dtype)
    assert lazy.chunks == chunks


@pytest.mark.parametrize("size", [None, (), 0, (3, 0), 5, [2, 3]])
def test_scalar_and_empty_sizes(size):
    assert_as_in_memory("standard_normal", "auto", size=size)


@pytest.mark.parametrize(
    ("loc", "scale"),
    [
        (list(range(140)), np.arange(1, 6, dtype=np.float32)[:, None]),
        (da.arange(140, chunks=33), da.ones((5, 1), chunks=2) * 3),
        (da.arange(140, chunks=33).mean(), np.ones((5, 140))),
    ],
)
def test_parameters_broadcast(loc, scale):
    assert_as_in_memory("normal", (2, 70), loc=loc, scale=scale)


def test_a_complex_loc():
    loc = np.arange(140) * (1 + 2j)
    assert_as_in_memory("normal", (2, 70), loc=loc, scale=loc.real, size=(3, 140), dtype=complex)


def test_automatic_chunks_follow_a_lazy_parameter():
    loc = da.zeros((5, 140), chunks=(2, 70))
    assert deviates.dask.normal(1, loc).chunks == loc.chunks


def test_later_changes_to_the_generator_and_parameters_do_not_reach_the_array():
    rng, loc = deviates.default_rng(1), np.zeros(100)
    lazy = deviates.dask.normal(rng, loc, np.ones(100))
    loc += 1
    rng.bit_generator.state = deviates.default_rng(2).bit_generator.state
    np.testing.assert_array_equal(lazy.compute(), deviates.default_rng(1).standard_normal(100))


def test_arrays_share_a_name_only_when_they_share_their_values():
    def name(seed=1, position=0, method=None, law="normal", **arguments):
        rng = deviates.default_rng(seed, method=method)
        rng.position = position
        return getattr(deviates.dask, law)(rng, **{"size": 9, **arguments}).name

    changes = [
        *({}, {"seed": 2}, {"position": 9}, {"method": "polar"}, {"law": "uniform"}),
        *({"loc": 1}, {"loc": np.ones(9)}, {"loc": np.zeros(9)}, {"dtype": "f4"}, {"chunks": 2}),
    ]
    assert name() == name()
    assert len({name(**change) for change in changes}) == len(changes)


@pytest.mark.parametrize("chunks", ["auto", 100])
def test_a_corner_of_a_trillion_values_takes_one_small_task(chunks):
    rng = deviates.default_rng(1)
    corner = deviates.dask.standard_normal(rng, (10**6, 10**6), chunks)[-2:, -3:]
    assert rng.position == 10**12
    graph = dict(dask.optimize(corner)[0].dask)
    assert len(graph) <= 2
    assert len(pickle.dumps(graph)) < 3000
    for row, end in zip(corner.compute(), (10**12 - 10**6, 10**12), strict=True):
        rng.position = end - 3
        np.testing.assert_array_equal(row, rng.standard_normal(3))


def test_a_task_uses_one_thread(monkeypatch):
    monkeypatch.setattr(threads, "_pool", lambda helpers: pytest.fail("a task started threads"))
    lazy = deviates.dask.standard_normal(deviates.default_rng(1, threads=4), 2**20, chunks=-1)
    assert lazy.std().compute() == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"scale": -1}, ValueError, "scale=-1"),
        ({"scale": [1, -2]}, ValueError, "scale=-2"),
        ({"loc": da.zeros(2), "scale": -1}, ValueError, "scale=-1"),
        ({"loc": "a"}, TypeError, "loc must be a real number"),
        ({"loc": da.zeros(2, dtype=complex)}, TypeError, "loc must be a real number"),
        ({"loc": da.ones(2)[da.ones(2) > 0]}, ValueError, "compute_chunk_sizes"),
        ({"loc": np.zeros(3), "size": (5, 1)}, ValueError, "not compatible"),
        ({"size": -1}, ValueError, "negative"),
        ({"size": 1e6}, TypeError, "size must be an integer"),
        ({"size": (2**32, 2**32)}, ValueError, "too large"),
        ({"size": 4, "dtype": int}, TypeError, "Unsupported dtype"),
        ({"size": 4, "chunks": ((1, 2),)}, ValueError, "chunks="),
        ({"size": 4, "chunks": 0}, ValueError, "chunks=0"),
        ({"size": 4, "chunks": -2}, ValueError, "chunks=-2"),
        ({"size": 4, "chunks": ((5, -1),)}, ValueError, "chunks="),
        ({"size": 4, "chunks": ((2, np.nan),)}, ValueError, "chunks="),
        ({"size": 2**62, "chunks": 1}, ValueError, "more chunks than Dask can list"),
        ({"size": 4, "chunks": "big"}, ValueError, "chunks='big'"),
    ],
)
def test_bad_arguments_leave_the_generator_alone(arguments, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        deviates.dask.normal(rng, **arguments)
    assert rng.position == 0


def test_a_bad_value_in_a_lazy_parameter_fails_its_task():
    lazy = deviates.dask.normal(1, scale=1 - da.arange(4, chunks=2))
    with pytest.raises(ValueError, match="scale=-1"):
        lazy.compute()


def test_without_dask_the_import_says_how_to_install_it():
    script = "import sys; sys.modules['dask'] = None; import deviates.dask"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[dask]"' in run.stderr


def test_a_masked_parameter_is_refused_as_it_is_in_memory():
    rng = deviates.default_rng(1)
    with pytest.raises(ValueError, match="loc has masked values"):
        deviates.dask.normal(rng, np.ma.array([1.0, 2.0], mask=[False, True]))
    assert rng.position == 0


def test_query_planning_is_refused_before_the_generator_moves():
    rng = deviates.default_rng(1)
    with dask.config.set({"array.query-planning": True}), pytest.raises(ValueError, match="off"):
        deviates.dask.normal(rng, size=4)
    assert rng.position == 0
