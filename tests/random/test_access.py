"""A value depends on the seed and its position alone."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, mutually_broadcastable_shapes

import deviates
from tests import golden

DTYPES = ["float64", "float32"]
NORMAL_DTYPES = [*DTYPES, "float16", "complex128", "complex64"]
positions = st.integers(0, 300) | st.integers(2**32 - 300, 2**32) | st.integers(0, 2**62)


def at(position, **options):
    rng = deviates.default_rng(11, **options)
    rng.position = position
    return rng


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", golden.CASES)
@settings(max_examples=15)
@given(start=positions, cuts=st.lists(st.integers(0, 40) | st.integers(0, 4200), max_size=3))
def test_any_split_of_a_draw_gives_the_same_values(name, dtype, start, cuts):
    method, law, parameters = golden.CASES[name]

    def draw(rng, index, size):
        given = {key: p[index] if np.ndim(p) else p for key, p in parameters.items()}
        return getattr(rng, law)(size=size, dtype=dtype, **given)

    whole, rng = draw(at(start, method=method), slice(4200), 4200), at(start, method=method)
    done = 0
    for cut in [*sorted(cuts), 4200]:
        assert np.array_equal(draw(rng, slice(done, cut), cut - done), whole[done:cut])
        done = cut
    assert rng.position == start + 4200
    rng.position = start
    assert [draw(rng, i, None) for i in range(50)] == whole[:50].tolist()


@settings(max_examples=20)
@given(
    positions,
    st.integers(100_000, 700_000),
    st.integers(2, 5),
    st.sampled_from(["box-muller", "polar"]),
    st.sampled_from(NORMAL_DTYPES),
)
def test_threads_change_no_value(start, count, threads, method, dtype):
    one, many = (at(start, method=method, threads=n) for n in (1, threads))
    assert np.array_equal(one.standard_normal(count, dtype), many.standard_normal(count, dtype))
    assert one.position == many.position


@given(
    array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)
    | st.sampled_from([(70_001,), (3, 40_000), (300, 2, 301)]),
    st.sampled_from(NORMAL_DTYPES),
    st.data(),
)
def test_out_of_any_strides_fills_in_c_order_and_nothing_beside_it(shape, dtype, data):
    steps = [data.draw(st.sampled_from([1, -1, 2])) for _ in shape]
    order = data.draw(st.permutations(range(len(shape))))
    room = np.zeros([shape[axis] * abs(steps[axis]) for axis in order], dtype)
    out = room.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]
    assert at(3, threads=2).standard_normal(out=out) is out
    assert np.array_equal(out, at(3).standard_normal(shape, dtype))
    assert np.count_nonzero(room) == np.count_nonzero(out)


@pytest.mark.parametrize("method", ["box-muller", "polar"])
@given(start=st.integers(0, 300), count=st.integers(0, 300))
def test_ragged_ends_write_nothing_outside_out(method, start, count):
    room = np.zeros(count + 600)
    at(start, method=method).standard_normal(out=room[300 : 300 + count])
    assert np.array_equal(np.flatnonzero(room), np.arange(300, 300 + count))


@given(
    mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=4),
    st.sampled_from([(), (2,), (9000,)]),
    st.sampled_from(DTYPES),
    st.sampled_from([np.float64, np.float32, np.int16]),
)
def test_normal_is_loc_plus_scale_times_standard_normal(shapes, leading, dtype, parameter_type):
    source = np.random.default_rng(0)
    loc, scale = (source.uniform(1, 9, s).astype(parameter_type) for s in shapes.input_shapes)
    size = leading + shapes.result_shape
    expected = loc.astype(dtype) + scale.astype(dtype) * at(5).standard_normal(size, dtype)
    assert np.array_equal(at(5).normal(loc, scale, size, dtype=dtype), expected)
    assert np.array_equal(at(5).normal(loc, scale, out=np.empty(size, dtype)), expected)
    if not leading:
        assert np.array_equal(at(5).normal(loc, scale, dtype=dtype), expected)


@pytest.mark.parametrize("count", [10, 200_000])
@pytest.mark.parametrize("view", [np.asarray, np.flip])
def test_a_parameter_may_share_memory_with_out(count, view):
    x = np.arange(float(count))
    expected = at(0).normal(view(x).copy(), 2)
    assert np.array_equal(at(0, threads=2).normal(view(x), 2, out=x), expected)


def test_float16_is_rounded_from_float32_and_keeps_its_tails():
    z = at(0).standard_normal(10**6, "float16")
    assert np.array_equal(z, at(0).standard_normal(10**6, "float32").astype("float16"))
    assert abs(np.count_nonzero(abs(z) > 3.5) - 465) < 5 * 465**0.5


@pytest.mark.parametrize("loc", [0.0, 2.0**-14, 2.0**-24, 1 + 2.0**-11, 65520.0, np.inf, np.nan])
def test_float16_is_rounded_as_numpy_rounds_at_ties_and_limits(loc):
    for sign, spread in itertools.product([1, -1], [0, 1e-7, 0.3]):
        scale = spread * (loc if 0 < loc < np.inf else 1e-6)
        with np.errstate(all="ignore"):
            expected = at(0).normal(sign * loc, scale, 999, dtype="float32").astype("float16")
        values = at(0).normal(sign * loc, scale, 999, dtype="float16")
        np.testing.assert_array_equal(values, expected)


@given(st.sampled_from(NORMAL_DTYPES), st.sampled_from([0, 0.0, 3]), st.integers(1, 40))
def test_a_repeated_call_takes_a_quicker_way_to_the_same_values(dtype, loc, count):
    expected = at(5).normal(np.full(count, loc), 2, dtype=dtype)
    for _ in range(2):
        rng, table = at(5), np.zeros((count, 2), dtype)
        assert np.array_equal(at(5).normal(loc, 2, count, dtype=dtype), expected)
        assert at(5).normal(loc, 2, dtype=dtype) == expected[0]
        rng.normal(loc, 2, out=table[:, 1])
        assert np.array_equal(table, np.c_[np.zeros(count), expected])
        assert rng.position == 5 + count * (2 if "complex" in dtype else 1)


@pytest.mark.parametrize(("dtype", "part"), [("complex128", "float64"), ("complex64", "float32")])
def test_each_complex_part_takes_a_position_and_half_the_variance(dtype, part):
    rng = at(1)
    z = rng.standard_normal(9, dtype)
    assert rng.position == 19
    assert np.array_equal(z.view(part), at(1).normal(0, np.sqrt(0.5), 18, dtype=part))
    loc, scale = np.arange(9) * (1 + 2j), np.arange(9)
    np.testing.assert_allclose(at(1).normal(loc, scale, dtype=dtype), loc + scale * z, rtol=1e-5)
    np.testing.assert_allclose(at(1).normal(3, 2, 9, dtype=dtype), 3 + 2 * z, rtol=1e-5)
    assert at(1).standard_normal(dtype=dtype) == z[0]
