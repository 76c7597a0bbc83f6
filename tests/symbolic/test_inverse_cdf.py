import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import stats as known
from sympy import stats

from deviates.symbolic import DerivationError, inverse_cdf

u, mu = sp.symbols("u mu")
a, b = sp.symbols("a b", positive=True)
VALUES = {mu: -1, a: 2, b: 3}


def test_the_exponential_comes_as_in_a_textbook():
    rate = sp.Symbol("lambda")
    assert inverse_cdf(stats.Exponential("X", rate)) == -sp.log(1 - u) / rate


@pytest.mark.parametrize(
    ("variable", "law"),
    [
        (stats.Normal("X", mu, a), known.norm(-1, 2)),
        (stats.Uniform("X", mu, a), known.uniform(-1, 3)),
        (stats.Cauchy("X", mu, a), known.cauchy(-1, 2)),
        (stats.Laplace("X", mu, a), known.laplace(-1, 2)),
        (stats.Logistic("X", mu, a), known.logistic(-1, 2)),
        (stats.Gumbel("X", a, mu), known.gumbel_r(-1, 2)),
        (stats.Weibull("X", a, b), known.weibull_min(3, 0, 2)),
        (stats.Pareto("X", a, b), known.pareto(3, 0, 2)),
        (stats.LogLogistic("X", a, b), known.fisk(3, 0, 2)),
        (stats.Triangular("X", 0, 4, 1), known.triang(0.25, 0, 4)),
        (stats.Arcsin("X", 0, 1), known.arcsine()),
        (stats.Normal("X", 1000, 0.01), known.norm(1000, 0.01)),
        (abs(stats.Normal("X", 0, 1)), known.halfnorm()),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", ""),
)
def test_it_matches_scipys_quantiles(variable, law):
    levels = np.array([0.001, 0.2, 0.6, 0.999])
    formula = inverse_cdf(variable).subs(VALUES)
    found = [float(formula.subs(u, level).rewrite(sp.erfinv)) for level in levels]
    assert_allclose(found, law.ppf(levels), rtol=1e-9)


def test_the_uniform_can_have_another_name():
    assert inverse_cdf(stats.Uniform("X", 0, u), "p") == u * sp.Symbol("p")
    with pytest.raises(ValueError, match="pass another name"):
        inverse_cdf(stats.Uniform("X", 0, u))


def test_no_closed_form_is_an_error_that_points_to_numerical_inversion():
    with pytest.raises(DerivationError, match="InverseTransform"):
        inverse_cdf(stats.Gamma("X", 2, 1))
