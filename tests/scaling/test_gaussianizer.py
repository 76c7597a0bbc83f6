import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from deviates.scaling import Gaussianizer, gaussianize

NORMALS = np.random.default_rng(0).standard_normal((600, 2))
SKEWED = pd.DataFrame(np.exp(3 * NORMALS), columns=["a", "b"])


@pytest.mark.parametrize("ties", ["average", "random"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_fitted_data_gets_its_gaussianize_scores_and_comes_back_exactly(ties, dtype):
    data = np.c_[SKEWED.round(1), np.ones(600)].astype(dtype)
    data[5, 0] = np.nan
    scaler = Gaussianizer(ties=ties, rng=7)
    scores = scaler.fit(data).transform(data)
    assert_array_equal(scores, gaussianize(data, ties=ties, rng=7))
    assert_array_equal(scaler.inverse_transform(scores), data)
    assert_array_equal(scaler.fit_transform(data), scores)
    assert_array_equal(scaler.transform(data), scores)


@pytest.mark.parametrize("unit", [1, 1e-310, 5e307])
def test_new_values_are_interpolated_and_stay_finite(unit):
    scaler = Gaussianizer().fit(np.array([-3, 2, 3]) * unit)
    top = stats.norm.ppf(5 / 6)
    scores = scaler.transform(np.array([-3.5, -0.5, 2.25, 3.5]) * unit)
    assert_allclose(scores, [-top, -top / 2, top / 4, top])
    assert_allclose(scaler.inverse_transform([-40, -top / 2, 40]) / unit, [-3, -0.5, 3])


def test_new_ties_are_spread_over_the_fitted_ranks():
    scaler = Gaussianizer(ties="random", rng=np.random.default_rng(1))
    scaler.fit(np.r_[np.zeros(600), 1:401])
    in_bulk = scaler.transform(np.zeros(5000))
    one_by_one = [scaler.transform([0])[0] for _ in range(300)]
    for scores in (in_bulk, one_by_one):
        assert stats.kstest(stats.norm.cdf(scores) / 0.6, "uniform").pvalue > 1e-6
        assert stats.kstest(stats.norm.cdf(scores), "uniform").pvalue < 1e-6
        assert not scaler.inverse_transform(scores).any()


def test_a_grid_search_over_a_pipeline_recovers_a_hidden_linear_model():
    pipeline = make_pipeline(Gaussianizer(rng=0), LinearRegression())
    search = GridSearchCV(pipeline, {"gaussianizer__ties": ["average", "random"]}, cv=3)
    assert search.fit(SKEWED, NORMALS @ [1, 2]).best_score_ > 0.98


def test_it_can_end_a_pipeline_and_name_its_output():
    pipeline = clone(make_pipeline(Gaussianizer()).set_output(transform="pandas"))
    assert list(pipeline.fit(NORMALS).transform(NORMALS).columns) == ["x0", "x1"]
    columns = make_column_transformer((Gaussianizer(), ["b"])).fit(SKEWED)
    assert list(columns.get_feature_names_out()) == ["gaussianizer__b"]


def test_it_follows_scikit_learns_settings_and_names_its_input():
    with config_context(transform_output="pandas"):
        assert isinstance(Gaussianizer().fit_transform(NORMALS), pd.DataFrame)
        scaler = Gaussianizer().set_output(transform="default")
        assert isinstance(scaler.fit_transform(NORMALS), np.ndarray)
    assert list(make_pipeline(Gaussianizer()).fit(SKEWED).feature_names_in_) == ["a", "b"]
    assert not hasattr(scaler, "feature_names_in_")
    assert not hasattr(Gaussianizer(), "feature_names_in_")


def test_it_transforms_a_target():
    model = TransformedTargetRegressor(LinearRegression(), transformer=Gaussianizer())
    predicted = model.fit(NORMALS, SKEWED["a"]).predict(NORMALS)
    assert np.median(abs(np.log(predicted / SKEWED["a"]))) < 0.2


def test_a_pickle_keeps_the_fit():
    scaler = pickle.loads(pickle.dumps(Gaussianizer().fit(SKEWED)))
    pd.testing.assert_frame_equal(scaler.transform(SKEWED), gaussianize(SKEWED))


def test_neither_scikit_learn_nor_pandas_is_imported():
    script = (
        "import sys, deviates; deviates.scaling.Gaussianizer().fit_transform([1, 2]);"
        "print({'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gaussianizer().transform([1]), "not fitted"),
        (lambda: Gaussianizer().fit([]), "must have values"),
        (lambda: Gaussianizer(ties="min").fit([1]), "ties must be"),
        (lambda: Gaussianizer().set_params(seed=1), "ties and rng"),
        (lambda: Gaussianizer().fit(SKEWED).transform([1, 2]), "the 2 columns"),
        (lambda: Gaussianizer().fit(SKEWED).transform(SKEWED[["b", "a"]]), "in that order"),
        (lambda: Gaussianizer().fit([[1, np.nan]]).transform([[1, 2]]), "column 1 was all NaN"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
