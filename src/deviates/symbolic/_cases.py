"""Split expressions at their kinks and jumps, into cases that are each smooth."""

from collections.abc import Iterator

import sympy as sp

from deviates.symbolic._algebra import OPAQUE
from deviates.symbolic._errors import DerivationError
from deviates.symbolic._ranges import Ranges, periods

Conditions = tuple[sp.Expr, ...]

_KINKED = (sp.Abs, sp.sign, sp.Heaviside, sp.Max, sp.Min, sp.Piecewise, sp.floor)


def standard_form(expr: sp.Expr) -> sp.Expr:
    """Rewrite rarer functions in terms of those that the solver knows."""
    for function, rewrite in {
        sp.Mod: lambda a, m: a - m * sp.floor(a / m),
        sp.frac: lambda a: a - sp.floor(a),
        sp.ceiling: lambda a: -sp.floor(-a),
        sp.sec: lambda a: 1 / sp.cos(a),
        sp.csc: lambda a: 1 / sp.sin(a),
        sp.sech: lambda a: 1 / sp.cosh(a),
        sp.coth: lambda a: 1 / sp.tanh(a),
        sp.acot: lambda a: sp.atan(1 / a),
        sp.beta: lambda a, b: sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b),
        sp.catalan: lambda n: sp.gamma(2 * n + 1) / (sp.gamma(n + 1) * sp.gamma(n + 2)),
    }.items():
        expr = expr.replace(function, rewrite)
    return expr


def smooth_cases(
    exprs: sp.Tuple, variables: tuple[sp.Symbol, ...], ranges: Ranges
) -> Iterator[tuple[sp.Tuple, Conditions]]:
    """Yield `exprs` in each case, with expressions that are all positive in just that case."""
    kink = next(_kinks(exprs, variables), None)
    if kink is None:
        yield exprs, ()
        return
    for value, conditions in _sides(kink, ranges):
        if not any(condition.is_nonpositive for condition in conditions):
            for smooth, more in smooth_cases(exprs.xreplace({kink: value}), variables, ranges):
                yield smooth, conditions + more


def _kinks(expr: sp.Basic, variables: tuple[sp.Symbol, ...]) -> Iterator[sp.Expr]:
    """Yield the innermost first."""
    if not isinstance(expr, OPAQUE):
        for argument in expr.args:
            yield from _kinks(argument, variables)
        if isinstance(expr, _KINKED) and (expr.has(*variables) or expr.func is not sp.Abs):
            yield expr


def _sides(kink: sp.Expr, ranges: Ranges) -> list[tuple[sp.Expr, Conditions]]:
    inner = kink.args[0]
    if isinstance(kink, sp.Piecewise):
        sides, unmet = [], sp.true
        for value, condition in kink.args:
            sides += [(value, case) for case in disjoint_cases(unmet & condition)]
            unmet &= ~condition
        return sides
    if isinstance(kink, sp.Max | sp.Min):
        direction = 1 if isinstance(kink, sp.Max) else -1
        return [
            (winner, tuple(direction * (winner - other) for other in kink.args if other != winner))
            for winner in kink.args
        ]
    if isinstance(kink, sp.floor):
        steps = periods(inner, sp.S.One, ranges)[1:-1]
        return [(sp.Integer(k), (inner - k, k + 1 - inner)) for k in steps]
    above, below = {sp.Abs: (inner, -inner), sp.sign: (1, -1), sp.Heaviside: (1, 0)}[kink.func]
    return [(sp.sympify(above), (inner,)), (sp.sympify(below), (-inner,))]


def disjoint_cases(condition: sp.Basic) -> list[Conditions]:
    """Split a condition into conjunctions that do not overlap, ignoring sets of no volume."""
    if condition is sp.true or condition is sp.false:
        return [()] if condition else []
    relations = sorted(condition.atoms(sp.core.relational.Relational), key=sp.default_sort_key)
    if not relations:
        raise DerivationError(f"cannot read {condition} as inequalities")
    relation = relations[0]
    if isinstance(relation, sp.Eq | sp.Ne):
        return disjoint_cases(condition.xreplace({relation: sp.S(relation.func is sp.Ne)}))
    gap = relation.gts - relation.lts
    if gap.has(sp.oo, -sp.oo):
        return disjoint_cases(condition.xreplace({relation: sp.S(gap.has(sp.oo))}))
    return [
        (side, *rest)
        for truth, side in ((sp.true, gap), (sp.false, -gap))
        for rest in disjoint_cases(condition.xreplace({relation: truth}))
    ]
