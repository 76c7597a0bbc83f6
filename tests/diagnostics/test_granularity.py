import numpy as np
import pytest

import deviates
from deviates.diagnostics import check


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
        *[("float64", form) for form in ("%.2f", "%.6f", "%.3g", "%.15g", "%.18e")],
        *[("float32", form) for form in ("%s", "%.9g", "%.12f", "%.18e")],
        ("float16", "%.5g"),
    ],
)
def test_rounding_to_the_digits_of_a_text_is_no_fault(dtype, form):
    assert check(printed(normals(200_000, dtype), form), rounded=True).failures == []


def test_rounding_is_a_fault_unless_it_is_declared_and_fine():
    z = normals(100_000)
    assert "repeats" in check(z.round(4)).failures
    assert "repeats" in check(z.round(1), rounded=True).failures
    assert check((100 * z).round(), scale=100, rounded=True).failures == []


def test_faults_show_through_rounding():
    z = normals(100_000)
    assert "variance" in check((1.03 * z).round(2), rounded=True).failures
    assert "repeats" in check(np.resize(z[:10_000], 20_000).round(8), rounded=True).failures
