"""Every real solution of one equation, each with the conditions under which it holds."""

import math
from typing import Any, NamedTuple

import sympy as sp
from sympy.simplify.fu import TR8

from deviates.symbolic._algebra import factored, powers, tidy
from deviates.symbolic._errors import UnsolvedError
from deviates.symbolic._implicit import monotone_inverses, numeric_roots
from deviates.symbolic._ranges import Ranges, enclose, periods

_SQUARINGS = 3


class Root(NamedTuple):
    """A solution, valid where each of `conditions` is positive."""

    value: sp.Expr
    conditions: tuple[sp.Expr, ...] = ()


def solve(
    expr: sp.Expr, target: sp.Expr, x: sp.Symbol, ranges: Ranges, *, implicit: bool = True
) -> list[Root]:
    """Solve `expr = target` for `x`. Without `implicit`, only formulas will do."""
    return _Solver(x, ranges, implicit, []).solve(expr, target, _SQUARINGS)


def zeros(expr: sp.Expr, x: sp.Symbol, ranges: Ranges) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """Return the zeros of `expr` in `x`, and what was divided by on the way to them.

    Where a divisor vanishes, `expr` can change sign for all x at once, as exp(ax) - 1 does.
    """
    solver = _Solver(x, ranges, True, [])
    roots = (tidy(root.value) for root in solver.solve(expr, sp.S.Zero, _SQUARINGS))
    return [root for root in roots if not root.has(sp.I, sp.zoo, sp.nan)], solver.divisors


class _Solver(NamedTuple):
    x: sp.Symbol
    ranges: Ranges
    implicit: bool
    divisors: list[sp.Expr]

    def solve(self, expr: sp.Expr, target: sp.Expr, squarings: int) -> list[Root]:
        if not expr.has(self.x) or target.has(sp.I, sp.zoo, sp.nan) or target.is_infinite:
            return []
        if expr == self.x:
            return [Root(target)]
        if expr.is_Add or expr.is_Mul:
            constant, rest = expr.as_independent(self.x, as_Add=expr.is_Add)
            if rest != expr:
                self.divisors.extend([constant] if expr.is_Mul else [])
                moved = target - constant if expr.is_Add else target / constant
                return self.solve(rest, moved, squarings)
        if expr.is_Pow and not expr.base.has(self.x):
            self.divisors.append(expr.base - 1)
        is_chain = sum(argument.has(self.x) for argument in expr.args) == 1 or expr.func is sp.atan2
        if is_chain and (undone := _undo(expr, target, self.x, self.ranges)):
            return self.through(*undone, squarings)
        try:
            if is_chain:
                raise UnsolvedError(f"cannot invert {expr.func}")
            return self.rearranged(expr, target, squarings)
        except UnsolvedError:
            if not self.implicit or expr.free_symbols != {self.x}:
                raise
        span = enclose(self.x, self.ranges)
        if target.is_number:
            return [Root(root) for root in numeric_roots(expr - target, self.x, span)]
        return [
            Root(inverse(target), between(target, *inverse.domain_ends))
            for inverse in monotone_inverses(expr, self.x, span)
        ]

    def through(self, inner: sp.Expr, values: list[Root], squarings: int) -> list[Root]:
        """Solve `inner = value` for each value. Conditions that mention x are settled too."""
        return [
            Root(root.value, (*root.conditions, *(c.subs(self.x, root.value) for c in conditions)))
            for value, conditions in values
            if not any(condition.is_negative for condition in conditions)
            for root in self.solve(inner, value, squarings)
        ]

    def rearranged(self, expr: sp.Expr, target: sp.Expr, squarings: int) -> list[Root]:
        """Solve an equation in which x occurs more than once."""
        x = self.x
        merged = _merge(expr, x)
        if merged.count(x) > 1 and expr.has(sp.sin, sp.cos):
            merged = TR8(sp.expand_mul(expr))  # Products of waves become sums.
        if merged.count(x) < expr.count(x):
            return self.solve(merged, target, squarings)
        factors = [b for b, p in powers(factored(expr - target)) if b.has(x) and not p.is_negative]
        if len(factors) != 1:
            return [root for f in factors for root in self.solve(f, sp.S.Zero, squarings)]
        (equation,) = factors
        if equation.count(x) == 1:
            return self.solve(equation, sp.S.Zero, squarings)

        numerator = sp.numer(sp.together(sp.expand(equation, log=False)))
        kernels = [kernel for kernel in sp.Poly(numerator).gens if kernel.has(x)]
        if len(kernels) == 1:
            polynomial = sp.Poly(numerator, kernels[0])
            step = math.gcd(*(power for (power,) in polynomial.monoms()))
            if polynomial.degree() <= 2 * step and kernels[0] != expr:
                self.divisors.append(polynomial.LC())
                values = _quadratic(*(polynomial.nth(k * step) for k in (2, 1, 0)))
                return self.through(kernels[0] ** step, values, squarings)
        for radical in kernels if squarings else ():
            if radical.is_Pow and radical.exp == sp.S.Half:
                root = sp.Dummy()
                linear = numerator.xreplace({radical: root})
                a, b = linear.coeff(root, 1), linear.coeff(root, 0)
                if a != 0 and sp.expand(linear - a * root - b) == 0:
                    squared = sp.expand(a**2 * radical.base - b**2)
                    return self.through(squared, [Root(sp.S.Zero, (-a * b,))], squarings - 1)
        raise UnsolvedError(f"cannot solve {expr} = {target} for {x}")


