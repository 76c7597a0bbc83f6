"""Derived densities against SciPy's distributions and published formulas."""

import pickle

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import integrate, special
from scipy import stats as known
from sympy import Max, Min, acos, atan2, cos, exp, log, pi, sin, sqrt, stats, tan

from deviates.symbolic import transform

u, v, w, x, y, z = sp.symbols("u v w x y z")
a, b = sp.symbols("a b", positive=True)
mu, rho = sp.symbols("mu rho", real=True)
U, V, W = (stats.Uniform(name, 0, 1) for name in "UVW")
X, Y, Z = (stats.Normal(name, 0, 1) for name in "XYZ")
P, Q, R = (stats.Exponential(name, 1) for name in "PQR")
G, H = stats.Gamma("G", a, 1), stats.Gamma("H", b, 1)
RADIUS = sqrt(-2 * log(U))
TWO_NORMALS = exp(-(u**2 + v**2) / 2) / (2 * pi)
LEVELS = [1e-6, 0.01, 0.2, 0.45, 0.7, 0.99, 1 - 1e-6]

LAWS = {
    "half of Box-Muller": (RADIUS * cos(2 * pi * V), known.norm()),
    "radius": (RADIUS, known.rayleigh()),
    "cosine": (cos(2 * pi * U), known.arcsine(-1, 2)),
    "chord": (abs(sin(pi * (U - V))) ** 2, known.arcsine()),
    "ratio of normals": (X / Y, known.cauchy()),
    "tangent": (tan(pi * (U - 0.5)), known.cauchy()),
    "sum of Cauchys": (stats.Cauchy("A", 0, 1) + stats.Cauchy("B", 1, 2), known.cauchy(1, 3)),
    "exponential of a normal": (exp(X), known.lognorm(1)),
    "size": (abs(X), known.halfnorm()),
    "square": (X**2, known.chi2(1)),
    "inverse square": (1 / X**2, known.levy()),
    "speed": (sqrt(X**2 + Y**2 + Z**2), known.maxwell()),
    "Rice": (sqrt((X + 2) ** 2 + Y**2), known.rice(2)),
    "Rice, off both axes": (
        sqrt(stats.Normal("A", 3, 1) ** 2 + stats.Normal("B", 4, 1) ** 2),
        known.rice(5),
    ),
    "cosine with a phase": (3 * cos(2 * pi * U) + 4 * sin(2 * pi * U), known.arcsine(-5, 10)),
    "root beside its variable": ((X + sqrt(X**2 + 4)) ** 2 / 4, known.fatiguelife(1)),
    "Student": (X / sqrt(stats.ChiSquared("C", 5) / 5), known.t(5)),
    "Fisher": (5 * stats.ChiSquared("C", 3) / (3 * stats.ChiSquared("D", 5)), known.f(3, 5)),
    "Archimedes": (Z / sqrt(X**2 + Y**2 + Z**2), known.uniform(-1, 2)),
    "normal plus exponential": (X + P, known.exponnorm(1)),
    "larger of two normals": (Max(X, Y), known.skewnorm(1)),
    "normal CDF": ((1 + sp.erf(X / sqrt(2))) / 2, known.uniform()),
    "difference of exponentials": (P - Q, known.laplace()),
    "variance mixture": (sqrt(2 * P) * X, known.laplace()),
    "three exponentials": (P + Q + R, known.gamma(3)),
    "fractional part": (sp.frac(P), known.truncexpon(1)),
    "gamma times uniform": (stats.Gamma("A", 2, 1) * U, known.expon()),
    "difference of Gumbels": (stats.Gumbel("A", 1, 0) - stats.Gumbel("B", 1, 0), known.logistic()),
    "twenty turns": (sin(40 * pi * U), known.arcsine(-1, 2)),
    "three uniforms": (U + V + W, known.irwinhall(3)),
    "range": (Max(U, V, W) - Min(U, V, W), known.beta(2, 2)),
    "sum modulo 1": (sp.Mod(U + V, 1), known.uniform()),
    "logit": (log(U / (1 - U)), known.logistic()),
    "double logarithm": (-log(-log(U)), known.gumbel_r()),
    "parabola": (4 * U * (1 - U), known.beta(1, 0.5)),
    "product of betas": (stats.Beta("A", 2, 3) * stats.Beta("B", 5, 1), known.beta(2, 4)),
    "Irwin-Hall input": (2 * stats.UniformSum("A", 3), known.irwinhall(3, scale=2)),
    "Kumaraswamy input": (stats.Kumaraswamy("A", 2, 3) ** 2, known.beta(1, 3)),
    "strong poles": (stats.Gamma("A", 0.1, 1) + stats.Gamma("B", 0.2, 1), known.gamma(0.3)),
    "far and narrow": (1e6 + X / 10 + stats.Normal("A", 5, 0.1), known.norm(1e6 + 5, 0.02**0.5)),
    "tiny units": (stats.Exponential("A", 1e9) + 1e-9 * P, known.gamma(2, scale=1e-9)),
}

