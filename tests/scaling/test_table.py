"""What every rescaling promises about its input."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from deviates.scaling import Gaussianizer, gaussianize, normalize, standardize

DATA = np.array([[3.0, -1.0], [-4.0, 0.5], [1.0, 0.5], [2.5, 4.0]])


def fit_then_transform(data):
    return Gaussianizer().fit(data).transform(data)


@pytest.fixture(params=[normalize, standardize, gaussianize, fit_then_transform])
def rescale(request):
    return request.param


@pytest.mark.parametrize("unit", [1e-9, 1e9, 1e-300, 2.0**-1070, 4e307])
def test_units_do_not_matter(rescale, unit):
    assert_allclose(rescale(DATA * unit), rescale(DATA), atol=1e-15)


@pytest.mark.parametrize("missing", [np.nan, -np.nan])
def test_nan_stays_in_its_own_cell(rescale, missing):
    result = rescale(np.vstack([[missing, missing], DATA]))
    assert np.isnan(result[0]).all()
    assert_allclose(result[1:], rescale(DATA), atol=1e-15)


@pytest.mark.parametrize("value", [0.0, 0.1, -1e300])
def test_a_constant_column_gives_zeros_and_an_empty_one_stays_empty(rescale, value):
    result = rescale([[value, np.nan]] * 7 + [[np.nan, np.nan]])
    assert_array_equal(result, [[0, np.nan]] * 7 + [[np.nan, np.nan]])


@pytest.mark.parametrize("function", [normalize, standardize, gaussianize])
@pytest.mark.parametrize("shape", [(0,), (0, 2), (2, 0)])
def test_no_data_gives_no_data(function, shape):
    assert function(np.empty(shape)).shape == shape


def test_the_input_is_left_alone(rescale):
    for data in (DATA.copy(), np.asfortranarray(DATA), pd.DataFrame(DATA)):
        rescale(data)
        assert_array_equal(data, DATA)


def test_only_float32_stays_single(rescale):
    assert rescale(DATA.astype("f4")).dtype == np.float32
    assert rescale(DATA.astype("i1")).dtype == np.float64
    assert_allclose(rescale(DATA.astype("f4")), rescale(DATA), atol=1e-6)


def test_frames_and_series_keep_their_labels(rescale):
    frame = pd.DataFrame(DATA, index=list("wxyy"), columns=["mass", "mass"])
    expected = pd.DataFrame(rescale(DATA), frame.index, frame.columns)
    pd.testing.assert_frame_equal(rescale(frame), expected)
    pd.testing.assert_series_equal(rescale(frame.iloc[:, 0]), expected.iloc[:, 0])


def test_each_way_to_mark_a_missing_number(rescale):
    expected = rescale([1, np.nan, 0, 1])
    frame = pd.DataFrame(
        {
            "int": pd.array([1, None, 0, 1], "Int64"),
            "bool": pd.array([True, None, False, True], "boolean"),
            "object": [Decimal(1), pd.NA, 0, 1.0],
        }
    )
    assert_array_equal(rescale(frame).T, [expected] * 3)
    assert_array_equal(rescale([1, None, 0, 1]), expected)
    masked = rescale(np.ma.masked_invalid([1, np.inf, 0, 1]))
    assert_array_equal(masked.filled(9), np.nan_to_num(expected, nan=9))


@pytest.mark.parametrize(
    "column",
    [["1", "2"], [1, "n/a"], pd.to_datetime(["2020", "2021"]), pd.Categorical([1, 2]), [1j, 2]],
)
def test_a_non_numeric_column_is_named(rescale, column):
    with pytest.raises(ValueError, match="column 'city' is not numeric"):
        rescale(pd.DataFrame({"age": [30, 40], "city": column}))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, "a"], [2, "b"]], "column 1 is not numeric: it has the value 'a'"),
        ([[1, 2], [3, -np.inf]], "column 1 has the infinite value -inf at position 1"),
        (pd.DataFrame({"a": [1, 2], "b": [np.inf, 2]}), "column 'b' has the infinite value"),
        (pd.Series([np.inf], name="speed"), "column 'speed' has the infinite value"),
        (np.array([1j]), "the data is not numeric"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (3.0, r"float of shape \(\)"),
    ],
)
def test_bad_data_is_explained(rescale, data, message):
    with pytest.raises(ValueError, match=message):
        rescale(data)


def test_the_array_of_a_nullable_frame_keeps_its_missing_values():
    cells = pd.DataFrame({"a": [1, None, 3], "b": [0.5, 1, 1.5]}).convert_dtypes().to_numpy()
    np.testing.assert_array_equal(normalize(cells), [[0, 0], [np.nan, 0.5], [1, 1]])
