"""Roots and inverses of functions of one variable that have no formula, such as x + sin(x)."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp

from deviates.symbolic._algebra import breaks, cached, recognised
from deviates.symbolic._errors import UnsolvedError
from deviates.symbolic._numeric import evaluate
from deviates.symbolic._quadrature import Array
from deviates.symbolic._ranges import Range

_MOST_ROOTS = 24
_HUGE = 1e300
_TINY = np.finfo(float).tiny
_ROOT_ERROR = 1e-14


def _bisect(rising: Callable[[Array], Array], low: Any, high: Any) -> Array:
    """Return where `rising` turns positive, to the last bit, by halving the count of floats."""

    def reorder(bits: Array) -> Array:
        return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)

    below, above = (reorder(np.array(end, float).view(np.int64)) for end in (low, high))
    for _ in range(64):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        past = rising(reorder(middle).view(float)) > 0
        below, above = np.where(past, below, middle), np.where(past, middle, above)
    return reorder(below).view(float)


@cached
def numeric_roots(expr: sp.Expr, x: sp.Symbol, span: Range) -> tuple[sp.Expr, ...]:
    """Return where `expr` changes sign inside `span`, found on a grid dense at every scale."""
    sizes = np.geomspace(1e-9, 1e12, 20_001)
    low, high = span
    even = np.linspace(max(low, min(high, 50) - 100), min(high, max(low, -50) + 100), 20_001)
    grid = np.unique(np.r_[-sizes, sizes, even])
    grid = grid[(grid >= low) & (grid <= high)]
    signs = np.sign(evaluate(expr, {x: grid}))
    grid, signs = grid[abs(signs) == 1], signs[abs(signs) == 1]
    (at,) = np.nonzero(signs[:-1] != signs[1:])
    if len(at) > _MOST_ROOTS:
        raise UnsolvedError(f"{expr} changes sign more than {_MOST_ROOTS} times")
    roots = _bisect(lambda t: signs[at + 1] * evaluate(expr, {x: t}), grid[at], grid[at + 1])
    return tuple(map(_number, roots))


def _number(value: float) -> sp.Expr:
    if abs(value) < _ROOT_ERROR:
        return sp.S.Zero
    return recognised(value, _ROOT_ERROR) or sp.Float(value, 17)


@cached
def monotone_inverses(expr: sp.Expr, x: sp.Symbol, span: Range) -> tuple[Any, ...]:
    """Return a SymPy function for the inverse of `expr` on each stretch where it is monotone."""
    turns = {root for e in (expr.diff(x), *breaks(expr)) for root in numeric_roots(e, x, span)}
    # Where the map is flat but does not turn, the density has a pole, which needs its own edge.
    with suppress(UnsolvedError):
        bends = numeric_roots(expr.diff(x, 2), x, span)
        turns |= {t for t in bends if abs(evaluate(expr.diff(x), {x: float(t)})) < _ROOT_ERROR}
    ends = [_number(end) if np.isfinite(end) else sp.sympify(end) for end in span]
    stretches = itertools.pairwise(sorted({*ends, *turns}))
    inverses = (_inverse(expr, x, *stretch, number) for number, stretch in enumerate(stretches, 1))
    return tuple(inverse for inverse in inverses if inverse is not None)


def _inverse(expr: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, number: int) -> Any:
    def limit(end: sp.Expr, side: str) -> sp.Expr:
        value = expr.subs(x, end)
        if not (end.is_finite and value.is_finite):
            value = sp.limit(expr, x, end, side)
        if isinstance(value, sp.AccumBounds | sp.Limit):
            raise UnsolvedError(f"{expr} has no limit as {x} tends to {end}")
        return value

    first, last = limit(low, "+"), limit(high, "-")
    if not (first.is_extended_real and last.is_extended_real):
        return None
    direction = 1 if last > first else -1
    start, stop = np.clip([float(low), float(high)], -_HUGE, _HUGE)

    @np.errstate(all="ignore")  # SymPy calls this too, when the user substitutes a number.
    def on_arrays(value: Array) -> Array:
        def rising(t: Array) -> Array:
            # Far out, inf - inf gives NaN; the root is then nearer to zero.
            gap = direction * (evaluate(expr, {x: t}) - value)
            return np.where(np.isnan(gap), t, gap)

        root = _bisect(rising, np.full_like(value, start), np.full_like(value, stop))
        inside = (value >= float(min(first, last))) & (value <= float(max(first, last)))
        # Where the map runs off to infinity, the root comes closer to the end than floats can.
        for end, image in ((start, first), (stop, last)):
            if image.is_infinite:
                inside &= abs(root - end) > max(2 * np.spacing(abs(end)), _TINY)
        return np.where(inside, root, np.nan)

    members = {
        "on_arrays": staticmethod(on_arrays),
        "_imp_": staticmethod(lambda value: float(on_arrays(np.array(float(value))))),
        "_eval_evalf": lambda self, _: (
            sp.Float(self._imp_(self.args[0])) if self.args[0].is_comparable else None
        ),
        "fdiff": lambda self, argindex=1: 1 / expr.diff(x).subs(x, self),
        "is_real": True,
        "inverts": sp.Lambda(x, expr),
        "stretch": (low, high),
        "domain_ends": (min(first, last), max(first, last)),
    }
    return type(f"root{number}", (sp.Function,), members)
