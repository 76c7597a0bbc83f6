from contextlib import suppress

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from deviates.symbolic import derive
from deviates.symbolic._formula import Reader

x, y = sp.symbols("x y", real=True)


def formula(text):
    reader = Reader(text, {"x": x, "y": y})
    value = reader.formula()
    reader.expect("")
    return value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 - x - y", 1 - x - y),
        ("x/y/2*3", 3 * x / (2 * y)),
        ("-x^2", -(x**2)),
        ("2**x^-y", 2 ** (x**-y)),
        ("2x^2 y(x + 1)", 2 * x**2 * y * (x + 1)),
        ("0.1 + 2.5e-3x + .5", sp.Rational(3, 5) + x / 400),
        ("2|x - |y||", 2 * abs(x - abs(y))),
        ("e^x + Log(x, 2) + arctan(y)", sp.exp(x) + sp.log(x, 2) + sp.atan(y)),
        (
            "√(\N{MINUS SIGN}2·ln(x))\N{MULTIPLICATION SIGN}πy²",
            sp.sqrt(-2 * sp.log(x)) * sp.pi * y**2,
        ),
        ("sqrt(-2 ln x) + √y", sp.sqrt(-2 * sp.log(x)) + sp.sqrt(y)),
        ("ln|x| + |y|", sp.log(abs(x)) + abs(y)),
        ("lambda + I + gamma", sum(sp.symbols("lambda I gamma", real=True))),
    ],
)
def test_a_formula_reads_as_mathematics(text, expected):
    assert formula(text) == expected


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*"xy029.e+-*/^()|,<'_ ½٣", "ln(", "max(", "exp("]), max_size=9))
def test_any_text_is_a_formula_in_its_own_names_or_a_value_error(tokens):
    text = "".join(tokens)
    with suppress(ValueError):
        assert all(symbol.name in text for symbol in formula(text).free_symbols)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("uniform(1, 3)", stats.uniform(1, 2)),
        ("U[1, 3]", stats.uniform(1, 2)),
        ("density(1/x^2, 1 < x < ∞)", stats.pareto(1)),
        ("density(e^-|x|/2, -inf < x < +oo)", stats.laplace()),
        ("N(1, 2)", stats.norm(1, 2)),
        ("Exp(4)", stats.expon(0, 0.25)),
        ("gamma(2, 3)", stats.gamma(2, 0, 3)),
        ("beta(2, 3)", stats.beta(2, 3)),
        ("chi(3)", stats.chi(3)),
        ("chi_square(3)", stats.chi2(3)),
        ("t(3)", stats.t(3)),
        ("F(3, 5)", stats.f(3, 5)),
        ("cauchy", stats.cauchy()),
        ("laplace(1, 2)", stats.laplace(1, 2)),
        ("logistic(1, 2)", stats.logistic(1, 2)),
        ("lognormal(0, 2)", stats.lognorm(2)),
        ("gumbel(1, 2)", stats.gumbel_r(1, 2)),
        ("rayleigh(2)", stats.rayleigh(0, 2)),
        ("maxwell(2)", stats.maxwell(0, 2)),
        ("weibull(2, 3)", stats.weibull_min(2, 0, 3)),
        ("pareto(2, 3)", stats.pareto(2, 0, 3)),
        ("triangular(0, 1, 4)", stats.triang(0.25, 0, 4)),
        ("density(2x, 0 < x ≤ 1)", stats.beta(2, 1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_distributions_take_their_parameters_in_the_documented_order(text, law):
    points = law.ppf([0.1, 0.8])
    assert_allclose(derive(f"x ~ {text}", "u = x")(points), law.pdf(points))


def test_a_later_output_can_use_an_earlier_one():
    d = derive("x, y ~ exponential", "s = x + y", "share = x/s")
    assert d(2, 0.3) == pytest.approx(2 * np.exp(-2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x ~ uniform", "expected an input"),
        ("x uniform", "expected '~' or '=' or ':='"),
        ("x ~ poisson(3); u = x", "poisson is not one of uniform, normal"),
        ("x ~ normal(1); u = x", r"write normal\(mean, std\)"),
        ("x ~ normal(0, -1); u = x", "must be positive"),
        ("x ~ U; y ~ U(0, x); u = y", "joint"),
        ("x ~ U; y ~ density(1/x, 0 < y < x); u = y", "cannot depend on other inputs"),
        ("x ~ U; x ~ N; u = x", "x is defined twice"),
        ("u = x; x ~ U", "x is used before it is defined"),
        ("x, y ~ U; u = x*Y", "y is never used, and Y is not defined"),
        ("x ~ U; r = 2x; u = r^2", "write := for"),
        ("x ~ U; u = (x", "expected '\\)', got the end"),
        ("x ~ U; u = ln x^2", "ln needs brackets"),
        ("x ~ U; u = sin x/2", "sin needs brackets"),
        ("x ~ U; u = sin 2x", "sin needs brackets"),
        ("x, y ~ U; u = x + y + xy", "xy is not defined; write x y"),
        ("x ~ U; u = x + lnx", "write ln x"),
        ("x ~ Exp(λ); u = exp(-λx)", "λx is not defined"),
        ("x ~ N(m, s^2); u = x", "standard deviation, not its square"),
        ("x ~ U(0, inf); u = x", "can only be the end of a support"),
        ("x ~ U; u = sine(x)", "sine is not a known function"),
        ("x ~ U; u = atan2(x)", "takes 2 arguments"),
        ("x ~ U; u = 1/2x", "ambiguous"),
        ("x ~ U; u = x/0", "infinite"),
        ("x ~ U; u = x.real", "expected the end, got '.'"),
        ("x ~ U; u = x + 9^9^9", "powers up to 1000"),
        ("x ~ U; u = x + exp(9^9 ln(9))", "powers up to 1000"),
        ("x ~ U; u = x + floor(exp(exp(99)))", "400 digits"),
        ("x ~ U; u = " + "(" * 400 + "x" + ")" * 400, "nest 12 deep"),
        ("x, y, z ~ U; u = (x + y + z)^1000", "2000 terms"),
        ("x ~ U; u = ((x + 1)^1000 + x)^1000", "2000 terms"),
        ("x ~ U; a := x^x^x; b := a^a^a; c := b^b^b; d := c^c^c; u = d^d", "100 operations"),
        ("x ~ U; u = x" + " + x" * 400, "1000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(ValueError, match=message):
        derive(text)
