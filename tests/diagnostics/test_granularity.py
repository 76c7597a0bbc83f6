import io

import numpy as np
import pytest

import deviates
from deviates.diagnostics import check, read_text


def normals(n, dtype="float64"):
    return deviates.default_rng(11).standard_normal(n, dtype)


def printed(values, form):
    return np.array([float(form % x) for x in values])


def test_float32_values_are_too_coarse_for_float64_only():
    z = normals(300_000, "float32")
    assert check(z).failures == []
    assert check(z.astype(np.float64)).failures == ["repeats"]


def test_float16_values_are_too_coarse_for_float32():
    assert "repeats" in check(normals(10_000, "float16").astype(np.float32)).failures


def test_a_stretch_that_comes_again_much_later_is_found():
    z = normals(8_000_000)
    z[-2000:] = z[3_000_000:3_002_000]
    assert check(z).failures == ["repeats"]


def test_a_few_values_repeated_without_end_are_found():
    assert "repeats" in check(np.resize(normals(3), 5_000_000)).failures


def test_one_zero_is_too_many_in_float64_but_not_in_float32():
    z = normals(100_000)
    z[7] = 0
    assert check(z).failures == ["zeros"]
    z = z.astype(np.float32)
    assert check(z).failures == []
    z[:5] = -0.0
    assert check(z).failures == ["zeros"]


@pytest.mark.parametrize(
    ("dtype", "form"),
    [
        *[("float64", form) for form in ("%.1f", "%.6f", "%.2g", "%.15g", "%.18e")],
        *[("float32", form) for form in ("%s", "%.9g", "%.12f", "%.18e")],
        *[("float16", form) for form in ("%s", "%.5g")],
    ],
)
def test_rounding_to_the_digits_of_a_text_is_no_fault(dtype, form):
    assert check(printed(normals(200_000, dtype), form), rounded=True).failures == []


@pytest.mark.parametrize(("n", "runs"), [(10, 150), (100, 50), (20_000, 2)])
@pytest.mark.parametrize(
    ("dtype", "form", "loc", "scale"),
    [
        ("float64", "%.2f", 0, 1),
        ("float64", "%.0f", 170, 8),
        ("float64", "%.1f", 10, 0.25),
        ("float64", "%.1f", 200, 1.5),  # Each value is also within rounding of a float16.
        ("float64", "%.3g", 9, 0.6),
        ("float32", "%s", 1e6, 1),
    ],
)
def test_few_digits_keep_the_false_alarm_rate(dtype, form, loc, scale, n, runs):
    for z in normals((runs, n)):
        values = printed((loc + scale * z).astype(dtype), form)
        assert check(values, loc=loc, scale=scale, rounded=True).failures == []


@pytest.mark.parametrize(
    ("form", "scale", "precision"),
    [
        ("%.0f", 1e3, "rounded to steps of 1"),
        ("%.9f", 1e-7, "rounded to steps of 1e-09"),
        ("%.2e", 1e20, "rounded to 3 significant digits"),
        ("%.11e", 1e-30, "rounded to 12 significant digits"),
    ],
)
def test_the_digits_of_a_text_are_found_in_any_units(form, scale, precision):
    values = printed(scale * normals(1000), form)
    assert check(values, scale=scale, rounded=True).precision == precision


def test_long_steps_do_not_add_up_to_a_fault():
    z = normals(4_000_000)
    assert check((0.25 * z).round(1), scale=0.25, rounded=True).failures == []
    assert check((2e6 + z).astype(np.float32), loc=2e6).failures == []


def test_a_rare_value_past_a_power_of_ten_has_as_many_decimals():
    z = normals(2_000_000)
    z[:5000] = z[:5000].clip(max=3.4)
    z[0] = 3.5  # The first values reach 10.0, and later ones 10.1 and more.
    assert check((9 + 0.28 * z).round(1), loc=9, scale=0.28, rounded=True).failures == []


@pytest.mark.parametrize(
    ("loc", "scale", "step"),
    [(1000, 100, 10), (1e4, 2000, 100), (0, 1000, 10), (170, 8, 0.5), (0, 1, 0.25), (95, 30, 5)],
)
def test_tens_halves_and_quarters_are_steps_too(loc, scale, step):
    values = np.round((loc + scale * normals(20_000)) / step) * step
    report = check(values, loc=loc, scale=scale, rounded=True)
    assert (report.precision, report.failures) == (f"rounded to steps of {step:g}", [])
    assert not check(values, loc=loc, scale=1.04 * scale, rounded=True).passed


@pytest.mark.parametrize(("loc", "scale", "step"), [(7, 0.8, 0.25), (86, 4, 0.5)])
def test_steps_are_found_though_the_largest_value_has_fewer_decimals(loc, scale, step):
    values = np.round((loc + scale * normals(5000)) / step) * step
    top = 10 ** np.ceil(np.log10(loc))
    values[values >= top] = top
    values[0] = top + 2 * step
    report = check(values, loc=loc, scale=scale, rounded=True)
    assert (report.precision, report.failures) == (f"rounded to steps of {step:g}", [])


def test_one_small_value_that_ends_in_5_does_not_make_halves():
    values = printed(normals(5000), "%.2g")
    values[0] = 2.5e-9
    report = check(values, rounded=True)
    assert (report.precision, report.failures) == ("rounded to 2 significant digits", [])


@pytest.mark.parametrize(("dtype", "decimals"), [("float32", 1), ("float32", 3), ("float16", 1)])
def test_narrow_floats_may_be_rounded_in_decimal(dtype, decimals):
    values = normals(100_000).round(decimals).astype(dtype)
    report = check(values, rounded=True)
    assert (report.precision, report.failures) == (f"rounded to steps of {10**-decimals}", [])
    assert "variance" in check(values, scale=1.03, rounded=True).failures
    assert check(normals(100_000, dtype), rounded=True).failures == []


def test_what_is_read_from_text_counts_as_rounded():
    text = "\n".join(f"{z:.2f}" for z in normals(20_000)).encode()
    assert check(read_text(io.BytesIO(text))).passed


def test_rounding_is_a_fault_unless_it_is_declared_or_the_values_are_integers():
    z = normals(100_000)
    assert "repeats" in check(z.round(4)).failures
    assert check((100 + 15 * z).round().astype(int).tolist(), loc=100, scale=15).failures == []


def test_steps_that_would_excuse_anything_are_a_fault_and_are_named():
    report = check(normals(1000).round(), rounded=True)
    assert "repeats" in report.failures
    assert "steps of 1, which is too coarse" in str(report)
    assert not check(np.full(1000, 5000, np.float16), loc=5000, scale=0.1).passed


def test_faults_show_through_rounding():
    z = normals(100_000)
    assert "variance" in check((1.03 * z).round(2), rounded=True).failures
    assert "chi-square" in check((5 * z).round() / 5, rounded=True).failures
    assert "largest |z|" in check(z.clip(-3.5, 3.5).round(1), rounded=True).failures
    assert "repeats" in check(np.resize(z[:10_000], 20_000).round(8), rounded=True).failures