LAWS_WITH_PARAMETERS = {
    "affine": (mu + a * X, {"mu": -3, "a": 0.5}, known.norm(-3, 0.5)),
    "reflection": (mu * U, {"mu": -2}, known.uniform(-2, 2)),
    "lognormal": (exp(stats.Normal("A", mu, a)), {"mu": 1, "a": 2}, known.lognorm(2, 0, np.e)),
    "noncentral": ((X + mu) ** 2, {"mu": -1.5}, known.ncx2(1, 2.25)),
    "unknown phase": (sin(2 * pi * U + mu), {"mu": 0.7}, known.arcsine(-1, 2)),
    "Weibull": (a * P ** (1 / b), {"a": 2, "b": 0.7}, known.weibull_min(0.7, 0, 2)),
    "Pareto": (U ** (-1 / a), {"a": 3}, known.pareto(3)),
    "gamma sum": (G + H, {"a": 400, "b": 2.5}, known.gamma(402.5)),
    "gamma share": (G / (G + H), {"a": 0.5, "b": 7}, known.beta(0.5, 7)),
    "Student": (X / sqrt(stats.ChiSquared("C", a) / a), {"a": 11}, known.t(11)),
    "first failure": (Min(P / a, Q / b), {"a": 1, "b": 3}, known.expon(0, 0.25)),
    "equal rates": (P / a + Q / b, {"a": 2, "b": 2}, known.gamma(2, 0, 0.5)),
    "wide plus narrow": (a * U + b * V, {"a": 3, "b": 1}, known.trapezoid(0.25, 0.75, 0, 4)),
    "narrow plus wide": (a * U + b * V, {"a": 1, "b": 3}, known.trapezoid(0.25, 0.75, 0, 4)),
}


def assert_has_law(d, law, **values):
    points = law.ppf(LEVELS)
    assert d.closed_form
    assert_allclose(d(points, **values), law.pdf(points), rtol=1e-6)
    outside = [end + side * 1e-3 for end, side in zip(law.support(), (-1, 1), strict=True)]
    assert not d(outside, **values).any()


def equal(first, second):
    return sp.simplify(first - second) == 0


@pytest.mark.parametrize("name", LAWS)
def test_a_named_law_comes_in_closed_form(name):
    formula, law = LAWS[name]
    d = transform({u: formula})
    assert_has_law(d, law)
    point = law.ppf(0.3)
    assert float(d.pdf.subs(u, point)) == pytest.approx(law.pdf(point))


@pytest.mark.parametrize("name", LAWS_WITH_PARAMETERS)
def test_parameters_stay_symbols(name):
    formula, values, law = LAWS_WITH_PARAMETERS[name]
    assert_has_law(transform({u: formula}), law, **values)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        (stats.Uniform("A", 1, 2) / stats.Uniform("B", 3, 4), {0.4: 3.5, 0.2: 0, 0.7: 0}),
        (U * V, {0.3: -np.log(0.3), -0.1: 0, 1.1: 0}),
        (U + V, {1.5: 0.5, -0.7: 0}),
        (U / (U + V), {0.25: 8 / 9}),
        (X * Y, {1: 0.134016241, -30: special.k0(30) / np.pi, 0: np.inf}),
        (P / U, {1e-9: 0.5, 1: 1 - 2 / np.e, 1e30: 1e-60}),
        (U**2 - V**2, {4.5e-16: np.arccosh(4.5e-16**-0.5) / 2, 1e-30: np.arccosh(1e15) / 2}),
        (P * U, {2: special.exp1(2)}),
        (stats.Gamma("A", 1.5, 1) - stats.Gamma("B", 1.5, 1), {-1: special.k1(1) / np.pi}),
        (stats.Gamma("A", 2.5, 1) + U, {5: known.gamma.cdf(5, 2.5) - known.gamma.cdf(4, 2.5)}),
        (stats.Cauchy("A", 0, 1) + U, {0: 0.25}),
        # The terms of this one cancel as the cube of u.
        (
            stats.Logistic("A", 0, 1) + stats.Logistic("B", 0, 1),
            dict.fromkeys([-2e-16, 1e-20, 1e-40, 1e-300], 1 / 6),
        ),
        (abs(X), {1: 0.483941449}),
        (X**2, {-1: 0}),
        (X**2 + 4 * Y**2, {2: np.exp(-5 / 8) * special.i0(3 / 8) / 4}),
        (sp.cosh(X), {np.cosh(1): 2 * known.norm.pdf(1) / np.sinh(1), 0.9: 0}),
        (10 * U + sin(10 * U), {4 + np.sin(4): 0.1 / (1 + np.cos(4))}),  # Flat at pi and 3 pi.
        (2 * X + sin(X), {2 + np.sin(1): known.norm.pdf(1) / (2 + np.cos(1))}),
        (X / U, {0: 0.5 * known.norm.pdf(0), 1e-9: 0.5 * known.norm.pdf(0)}),
        (X / V, {1e-300: 0.5 * known.norm.pdf(0)}),
        (stats.Uniform("A", -1, 2) ** 2, {0.25: 2 / 3, 2.25: 1 / 9, 4.1: 0}),
        (sqrt(U**2 + V**2), {0.5: np.pi / 4, 1.2: 1.2 * (np.pi / 2 - 2 * np.arccos(1 / 1.2))}),
        (-log(stats.Beta("A", 0.2, 0.3)), {1: known.beta.pdf(1 / np.e, 0.2, 0.3) / np.e}),
        (sp.Piecewise((U, U < 0.5), (2 * U, True)), {0.2: 1, 0.7: 0, 1.5: 0.5}),
    ],
    ids=str,
)
def test_known_values(formula, values):
    d = transform({u: formula})
    assert d.closed_form
    assert_allclose(d(list(values)), list(values.values()), rtol=1e-8)


