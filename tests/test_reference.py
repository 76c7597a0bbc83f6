"""Every law against the plain-integer and mpmath statement of the stream."""

import mpmath as mp
import numpy as np
import pytest

import deviates
from tests.reference import Stream

COUNT = 150
# The reference's law and its parameters, the generator's method and law, and the error in ulp.
CASES = [
    ("random", {}, None, "random", 0),
    ("box_muller", {}, None, "standard_normal", 4),
    ("polar", {}, "polar", "standard_normal", 4),
    ("ziggurat", {}, "ziggurat", "standard_normal", 4),
    ("inverse", {}, "inverse", "standard_normal", 6),
    ("exponential", {}, None, "standard_exponential", 2),
    ("rayleigh", {}, None, "rayleigh", 2),
    ("lognormal", {}, None, "lognormal", 12),
    *(("gamma", {"shape": a}, None, "standard_gamma", 200) for a in (0.2, 1, 2.5, 1e7, 1e20)),
    ("chisquare", {"df": 3}, None, "chisquare", 200),
    *(("t", {"df": df}, None, "standard_t", 40) for df in (0.5, 5, 1e12)),
    *(
        ("truncated", {"low": low, "high": high}, None, "truncated_normal", 200)
        for low, high in [(-1, 2), (0.1, 0.9), (3, np.inf), (-1e6 - 1, -1e6), (1, 1 + 2**-10)]
    ),
]


@pytest.fixture(autouse=True)
def _high_precision():
    with mp.workdps(50):
        yield


def assert_matches(values, exact, ulp):
    np.testing.assert_allclose(
        values, np.array(exact, values.dtype), rtol=ulp * np.finfo(values.dtype).eps, atol=0
    )


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(("name", "parameters", "method", "law", "ulp"), CASES, ids=str)
def test_values_follow_the_description(name, parameters, method, law, ulp, dtype):
    rng, exact = (
        deviates.default_rng(7, method=method),
        getattr(Stream(7, dtype == "float32"), name),
    )
    for start, count in (0, COUNT), (2**34 - 9, 20), (2**63 - 6, 5):
        rng.position = start
        values = getattr(rng, law)(size=count, dtype=dtype, **parameters)
        assert_matches(values, [exact(start + i, **parameters) for i in range(count)], ulp)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("method", ["box-muller", "ziggurat", "inverse"])
def test_the_largest_of_a_million_values_follow_the_description(method, dtype):
    values = deviates.default_rng(7, method=method).standard_normal(10**6, dtype)
    positions = np.argsort(abs(values))[-30:]
    exact = getattr(Stream(7, dtype == "float32"), method.replace("-", "_"))
    assert_matches(values[positions], [exact(int(p)) for p in positions], 6)


def test_a_long_run_of_ziggurat_values_follows_the_description_through_its_wedges():
    exact = Stream(7, False).ziggurat
    values = deviates.default_rng(7, method="ziggurat").standard_normal(5000)
    assert_matches(values, [exact(p) for p in range(values.size)], 4)
