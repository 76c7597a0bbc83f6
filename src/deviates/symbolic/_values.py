"""Numbers from a derived density: its values, and whether it is a product."""

import numpy as np
import sympy as sp

from deviates.symbolic._algebra import OPAQUE, breaks, cached
from deviates.symbolic._cells import Cell
from deviates.symbolic._numeric import Point, depth, evaluate, log_density, precisely
from deviates.symbolic._quadrature import Array

_DIGITS = 400
_LARGEST_EXPONENT = 1e300
_PAIRS = 400
_QUADRATURE_PAIRS = 30


def contains(cell: Cell, point: Point) -> Array:
    """Return whether each point is in the cell or on its boundary."""
    inside = np.array(True)
    for x, low, high in cell.bounds:
        inside = inside & (evaluate(low, point) <= point[x]) & (point[x] <= evaluate(high, point))
        inside &= np.isfinite(point[x])
    return inside


def is_special(regime: Cell, values: Point) -> bool:
    """Return whether parameters are on the edge of their regime, or break one of its formulas."""
    if not values:
        return False
    known = frozenset(values)
    broken = (edge for cell in regime.value.cells for edge in _breaks(cell.value, known))
    return any(evaluate(e, values) == 0 for e in (*regime.conditions, *broken))


@cached
def _breaks(formula: sp.Expr, parameters: frozenset[sp.Symbol]) -> list[sp.Expr]:
    opened = formula.replace(sp.Integral, lambda integrand, *_: integrand)
    return [edge for edge in breaks(opened) if edge.free_symbols <= parameters]


def density_at(cells: list[Cell], points: Array, values: Point) -> Array:
    """Return the density at `points`, which has a row for each variable."""
    variables = [bound.variable for bound in cells[0].bounds]
    result = np.where(np.isnan(points).any(axis=0), np.nan, 0.0)
    open_ = np.ones(result.shape, bool)
    for cell in cells:
        here = open_ & contains(cell, {**values, **dict(zip(variables, points, strict=True))})
        if here.any():
            point = {**values, **dict(zip(variables, points[:, here], strict=True))}
            result[here] = _value(cell, point, int(here.sum()))
            open_ &= ~here
    return result


def _value(cell: Cell, point: Point, count: int) -> Array:
    formula = cell.value
    result: Array = np.exp(np.broadcast_to(log_density(formula, point), count))
    if not formula.has(*OPAQUE):
        # The direct value is exact to the last digits unless a part overflowed or cancelled.
        direct = evaluate(formula, point)
        result = np.where(abs(direct - result) <= 1e-12 * result, direct, result)
    for index in np.flatnonzero(np.isnan(result)):
        one = {symbol: np.broadcast_to(value, count)[index] for symbol, value in point.items()}
        result[index] = _limit(cell, one)
    return result


def _limit(cell: Cell, point: Point) -> float:
    """Return the value where floats fail: at 0/0, where terms cancel, or past their range."""
    formula = cell.value
    if not formula.has(*OPAQUE):
        value = float(precisely(formula, point))
        value = _approached(cell, point) if np.isnan(value) else value
        if not np.isnan(value):
            return max(value, 0.0)
    # A branch that has left the range of floats is so far out that it adds nothing.
    branches = np.array([evaluate(branch, point) for branch in sp.Add.make_args(formula)])
    return max(float(branches[np.isfinite(branches)].sum()), 0.0)


def _approached(cell: Cell, point: Point) -> float:
    """Return the limit at `point`, coming from the middle of the cell."""
    variables = {bound.variable for bound in cell.bounds}
    middle = cell.point({s: v for s, v in point.items() if s not in variables}, 0.43)
    exponents = sorted((e.args[0] for e in cell.value.atoms(sp.exp)), key=sp.count_ops)

    def beside(hair: float) -> float:
        near = {
            s: sp.Float(float(v), _DIGITS) + hair * (sp.Float(float(middle[s])) - float(v))
            for s, v in point.items()
        }
        # Innermost first: exp(exp(1e20)) would take all memory.
        sizes = (abs(exponent.xreplace(near).evalf()) for exponent in exponents)
        if not all(size.is_comparable and size < _LARGEST_EXPONENT for size in sizes):
            return np.nan
        number = cell.value.xreplace(near).evalf(_DIGITS)
        return max(float(number), 0.0) if number.is_Number else np.nan

    near, nearer = beside(1e-20), beside(1e-30)
    return np.inf if nearer > 1.01 * near else 0.0 if nearer < 0.99 * near else nearer


def factorises(cells: list[Cell], samples: Array, values: Point) -> bool:
    """Test f(a, b) f(c, d) = f(a, d) f(c, b), at samples and at a point of every cell."""
    if len(samples) == 1:
        return True
    by_quadrature = any(depth(cell.value) for cell in cells)
    variables = [bound.variable for bound in cells[0].bounds]
    inner = [cell.point(values, fraction) for cell in cells for fraction in (0.02, 0.5, 0.98)]
    corners = np.array([[point[x] for point in inner] for x in variables])
    pool = samples[:, : _QUADRATURE_PAIRS if by_quadrature else _PAIRS]
    first = np.hstack([pool, corners, corners])
    second = np.hstack(
        [np.roll(pool, 1, 1), corners[:, ::-1], np.resize(pool.T, corners.T.shape).T]
    )
    together = density_at(cells, first, values) * density_at(cells, second, values)
    for row in range(len(samples)):
        a, b = first.copy(), second.copy()
        a[row], b[row] = second[row], first[row]
        swapped = density_at(cells, a, values) * density_at(cells, b, values)
        usable = np.isfinite(together) & np.isfinite(swapped) & (together + swapped > 1e-200)
        if not np.allclose(swapped[usable], together[usable], rtol=1e-6, atol=0):
            return False
    return True
