"""NumPy's signatures, return types and errors."""

import inspect
import tracemalloc
import weakref
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import deviates
from tests import golden

NAN, INF = np.nan, np.inf


def outcome(rng, law, arguments):
    try:
        result = getattr(rng, law)(*arguments)
    except (ValueError, TypeError, OverflowError) as error:
        return type(error)
    return type(result), np.shape(result), np.asarray(result).dtype, np.isnan(result).tolist()


@pytest.mark.parametrize(
    ("law", "arguments"),
    [
        *(("standard_normal", (size,)) for size in [None, (), 0, 3, [2, 3], np.int8(2), -1, 2.0]),
        *(("random", (2, dtype)) for dtype in [np.float32, "d", float, int, "float16", ">f8"]),
        ("random", (None, np.float32)),
        ("standard_normal", (np.array([2, 3]),)),
        ("standard_normal", ((2, -3),)),
        ("standard_normal", ("3",)),
        ("standard_normal", (2**62,)),
        ("standard_normal", (3, np.float64, np.zeros(4))),
        ("standard_normal", (4, np.float32, np.zeros(4))),
        ("standard_normal", (None, np.float64, np.zeros(()))),
        *(("normal", (loc,)) for loc in [1, True, np.float32(1), np.array(1.0), [1], [], NAN, 1j]),
        ("normal", (0, -1)),
        ("normal", (0, [1, -1])),
        ("normal", (0, [1, NAN])),
        ("normal", (0, -1, 0)),
        ("normal", ([1j, 2],)),
        ("normal", (np.zeros(3), 1, (5, 1))),
        ("normal", (np.zeros((1, 3)), 1, 3)),
        ("normal", (np.zeros(3), np.ones(2))),
        ("normal", (np.zeros((2, 1)), np.ones(3))),
        ("normal", (pd.Series([1.0, 2.0]), range(2))),
        *(("uniform", ends) for ends in [(1, 1), (2, 1), (0, INF), (NAN, 1), (-1e308, 1e308)]),
        ("uniform", ([0, 0], [1, INF])),
        ("uniform", (np.uint8([2]), np.uint8([1]))),
        *((law, (x,)) for law in ["exponential", "rayleigh", "gamma"] for x in (-1, 0, NAN, [-1])),
        *((law, (x,)) for law in ["chisquare", "standard_t"] for x in (-1, 0, NAN, [1, 0])),
        ("lognormal", (0, -1)),
        ("gamma", (1, -1)),
        ("standard_gamma", ([1, 2], None, np.float32)),
        ("standard_exponential", (2, np.float32, "inv")),
    ],
    ids=repr,
)
def test_the_outcome_is_numpys(law, arguments):
    expected = outcome(np.random.default_rng(0), law, arguments)
    rng = deviates.default_rng(0)
    # A second call can take the short cut that the first one opens.
    assert [outcome(rng, law, arguments) for _ in range(2)] == [expected] * 2
    if isinstance(expected, type):
        assert rng.position == 0


def test_numpys_arguments_come_first_in_each_signature():
    for law in {case[1] for case in golden.CASES.values()} - {"truncated_normal"}:
        theirs = np.random.Generator.__dict__[law].__doc__.strip().partition(")\n")[0]
        names = [part.partition("=")[0].strip() for part in theirs.partition("(")[2].split(",")]
        ours = list(inspect.signature(getattr(deviates.Generator, law)).parameters)[1:]
        assert ours[: len(names)] == names


