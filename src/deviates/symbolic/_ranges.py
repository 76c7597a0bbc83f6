"""Interval arithmetic: enough to count the turns of an angle, or the steps of a floor."""

import math

import numpy as np
import sympy as sp

from deviates.symbolic._errors import UnsolvedError
from deviates.symbolic._numeric import evaluate

Range = tuple[float, float]
Ranges = dict[sp.Symbol, Range]

MOST_PERIODS = 24
_LINE = (-math.inf, math.inf)
_BOUNDED = {
    sp.sin: (-1.0, 1.0),
    sp.cos: (-1.0, 1.0),
    sp.asin: (-math.pi / 2, math.pi / 2),
    sp.acos: (0.0, math.pi),
    sp.atan2: (-math.pi, math.pi),
}
_RISING = {sp.exp: np.exp, sp.atan: np.arctan, sp.tanh: np.tanh, sp.floor: np.floor}


def enclose(expr: sp.Expr, ranges: Ranges) -> Range:
    """Return an interval that holds every value of `expr`."""
    if expr.is_number:
        return (float(evaluate(expr, {})),) * 2
    if expr.is_Symbol:
        return ranges.get(expr, (0.0, math.inf) if expr.is_positive else _LINE)
    if expr.func in _BOUNDED:
        return _BOUNDED[expr.func]
    if hasattr(expr, "stretch"):
        return float(expr.stretch[0]), float(expr.stretch[1])
    if not all(isinstance(argument, sp.Expr) for argument in expr.args):
        return _LINE
    parts = [enclose(argument, ranges) for argument in expr.args]
    lows, highs = zip(*parts, strict=True)
    low, high = parts[0]
    if expr.is_Add:
        return sum(lows), sum(highs)
    if isinstance(expr, sp.Max | sp.Min):
        return min(lows), max(highs)
    if expr.is_Mul:
        for other in parts[1:]:
            corners = [a * b if a and b else 0.0 for a in (low, high) for b in other]
            low, high = min(corners), max(corners)
        return low, high
    if isinstance(expr, sp.Abs):
        return 0.0, max(-low, high)
    if expr.func in _RISING:
        return float(_RISING[expr.func](low)), float(_RISING[expr.func](high))
    if isinstance(expr, sp.log) and low > 0:
        return math.log(low), math.log(high)
    if expr.is_Pow and expr.exp.is_number and (expr.exp > 0 or low > 0):
        values = np.power([low, high, min(max(low, 0.0), high)], float(expr.exp))
        return float(np.nanmin([*values, math.inf])), float(np.nanmax([*values, -math.inf]))
    return _LINE


def periods(expr: sp.Expr, period: sp.Expr, ranges: Ranges) -> range:
    """Return the values of floor(expr / period), and one more at each end."""
    low, high = enclose(expr / period, ranges)
    if not high - low <= MOST_PERIODS:
        raise UnsolvedError(
            f"{expr} can run through more than {MOST_PERIODS} periods of {period}; "
            "give its variables and parameters bounded, numeric ranges"
        )
    return range(math.floor(low) - 1, math.floor(high) + 2)
