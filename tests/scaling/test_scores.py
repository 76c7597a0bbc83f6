import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from deviates.scaling import gaussianize, normalize

ZEROS_THEN_COUNTS = np.r_[np.zeros(60), 1:41]


def reference(column):
    ranks = stats.rankdata(column, nan_policy="omit")
    return stats.norm.ppf((ranks - 0.5) / np.count_nonzero(~np.isnan(column)))


def test_ties_share_the_score_of_their_middle_rank():
    scores = gaussianize(ZEROS_THEN_COUNTS)
    assert_allclose(scores[:60], -0.5244, atol=5e-5)
    assert scores[-1] == pytest.approx(2.5758, abs=5e-5)
    assert_array_equal(gaussianize(ZEROS_THEN_COUNTS * 1e-9), scores)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, -0.0, 1.0]), max_size=40))
def test_any_floats_get_the_scores_of_their_ranks(values):
    column = np.array([*values, 1.0])
    assert_allclose(gaussianize(column), reference(column), atol=1e-14)


@pytest.mark.parametrize("others", [[], [0.0], [-1e300, np.nan, 1e300]])
@pytest.mark.parametrize("centre", [1e9, -1.0])
def test_values_that_differ_in_their_last_bits_are_ranked_apart(centre, others):
    steps = np.random.default_rng(0).integers(0, 9000, 5000)
    column = np.r_[centre + steps * np.spacing(centre), others]
    assert_allclose(gaussianize(column), reference(column), atol=1e-12)


@pytest.mark.parametrize("shape", [(3, 12_000), (300, 120)])
def test_columns_that_are_ranked_together_do_not_mix(shape):
    rng = np.random.default_rng(2)
    data = 1e9 * rng.integers(-1, 2, shape) + 2.0**-23 * rng.integers(40, size=shape)
    data[1:][rng.random(data[1:].shape) < 0.1] = np.nan
    ranks = stats.rankdata(data, axis=0, nan_policy="omit")
    expected = stats.norm.ppf((ranks - 0.5) / (data == data).sum(axis=0))
    assert_allclose(gaussianize(data), expected, atol=1e-13)
    spread = gaussianize(data, ties="random", rng=1)
    by_score = np.take_along_axis(data, spread.argsort(axis=0), axis=0)
    assert_array_equal(by_score, np.sort(data, axis=0))


def test_reversing_the_order_negates_the_scores_exactly():
    data = np.random.default_rng(1).poisson(300, 2001)
    assert_array_equal(gaussianize(-data), -gaussianize(data))


def test_random_ties_take_each_of_their_ranks_once():
    scores = gaussianize(ZEROS_THEN_COUNTS, ties="random", rng=1)
    assert_allclose(np.sort(scores), reference(np.arange(100.0)), atol=1e-14)
    assert_array_equal(scores[60:], gaussianize(ZEROS_THEN_COUNTS)[60:])
    assert_array_equal(scores, gaussianize(ZEROS_THEN_COUNTS, ties="random", rng=1))
    assert (scores != gaussianize(ZEROS_THEN_COUNTS, ties="random", rng=2)).any()


def test_random_ties_owe_nothing_to_the_row_or_to_other_columns():
    data = np.zeros((4000, 3))
    data[0, :2] = 1
    first, second, constant = gaussianize(data, ties="random", rng=3).T
    assert stats.spearmanr(first, second).pvalue > 1e-6
    assert stats.spearmanr(first, np.arange(4000)).pvalue > 1e-6
    assert stats.spearmanr(stats.rankdata(data[:, 0], "ordinal"), np.arange(4000)).pvalue < 1e-6
    assert not constant.any()


def test_an_unknown_rule_for_ties_is_refused():
    with pytest.raises(ValueError, match='ties must be "average" or "random", got \'first\''):
        gaussianize([1, 2], ties="first")


def test_scores_are_normal_where_the_min_max_recipe_is_not():
    data = np.random.default_rng(4).random(200_000)
    x = normalize(data)
    x = x[x > 0]
    recipe = np.sqrt(-2 * np.log(x)) * np.cos(2 * np.pi * x)
    assert recipe.min() == pytest.approx(-1.2077, abs=1e-4)
    assert stats.skew(recipe) == pytest.approx(1.007, abs=0.02)
    assert stats.kstest(recipe, "norm").statistic == pytest.approx(0.139, abs=0.004)
    assert stats.kstest(gaussianize(data), "norm").statistic < 1e-5


@pytest.mark.parametrize("ties", ["average", "random"])
@pytest.mark.parametrize("decimals", [1, 6, 15])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_a_table_of_ten_columns_takes_under_twice_its_memory(container, decimals, ties):
    table = np.random.default_rng(5).lognormal(size=(50_000, 10)).round(decimals)
    data = container(table)
    gaussianize(data, ties=ties)  # Compiles.
    tracemalloc.start()
    try:
        gaussianize(data, ties=ties)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert table.nbytes < peak < 2 * table.nbytes
