"""A fault planted in the derivation must end in an error, never in a density."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats as known
from sympy import stats

from deviates.symbolic import DerivationError, _marginal, _regimes, _route, transform

u, v, k = sp.symbols("u v k")
X, Y = (stats.Normal(name, 0, 1) for name in "XY")


def spoil(monkeypatch, change):
    """Alter each finished formula, given as a function of its symbols in order of name."""
    monkeypatch.setattr(_regimes, "polished", lambda f: change(f, *sorted(f.free_symbols, key=str)))


def test_a_lost_branch_fails_on_mass(monkeypatch):
    invert = _route.invert
    monkeypatch.setattr(_route, "invert", lambda *problem: invert(*problem)[:1])
    with pytest.raises(DerivationError, match=r"its mass came to 0\.5"):
        transform({u: X**2})


def test_a_slightly_wrong_constant_fails_on_mass(monkeypatch):
    spoil(monkeypatch, lambda f, u: f * sp.Rational(10001, 10000))
    with pytest.raises(DerivationError, match=r"its mass came to 1\.0001"):
        transform({u: 2 * X})


@pytest.mark.parametrize(
    ("outputs", "change"),
    [
        ({u: X + Y}, lambda f, u: f.subs(u, u - sp.Rational(1, 10))),
        ({u: X + Y}, lambda f, u: f.subs(u, u * sp.Rational(11, 10)) * sp.Rational(11, 10)),
        ({u: X + Y, v: X}, lambda f, u, v: f.subs(v, -v)),  # Both marginals stay right.
        ({u: X + k}, lambda f, k, u: f.subs(k, -k)),
    ],
)
def test_a_wrong_density_of_unit_mass_fails_on_samples(monkeypatch, outputs, change):
    spoil(monkeypatch, change)
    with pytest.raises(DerivationError, match="away from samples"):
        transform(outputs)


def test_a_wrong_closed_form_gives_way_to_quadrature(monkeypatch):
    for method in ("from_table", "_searched"):
        monkeypatch.setattr(_marginal, method, lambda *_: sp.S.Half)
    d = transform({u: X + Y})
    assert not d.closed_form
    assert d(1) == pytest.approx(known.norm.pdf(1, 0, np.sqrt(2)))


def test_the_samples_follow_the_law_of_the_map():
    (samples,) = transform({u: k * stats.Gamma("G", 3, 1e-9)}).check_samples(k=2)
    assert known.kstest(samples, known.gamma(3, 0, 2e-9).cdf).pvalue > 1e-6
    assert known.kstest(samples, known.gamma(3, 0, 2.1e-9).cdf).pvalue < 1e-6
