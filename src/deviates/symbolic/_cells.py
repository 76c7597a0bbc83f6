"""Cut space into cells a < x < b, c(x) < y < d(x), ... on which given factors keep their signs.

This is cylindrical decomposition (Collins, 1975) with formulas for the roots and floating point
for their order. One point then speaks for its whole cell.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy as sp

from deviates.symbolic._algebra import Sign, breaks, cached, edges, resolve, tidy
from deviates.symbolic._numeric import Point, evaluate
from deviates.symbolic._ranges import Range
from deviates.symbolic._roots import between, zeros


class Piece(NamedTuple):
    """A density that applies where each of `conditions` is positive."""

    density: sp.Expr
    conditions: tuple[sp.Expr, ...]


class Bound(NamedTuple):
    variable: sp.Symbol
    low: sp.Expr
    high: sp.Expr


class Cell(NamedTuple):
    """A region and what holds on it. Each bound may depend on the variables before it."""

    bounds: tuple[Bound, ...]
    value: Any

    @property
    def conditions(self) -> tuple[sp.Expr, ...]:
        return tuple(gap for bound in self.bounds for gap in between(*bound))

    def point(self, known: Point, fraction: float) -> dict[sp.Symbol, float]:
        """Return `known` with a point of the cell added; `fraction` picks which."""
        point = dict(known)
        for level, (x, low, high) in enumerate(self.bounds):
            ends = float(evaluate(low, point)), float(evaluate(high, point))
            point[x] = _inside(*ends, 0.15 + 0.7 * ((fraction + 0.381966 * level) % 1))
        return point


@dataclass
class Trial:
    """Values for the parameters, and the factors whose signs there a derivation relied on."""

    values: Point
    ranges: dict[sp.Symbol, Range] = field(default_factory=dict)
    guards: set[sp.Expr] = field(default_factory=set)


def overlay(pieces: list[Piece], variables: tuple[sp.Symbol, ...], trial: Trial) -> list[Cell]:
    """Return the cells on which the sum of `pieces` is one smooth formula, with that formula."""
    pieces = [
        Piece(density, tuple(c for c in conditions if not c.is_positive))
        for density, conditions in pieces
        if density != 0 and not any(c.is_nonpositive for c in conditions)
    ]
    known: dict[tuple[int, ...], list[tuple[dict[sp.Expr, int], sp.Expr]]] = {}

    def total(point: Point, sign: Sign) -> sp.Expr | None:
        active = tuple(
            index
            for index, piece in enumerate(pieces)
            if all(evaluate(condition, point) > 0 for condition in piece.conditions)
        )
        if not active:
            return None
        # Most cells share their formula with another that has the same signs.
        for signs, formula in known.setdefault(active, []):
            if all(sign(factor) == value for factor, value in signs.items()):
                return formula
        asked: dict[sp.Expr, int] = {}
        terms = (
            resolve(pieces[i].density, lambda f: asked.setdefault(f, sign(f)), frozenset(variables))
            for i in active
        )
        formula = tidy(sp.Add(*terms))
        known[active].append((asked, formula))
        return formula

    cuts = {edge for piece in pieces for c in piece.conditions for edge in edges(c)}
    return decompose(cuts, variables, trial, total)


def decompose(
    cuts: Iterable[sp.Expr],
    variables: tuple[sp.Symbol, ...],
    trial: Trial,
    value_at: Callable[[Point, Sign], Any],
) -> list[Cell]:
    """Return the cells where `value_at` is not None. Neighbours with equal values are joined.

    `value_at(point, sign)` may ask for the sign of any expression; cells are then cut by it too.
    """
    cuts = set(cuts)

    def lift(level: int, point: Point) -> list[Cell]:
        if level == len(variables):

            def sign(expr: sp.Expr) -> int:
                cuts.update(edges(expr))
                return -1 if evaluate(expr, point) < 0 else 1

            value = value_at(point, sign)
            return [] if value is None else [Cell((), value)]
        x = variables[level]
        stack: list[tuple[sp.Expr, sp.Expr, list[Cell]]] = []
        for (a, low), (b, high) in itertools.pairwise(_ordered(roots[x], x, point)):
            fraction = 0.3 + 0.4 * ((0.4142135 + 0.618034 * (level + len(point))) % 1)
            inner = lift(level + 1, {**point, x: _inside(a, b, fraction)})
            if stack and stack[-1][2] == inner:
                low = stack.pop()[0]
            stack.append((low, high, inner))
        return [
            Cell((Bound(x, low, high), *cell.bounds), cell.value)
            for low, high, inner in stack
            for cell in inner
        ]

    while True:
        count = len(cuts)
        roots = _project(cuts, variables, trial)
        cells = lift(0, trial.values)
        if len(cuts) == count:
            return cells


def _project(
    cuts: set[sp.Expr], variables: tuple[sp.Symbol, ...], trial: Trial
) -> dict[sp.Symbol, list[sp.Expr]]:
    """Return each variable's roots. Wherever two can meet, an outer variable gets a root."""
    roots = {}
    for x in reversed(variables):
        factors = sorted((cut for cut in cuts if cut.has(x)), key=sp.default_sort_key)
        cuts = cuts.difference(factors)
        owners = {}
        for factor in factors:
            found, divisors = _zeros(factor, x, frozenset(trial.ranges.items()))
            owners.update(dict.fromkeys(found, factor))
            cuts.update(*map(edges, divisors))
        roots[x] = sorted(owners, key=lambda root: (sp.count_ops(root), sp.default_sort_key(root)))
        for root in roots[x]:
            cuts |= breaks(root)
        for simple, other in itertools.combinations(roots[x], 2):
            if owners[simple] != owners[other] and (simple - other).free_symbols:
                meeting = owners[other].xreplace({x: simple})
                if meeting.has(sp.zoo, sp.nan, sp.I, sp.oo, sp.AccumBounds) or meeting == 0:
                    meeting = simple - other
                cuts |= edges(meeting)
    trial.guards |= cuts
    return roots


@cached
def _zeros(
    factor: sp.Expr, x: sp.Symbol, ranges: frozenset[tuple[sp.Symbol, Range]]
) -> tuple[list[sp.Expr], list[sp.Expr]]:
    return zeros(factor, x, dict(ranges))


def _ordered(roots: list[sp.Expr], x: sp.Symbol, point: Point) -> list[tuple[float, sp.Expr]]:
    """Return the distinct real roots in order, between the two ends of the range of `x`."""
    ends = [(0.0, sp.S.Zero) if x.is_positive else (-math.inf, -sp.oo), (math.inf, sp.oo)]
    for root in roots:
        value = float(evaluate(root, point))
        is_new = not any(math.isclose(value, end, rel_tol=1e-13) for end, _ in ends)
        if ends[0][0] < value < math.inf and is_new:
            ends.append((value, root))
    return sorted(ends, key=lambda end: end[0])


def _inside(low: float, high: float, fraction: float) -> float:
    """Return a point between the ends that is of moderate size if they allow it."""
    reach = 4 * max(1.0, low / 16, -high / 16)
    low, high = max(low, min(high, 2.0) - reach), min(high, max(low, -1.0) + reach)
    return low + fraction * (high - low)
