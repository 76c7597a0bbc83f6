"""The map that turns a uniform variable into a given one."""

from typing import Any

import numpy as np
import sympy as sp

from deviates.symbolic._algebra import OPAQUE, resolve, tidy
from deviates.symbolic._cells import Cell, Piece, Trial
from deviates.symbolic._deadline import Deadline
from deviates.symbolic._density import DEFAULT_SECONDS, GRACE_SECONDS, bounded
from deviates.symbolic._errors import DerivationError, UnsolvedError
from deviates.symbolic._marginal import Effort, integrate_out
from deviates.symbolic._numeric import Point, evaluate
from deviates.symbolic._problem import read_problem
from deviates.symbolic._ranges import enclose
from deviates.symbolic._regimes import derive_regimes
from deviates.symbolic._roots import solve
from deviates.symbolic._values import contains, density_at


def inverse_cdf(variable: Any, u: Any = "u") -> sp.Expr:
    """Derive the increasing map from a uniform `u` on (0, 1) to `variable`.

    Parameters
    ----------
    variable : sympy.stats variable, or an expression in such variables
    u : symbol or str
        The symbol of the result.

    Raises
    ------
    DerivationError
        If the CDF or its inverse has no closed form, as for a gamma variable.

    Examples
    --------
    >>> from sympy import Symbol, stats
    >>> inverse_cdf(stats.Exponential("X", Symbol("lambda", positive=True)))
    -log(1 - u)/lambda
    """
    return bounded(lambda: _inverse_cdf(variable, u), DEFAULT_SECONDS + GRACE_SECONDS)


def _inverse_cdf(variable: Any, name: Any) -> sp.Expr:
    problem = read_problem({"x'": variable}, None, None, None)
    symbol = name if isinstance(name, sp.Symbol) else sp.Symbol(name)
    if symbol.name in {p.name for p in problem.parameters}:
        raise ValueError(f"u must differ from the parameters, got {symbol}; pass another name")
    u, effort = sp.Dummy("u", positive=True), Effort(Deadline(DEFAULT_SECONDS), search=True)
    cases = []
    for regime in derive_regimes(problem, effort.deadline):
        cells, trials = regime.value.cells, [regime.point({}, share) for share in (0.4, 0.1, 0.9)]
        try:
            formula = _quantile(cells, u, trials[0], effort)
        except UnsolvedError as error:
            raise DerivationError(
                f"found no closed form for the inverse CDF of {variable}; "
                "deviates.InverseTransform inverts it numerically"
            ) from error
        if not all(_is_quantile(formula, u, cells, values) for values in trials):
            raise DerivationError(
                f"the inverse CDF of {variable} failed its check; give its parameters values"
            )
        cases.append((formula, sp.And(*(c >= 0 for c in regime.conditions))))
    same = len({formula for formula, _ in cases}) == 1
    return (cases[0][0] if same else sp.Piecewise(*cases)).xreplace({**problem.public, u: symbol})


def _quantile(cells: list[Cell], u: sp.Symbol, values: Point, effort: Effort) -> sp.Expr:
    """Integrate each cell up to t, and solve CDF(t) = u there."""
    t, below, parts = sp.Symbol("t'", real=True), sp.S.Zero, []
    for cell in cells:
        ((x, _, high),) = cell.bounds
        piece = Piece(cell.value, (t - x, *cell.conditions))
        done = [part for _, part in integrate_out([piece], (t, x), Trial(values), effort)]
        if len(done) != (1 if high == sp.oo else 2) or any(p.value.has(*OPAQUE) for p in done):
            raise UnsolvedError(f"cannot integrate {cell.value}")
        formula = _inverted(done[0]._replace(value=below + done[0].value), u, values)
        below = tidy(below + done[-1].value)
        parts.append((formula, True if cell is cells[-1] else u <= below))
    return sp.Piecewise(*parts)


def _inverted(cdf: Cell, u: sp.Symbol, values: Point) -> sp.Expr:
    """Return the solution of CDF(t) = u that leads back into the cell."""
    ((t, low, high),) = cdf.bounds
    places = np.array([cdf.point(values, share)[t] for share in (0.02, 0.5, 0.98)])
    levels = evaluate(cdf.value, {**values, t: places})
    level = levels[abs(levels - 0.5).argmin()] if ((levels > 0) & (levels < 1)).any() else 0.5
    point, span = {**values, u: level}, (enclose(low, {})[0], enclose(high, {})[1])
    for root in solve(cdf.value, u, t, {t: span}, implicit=False):
        back = {**values, t: evaluate(root.value, point)}
        if contains(cdf, back) and np.isclose(evaluate(cdf.value, back), level, rtol=1e-7, atol=0):
            spread = resolve(
                root.value, lambda f: -1 if evaluate(f, point) < 0 else 1, frozenset(point)
            )
            return min(map(tidy, (spread, root.value)), key=sp.count_ops)
    raise UnsolvedError(f"cannot invert {cdf.value}")


def _is_quantile(formula: sp.Expr, u: sp.Symbol, cells: list[Cell], values: Point) -> bool:
    """Test f(Q(u)) Q'(u) = 1 across (0, 1)."""
    point = {**values, u: np.linspace(0.0123, 0.9871, 40)}
    density = density_at(cells, evaluate(formula, point)[None], values)
    return bool(np.allclose(density * evaluate(formula.diff(u), point), 1, rtol=1e-5))
