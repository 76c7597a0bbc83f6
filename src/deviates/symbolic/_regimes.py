"""Derive and check a density for each range of the parameters in which it has one formula."""

import itertools
from dataclasses import dataclass, field

import sympy as sp

from deviates.symbolic._algebra import Sign, breaks, edges
from deviates.symbolic._cases import disjoint_cases, smooth_cases
from deviates.symbolic._cells import Cell, Piece, Trial, decompose, overlay
from deviates.symbolic._check import Cloud, cloud_of, confirm, draw, push
from deviates.symbolic._deadline import Deadline
from deviates.symbolic._errors import DerivationError, NotADensityError
from deviates.symbolic._numeric import Point
from deviates.symbolic._periodic import fold
from deviates.symbolic._polish import polished
from deviates.symbolic._problem import Law, Problem
from deviates.symbolic._quadrature import Array
from deviates.symbolic._ranges import enclose
from deviates.symbolic._route import Route, best_route

_CHECKS_A_FORMULA = 2


@dataclass
class Check:
    """What was confirmed at one set of values for the parameters."""

    values: Point
    mass: float
    samples: Array


@dataclass
class Answer:
    """The density, as cells over the outputs. Answers with the same cells are equal."""

    cells: list[Cell]
    routes: list[Route] = field(compare=False)
    checks: list[Check] = field(compare=False, default_factory=list)


def derive_regimes(problem: Problem, deadline: Deadline) -> list[Cell]:
    """Return cells over the parameters, each with its checked `Answer`."""
    folded = fold(problem)
    known: list[tuple[dict[sp.Expr, int], Answer]] = []
    refusals = []

    def answer_at(values: Point, sign: Sign) -> Answer | None:
        for signs, earlier in known:
            if all(sign(guard) == value for guard, value in signs.items()):
                return earlier
        trial, answer = Trial(values), None
        try:
            samples = samples_at(problem, trial)
        except NotADensityError as error:
            refusals.append(error)
        else:
            answer = _answer(folded, trial, deadline)
            answer = next((earlier for _, earlier in known if earlier == answer), answer)
            try:
                _check(answer, values, samples)
            except DerivationError:
                if answer.checks or not any(route.integrals for route in answer.routes):
                    raise
                # A closed form can cancel too badly to evaluate, where its integral does not.
                answer = _answer(folded, trial, Deadline(0))
                _check(answer, values, samples)
        signs = {guard: sign(guard) for guard in trial.guards}
        if answer is not None:
            known.append((signs, answer))
        return answer

    regimes = decompose((), problem.parameters, Trial({}), answer_at)
    if not regimes:
        raise refusals[0]
    for regime in regimes if problem.parameters else ():
        if len(regime.value.checks) < _CHECKS_A_FORMULA:
            values = regime.point({}, 0.83)
            _check(regime.value, values, samples_at(problem, Trial(values)))
    return regimes


def _check(answer: Answer, values: Point, samples: Array) -> None:
    if len(answer.checks) < _CHECKS_A_FORMULA:
        answer.checks.append(Check(values, confirm(answer.cells, samples, values), samples))


def _pieces(law: Law, trial: Trial) -> list[Piece]:
    return [
        Piece(density, (*conditions, *more))
        for case in disjoint_cases(law.support)
        for (density, *conditions), more in smooth_cases(
            sp.Tuple(law.density, *case), law.variables, trial.ranges
        )
        if density != 0
    ]


def _cells(law: Law, trial: Trial) -> list[Cell]:
    """Return the cells of an input, and note the range of its variables."""
    pieces = _pieces(law, trial)
    cells = overlay(pieces, law.variables, trial)
    for level, x in enumerate(law.variables if cells else ()):
        bounds = [cell.bounds[level] for cell in cells]
        trial.ranges[x] = (
            min(enclose(bound.low, trial.ranges)[0] for bound in bounds),
            max(enclose(bound.high, trial.ranges)[1] for bound in bounds),
        )
    # Parameters stop being valid where the normalising constant changes sign.
    constants = (p.density.as_independent(*law.variables, as_Add=False)[0] for p in pieces)
    trial.guards.update(*map(edges, constants))
    return cells


def samples_at(problem: Problem, trial: Trial) -> Array:
    """Confirm that the inputs have densities, and return their samples pushed through the map."""
    clouds: list[Cloud] = []
    for expr in problem.outputs.values():
        trial.guards.update(edge for edge in breaks(expr) if not edge.has(*problem.inputs))
    for law in problem.laws:
        cells = _cells(law, trial)
        cloud = cloud_of(cells, trial.values, fine=True) if cells else None
        if cloud is None or not cloud.has_unit_mass:
            names = ", ".join(map(str, law.variables))
            raise NotADensityError(
                f"the density of {names} must be positive with mass 1 on its support, got mass "
                f"{cloud.masses.sum() if cloud else 0:.7g}; check its constant and its support, "
                "and pass variables= if some symbols are parameters"
            )
        clouds.append(cloud)
    samples = push(problem.outputs, {**trial.values, **draw(problem.laws, clouds, trial.values)})
    for u, values in zip(problem.outputs, samples, strict=True):
        # SymPy would drop the half of the support that contradicts the symbol.
        if problem.public[u].is_nonnegative and values.min() < 0:
            raise ValueError(f"{u} is declared positive, but can be negative; use a plain symbol")
    return samples


def _answer(problem: Problem, trial: Trial, deadline: Deadline) -> Answer:
    inputs, outputs = problem.inputs, tuple(problem.outputs)
    for law in problem.laws:
        _cells(law, trial)
    for u, expr in problem.outputs.items():
        trial.ranges[u] = enclose(expr, trial.ranges)
    taken = {symbol.name for symbol in problem.public}
    names = (name for name in "wstqpabcdefghij" if name not in taken)
    spare = tuple(sp.Symbol(next(names), real=True) for _ in inputs[len(outputs) :])

    routes = []
    for factors in itertools.product(*(_pieces(law, trial) for law in problem.laws)):
        density = sp.Mul(*(factor.density for factor in factors))
        support = tuple(c for factor in factors for c in factor.conditions)
        for exprs, case in smooth_cases(sp.Tuple(*problem.outputs.values()), inputs, trial.ranges):
            source, smooth = Piece(density, support + case), dict(zip(outputs, exprs, strict=True))
            if route := best_route(source, smooth, inputs, spare, trial, deadline):
                routes.append(route)
    cells = overlay([piece for route in routes for piece in route.pieces], outputs, trial)
    return Answer([cell._replace(value=polished(cell.value)) for cell in cells], routes)