def _merge(expr: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Gather logarithms, exponentials, like powers, or a sine and a cosine, into one."""
    if expr.is_Mul:
        pairs = powers(expr)
        power = pairs[0][1]
        if not power.is_Integer and all((p / power).is_Integer for _, p in pairs):
            inner = factored(sp.Mul(*(base ** (p / power) for base, p in pairs)))
            return inner**power
        return tidy(expr)
    for sine in expr.atoms(sp.sin):
        (angle,) = sine.args
        a, b = expr.coeff(sp.cos(angle)), expr.coeff(sine)
        if not (a.has(x) or b.has(x)) and sp.expand(expr - a * sp.cos(angle) - b * sine) == 0:
            return sp.sqrt(a**2 + b**2) * sp.cos(angle - sp.atan2(b, a), evaluate=False)
    return expr


def _quadratic(a: sp.Expr, b: sp.Expr, c: sp.Expr) -> list[Root]:
    if a == 0:
        return [Root(factored(-c / b))]
    discriminant = factored(b**2 - 4 * a * c)
    return [
        Root((-b + sign * sp.sqrt(discriminant)) / (2 * a), (discriminant,)) for sign in (1, -1)
    ]


def between(t: sp.Expr, low: Any, high: Any) -> tuple[sp.Expr, ...]:
    """Return conditions that are all positive just where low < t < high."""
    return tuple(gap for gap in (t - low, high - t) if not gap.has(sp.oo))


# One-to-one functions: the inverse, and the range.
_INVERSES = {
    sp.exp: (sp.log, 0, sp.oo),
    sp.log: (sp.exp, -sp.oo, sp.oo),
    sp.asin: (sp.sin, -sp.pi / 2, sp.pi / 2),
    sp.acos: (sp.cos, 0, sp.pi),
    sp.atan: (sp.tan, -sp.pi / 2, sp.pi / 2),
    sp.sinh: (sp.asinh, -sp.oo, sp.oo),
    sp.asinh: (sp.sinh, -sp.oo, sp.oo),
    sp.acosh: (sp.cosh, 0, sp.oo),
    sp.tanh: (sp.atanh, -1, 1),
    sp.atanh: (sp.tanh, -sp.oo, sp.oo),
    sp.erf: (sp.erfinv, -1, 1),
    sp.erfinv: (sp.erf, -sp.oo, sp.oo),
    sp.erfc: (sp.erfcinv, 0, 2),
    sp.erfcinv: (sp.erfc, -sp.oo, sp.oo),
}


def _undo(
    f: sp.Expr, t: sp.Expr, x: sp.Symbol, ranges: Ranges
) -> tuple[sp.Expr, list[Root]] | None:
    """Return the inner part of `f` that holds x, and its values where `f` equals `t`, if known."""
    inner = f.args[0]
    if f.is_Pow and not inner.has(x):
        return f.exp, [Root(sp.log(t) / sp.log(inner), (t,))]
    if f.is_Pow:
        if f.exp == -1:
            return inner, [Root(1 / t)]
        if t == 0:
            return inner, [] if f.exp.is_negative else [Root(t)]
        values = [Root(t ** (1 / f.exp), (t,))]
        if f.exp.is_Integer:
            size = t if f.exp.is_even else -t
            values.append(Root(-(size ** (1 / f.exp)), (size,)))
        return inner, values
    if f.func in _INVERSES:
        inverse, low, high = _INVERSES[f.func]
        return inner, [Root(inverse(t), between(t, low, high))]
    if hasattr(f, "inverts"):
        return inner, [Root(f.inverts(t), between(t, *f.stretch))]
    if f.func is sp.Abs:
        return inner, [Root(t, (t,)), Root(-t, (t,))]
    if f.func is sp.cosh:
        return inner, [Root(sign * sp.acosh(t), (t - 1,)) for sign in (1, -1)]
    if f.func is sp.atan2:
        rise, run = f.args
        ahead = run * sp.cos(t) + rise * sp.sin(t)
        conditions = (ahead, *between(t, -sp.pi, sp.pi))
        return rise * sp.cos(t) - run * sp.sin(t), [Root(sp.S.Zero, conditions)]
    if f.func in (sp.tan, sp.cot):
        angle = sp.atan(t) if f.func is sp.tan else sp.pi / 2 - sp.atan(t)
        return inner, turned([Root(angle)], inner, sp.pi, ranges)
    if f.func in (sp.sin, sp.cos):
        if t.is_comparable and abs(t) > 1:
            return inner, []
        angles = (sp.acos(t), -sp.acos(t)) if f.func is sp.cos else (sp.asin(t), sp.pi - sp.asin(t))
        return inner, turned([Root(a, between(t, -1, 1)) for a in angles], inner, 2 * sp.pi, ranges)
    return None


def turned(angles: list[Root], inner: sp.Expr, period: sp.Expr, ranges: Ranges) -> list[Root]:
    """Add to each angle every multiple of `period` that `inner` can reach."""
    low, high = enclose(inner, ranges)
    roots = [
        Root(angle + k * period, conditions)
        for k in sorted(periods(inner, period, ranges), key=abs)
        for angle, conditions in angles
    ]
    reach = (enclose(root.value, {}) for root in roots)
    return [root for root, (a, b) in zip(roots, reach, strict=True) if b > low and a < high]
