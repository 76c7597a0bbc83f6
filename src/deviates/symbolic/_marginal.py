"""Integrate variables out of a density, in closed form where one can be found and confirmed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import sympy as sp

from deviates.symbolic._algebra import OPAQUE, cached, tidy
from deviates.symbolic._cells import Cell, Piece, Trial, overlay
from deviates.symbolic._deadline import Deadline, within
from deviates.symbolic._integrals import from_table
from deviates.symbolic._numeric import log_density, precisely

_SECONDS_AN_INTEGRAL = 2.0
_UNUSABLE = (
    *(sp.Integral, sp.Limit, sp.meijerg, sp.RootSum, sp.Piecewise, sp.AccumBounds),
    *(sp.exp_polar, sp.polar_lift, sp.I, sp.arg, sp.re, sp.im, sp.nan, sp.zoo, sp.oo, -sp.oo),
)


@dataclass(frozen=True)
class Effort:
    """When to stop looking for closed forms, and whether SymPy's slow search may be used."""

    deadline: Deadline
    search: bool = False


def integrate_out(
    pieces: list[Piece], variables: tuple[sp.Symbol, ...], trial: Trial, effort: Effort
) -> list[tuple[sp.Integral, Cell]]:
    """Integrate over the last of `variables`. Return each integral, and where it has what value."""
    done = []
    for piece in pieces:
        for cell in overlay([piece], variables, trial):
            integral = sp.Integral(cell.value, cell.bounds[-1])
            outer = Cell(cell.bounds[:-1], integral)
            done.append((integral, outer._replace(value=_closed_form(outer, trial, effort))))
    return done


def _closed_form(cell: Cell, trial: Trial, effort: Effort) -> sp.Expr:
    integral = cell.value
    if len(integral.limits) > 1 or integral.function.has(*OPAQUE):
        return integral
    for method in (from_table, _searched) if effort.search else (from_table,):
        if (seconds := min(effort.deadline.seconds_left, _SECONDS_AN_INTEGRAL)) <= 0:
            break
        attempt = functools.partial(_confirmed, method, cell, trial)
        try:
            formula = within(seconds, attempt)
        except Exception:  # SymPy gives up in many ways; quadrature covers them all.
            continue
        if formula is not None:
            return formula
    return integral


def _confirmed(method: Callable[..., sp.Expr | None], cell: Cell, trial: Trial) -> sp.Expr | None:
    formula = method(cell.value.function, *cell.value.limits[0])
    if formula is None or formula.has(*_UNUSABLE):
        return None
    formula = tidy(formula)
    return formula if _agrees(formula, cell, trial) else None


@cached
def _searched(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr:
    return sp.integrate(f, (x, low, high), conds="none")


def _agrees(formula: sp.Expr, cell: Cell, trial: Trial) -> bool:
    points = [cell.point(trial.values, fraction) for fraction in (0.03, 0.47, 0.96)]
    for point in points:
        claimed = log_density(formula, point)
        if not np.isfinite(claimed):
            claimed = precisely(formula, point, log=True)
        # An endpoint singularity can cost the quadrature half its digits, or more.
        if not abs(claimed - log_density(cell.value, point)) < 1e-5 + 1e-12 * abs(claimed):
            return False
    return True
