"""A CDF from a density, by Chebyshev series on panels that are halved until they fit."""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from deviates._arrays import Floats
from deviates.distributions._inversion.functions import TOLERANCE, Function
from deviates.distributions._inversion.poles import pole_at

# Both ends are nodes, so that no jump can hide between two panels.
_NODES = chebyshev.chebpts2(17)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
_TO_INTEGRAL = chebyshev.chebint(_TO_SERIES, lbnd=-1, axis=1)
# Panels to each doubling of the distance from 0 or an end: first, and again if mass is missing.
_SEARCHES = (16, 512)
_NEAR_OCTAVES, _FAR_OCTAVES = 48, 500
_PANEL_ERROR = 1e-14
_MOST_PANELS = 400_000
_IN_LOGARITHMS = "write it as exp(its logarithm - a constant)"


class _Panels(NamedTuple):
    left: Floats
    right: Floats
    # Each row is the series of the mass from `left` on, in a variable that runs from -1 to 1.
    series: Floats
    error: Floats
    undefined: NDArray[np.bool_]
    overflows: NDArray[np.bool_]

    def chosen(self, index: NDArray[np.bool_ | np.intp]) -> "_Panels":
        return _Panels(*(column[index] for column in self))  # type: ignore[arg-type]

    @property
    def masses(self) -> Floats:
        masses: Floats = np.maximum(self.series.sum(axis=1), 0)
        return masses


class Integral:
    """The CDF of a density, scaled to end at 1. Its mass lies between `low` and `high`."""

    def __init__(self, pdf: Function, support: tuple[float, float], normalize: bool) -> None:
        low, high = support
        self.poles = below, above = pole_at(pdf, low, high), pole_at(pdf, high, low)
        for per_octave in _SEARCHES:
            panels = _integrate(pdf, _edges((low + below.width, high - above.width), per_octave))
            total = below.mass + panels.masses.sum() + above.mass
            if total > (0 if normalize else 1 - TOLERANCE):
                break
        if total > 0:
            _require_finite(panels, total, support)
            errors = np.append(panels.error, [below.error, above.error])
            _require_resolved(errors / total, np.append(panels.left, support))
        if not (total > 0 and (normalize or abs(total - 1) <= TOLERANCE)):
            raise ValueError(
                f"pdf integrates to {total:.12g} over the support {support}, not to 1"
                f"{': mass is missing' if total < 1 else ''}. Pass normalize=True if it lacks its "
                "constant or is cut off on purpose; else correct the support, which for a very "
                "narrow peak must fit it closely"
            )
        panels = panels.chosen(panels.masses > 1e-25 * total)
        self.left, self.right = panels.left, panels.right
        sums = np.append(0, np.cumsum(panels.masses))
        self.series, self.sums = panels.series.T, sums
        self.total = sums[-1] + below.mass + above.mass
        self.low = low if below.mass else float(self.left[0])
        self.high = high if above.mass else float(self.right[-1])

    def __call__(self, x: Floats) -> Floats:
        panel = np.maximum(np.searchsorted(self.left, x, "right") - 1, 0)
        left, right = self.left[panel], self.right[panel]
        t = (np.clip(x, left, right) - left) / (right - left) * 2 - 1
        inner = self.sums[panel] + chebyshev.chebval(t, self.series[:, panel], tensor=False)
        below, above = self.poles
        mass: Floats = (
            inner + below.within(x - self.low) + (above.mass - above.within(self.high - x))
        )
        return mass / float(self.total)


def _edges(support: tuple[float, float], per_octave: int) -> Floats:
    """A grid that is even on a finite support, and geometric around 0 and the finite ends."""
    low, high = support
    near = np.arange(-_NEAR_OCTAVES * per_octave, _NEAR_OCTAVES * per_octave) / per_octave
    octaves = 2.0 ** np.arange(-_FAR_OCTAVES, _FAR_OCTAVES + 1)
    distances = np.append(2.0**near, octaves)
    edges = [np.array([0, low, high]), distances, -distances]
    edges += [end + sign * distances for end, sign in ((low, 1), (high, -1))]
    if math.isfinite(high - low):
        edges.append(np.linspace(low, high, 128 * per_octave))
    grid: Floats = np.unique(np.concatenate(edges))
    return grid[(grid >= low) & (grid <= high) & np.isfinite(grid)]


