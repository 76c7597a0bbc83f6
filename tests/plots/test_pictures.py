import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

import deviates
from deviates import plots
from deviates.diagnostics import LCG, Histogram, check


@pytest.fixture(autouse=True)
def _no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn(ax, label):
    (artist,) = (a for a in ax.get_children() if str(a.get_label()).startswith(label))
    return artist


def test_histograms_are_densities_that_keep_to_their_bands():
    axes = plots.histograms(rng=1).axes[:5]
    assert [ax.get_title() for ax in axes] == [f"n = {n:,}" for n in (10, 50, 100, 1000, 10_000)]
    inside = []
    for ax in axes:
        bars, band = (drawn(ax, label).get_data() for label in ("histogram", "95%"))
        assert bars.values @ np.diff(bars.edges) == pytest.approx(1, abs=2e-3)
        inside += [*((band.baseline <= bars.values) & (bars.values <= band.values))]
    assert 0.9 < np.mean(inside) < 1
    x, estimate = drawn(axes[0], "kernel").get_data()
    z = deviates.default_rng(1).standard_normal(10)
    exact = stats.norm.pdf(x[:, None], z, 1.06 * 10**-0.2).mean(axis=1)
    np.testing.assert_allclose(estimate, exact, atol=1e-3)


def test_the_binomial_stays_away_while_box_muller_converges():
    ax = plots.binomial(rng=1).axes[1]
    assert drawn(ax, "its floor").get_ydata()[0] == pytest.approx(0.0398, abs=1e-4)
    assert drawn(ax, "binomial").get_ydata()[-1] == pytest.approx(0.04, abs=1e-3)
    assert drawn(ax, "Box-Muller").get_ydata()[-1] < 1e-3


def test_the_transform_sends_lines_of_u1_to_circles():
    circle = plots.transform(4).axes[1].lines[1]
    np.testing.assert_allclose(np.hypot(*circle.get_data()), np.sqrt(2 * np.log(2)))


@pytest.mark.parametrize("n", [2000, 200_000])
def test_ellipses_are_those_of_the_covariance(n):
    points = np.random.default_rng(1).multivariate_normal([5, -1e3], [[4, -1.4], [-1.4, 1]], n)
    ax = plots.gaussian2d(points).axes[0]
    inverse, mean = np.linalg.inv(np.cov(points.T)), points.mean(axis=0)

    def squared_distance(x):
        return np.einsum("ni,ij,nj->n", x - mean, inverse, x - mean)

    ellipse = drawn(ax, "2$")
    np.testing.assert_allclose(squared_distance(ellipse.get_xydata()), 4)
    assert f"holds {np.mean(squared_distance(points) <= 4):.1%}" in ellipse.get_label()
    assert len(ax.images) == (n > 20_000)


def test_neave_shows_tails_that_are_cut_beside_whole_ones():
    spiral, philox = (ax.lines[0].get_xydata() for ax in plots.neave(rng=1).axes)
    assert abs(spiral[:, 1]).max() < 3.6
    assert abs(philox[:, 1]).max() > 4
    assert len(spiral) == pytest.approx(len(philox), rel=0.05)


def test_qq_gives_the_sorted_values_in_their_own_units():
    x = deviates.default_rng(1).normal(100, 5, 200)
    quantiles, values = drawn(plots.qq(x, loc=100, scale=5).axes[0], "values").get_data()
    np.testing.assert_allclose(values, np.sort(x), atol=5 / 1024)
    np.testing.assert_allclose(quantiles, stats.norm.ppf((np.arange(200) + 0.5) / 200))


def test_tails_give_the_share_beyond_each_point():
    z = LCG.neave().standard_normal(100_000)
    ax = plots.tails(z).axes[0]
    for label, side in (("upper", z), ("lower", -z)):
        assert np.interp(3, *drawn(ax, label).get_data()) == pytest.approx(np.mean(side > 3))
    assert ax.get_yscale() == "log"


@pytest.mark.parametrize("draw", [plots.histogram, plots.qq, plots.tails])
def test_a_large_sample_is_drawn_small_on_the_given_axes(draw):
    figure, ax = plt.subplots()
    assert draw(deviates.default_rng(1), 3e6, ax=ax) is figure
    assert sum(len(line.get_xdata()) for line in ax.lines) < 12_000
    assert ax.get_title() == "3,000,000 values"


@pytest.mark.parametrize("values", [[0.5], [1e300, -1e300, 0.0], [50.0] * 20])
def test_odd_samples_can_be_drawn(values):
    figure = plots.summary(values)
    figure.draw_without_rendering()
    assert figure.get_suptitle().startswith(f"{len(values)} values")


def test_the_title_gives_the_verdict_and_what_is_not_shown():
    z = np.r_[deviates.default_rng(1).standard_normal(98), np.nan, 11]
    title = plots.summary(check(z)).get_suptitle()
    assert title.startswith("100 values, 1 not finite, 1 beyond 10 sigma: failed")
    assert plots.summary(check(z[:10])).get_suptitle().startswith("10 values: passed (17 skipped")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.qq([np.nan]), "no finite values"),
        (lambda: plots.tails(Histogram().add([1.0]), 5), "already binned"),
        (lambda: plots.qq(Histogram().add([1.0]), scale=5), "already binned"),
        (lambda: plots.histograms([]), "sizes is empty"),
        (lambda: plots.binomial(10**7), "at most"),
        (lambda: plots.transform(1), "cells"),
        (lambda: plots.gaussian2d(np.ones((2, 50))), r"shape \(n, 2\)"),
        (lambda: plots.gaussian2d(np.ones((50, 2))), "must vary"),
    ],
)
def test_bad_input_opens_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not plt.get_fignums()
