"""Checking a density at the start: finite, in bounds, and with the gradient that it claims."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from deviates._arrays import Floats

Density: TypeAlias = Callable[[Floats, Floats], float]

# Each coordinate costs a few calls, so past this many an even sample of them is checked.
_MOST_CHECKED = 1000
# Nothing is known of the scales yet, so differences are tried at all of these relative steps.
_STEPS = 10.0 ** np.arange(-13, 9)
_USUAL_STEP = 1e-5
_AGREEMENT = 1e-3


def evaluate(density: Density, x: Floats, name: str) -> tuple[float, Floats]:
    """The log density and its gradient at a starting point, or an error that names the point."""
    given, grad = x.copy(), np.zeros(len(x))
    try:
        logp = float(density(given, grad))
    except IndexError:
        raise ValueError(
            f"logp_and_grad indexes past the end of an array at {name}, whose length is {len(x)}; "
            "check that length and the shapes in args"
        ) from None
    if not np.array_equal(given, x):
        raise ValueError("logp_and_grad must not change x; work on a copy")
    if not math.isfinite(logp):
        raise ValueError(f"the log density at {name} is {logp}; start where it is finite")
    if not (finite := np.isfinite(grad)).all():
        i = finite.argmin()
        raise ValueError(f"grad[{i}] at {name} is {grad[i]}; start where the gradient is finite")
    return logp, grad


def check_gradient(density: Density, x0: Floats) -> None:
    """Raise if finite differences contradict the gradient beside `x0`.

    Not at `x0` itself: at a mode, or where coordinates are 0 or equal, wrong formulas are right.
    """
    d = len(x0)
    pattern = np.maximum(abs(x0), 1) * (0.5 + np.arange(1, d + 1) * math.sqrt(0.5) % 1)
    for size in (1e-2, -1e-2, 1e-5, -1e-5, 1e-9, -1e-9, 0):
        x, grad = x0 + size * pattern, np.zeros(d)
        logp = density(x, grad)
        if math.isfinite(logp) and np.isfinite(grad).all():
            break
    room = np.empty(d)

    def shifted(i: int, step: float) -> float:
        kept, x[i] = x.item(i), x.item(i) + step
        room.fill(0.0)
        value, x[i] = density(x, room), kept
        return value

    for i in np.linspace(0, d - 1, min(d, _MOST_CHECKED)).round().astype(int).tolist():
        claimed, scale = grad.item(i), max(abs(x.item(i)), 1.0)
        step = _USUAL_STEP * scale
        slope = (shifted(i, step) - shifted(i, -step)) / (2 * step)
        if abs(slope - claimed) < _AGREEMENT * abs(claimed):
            continue
        steps = _STEPS * scale
        ahead, behind = (np.array([shifted(i, h) for h in side]) for side in (steps, -steps))
        with np.errstate(all="ignore"):
            found = _contradiction(claimed, logp, ahead, behind, steps)
        if found is not None:
            raise ValueError(
                f"logp_and_grad gives grad[{i}] = {claimed:.6g} near x0, at x[{i}] = {x[i]:.6g}, "
                f"but finite differences give {found:.6g}; it must fill grad in place with the "
                "gradient of the log density that it returns"
            )


def _contradiction(
    claimed: float, logp: float, ahead: Floats, behind: Floats, steps: Floats
) -> float | None:
    """The slope by finite differences, if that is certain and is not the one claimed."""
    slopes = (ahead - behind) / (2 * steps)
    misses = abs(slopes - claimed)
    if (misses < _AGREEMENT * abs(claimed)).any():
        return None
    rounding, bends = 1e-14 * abs(logp), abs(ahead + behind - 2 * logp)
    # Once a step has crossed the bulk of the density, longer ones say nothing of its slope.
    crossed = np.logical_or.accumulate((bends > 10 * rounding + 1e-3) & (bends > misses * steps))
    # The gap between the one-sided slopes, taken to a step of zero: only a kink leaves any.
    kinks = abs(10 * bends[:-1] / steps[:-1] - bends[1:] / steps[1:])
    doubt = kinks + rounding / steps[:-1] + 10 * abs(np.diff(slopes))
    certain = np.flatnonzero((misses[:-1] > doubt) & ~crossed[:-1])
    return float(slopes[certain[doubt[certain].argmin()]]) if len(certain) else None