def _integrate(pdf: Function, edges: Floats) -> _Panels:
    """Panels in order, each of which fits or is as narrow as float64 lets it usefully be."""
    left, right = edges[:-1], edges[1:]
    done: list[_Panels] = []
    settled, halved = 0.0, 0
    while len(left):
        panels, at_limit = _fit(pdf, left, right, settled)
        good = at_limit | (panels.error <= _PANEL_ERROR * (settled + panels.masses.sum()))
        done.append(panels.chosen(good))
        settled += done[-1].masses.sum()
        left, right = left[~good], right[~good]
        if (halved := halved + len(left)) > _MOST_PANELS:
            raise ValueError(
                f"pdf is too rough to integrate to 1e-10, near x={np.median(left):.6g}; "
                "compute it in float64 and without noise, narrow the support, or pass its cdf"
            )
        middle = left + (right - left) / 2
        left, right = np.append(left, middle), np.append(middle, right)
    panels = _Panels(*map(np.concatenate, zip(*done, strict=True)))
    return panels.chosen(np.argsort(panels.left))


def _fit(
    pdf: Function, left: Floats, right: Floats, settled: float
) -> tuple[_Panels, NDArray[np.bool_]]:
    """The panels, and whether the rounding of x accounts for the error of each.

    `settled` is the mass that has been found elsewhere.
    """
    half = (right - left) / 2
    x = np.minimum(left[:, None] + half[:, None] * (_NODES + 1), right[:, None])
    values = pdf(x)
    finite = np.isfinite(values)
    undefined = finite.sum(axis=1) == 0
    overflows = undefined & (np.isinf(values).sum(axis=1) > 0)
    values = np.where(finite, values, 0)
    # Rounding may take a density a little below 0 where it vanishes.
    deficits = -np.minimum(values, 0).mean(axis=1) * half
    if deficits.max() > _PANEL_ERROR * (settled + np.abs(values).mean(axis=1) @ half):
        worst = np.unravel_index(values.argmin(), values.shape)
        raise ValueError(
            f"pdf is negative: it gives {values[worst]:.6g} at x={x[worst]:.17g}; "
            "correct it, or pass the support on which it holds"
        )
    values = np.maximum(values, 0)
    error = np.abs(values @ _TO_SERIES[:, -3:]).sum(axis=1) * half
    step = np.spacing(np.maximum(np.abs(left), np.abs(right)))
    at_limit = (error <= np.ptp(values, axis=1) * step / 4) | (half < np.maximum(step, 1e-300))
    series = values @ _TO_INTEGRAL * half[:, None]
    return _Panels(left, right, series, error, undefined, overflows), at_limit


def _require_finite(panels: _Panels, total: float, support: tuple[float, float]) -> None:
    """Raise if the integral diverges, or the density is no usable float where there is mass."""
    if total < 1e-300:
        raise ValueError(
            f"pdf underflows: it integrates to {total:.3g}, which leaves too few digits; "
            f"{_IN_LOGARITHMS}"
        )
    masses = panels.masses
    far = np.maximum(-panels.left, panels.right) >= 2.0 ** (_FAR_OCTAVES - 1)
    if not total < 1e300 or (math.inf in map(abs, support) and masses[far].sum() > 1e-13 * total):
        raise ValueError(
            f"pdf has no finite integral over the support {support}; "
            "pass the support on which it holds"
        )
    below = np.cumsum(masses) / total
    inner = (below > TOLERANCE) & (below < 1 - TOLERANCE)
    widths = (panels.right - panels.left) * inner
    holes = widths * panels.undefined
    if holes.sum() > TOLERANCE * widths.sum():
        raise ValueError(
            f"pdf gives no finite number at x={panels.left[holes.argmax()]:.17g}; "
            "make it 0 where there is no mass"
        )
    # Infinity counts as 0, which is right only if the density has died away beside it.
    densities = masses / total / (panels.right - panels.left)
    runs = np.flatnonzero(np.diff(panels.overflows, prepend=False, append=False)).reshape(-1, 2)
    for first, stop in runs:
        width = min(panels.right[stop - 1] - panels.left[first], widths.sum())
        if densities[max(first - 2, 0) : stop + 2].max() * width > TOLERANCE:
            raise ValueError(
                f"pdf overflows at x={panels.left[first]:.6g}, so mass is missing there; "
                f"pass the support on which it holds, or {_IN_LOGARITHMS}"
            )


def _require_resolved(errors: Floats, places: Floats) -> None:
    # The errors of rounding are independent, so they add as squares.
    if np.linalg.norm(errors) > TOLERANCE:
        raise ValueError(
            f"pdf changes too fast for float64 near x={places[errors.argmax()]:.17g}, "
            "so mass is missing there; pass its cdf, or shift x so that this point is 0"
        )
