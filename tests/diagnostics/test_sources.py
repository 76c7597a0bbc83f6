import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import deviates
from deviates.diagnostics import Histogram, check

N = 150_000


@pytest.fixture(scope="module")
def z():
    return deviates.default_rng(13).standard_normal(N)


def test_every_kind_of_source_gives_the_same_report(z):
    read_only = z.copy()
    read_only.flags.writeable = False
    for source in (
        deviates.default_rng(13),
        deviates.default_rng(13).standard_normal,
        np.asfortranarray(z.reshape(300, -1)),
        np.repeat(z, 2)[::2],
        np.append(z, 99.0),
        z.astype(">f8"),
        z.astype(np.longdouble),
        read_only,
        z.tolist(),
        pd.Series(z),
        np.ma.masked_equal(np.insert(z, 5, 99.0), 99.0),
    ):
        assert check(source, N).to_dict() == check(z).to_dict()


@settings(max_examples=25)
@given(st.lists(st.integers(0, N), max_size=6))
def test_the_report_does_not_depend_on_chunks(z, cuts):
    assert check(iter(np.split(z, sorted(cuts)))).to_dict() == check(z).to_dict()


def test_a_first_chunk_of_integers_does_not_truncate_the_rest():
    assert Histogram().add(iter([[1, 2], [2.5]])).highest == 2.5


def test_the_values_are_left_as_they_were(z):
    copy = z.copy()
    check(copy, loc=1, scale=2)
    np.testing.assert_array_equal(copy, z)


@pytest.mark.parametrize(
    ("source", "options", "error", "message"),
    [
        (np.ones(9), {}, ValueError, "there are 9 values"),
        (np.ones(0), {}, ValueError, "there are 0 values"),
        (np.ones(20), {"n": 21}, ValueError, "more than the 20 values"),
        (np.ones(20), {"dtype": "float32"}, ValueError, "is for a Generator"),
        (np.ones(20, complex), {}, TypeError, "real or imaginary"),
        (42, {}, TypeError, "array of numbers"),
        ("z.csv", {}, TypeError, "got 'z.csv'"),
        (stats.norm.rvs, {"n": 100}, ValueError, "must give 100 values, got 1"),
    ],
)
def test_bad_sources(source, options, error, message):
    with pytest.raises(error, match=message):
        check(source, **options)


@given(st.lists(st.floats(), max_size=40))
def test_histogram_counts_any_floats_as_numpy_does(values):
    x = np.array(values, float)
    finite, histogram = x[np.isfinite(x)], Histogram().add(x)
    np.testing.assert_array_equal(histogram.counts, np.histogram(finite, histogram.edges)[0])
    assert histogram.non_finite == x.size - finite.size
    assert histogram.highest == finite.max(initial=-np.inf)
