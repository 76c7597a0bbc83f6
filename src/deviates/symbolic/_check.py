"""Confirm a density numerically: its mass, and its fit to samples pushed through the map."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy as sp

from deviates.symbolic._algebra import OPAQUE
from deviates.symbolic._cells import Bound, Cell
from deviates.symbolic._errors import DerivationError, NotADensityError
from deviates.symbolic._numeric import Point, depth, evaluate, log_density, precisely
from deviates.symbolic._problem import Law
from deviates.symbolic._quadrature import RULES, Array, Rule, integrate

SAMPLES = 2**16
_SEED = 1958
_MIXING_STEPS = 10
# Inputs are sampled from their nodes, so theirs must be dense.
_FINE = {
    1: Rule(1 / 64, 6.0, 1e-6, heaviest=0.02),
    2: Rule(1 / 32, 4.0, 1e-4),
    3: Rule(1 / 10, 3.0, 1e-3),
}
_WORST_MASS_ERROR = 0.02
_CHUNK = 512
_MODERATE = 1e3  # Up to here, values lost to cancellation are worth computing again.
# Waves of ranks have standard errors below 0.003; the rest of the allowance is for quadrature.
_WORST_MISFIT = 0.02
_WAVES = {1: 7, 2: 4, 3: 3}


class Cloud(NamedTuple):
    """Quadrature nodes (one row a variable), the mass at each, and the doubt in the total."""

    points: Array
    masses: Array
    doubt: float

    @property
    def has_unit_mass(self) -> bool:
        return bool(abs(self.masses.sum() - 1) <= min(self.doubt, _WORST_MASS_ERROR))


def cloud_of(cells: list[Cell], values: Point, *, fine: bool = False) -> Cloud:
    """Integrate the densities of `cells` at the given values of the parameters."""
    nesting = max(len(cell.bounds) + depth(cell.value) for cell in cells)
    rule = (_FINE if fine or nesting == 1 else RULES)[min(nesting, 3)]
    floor = np.array([math.log(rule.tolerance / 30)])
    points, masses, doubt = [], [], rule.tolerance
    for cell in cells:
        _, error, _, nodes, log_masses = _nested(cell.value, cell.bounds, values, floor, rule)
        points.append(nodes)
        masses.append(np.exp(log_masses))
        doubt += 3 * float(np.exp(error[0]))
    return Cloud(np.concatenate(points, axis=1), np.concatenate(masses), doubt)


def _nested(
    density: sp.Expr, bounds: tuple[Bound, ...], outer: Point, floor: Array, rule: Rule
) -> tuple[Array, Array, Array, Array, Array]:
    """Return log totals and log errors; then for each node its owner, place and log mass."""
    (x, low, high), inner = bounds[0], bounds[1:]
    outer = {symbol: np.broadcast_to(value, floor.shape) for symbol, value in outer.items()}
    seen: list[tuple[Array, ...]] = []

    def log_integrand(owner: Array, nodes: Array, floors: Array) -> Array:
        point = {**{symbol: value[owner] for symbol, value in outer.items()}, x: nodes}
        if not inner:
            logs = np.broadcast_to(log_density(density, point, floors, rule), nodes.shape)
            holes = np.isnan(logs) & (floors < 0) & (abs(nodes) < _MODERATE)
            if 0 < holes.sum() < _CHUNK and not density.has(*OPAQUE):
                logs = logs.copy()
                logs[holes] = precisely(density, {s: v[holes] for s, v in point.items()}, log=True)
            seen.append((logs,))
            return logs
        parts = []
        for start in range(0, len(nodes), _CHUNK):
            chunk = {symbol: value[start : start + _CHUNK] for symbol, value in point.items()}
            parts.append(_nested(density, inner, chunk, floors[start : start + _CHUNK], rule))
        seen.extend(parts)
        return np.concatenate([part[0] for part in parts] or [np.empty(0)])

    lows, highs = (np.broadcast_to(evaluate(end, outer), floor.shape) for end in (low, high))
    result = integrate(log_integrand, lows, highs, floor, rule)
    if not inner:
        logs = np.concatenate([part[0] for part in seen])[result.calls]
        return *result[:3], result.nodes[None], result.log_weights + logs

    # Keep the inner nodes of each outer node that made it into the final rule.
    starts = np.cumsum([0, *(len(part[0]) for part in seen)])
    position = np.full(starts[-1], -1)
    position[result.calls] = np.arange(len(result.calls))
    error = result.log_error.copy()
    if not seen:
        return *result[:3], np.empty((len(bounds), 0)), np.empty(0)
    errors = np.concatenate([part[1] for part in seen])[result.calls]
    np.logaddexp.at(error, result.owner, errors + result.log_weights)
    parent = position[np.concatenate([p[2] + s for p, s in zip(seen, starts, strict=False)])]
    kept = parent >= 0
    parent = parent[kept]
    nodes = np.vstack([result.nodes[parent], np.hstack([part[3] for part in seen])[:, kept]])
    log_masses = np.concatenate([part[4] for part in seen])[kept] + result.log_weights[parent]
    return result.log_total, error, result.owner[parent], nodes, log_masses


def draw(laws: tuple[Law, ...], clouds: list[Cloud], values: Point) -> dict[sp.Symbol, Array]:
    """Sample the inputs, starting from the quadrature nodes of their densities."""
    rng = np.random.default_rng(_SEED)
    samples: dict[sp.Symbol, Array] = {}
    for law, cloud in zip(laws, clouds, strict=True):
        if len(law.variables) == 1:
            points = _by_inversion(cloud, rng)
        else:
            points = _by_metropolis(cloud, functools.partial(_log_law, law, values), rng)
        samples.update(zip(law.variables, points, strict=True))
    return samples


def _by_inversion(cloud: Cloud, rng: np.random.Generator) -> Array:
    order = np.argsort(cloud.points[0])
    nodes, masses = cloud.points[0, order], cloud.masses[order]
    return np.asarray(np.interp(rng.random((1, SAMPLES)), masses.cumsum() - masses / 2, nodes))


def _by_metropolis(
    cloud: Cloud, log_target: Callable[[Array], Array], rng: np.random.Generator
) -> Array:
    """Draw nodes by their mass, then walk off the grid by differences between other draws."""
    chosen = rng.choice(len(cloud.masses), SAMPLES, p=cloud.masses / cloud.masses.sum())
    start = points = cloud.points[:, chosen]
    logs = log_target(points)
    for step in range(_MIXING_STEPS):
        jump = np.roll(start, 2 * step + 1, axis=1) - np.roll(start, 2 * step + 2, axis=1)
        proposal = points + rng.random(SAMPLES) ** 2 * jump
        proposed = log_target(proposal)
        accept = proposed - logs > -rng.standard_exponential(SAMPLES)
        points, logs = np.where(accept, proposal, points), np.where(accept, proposed, logs)
    return points


def _log_law(law: Law, values: Point, points: Array) -> Array:
    point = {**values, **dict(zip(law.variables, points, strict=True))}
    logs = np.where(evaluate(law.support, point), log_density(law.density, point), -np.inf)
    return np.broadcast_to(logs, points.shape[1:])


def push(outputs: dict[sp.Symbol, sp.Expr], point: Point) -> Array:
    """Return the outputs at samples of the inputs, one row each."""
    rows = np.array([np.broadcast_to(evaluate(e, point), SAMPLES) for e in outputs.values()])
    for (u, expr), share in zip(outputs.items(), np.isnan(rows).mean(axis=1), strict=True):
        if share > 1e-4:
            raise NotADensityError(
                f"{u} = {expr} is not a real number with probability {share:.2g}; "
                "narrow the inputs, or take an absolute value"
            )
    return rows[:, ~np.isnan(rows).any(axis=0)]


def confirm(cells: list[Cell], samples: Array, values: Point) -> float:
    """Return the mass of the density on `cells`, or raise if it is not that of `samples`."""
    cloud = cloud_of(cells, values) if cells else Cloud(samples[:, :0], np.empty(0), 0.0)
    mass = float(cloud.masses.sum())
    if not cloud.has_unit_mass:
        raise DerivationError(
            f"the derived density failed its check: its mass came to {mass:.7g}, not 1; "
            "rescale the variables, or derive it in smaller stages"
        )
    ordered = np.sort(samples, axis=1)
    heavy = cloud.masses > 1e-10
    expected = _waves(cloud.points[:, heavy], cloud.masses[heavy], ordered)
    observed = _waves(samples, np.full(samples.shape[1], 1 / samples.shape[1]), ordered)
    misfit = abs(expected - observed).max()
    if not misfit <= _WORST_MISFIT:
        raise DerivationError(
            f"the derived density failed its check: it is {misfit:.2g} away from samples "
            "pushed through the map; derive it in smaller stages"
        )
    return mass


def _waves(points: Array, masses: Array, ordered: Array) -> Array:
    """Return the means of products of cos(k pi rank), which describe any joint law."""
    frequencies = np.pi * np.arange(_WAVES[len(points)])[:, None] / ordered.shape[1]
    *first, last = (
        np.cos(frequencies * np.searchsorted(row, x))
        for row, x in zip(ordered, points, strict=True)
    )
    for wave in first:
        masses = masses[..., None, :] * wave
    return np.asarray(masses @ last.T)
