"""Derive the density that one smooth case of the map carries, choosing auxiliary variables."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

import sympy as sp

from deviates.symbolic._algebra import cached, factored, tidy
from deviates.symbolic._cells import Cell, Piece, Trial, overlay
from deviates.symbolic._deadline import Deadline, within
from deviates.symbolic._errors import DerivationError, UnsolvedError
from deviates.symbolic._inverse import invert, radial_pairs
from deviates.symbolic._marginal import Effort, integrate_out
from deviates.symbolic._numeric import depth, precisely
from deviates.symbolic._ranges import enclose

_FIRST_ROUTE_SECONDS = 12.0
_OTHER_ROUTE_SECONDS = 3.0
_SEARCHED_ROUTES = 2


@dataclass(frozen=True)
class Route:
    """One case of the map, made square by auxiliary outputs, and what follows from it."""

    conditions: tuple[sp.Expr, ...]
    forward: dict[sp.Symbol, sp.Expr]
    jacobian: sp.ImmutableMatrix
    determinant: sp.Expr
    inverses: list[tuple[sp.Expr, ...]]
    joint: list[Piece]
    trial: Trial
    integrals: list[tuple[sp.Integral, Cell]] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)

    @property
    def unevaluated(self) -> int:
        return max((depth(piece.density) for piece in self.pieces), default=0)


def best_route(
    source: Piece,
    outputs: dict[sp.Symbol, sp.Expr],
    inputs: tuple[sp.Symbol, ...],
    spare: tuple[sp.Symbol, ...],
    trial: Trial,
    deadline: Deadline,
) -> Route | None:
    """Return a route to the density, closed if we find one; None if the case never occurs."""
    region = overlay([Piece(sp.S.One, source.conditions)], inputs, trial)
    if not region:
        return None
    points = [region[0].point(trial.values, fraction) for fraction in (0.21, 0.73)]

    def follow(forward: dict[sp.Symbol, sp.Expr]) -> Route:
        trial.ranges.update({w: enclose(forward[w], trial.ranges) for w in spare})
        own = Trial(trial.values, dict(trial.ranges))
        return _integrated(_inverted(source, forward, inputs, own), len(spare), Effort(deadline))

    routes: list[Route] = []
    failures = []
    for extra in _auxiliaries(list(outputs.values()), inputs, len(spare)):
        forward = outputs | dict(zip(spare, extra, strict=True))
        _, determinant = _jacobian(sp.Tuple(*forward.values()), inputs)
        if all(precisely(determinant, point) == 0 for point in points):
            continue
        seconds = min(deadline.seconds_left, _OTHER_ROUTE_SECONDS)
        try:
            routes.append(
                within(seconds if routes else _FIRST_ROUTE_SECONDS, partial(follow, forward))
            )
        except UnsolvedError as error:
            failures.append(error)
        except TimeoutError:
            failures.append(UnsolvedError("the inverse map or its support is too intricate"))
        if routes and (not routes[-1].unevaluated or deadline.seconds_left <= 0):
            break
    if not routes:
        raise failures[0] if failures else _degenerate(outputs)

    routes.sort(key=lambda route: (route.unevaluated, len(route.pieces)))
    best = routes[0]
    for route in routes[:_SEARCHED_ROUTES]:
        if best.unevaluated and deadline.seconds_left > 0:
            with suppress(UnsolvedError):
                searched = _integrated(route, len(spare), Effort(deadline, search=True))
                best = searched if searched.unevaluated < best.unevaluated else best
    trial.guards |= best.trial.guards
    return best


def _degenerate(outputs: dict[sp.Symbol, sp.Expr]) -> DerivationError:
    formulas = ", ".join(f"{u} = {expr}" for u, expr in outputs.items())
    if len(outputs) == 1 or any(sp.simplify(expr).is_number for expr in outputs.values()):
        return DerivationError(
            f"the map creates a point mass, so there is no density: {formulas} "
            "has positive probability"
        )
    return DerivationError(
        f"the map is degenerate, so there is no joint density: the Jacobian of {formulas} "
        "is singular; drop an output that the others determine"
    )


def _auxiliaries(
    exprs: list[sp.Expr], inputs: tuple[sp.Symbol, ...], count: int
) -> Iterator[tuple[sp.Expr, ...]]:
    """Yield choices of `count` extra outputs, those that tend to integrate easily first."""
    pool = []
    for expr in exprs:
        # A cos(t) is half of a polar pair.
        for wave in sp.Mul.make_args(expr.as_independent(*inputs, as_Add=True)[1]):
            if isinstance(wave, sp.cos | sp.sin) and wave != expr and wave.has(*inputs):
                partner = (sp.sin if wave.func is sp.cos else sp.cos)(*wave.args)
                pool.append(expr.xreplace({wave: partner}))
    for x, y in radial_pairs(exprs, inputs)[:1]:
        pool += [sp.sqrt(x**2 + y**2), sp.atan2(y, x)]
    for angle in sp.Tuple(*exprs).atoms(sp.atan2):
        pool.append(sp.sqrt(angle.args[0] ** 2 + angle.args[1] ** 2))

    def awkwardness(x: sp.Symbol) -> tuple[int, int]:
        """An input that is hard to solve for is better kept."""
        return sum(e.count(x) for e in exprs), sum(sp.count_ops(e.diff(x)) for e in exprs)

    pool += sorted(inputs, key=awkwardness)[::-1]
    pool += [x**2 for x in reversed(inputs) if any(e.has(x**2) for e in exprs)]
    choices = list(itertools.combinations(dict.fromkeys(pool), count))
    yield from choices
    yield from (choice[::-1] for choice in choices if count > 1)


@cached
def _jacobian(exprs: sp.Tuple, inputs: tuple[sp.Symbol, ...]) -> tuple[sp.ImmutableMatrix, sp.Expr]:
    matrix = sp.ImmutableMatrix(exprs).jacobian(inputs).applyfunc(tidy)
    return matrix, tidy(factored(matrix.det(method="laplace")))


def _inverted(
    source: Piece, forward: dict[sp.Symbol, sp.Expr], inputs: tuple[sp.Symbol, ...], trial: Trial
) -> Route:
    jacobian, determinant = _jacobian(sp.Tuple(*forward.values()), inputs)
    inverses, joint = [], []
    for system in invert(forward, inputs, trial.ranges):
        inverse = tuple(map(tidy, system.inputs))
        back = dict(zip(inputs, inverse, strict=True))
        conditions = (*system.conditions, *(c.xreplace(back) for c in source.conditions))
        conditions = tuple(map(tidy, conditions))
        if overlay([Piece(sp.S.One, conditions)], tuple(forward), trial):
            stretch = sp.Abs(tidy(1 / determinant.xreplace(back)), evaluate=False)
            density = sp.Mul(tidy(source.density.xreplace(back)), stretch)
            inverses.append(inverse)
            joint.append(Piece(density, conditions))
    return Route(source.conditions, forward, jacobian, determinant, inverses, joint, trial)


def _integrated(route: Route, count: int, effort: Effort) -> Route:
    variables, pieces, integrals = tuple(route.forward), route.joint, []
    for level in range(count):
        done = integrate_out(pieces, variables[: len(variables) - level], route.trial, effort)
        integrals += done
        pieces = [Piece(cell.value, cell.conditions) for _, cell in done]
    return replace(route, integrals=integrals, pieces=pieces)
