"""The object that `transform` returns, and what `transform` refuses."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sympy as sp
from sympy import Max, Min, log, stats

from deviates.symbolic import DerivationError, transform

u, v, w, x, y, mu, k = sp.symbols("u v w x y mu k")
U, V = (stats.Uniform(name, 0, 1) for name in "UV")
X, Y, Z = (stats.Normal(name, 0, 1) for name in "XYZ")


@pytest.fixture(scope="module")
def order():
    return transform({u: Min(U, V), v: Max(U, V)})


def test_calls_broadcast_and_scalars_give_a_float(order):
    assert order([0.1, 0.6], [[0.5], [0.9], [np.inf]]).tolist() == [[2, 0], [2, 2], [0, 0]]
    assert type(order(0.1, 0.5)) is float
    assert np.isnan(order(np.nan, 0.5))
    with pytest.raises(TypeError, match=r"a value for each of \(u, v\)"):
        order(0.5)


def test_the_support_and_pdf_are_in_the_users_symbols(order):
    inside, outside = {u: 0.2, v: 0.3}, {u: 0.3, v: 0.2}
    assert (order.support.subs(inside), order.pdf.subs(inside)) == (True, 2)
    assert (order.support.subs(outside), order.pdf.subs(outside)) == (False, 0)


def test_each_branch_of_the_inverse_is_listed(order):
    assert {tuple(branch.values()) for branch in order.branches} == {(u, v), (v, u)}
    first, second = order.inputs
    assert order.jacobian.subs({first: 0.2, second: 0.7}) == sp.eye(2)
    assert order.jacobian.subs({first: 0.7, second: 0.2}).det() == -1


def test_marginals_take_symbols_or_names(order):
    assert order.marginal(u)(0.25) == 1.5
    assert order.marginal("v")(0.25) == 0.5
    with pytest.raises(ValueError, match="must be some of"):
        order.marginal(w)


@pytest.mark.parametrize(
    ("outputs", "independent"),
    [
        ({u: U + V, v: U - V}, False),  # The formula is a product, but the support is not.
        ({u: X, v: Y + X / 10**5}, False),
        ({u: X, v: Y, w: abs(Z) * sp.sign(X * Y)}, False),  # Each pair is independent.
        ({u: X + k * Y, v: X - Y}, False),  # Only at k = 1.
        ({u: X + k * Y, v: k * X - Y}, True),
        ({u: Min(U, V) / Max(U, V), v: Max(U, V)}, True),
    ],
    ids=str,
)
def test_independence(outputs, independent):
    assert transform(outputs).independent is independent


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"mu": 0}, TypeError, r"\['k', 'mu'\] by name"),
        ({"mu": 1, "k": -1}, ValueError, "must satisfy k > 0"),
        ({"mu": np.nan, "k": 1}, ValueError, "one finite number"),
        ({"mu": 0, "k": 1}, DerivationError, "point mass"),
    ],
)
def test_parameters_with_no_density_are_refused(parameters, error, message):
    with pytest.raises(error, match=message):
        transform({u: mu * stats.Exponential("A", k)})(1.0, **parameters)


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({u: Max(X, 0)}, "point mass"),
        ({u: Max(X, -9)}, "point mass"),  # Too rare for any sample to show.
        ({u: sp.floor(3 * U)}, "point mass"),
        ({u: sp.sin(X) ** 2 + sp.cos(X) ** 2}, "point mass"),
        ({u: X + Y, v: sp.exp(X + Y)}, "degenerate"),
        ({u: Max(U, V), v: U}, "degenerate"),
        ({u: X, v: X**2}, "degenerate"),
        ({u: log(X)}, "not a real number with probability 0.5"),
        ({u: U * sp.exp(V) + V * sp.exp(U)}, "cannot solve"),
        ({u: sp.sin(1 / U)}, "more than 24 periods"),
    ],
    ids=str,
)
def test_a_map_with_no_density_to_derive_is_an_error(outputs, message):
    with pytest.raises(DerivationError, match=message):
        transform(outputs)


@pytest.mark.parametrize(
    ("outputs", "options", "error", "message"),
    [
        (X, {}, TypeError, "must be a dict"),
        ({u: "X + 1"}, {}, TypeError, "expected a SymPy expression"),
        ({u: X > 0}, {}, TypeError, "one finite, real formula"),
        ({u: sp.I * X}, {}, ValueError, "real and finite"),
        ({u: sp.zeta(2 + U)}, {}, ValueError, "zeta"),
        ({u: x}, {}, ValueError, "no random variable"),
        ({u: U + X + Y + Z}, {}, ValueError, "at most 3 inputs"),
        ({u: stats.Poisson("A", 2)}, {}, ValueError, "continuous"),
        ({u: X + stats.Normal("X", 1, 1)}, {}, ValueError, "both named X"),
        ({u: stats.Gamma("A", 10**9, 3)}, {}, ValueError, "shape parameters up to 1000"),
        ({sp.Symbol("r", positive=True): X}, {}, ValueError, "declared positive"),
        ({u: X}, {"time_limit": -1}, ValueError, "time_limit"),
        ({u: X}, {"support": x > 0}, ValueError, "pass density too"),
        ({u: x}, {"density": 1, "support": sp.Interval(0, 1)}, TypeError, "inequalities"),
        ({u: x}, {"density": x, "support": {x: (0, 1)}}, DerivationError, "got mass 0.5"),
        ({u: x}, {"density": 4 * x - 1, "support": {x: (0, 1)}}, DerivationError, "positive"),
    ],
)
def test_a_malformed_problem_is_explained(outputs, options, error, message):
    with pytest.raises(error, match=message):
        transform(outputs, **options)


def test_a_handmade_variable_on_a_half_line():
    lifetime = stats.ContinuousRV(x, x * sp.exp(-x), sp.Interval(0, sp.oo))
    assert transform({u: 2 * lifetime})(2) == pytest.approx(np.exp(-1) / 2)


def test_it_works_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(transform, {u: U + V}).result()(0.5) == 0.5
