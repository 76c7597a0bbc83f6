"""Put a finished derivation into words and formulas."""

from collections.abc import Iterable
from typing import Any

import sympy as sp

from deviates.symbolic._algebra import tidy
from deviates.symbolic._cells import Bound, Cell, Piece, overlay
from deviates.symbolic._check import SAMPLES
from deviates.symbolic._periodic import fold
from deviates.symbolic._problem import Law, Problem, by_name
from deviates.symbolic._regimes import Answer
from deviates.symbolic._route import Route
from deviates.symbolic._steps import Line, Name, Step, Steps


def inverse_jacobian(route: Route, inverse: tuple[sp.Expr, ...]) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(inverse).jacobian(list(route.forward)).applyfunc(tidy)


def mirrored(cells: list[Cell]) -> list[Cell]:
    """Join the two halves of an even density of one variable, for display."""
    if len(cells) != 2 or len(cells[0].bounds) != 1:
        return cells
    ((x, low, middle),), left = cells[0]
    ((_, start, high),), right = cells[1]
    if middle == start == 0 and low == -high and tidy(left.xreplace({x: -x})) == right:
        return [Cell((Bound(x, low, high),), right.xreplace({x: abs(x)}))]
    return cells


def explain(problem: Problem, regimes: list[Cell], independent: bool) -> Steps:
    """Write out the derivation for the first range of parameters, and the result for all."""
    steps = [Step("Inputs", _laws(problem.laws))]
    steps.append(Step("Map", [(u, " = ", expr) for u, expr in problem.outputs.items()]))
    folded = fold(problem)
    if folded.laws != problem.laws:
        lines = _laws(folded.laws) + [(u, " = ", expr) for u, expr in folded.outputs.items()]
        steps.append(Step("Fold each angle onto one period", lines))
    answers: list[Answer] = [regime.value for regime in regimes]
    routes, several = answers[0].routes, any(answer != answers[0] for answer in answers)
    if several:
        steps.append(Step("Parameters", [("the steps are for ", *_ranges(regimes[0].bounds))]))
    for number, route in enumerate(routes, 1):
        if len(routes) > 1:
            where = _listed((sp.Gt(c, 0, evaluate=False),) for c in dict.fromkeys(route.conditions))
            steps.append(Step(f"Case {number} of {len(routes)}", [("where ", *where)]))
        steps += _route(route, problem)

    lines = []
    for regime in regimes if several else regimes[:1]:
        if several:
            lines.append(("if ", *_ranges(regime.bounds), ":"))
        lines += [
            (_f(problem.outputs), " = ", cell.value, *_where(cell.bounds))
            for cell in mirrored(regime.value.cells)
        ]
    if any(_ranges(cell.bounds) for cell in mirrored(answers[0].cells)):
        lines.append(("and 0 elsewhere",))
    if len(problem.outputs) > 1:
        verdict = " are independent" if independent else " are not independent"
        lines.append((*_listed((u,) for u in problem.outputs), verdict))
    branched = sum(len(route.inverses) for route in routes) > 1
    steps.append(Step("Result, summed over the branches" if branched else "Result", lines))

    lines = []
    for check in answers[0].checks:
        values = _listed((p, f" = {value:.3g}") for p, value in check.values.items())
        found = f"mass {check.mass:.4f}; agrees with {SAMPLES} samples pushed through the map"
        lines.append((found, *((" at ", *values) if values else ())))
    return Steps([*steps, Step("Check", lines)])


