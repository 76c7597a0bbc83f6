import matplotlib.pyplot as plt
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deviates.plots import density
from deviates.symbolic import derive


def test_the_curve_and_the_histogram_agree_even_with_heavy_tails():
    figure = density(derive("x, y ~ normal", "u = k x/y"), k=2)
    plt.close(figure)
    (ax,), law = figure.axes, stats.cauchy(0, 2)
    x, curve = ax.lines[0].get_data()
    heights, edges, _ = ax.patches[0].get_data()
    assert_allclose(curve, law.pdf(x))
    assert_allclose(heights, law.pdf((edges[1:] + edges[:-1]) / 2), atol=0.008)
    assert 10 < x[-1] < 30


@pytest.mark.parametrize(
    ("outputs", "labels"),
    [("u = x + y; v = x - y", ["u", "v", "u", ""]), ("u = x; v = x y; w = z", ["u", "v", "w"])],
)
def test_each_output_gets_a_panel_and_a_pair_gets_its_joint_density(outputs, labels):
    figure = density(derive("x, y, z ~ uniform", outputs))
    plt.close(figure)
    assert [ax.get_xlabel() for ax in figure.axes] == labels