def test_box_muller():
    d = transform({u: RADIUS * cos(2 * pi * V), v: RADIUS * sin(2 * pi * V)})
    assert equal(d.pdf, TWO_NORMALS)
    assert d.support is sp.true
    assert d.independent
    assert equal(d.jacobian.det(), -2 * pi / d.inputs[0])
    assert equal(d.inverse_jacobian.det(), -TWO_NORMALS)
    assert equal(d.marginal(v).pdf, exp(-(v**2) / 2) / sqrt(2 * pi))
    assert d(0.3, -1.2) == pytest.approx(known.norm.pdf(0.3) * known.norm.pdf(-1.2), rel=1e-14)


def test_the_polar_method():
    s = x**2 + y**2
    stretch = sqrt(-2 * log(s) / s)
    d = transform({u: x * stretch, v: y * stretch}, density=1 / pi, support=s < 1)
    assert equal(d.pdf, TWO_NORMALS)
    assert d.independent


def test_the_sum_and_difference_of_normals():
    d = transform({u: X + Y, v: X - Y})
    assert equal(d.pdf, exp(-(u**2 + v**2) / 4) / (4 * pi))
    assert d.independent


def test_normals_in_polar_coordinates():
    d = transform({u: X**2 + Y**2, v: atan2(Y, X)})
    assert d.independent
    assert_has_law(d.marginal(u), known.expon(0, 2))
    assert_has_law(d.marginal(v), known.uniform(-np.pi, 2 * np.pi))


def test_normals_in_spherical_coordinates():
    r = sqrt(X**2 + Y**2 + Z**2)
    d = transform({u: r, v: acos(Z / r), w: atan2(Y, X)})
    assert d.independent
    assert d(2, 1, -3) == pytest.approx(known.maxwell.pdf(2) * np.sin(1) / (4 * np.pi))


def test_shares_of_exponentials_are_dirichlet():
    d = transform({u: P / (P + Q + R), v: Q / (P + Q + R)})
    assert list(d([0.2, 0.6, -0.1], 0.5)) == [2, 0, 0]


def test_a_correlated_pair():
    d = transform({u: X, v: rho * X + sqrt(1 - rho**2) * Y})
    expected = known.multivariate_normal([0, 0], [[1, -0.8], [-0.8, 1]]).pdf([1, -0.5])
    assert d(1, -0.5, rho=-0.8) == pytest.approx(expected)
    assert d.assumptions == (rho > -1) & (rho < 1)


CORRELATED = exp(-(x**2 - 2 * rho * x * y + y**2) / (2 - 2 * rho**2)) / (2 * pi * sqrt(1 - rho**2))


@pytest.mark.parametrize(
    ("formula", "joint", "values", "law"),
    [
        (x, {"density": 1 / pi, "support": x**2 + y**2 < 1}, {}, known.semicircular()),
        (x / y, {"density": 8 * x * y, "support": [x > 0, x < y, y < 1]}, {}, known.beta(2, 1)),
        (x * y, {"density": x + y, "support": {x: (0, 1), y: (0, 1)}}, {}, known.beta(1, 2)),
        (x / y, {"density": CORRELATED, "variables": [x, y]}, {"rho": 0.6}, known.cauchy(0.6, 0.8)),
    ],
)
def test_a_joint_density(formula, joint, values, law):
    assert_has_law(transform({u: formula}, **joint), law, **values)


