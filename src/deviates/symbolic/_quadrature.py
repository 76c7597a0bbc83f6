"""Adaptive double-exponential quadrature of many positive integrands at once.

Everything is held as logarithms. A peak that is far narrower than the gap between nodes then
still shows as a local maximum, where the values themselves would all underflow to zero.
Takahasi and Mori (1974).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ROUNDS = 30
_INTERVALS = 200  # For one integral; an oscillating tail would otherwise split without end.
_SPECULATIVE = 24  # Intervals that may go on peaks of which the nodes show next to nothing.
_BLURRED = 1e-10  # This close to an end, rounding a node spoils its distance from that end.
_SHARP = 1.5  # A second difference of the log above this marks a peak that the nodes miss.


@dataclass(frozen=True)
class Rule:
    """Nodes every `step` out to `reach`.

    Intervals are split until twice the step agrees to `tolerance`, and no node holds more than
    the share `heaviest` of the integral.
    """

    step: float
    reach: float
    tolerance: float
    heaviest: float = 1.0

    def nodes(self, low: Array, high: Array) -> tuple[Array, Array, Array]:
        """Return nodes, log weights and exact distances to the nearer end; a row an interval.

        One end may be infinite.
        """
        t = np.arange(-self.reach, self.reach + self.step / 2, self.step)
        s = np.pi / 2 * np.sinh(t)
        log_ds = np.log(self.step * np.pi / 2 * np.cosh(t))
        x, log_weights, gaps = np.empty((3, len(low), len(t)))
        finite = np.isfinite(high - low)

        a, b = low[finite, None], high[finite, None]
        gaps[finite] = gap = (b - a) / (1 + np.exp(2 * abs(s)))
        x[finite] = np.where(t < 0, a + gap, b - gap)
        log_weights[finite] = np.log(b - a) + (log_ds - np.log(2 * np.cosh(s) ** 2))

        upward = np.isfinite(low[~finite, None])
        end = np.where(upward, low[~finite, None], high[~finite, None])
        scale = np.where(end == 0, 1.0, abs(end))
        gaps[~finite] = gap = scale * np.exp(s)
        x[~finite] = end + np.where(upward, gap, -gap)
        log_weights[~finite] = np.log(scale) + (log_ds + s)
        return x, log_weights, gaps


# By the number of nested integrals. The true error is near the square of the tolerance.
RULES = {1: Rule(1 / 8, 6.0, 1e-7), 2: Rule(1 / 6, 4.0, 1e-4), 3: Rule(1 / 4, 3.5, 1e-3)}


class Quadrature(NamedTuple):
    """Logs of each integral and of its error estimate; then the nodes of the final rule.

    `calls` is each node's position among all the values that the integrand returned.
    """

    log_total: Array
    log_error: Array
    owner: Array
    nodes: Array
    log_weights: Array
    calls: Array


def integrate(
    log_integrand: Callable[[Array, Array, Array], Array],
    low: Array,
    high: Array,
    floor: Array,
    rule: Rule,
) -> Quadrature:
    """Integrate over each (low[i], high[i]); errors below exp(floor[i]) do not matter.

    `log_integrand(i, x, floor)` gets flat arrays, the last being the floor for its own values.
    """
    count = len(low)
    # Zero is where densities are most often singular, and it halves the whole line.
    owner = np.tile(np.arange(count), 2)
    low, high = np.r_[low, np.maximum(low, 0)], np.r_[np.minimum(high, 0), high]
    total, error = np.full((2, count), -np.inf)
    used = np.zeros(count, int)
    kept, called = [], 0
    for rounds_left in range(_ROUNDS, -1, -1):
        proper = low < high
        owner, low, high = owner[proper], low[proper], high[proper]
        x, log_weights, gaps = rule.nodes(low, high)
        inside = (x > low[:, None]) & (x < high[:, None])
        grid = np.broadcast_to(owner[:, None], x.shape)
        owners = grid[inside]
        terms = np.full(x.shape, -np.inf)
        terms[inside] = log_weights[inside] + log_integrand(
            owners, x[inside], floor[owners] - log_weights[inside] - 3
        )
        terms[~np.isfinite(terms)] = -np.inf
        beyond = np.zeros(x.shape, bool)
        for side in (np.s_[:, : x.shape[1] // 2], np.s_[:, : x.shape[1] // 2 : -1]):
            _continue_poles(*(array[side] for array in (x, gaps, terms, log_weights, beyond)))

        top = np.nan_to_num(terms.max(axis=1), neginf=0.0)
        scaled = np.exp(terms - top[:, None])
        even, odd = scaled[:, ::2].sum(axis=1), scaled[:, 1::2].sum(axis=1)
        value = top + np.log(even + odd)
        # What lies past the last usable node shows as a disagreement that no split removes.
        rows, usable = np.arange(len(x)), inside | beyond
        first, last = usable.argmax(axis=1), -1 - usable[:, ::-1].argmax(axis=1)
        ends = scaled[rows, first] + scaled[rows, last]
        doubt = top + np.log(np.maximum(abs(even - odd) - 2 * ends, 0))
        peak, shown, height = _missed_peak(x, terms)

        estimate = total.copy()
        np.logaddexp.at(estimate, owner, value)
        allowed = np.maximum(estimate + np.log(rule.tolerance), floor)[owner]
        used += np.bincount(owner, minlength=count)
        # Far below the floor, nested integrals are rough, and their bumps look like peaks.
        main = shown > estimate[owner] - 20
        hidden = (height > allowed) & (main | (used[owner] < _SPECULATIVE))
        coarse = (top > estimate[owner] + np.log(rule.heaviest)) & (value > allowed)
        split = (doubt > allowed) | hidden | (coarse & ~beyond.any(axis=1))
        split &= (used[owner] < _INTERVALS) & (rounds_left > 0)

        done = ~split
        np.logaddexp.at(total, owner[done], value[done])
        slack = top + np.log(abs(even - odd) + ends / rule.step)
        np.logaddexp.at(error, owner[done], slack[done])
        live = done[:, None] & ~beyond & (terms > floor[owner, None] - 10)
        kept.append((grid[live], x[live], log_weights[live], called + np.flatnonzero(live[inside])))
        called += len(owners)
        if not split.any():
            break
        median = x[rows, (scaled.cumsum(axis=1) > (even + odd)[:, None] / 2).argmax(axis=1)]
        cut = np.where(hidden & (main | ~(doubt > allowed)), peak, median)[split]
        owner, low, high = np.tile(owner[split], 2), np.r_[low[split], cut], np.r_[cut, high[split]]
    return Quadrature(total, error, *(np.concatenate(part) for part in zip(*kept, strict=True)))


def _continue_poles(x: Array, gaps: Array, terms: Array, log_weights: Array, beyond: Array) -> None:
    """Where the integrand is a negative power of the gap, extend it closer than floats can go.

    Column 0 is nearest to the end. The nodes so replaced are marked in `beyond`, and their mass
    is added to the weight of the last true node.
    """
    blurred = gaps < _BLURRED * abs(x)
    count = blurred.sum(axis=1)
    (rows,) = np.nonzero((count > 0) & (count + 3 <= x.shape[1]))
    known = rows[:, None], count[rows, None] + np.arange(3)
    logs, places = terms[known] - log_weights[known], np.log(gaps[known])
    near, far = (np.diff(logs) / np.diff(places)).T
    pole = (near > -1) & (near < -0.1) & (abs(near - far) < 1e-3)
    rows, last = rows[pole], count[rows[pole]]
    line = logs[pole, :1] + near[pole, None] * (np.log(gaps[rows]) - places[pole, :1])
    extra = np.where(blurred[rows], log_weights[rows] + line, -np.inf)
    terms[rows], beyond[rows] = np.where(blurred[rows], extra, terms[rows]), blurred[rows]
    log_weights[rows, last] += np.logaddexp(0, np.logaddexp.reduce(extra, 1) - terms[rows, last])


def _missed_peak(x: Array, terms: Array) -> Array:
    """Return each row's tallest unresolved peak: its place, best term and greatest height."""
    rise, fall = terms[:, 1:-1] - terms[:, :-2], terms[:, 1:-1] - terms[:, 2:]
    curvature = rise + fall
    row, column = np.nonzero(
        (rise >= 0) & (fall >= 0) & (curvature > _SHARP) & (curvature < np.inf)
    )
    left, middle, right = (x[row, column + shift] for shift in range(3))
    slope_in, slope_out = rise[row, column] / (middle - left), fall[row, column] / (right - middle)
    bend = (slope_in + slope_out) / (right - left)
    offset = (slope_in / bend - (middle - left)) / 2
    # A concave log stays below its chords, extended. A parabola can fall far short of it.
    climb = np.maximum(slope_in * (right - middle), slope_out * (middle - left))
    heights = np.nan_to_num(terms[row, column + 1] + climb, nan=-np.inf)
    peaks, order = np.full((3, len(x)), -np.inf), np.argsort(heights)
    peaks[:, row[order]] = np.array([middle + offset, terms[row, column + 1], heights])[:, order]
    return peaks
