import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deviates.transforms import box_muller, inverse_box_muller, polar


@given(st.floats(0, 1, exclude_min=True), st.floats(0, 1, allow_subnormal=False))
def test_box_muller_is_the_textbook_map(u1, u2):
    with mp.workdps(30):
        radius, half_turns = mp.sqrt(-2 * mp.log(u1)), 2 * mp.mpf(u2)
        expected = float(radius * mp.cospi(half_turns)), float(radius * mp.sinpi(half_turns))
    assert_allclose(box_muller(u1, u2), expected, rtol=1e-15, atol=1e-320)


def test_quarter_turns_land_on_the_axes():
    z1, z2 = box_muller(np.exp(-0.5), [0, 0.25, 0.5, 0.75, 1])
    assert_allclose([z1, z2], [[1, 0, -1, 0, 1], [0, 1, 0, -1, 0]], rtol=1e-15)


@pytest.mark.parametrize(("dtype", "radius"), [(np.float64, 8.65), (np.float32, 5.89)])
def test_a_uniform_of_zero_gives_the_documented_radius(dtype, radius):
    z1, z2 = box_muller(np.zeros(3, dtype), 0.0)
    assert z1.dtype == z2.dtype == dtype
    assert_allclose(z1, radius, atol=0.005)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-14), (np.float32, 1e-6)])
def test_the_inverse_undoes_it_in_every_quadrant_and_layout(dtype, tolerance):
    u = np.random.default_rng(0).random((2, 30, 40), dtype)
    back = inverse_box_muller(*box_muller(u[0].T, u[1, :, ::-1].T))
    assert back[0].dtype == back[1].dtype == dtype
    assert_allclose(back, [u[0].T, u[1, :, ::-1].T], atol=tolerance, rtol=0)


def test_the_inverse_at_the_edges():
    u1, u2 = inverse_box_muller([1, 1, -1, 0, 1e200, np.nan], [-1e-20, -0.0, -0.0, 0, 0, 0])
    assert_allclose(u1, [*[np.exp(-0.5)] * 3, 1, 0, np.nan])
    assert_array_equal(u2, [0, 0, 0.5, 0, 0, np.nan])
    assert np.isnan(inverse_box_muller([0, np.inf, np.nan], [np.nan, np.nan, np.inf])).all()


@given(st.floats(allow_nan=False), st.floats(allow_nan=False))
def test_the_inverse_has_the_angle_of_any_point(z1, z2):
    # Adding 0 drops the sign of a zero, which arctan2 would heed.
    expected = np.arctan2(z2 + 0.0, z1 + 0.0) / (2 * np.pi) % 1 % 1
    for u2 in (inverse_box_muller(z1, z2)[1], inverse_box_muller([z1] * 40, z2)[1]):
        assert np.all((u2 >= 0) & (u2 < 1))
        gap = np.abs(u2 - expected)
        assert np.all(np.minimum(gap, 1 - gap) <= 1e-15 * (expected if z2 > 0 else 1) + 1e-320)


def test_the_angle_is_within_three_ulp():
    z1, z2 = np.random.default_rng(0).standard_normal((2, 3000))
    with mp.workdps(30):
        exact = [mp.atan2(y, x) / (2 * mp.pi) % 1 for x, y in zip(z1, z2, strict=True)]
        u2 = inverse_box_muller(z1, z2)[1]
        assert max(abs(u - e) / np.spacing(u) for u, e in zip(u2, exact, strict=True)) < 3


@pytest.mark.parametrize("function", [box_muller, inverse_box_muller, polar])
def test_two_floats_give_what_arrays_of_them_give(function):
    for x, y in np.random.default_rng(0).random((20, 2)).tolist():
        assert_array_equal(np.ravel(function(x, y)), np.ravel(function([x], [y])))
    assert type(function(0.3, 0.4)[0]) is type(function(0, 1)[0])


def test_polar_keeps_the_accepted_pairs_in_c_order():
    v1, v2 = np.random.default_rng(0).uniform(-1, 1, (2, 50, 41)).transpose(0, 2, 1)
    s = v1**2 + v2**2
    factor = np.sqrt(-2 * np.log(s[s < 1]) / s[s < 1])
    assert_allclose(polar(v1, v2), [v1[s < 1] * factor, v2[s < 1] * factor], rtol=1e-11)


def test_polar_rejects_the_origin_and_the_circle_but_not_what_is_near_them():
    z1, z2 = polar([0, 1, 0, 3e-200, 5e-324], [0, 0, -1, -4e-200, 0])
    radii = 2 * np.sqrt(-np.log([5e-200, 5e-324]))
    assert_allclose([z1, z2], [radii * [0.6, 1], radii * [-0.8, 0]], rtol=1e-15)


def test_both_give_normals_and_one_uniform_used_twice_does_not():
    u1, u2 = np.random.default_rng(0).random((2, 50_000))
    for z in (*box_muller(u1, u2), *polar(2 * u1 - 1, 2 * u2 - 1)):
        assert stats.kstest(z, "norm").pvalue > 1e-6
    assert stats.kstest(box_muller(u1, u1)[0], "norm").pvalue < 1e-6


@pytest.mark.parametrize("function", [box_muller, inverse_box_muller, polar])
def test_empty_arrays_and_integers(function):
    assert [z.size for z in function(np.empty((0, 3)), 0.5)] == [0, 0]
    assert all(z.dtype == np.float64 for z in function(np.int8([1, 0]), True))


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (box_muller, ([0.5, -1e-300], 0.5), ValueError, r"u1 must lie in \[0, 1\], got -1e-300"),
        (box_muller, (0.5, np.arange(99) / 97), ValueError, r"u2 must lie in \[0, 1\], got 1.01"),
        (box_muller, (np.nan, 0.5), ValueError, "u1 must lie in .* got nan"),
        (polar, (0, [0.5, -2]), ValueError, r"v2 must lie in \[-1, 1\], got -2"),
        (polar, (np.zeros(2), np.zeros(3)), ValueError, "broadcast"),
        (box_muller, ("0.5", 0.5), TypeError, "u1 must be a real number"),
        (inverse_box_muller, (0, [1j]), TypeError, "z2 must be a real number.*complex"),
        (polar, (np.ma.array([0.5], mask=True), 0), ValueError, "v1 must lie in .* got nan"),
    ],
)
def test_bad_arguments(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)