def test_a_result_can_be_the_input_of_the_next_stage():
    first = transform({x: U + V + W})
    assert_has_law(
        transform({u: x + stats.Uniform("A", 0, 1)}, density=first.pdf), known.irwinhall(4)
    )


def test_without_a_closed_form_the_integral_is_kept_and_evaluated():
    d, law = transform({u: exp(X) + exp(Y)}, time_limit=0.3), known.lognorm(1)
    expected = integrate.quad(lambda t: law.pdf(t) * law.pdf(3 - t), 0, 3)[0]
    assert d.pdf.has(sp.Integral)
    assert not d.closed_form
    assert_allclose(d([3, -1]), [expected, 0], rtol=1e-8)


@pytest.mark.parametrize("name", ["ratio of normals", "three uniforms", "strong poles"])
def test_quadrature_agrees_with_the_closed_form(name):
    formula, law = LAWS[name]
    d, points = transform({u: formula}, time_limit=0), law.ppf(LEVELS)
    assert d.pdf.has(sp.Integral)
    assert_allclose(d(points), law.pdf(points), rtol=1e-5)


def test_quadrature_finds_the_product_of_two_tight_tolerances():
    d = transform({u: stats.Normal("A", 1000, 1) * stats.Normal("B", 2000, 1)}, time_limit=0)
    expected, _ = integrate.quad(
        lambda t: known.norm.pdf(t, 1000) * known.norm.pdf(2.001e6 / t, 2000) / t, 990, 1010
    )
    assert d(2.001e6) == pytest.approx(expected, rel=1e-7)


def test_quadrature_survives_heavy_tails():
    d, points = transform({u: X + stats.Cauchy("A", 0, 1)}, time_limit=0), np.array([0, 3, -1e6])
    assert_allclose(d(points), special.voigt_profile(points, 1, 1), rtol=1e-7)


def test_a_formula_that_cancels_twice_over_still_gives_its_values():
    points = np.array([-1e-6, 1e-3, 2])
    expected, _ = integrate.quad_vec(lambda t: t * np.exp(-t) * known.norm.pdf(points * t), 0, 60)
    assert_allclose(transform({u: X / P})(points), expected, rtol=1e-8)


def test_a_pickle_holds_only_the_problem():
    joint = transform({u: a * abs(X), v: Max(U, V)})
    stored = pickle.dumps(joint.marginal(u))
    assert stored.count(b"deviates") == 1
    assert_has_law(pickle.loads(stored), known.halfnorm(0, 2), a=2)
    assert pickle.loads(pickle.dumps(joint)).pdf == joint.pdf


def test_floats_stand_for_the_numbers_that_were_meant():
    d = transform({u: (-2.0 * log(U)) ** 0.5 * cos(2 * np.pi * V) * 0.1})
    assert equal(d.pdf, 10 * exp(-50 * u**2) / sqrt(2 * pi))


def test_a_map_with_no_formula_for_its_inverse():
    d = transform({u: X**3 - X})
    for point in (-2, 0.1):
        roots = np.array([root.real for root in np.roots([1, 0, -1, -point]) if not root.imag])
        expected = sum(known.norm.pdf(roots) / abs(3 * roots**2 - 1))
        assert d(point) == pytest.approx(expected)
        assert float(d.pdf.subs(u, point)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        # Far out these are log(U) and log(1 - U), whose roots run into 0 and 1.
        (log(U) / (1 + U), {-700: np.exp(-700), -750: 0, -1e300: 0}),
        (log(1 - U) / (2 - U), {-20: np.exp(-20), -750: 0}),
        (sqrt((X + 2) ** 2 + Y**2), {1.7e308: 0}),
        (1 / stats.Gumbel("A", 1, 0), {0: 0}),
    ],
    ids=str,
)
def test_a_density_is_zero_where_floats_run_out(formula, values):
    assert_allclose(transform({u: formula})(list(values)), list(values.values()), rtol=1e-6)


def test_zero_over_zero_has_its_limit_in_any_units():
    assert transform({u: a * X / U})(0, a=1e6) == pytest.approx(known.norm.pdf(0) / 2e6, rel=1e-9)


def test_an_angle_with_endless_turns():
    turns = np.arcsin(0.4) * (-1.0) ** np.arange(-9, 10) + np.pi * np.arange(-9, 10)
    assert transform({u: sin(3 * X)})(0.4) == pytest.approx(
        known.norm.pdf(turns, 0, 3).sum() / np.sqrt(1 - 0.4**2)
    )
