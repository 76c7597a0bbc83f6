"""Every branch of the inverse of a smooth map, by elimination."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from deviates.symbolic._algebra import factored, tidy
from deviates.symbolic._errors import UnsolvedError
from deviates.symbolic._ranges import Ranges
from deviates.symbolic._roots import Root, solve, turned

Equation = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class System:
    """Equations still to solve, and the inputs in terms of the unknowns that are left."""

    equations: tuple[Equation, ...]
    unknowns: tuple[sp.Symbol, ...]
    inputs: tuple[sp.Expr, ...]
    conditions: tuple[sp.Expr, ...] = ()

    def substitute(self, values: dict[sp.Symbol, sp.Expr]) -> "System":
        return System(
            tuple((tidy(left.xreplace(values)), right) for left, right in self.equations),
            tuple(unknown for unknown in self.unknowns if unknown not in values),
            tuple(value.xreplace(values) for value in self.inputs),
            tuple(condition.xreplace(values) for condition in self.conditions),
        )

    def exchange(
        self, old: tuple[Equation, ...], new: tuple[Equation, ...], *conditions: sp.Expr
    ) -> "System":
        kept = tuple(equation for equation in self.equations if equation not in old)
        return replace(self, equations=new + kept, conditions=self.conditions + conditions)


def invert(
    outputs: dict[sp.Symbol, sp.Expr], inputs: tuple[sp.Symbol, ...], ranges: Ranges
) -> list[System]:
    """Return solved systems: one for each branch, valid where its conditions are positive."""
    system = System(tuple((expr, symbol) for symbol, expr in outputs.items()), inputs, inputs)
    try:
        return _solved(system, ranges, implicit=False)
    except UnsolvedError:
        return _solved(system, ranges, implicit=True)


def radial_pairs(
    exprs: list[sp.Expr], symbols: tuple[sp.Symbol, ...]
) -> list[tuple[sp.Symbol, sp.Symbol]]:
    """Return the pairs (x, y) for which x^2 + y^2 is part of a sum in `exprs`."""
    sums = {total for expr in exprs for total in expr.atoms(sp.Add)}
    return [
        (x, y)
        for x, y in itertools.combinations(symbols, 2)
        if any(total.coeff(x**2) == total.coeff(y**2) != 0 for total in sums)
    ]


def _solved(system: System, ranges: Ranges, *, implicit: bool) -> list[System]:
    if any(c.is_nonpositive or c.has(sp.I, sp.nan, sp.zoo) for c in system.conditions):
        return []
    if not system.equations:
        return [system]
    system = replace(
        system, equations=tuple(_isolate(e, system.unknowns) for e in system.equations)
    )
    failures: list[UnsolvedError] = []
    for step in _steps(system, ranges, implicit, failures):
        try:
            return [done for branch in step for done in _solved(branch, ranges, implicit=implicit)]
        except UnsolvedError as error:
            failures.append(error)
    raise failures[0] if failures else UnsolvedError("the equations do not fix the inputs")


def _isolate(equation: Equation, unknowns: tuple[sp.Symbol, ...]) -> Equation:
    """Move known terms and factors to the right."""
    left, right = equation
    term, left = left.as_independent(*unknowns, as_Add=True)
    factor, left = left.as_independent(*unknowns, as_Add=False)
    if left.is_Add and left.as_independent(*unknowns)[0] != 0:
        return _isolate((left, (right - term) / factor), unknowns)
    return left, (right - term) / factor


def _steps(
    system: System, ranges: Ranges, implicit: bool, failures: list[UnsolvedError]
) -> Iterator[list[System]]:
    """Yield ways to go on, the most promising first. Each is a complete list of branches."""
    for equation in system.equations:
        left, right = equation
        if isinstance(left, sp.atan2):
            radius = sp.Dummy("r", positive=True)
            sides = (left.args[0] / radius, sp.sin(right)), (left.args[1] / radius, sp.cos(right))
            opened = system.exchange((equation,), sides, radius, sp.pi - right, sp.pi + right)
            yield [replace(opened, unknowns=(*system.unknowns, radius))]
            return
    for pair in itertools.combinations(system.equations, 2):
        if branches := _radius_and_angle(system, pair, ranges):
            yield branches

    def cost(choice: tuple[Equation, sp.Symbol]) -> tuple[bool, bool, int, int]:
        (left, _), unknown = choice
        others = sum(map(left.has, system.unknowns)) - 1
        linear = not left.diff(unknown).has(unknown)
        return not linear and others > 0, left.count(unknown) > 1, others, sp.count_ops(left)

    choices = [(e, x) for e in system.equations for x in system.unknowns if e[0].has(x)]
    choices.sort(key=cost)
    lefts = [left for left, _ in system.equations]
    if choices and cost(choices[0])[:2] == (True, True):
        for x, y in radial_pairs(lefts, system.unknowns)[:1]:
            radius, angle = sp.Dummy("r", positive=True), sp.Dummy("angle", real=True)
            polar = system.substitute({x: radius * sp.cos(angle), y: radius * sp.sin(angle)})
            polar = polar.exchange((), (), radius, sp.pi - angle, sp.pi + angle)
            ranges[angle] = (-float(sp.pi), float(sp.pi))
            yield [replace(polar, unknowns=(*polar.unknowns, radius, angle))]
    for equation, unknown in choices:
        try:
            roots = solve(*equation, unknown, ranges, implicit=implicit)
        except UnsolvedError as error:
            failures.append(error)
            continue
        yield [
            system.exchange((equation,), (), *conditions).substitute({unknown: value})
            for value, conditions in roots
        ]


def _radius_and_angle(system: System, pair: tuple[Equation, ...], ranges: Ranges) -> list[System]:
    """Untangle two equations that are linear in A cos(t) and A sin(t)."""
    cosine, sine = sp.Dummy(), sp.Dummy()
    lefts, rights = zip(*pair, strict=True)
    for angle in {f.args[0] for left in lefts for f in left.atoms(sp.cos)}:
        marked = sp.Matrix(lefts).xreplace({sp.cos(angle): cosine, sp.sin(angle): sine})
        matrix = marked.jacobian([cosine, sine])
        if matrix.has(cosine, sine) or any(marked.xreplace({cosine: 0, sine: 0})):
            continue
        entry = next(entry for entry in matrix if entry != 0)
        radius = factored(entry).as_independent(*system.unknowns, as_Add=False)[1]
        matrix = matrix.applyfunc(lambda entry, radius=radius: factored(entry / radius))
        if matrix.has(*system.unknowns) or matrix.det() == 0 or not angle.has(*system.unknowns):
            continue
        x, y = matrix.inv() * sp.Matrix(rights)
        size = sp.sqrt(tidy(x**2 + y**2))
        return [
            system.exchange(pair, ((radius, sign * size), (angle, value)))
            for sign in (1, -1)
            for value, _ in turned(
                [Root(tidy(sp.atan2(sign * y, sign * x)))], angle, 2 * sp.pi, ranges
            )
        ]
    return []