def _route(route: Route, problem: Problem) -> list[Step]:
    inputs, outputs = problem.inputs, tuple(route.forward)
    spare = outputs[len(problem.outputs) :]
    forward: list[Line] = [(_derivative(outputs, inputs), " = ", route.jacobian)]
    forward.append(("determinant", " = ", route.determinant))

    inverses: list[Line] = []
    jacobians, densities = [], []
    for number, (inverse, piece) in enumerate(zip(route.inverses, route.joint, strict=True), 1):
        label = (f"branch {number}: ",) if len(route.inverses) > 1 else ()
        back = dict(zip(inputs, inverse, strict=True))
        inverses.append((*label, *_listed((x, " = ", value) for x, value in back.items())))
        matrix = inverse_jacobian(route, inverse)
        jacobians.append((*label, _derivative(inputs, outputs), " = ", matrix))
        jacobians.append((*label, "determinant", " = ", tidy(1 / route.determinant.xreplace(back))))
        densities += [
            (*label, _f(outputs), " = ", cell.value, *_where(cell.bounds))
            for cell in overlay([piece], outputs, route.trial)
        ]
    functions = {f.func for f in sp.Tuple(*route.inverses).atoms(sp.Function)}
    for root in by_name(f for f in functions if hasattr(f, "inverts")):
        span = Bound(root.inverts.variables[0], *root.stretch)
        inverses.append((f"{root} is the inverse of ", root.inverts.expr, *_where([span])))

    steps = [
        Step("Auxiliary variables", [(w, " = ", route.forward[w]) for w in spare]),
        Step("Forward Jacobian", forward),
        Step("Inverse map", inverses),
        Step("Inverse Jacobian", jacobians),
        Step("Input density times the size of the inverse determinant", densities),
        Step("Integrate the auxiliary variables out", _integrals(route)),
    ]
    return [step for step in steps if step.lines]


def _integrals(route: Route) -> list[Line]:
    lines = []
    for integral, cell in route.integrals:
        variables = tuple(bound.variable for bound in cell.bounds)
        plain = overlay([Piece(cell.value, cell.conditions)], variables, route.trial)
        value = plain[0].value if len(plain) == 1 else cell.value
        lines.append(
            (integral, *(() if cell.value == integral else (" = ", value)), *_where(cell.bounds))
        )
    return lines


def _laws(laws: tuple[Law, ...]) -> list[Line]:
    lines: list[Line] = []
    for law in laws:
        density = law.density
        if isinstance(density, sp.Piecewise) and len(density.args) == 2:
            strict = density.args[0].cond.replace(sp.Le, sp.Lt).replace(sp.Ge, sp.Gt)
            same = {r.canonical for r in sp.And.make_args(strict) if r.is_Relational} == {
                r.canonical for r in sp.And.make_args(law.support) if r.is_Relational
            }
            density = density.args[0].expr if same else density
        where = () if law.support is sp.true else ("  for ", law.support)
        lines.append((_f(law.variables), " = ", density, *where))
    return [*lines, ("independent of each other",)] if len(laws) > 1 else lines


def _names(symbols: Iterable[sp.Symbol]) -> Name:
    return Name(*(", ".join(map(show, symbols)) for show in (str, sp.latex)))


def _f(symbols: Iterable[sp.Symbol]) -> Name:
    names = _names(symbols)
    return Name(f"f({names.text})", f"f({names.latex})")


def _derivative(top: Iterable[sp.Symbol], bottom: Iterable[sp.Symbol]) -> Name:
    a, b = _names(top), _names(bottom)
    return Name(f"d({a.text})/d({b.text})", rf"\frac{{\partial({a.latex})}}{{\partial({b.latex})}}")


def _listed(items: Iterable[Line]) -> Line:
    return tuple(part for item in items for part in (", ", *item))[1:]


def _ranges(bounds: Iterable[Bound]) -> Line:
    parts: list[Any] = []
    for bound in bounds:
        x, low, high = bound
        if low != -sp.oo and high != sp.oo:
            parts.append(bound)
        elif low != -sp.oo:
            parts.append(sp.Gt(x, low, evaluate=False))
        elif high != sp.oo:
            parts.append(sp.Lt(x, high, evaluate=False))
    return _listed((part,) for part in parts)


def _where(bounds: Iterable[Bound]) -> Line:
    ranges = _ranges(bounds)
    return ("  for ", *ranges) if ranges else ()
