"""Fold an input onto one period where the outputs cannot tell its periods apart."""

from dataclasses import replace

import sympy as sp

from deviates.symbolic._algebra import factored, tidy
from deviates.symbolic._problem import Law, Problem
from deviates.symbolic._ranges import MOST_PERIODS

_PERIODS = {sp.sin: 2 * sp.pi, sp.cos: 2 * sp.pi, sp.tan: sp.pi, sp.cot: sp.pi, sp.floor: sp.S.One}


def fold(problem: Problem) -> Problem:
    """Return a problem with the same answer, in which the inverse has few branches."""
    for law in problem.laws:
        if len(law.variables) == 1:
            problem = _fold(problem, law)
    return problem


def _fold(problem: Problem, law: Law) -> Problem:
    (x,) = law.variables
    outputs = sp.Tuple(*problem.outputs.values())
    waves = [f for f in outputs.atoms(*_PERIODS) if f.has(x)]
    slopes = [f.args[0].diff(x) for f in waves]
    if not waves or any(slope.has(*problem.inputs) for slope in slopes):
        return problem
    lengths = [_PERIODS[f.func] / abs(slope) for f, slope in zip(waves, slopes, strict=True)]
    period = max(
        lengths, key=lambda length: float(sp.N(length / lengths[0], subs=_ones(length, lengths[0])))
    )
    shifted = outputs.xreplace({x: x + period})
    if any(sp.expand(a - b) != 0 for a, b in zip(shifted, outputs, strict=True)):
        return problem
    relations = [r for r in sp.And.make_args(law.support) if r.is_Relational]
    if len(relations) < len(sp.And.make_args(law.support)) and law.support is not sp.true:
        return problem
    low = next((r.lts for r in relations if r.gts == x), -sp.oo)
    high = next((r.gts for r in relations if r.lts == x), sp.oo)
    turns = factored((high - low) / period)

    if turns.is_Integer and not law.density.xreplace({x: (low + high) / 2}).has(sp.nan):
        level = law.density.xreplace(dict.fromkeys(relations, True)).replace(sp.Piecewise, _first)
        if level.has(x):
            return problem
        # A uniform angle stays uniform when a phase is added to it.
        phase = waves[0].args[0].xreplace({x: 0}) / slopes[0]
        if not phase.has(*problem.inputs) and phase.free_symbols:
            moved = {u: e.xreplace({x: x - phase}) for u, e in problem.outputs.items()}
            problem = replace(problem, outputs={u: _spread(e) for u, e in moved.items()})
        elif turns <= MOST_PERIODS // 4:
            return problem
        start, density = sp.S.Zero, level * turns
    elif high == sp.oo:
        start = sp.S.Zero if low == -sp.oo else low
        k = sp.Dummy("k", integer=True)
        ratio = tidy(law.density.xreplace({x: x + period}) / law.density)
        if low != -sp.oo and not ratio.has(x):
            density = law.density / (1 - ratio)
        else:
            first = -sp.oo if low == -sp.oo else 0
            density = sp.Sum(law.density.xreplace({x: x + k * period}), (k, first, sp.oo))
    else:
        return problem
    folded = Law((x,), density, (x > start) & (x < start + period))
    return replace(problem, laws=tuple(folded if other is law else other for other in problem.laws))


def _ones(*exprs: sp.Expr) -> dict[sp.Symbol, int]:
    return dict.fromkeys(sp.Tuple(*exprs).free_symbols, 1)


def _first(*pairs: sp.Tuple) -> sp.Expr:
    """Return the value of a Piecewise that is constant where it is not zero, else itself."""
    values = {value for value, _ in pairs if value != 0}
    return values.pop() if len(pairs) == 2 and len(values) == 1 else sp.Piecewise(*pairs)


def _spread(expr: sp.Expr) -> sp.Expr:
    return expr.replace(lambda f: f.func in _PERIODS, lambda f: f.func(sp.expand(f.args[0])))