def one_bad(value):
    scale = np.ones(100_000)
    scale[-1] = value
    return scale


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.normal(size=-2), ValueError, "negative dimensions.*-2"),
        (lambda r: r.normal(size=1e6), TypeError, "size must be an integer"),
        (lambda r: r.normal(size=10**17), MemoryError, "Unable to allocate"),
        (lambda r: r.normal(dtype=int), TypeError, "Unsupported dtype int"),
        (lambda r: r.normal(out=np.empty(2, int)), TypeError, "Unsupported dtype int"),
        (lambda r: r.normal(out=np.empty(2, ">f8")), TypeError, "Unsupported dtype >f8"),
        (lambda r: r.normal(out=[0.0]), TypeError, "out must be a NumPy array"),
        (lambda r: r.normal(out=np.empty(2), dtype="f"), TypeError, "conflicts with out"),
        (lambda r: r.normal(out=np.frombuffer(bytes(16))), ValueError, "read-only"),
        (lambda r: r.normal([1, 2, 3], out=np.empty(2)), ValueError, "not compatible"),
        (lambda r: r.normal("1"), TypeError, "loc must be a real number"),
        (lambda r: r.normal(["1", "2"]), TypeError, "loc must be a real number"),
        (lambda r: r.normal(np.array("1")), TypeError, "loc must be a real number"),
        (lambda r: r.normal(np.array(1j)), TypeError, "loc must be a real number"),
        (lambda r: r.normal(np.array(1, "m8[s]")), TypeError, "loc must be a real number"),
        (lambda r: r.normal([[1, 2]], size=2), ValueError, "not compatible"),
        (lambda r: r.normal(0, None), TypeError, "scale must be a real number"),
        (lambda r: r.normal(0, one_bad(-3)), ValueError, "scale < 0: got scale=-3"),
        (lambda r: r.normal(0, np.r_[NAN, one_bad(-3)]), ValueError, "got scale=-3"),
        (lambda r: r.normal(np.r_[INF, one_bad(4e38)], dtype="f"), OverflowError, "got loc=4e"),
        (lambda r: r.normal(0, -1, dtype=complex), ValueError, "scale < 0"),
        (lambda r: r.uniform(0, 1e300, dtype="f"), OverflowError, "finite in the result's dtype"),
        (lambda r: r.normal(4e38, 1e38, 2, dtype="f"), OverflowError, "loc overflows float32"),
        (lambda r: r.normal(0, [1, 4e38], dtype="f"), OverflowError, "got scale=4e"),
        (lambda r: r.normal(4e38j, dtype="F"), OverflowError, "loc overflows float32"),
        (lambda r: r.exponential(one_bad(4e38), dtype="f"), OverflowError, "scale overflows"),
        (lambda r: r.normal(0, [1, -1], out=np.empty(2, "f")), ValueError, "got scale=-1"),
        (lambda r: r.normal(0, [1, -1], out=np.empty(4)[::2]), ValueError, "got scale=-1"),
        (lambda r: r.normal([[1, 2]], out=np.empty(2)), ValueError, "not compatible"),
        (lambda r: r.normal(np.ma.masked_equal([1, 9], 9), np.ones(2)), ValueError, "loc has mask"),
        (lambda r: r.normal(np.ma.masked_equal([1j], 1j), dtype="D"), ValueError, "loc has mask"),
        (lambda r: r.normal(0, np.ma.masked), ValueError, "scale has masked values"),
        (lambda r: r.uniform(0.5, one_bad(0)), ValueError, "low=0.5 and high=0"),
        (lambda r: r.truncated_normal(low=2, high=2), ValueError, "data units"),
        (lambda r: r.standard_exponential(method="fast"), ValueError, "'zig' or 'inv'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, error, message):
    rng = deviates.default_rng(0)
    rng.normal(), rng.normal(size=2), rng.uniform(dtype="f"), rng.truncated_normal()
    state = rng.bit_generator.state
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.bit_generator.state == state


@pytest.mark.parametrize(
    "call",
    [
        lambda: deviates.MultivariateNormal([0, 0], np.eye(2)).sample(1000),
        lambda: deviates.InverseTransform(ppf=np.sqrt).sample(1000),
        lambda: deviates.dask.normal(0, 1, 1000),
        lambda: deviates.cuda.standard_normal(1000),
    ],
)
def test_a_size_in_the_place_of_rng_is_not_taken_for_a_seed(call):
    with pytest.raises(TypeError, match="would be a seed, and there is no size"):
        call()


def test_a_scale_of_negative_zero_is_zero():
    assert deviates.default_rng(0).normal(2, -0.0) == 2


@pytest.mark.parametrize(
    "kind",
    [
        np.float32,
        np.float16,
        np.int64,
        np.uint8,
        np.array,
        np.ma.array,
        partial(np.array, dtype=">f4"),
    ],
)
@pytest.mark.parametrize("size", [None, 3])
def test_a_number_of_any_type_gives_the_same_values(kind, size):
    expected = deviates.default_rng(0).normal(2.0, 3.0, size)
    values = deviates.default_rng(0).normal(kind(2), kind(3), size)
    assert type(values) is type(expected)
    assert np.array_equal(values, expected)


def test_float32_takes_infinite_parameters():
    assert deviates.default_rng(0).exponential([0, INF], dtype="f").tolist() == [0, INF]


@pytest.mark.parametrize("size", [1000, 100_000])
def test_rounding_to_float16_raises_no_floating_point_error(size):
    with np.errstate(all="raise"):
        x = deviates.default_rng(0).normal([0, 1e6], 1e-6, (size, 2), dtype="float16")
    assert np.all(abs(x[:, 0]) < 1e-5)
    assert np.all(x[:, 1] == INF)


def test_scalars_that_stand_for_dtypes_do_not_share_a_kernel():
    """They are equal as keys, and a float64 kernel would write past a float32 result."""
    for scalar in np.float64(1), np.float32(1):
        expected = deviates.default_rng(0).random(99, type(scalar))
        assert np.array_equal(deviates.default_rng(0).random(99, scalar), expected)


def test_out_may_be_a_proxy_for_an_array():
    out = np.zeros(2)
    deviates.default_rng(0).normal([1, 2], out=weakref.proxy(out))
    assert np.array_equal(out, deviates.default_rng(0).normal([1, 2]))


def test_out_may_be_a_subclass_or_unaligned(tmp_path):
    expected = deviates.default_rng(0).standard_normal(300)
    mapped = np.memmap(tmp_path / "z", float, "w+", shape=300)
    for out in mapped, np.zeros(2401, np.uint8)[1:].view(float):
        assert deviates.default_rng(0).standard_normal(out=out) is out
        assert np.array_equal(out, expected)


@pytest.mark.parametrize("dtype", ["float64", "float16", "complex64"])
def test_working_memory_is_small_beside_the_result(dtype):
    rng, out = deviates.default_rng(0, threads=2), np.empty((2000, 3000), dtype).T
    loc, scale = np.ones(out.shape, np.float32), np.ones((3000, 1), int)
    for traced in False, True:  # The first round compiles.
        if traced:
            tracemalloc.start()
        rng.normal(loc, scale, out=out)
        rng.normal(0, loc, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6


def test_scipy_and_pandas_draw_from_our_stream():
    ours = deviates.default_rng(0).standard_normal(5)
    assert np.array_equal(stats.norm.rvs(size=5, random_state=deviates.default_rng(0)), ours)
    assert np.array_equal(stats.Normal().sample(5, rng=deviates.default_rng(0)), ours)
    for use in [
        lambda rng: stats.qmc.Sobol(2, rng=rng).random(4),
        lambda rng: stats.bootstrap([ours], np.mean, n_resamples=50, rng=rng).standard_error,
        lambda rng: pd.Series(range(99)).sample(9, random_state=rng),
    ]:
        first, again, other = (use(deviates.default_rng(seed)) for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)
