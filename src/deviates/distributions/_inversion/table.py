"""The quantile function as polynomials in u, after Derflinger, Hörmann and Leydold (2010).

An interval of x is halved until the polynomial through its nodes (cdf(x), x) has a small error in
u. SciPy's version of this method walks outwards from one mode, and can miss the others.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from deviates._arrays import Floats
from deviates._fill.kernels import FEW, entry_point
from deviates._lanes import Lanes, Memory, compiled, maximum, minimum
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil
from deviates._math.floats import polynomial
from deviates.distributions._inversion.cumulative import require_rising
from deviates.distributions._inversion.functions import TOLERANCE, Function

# A row is an interval's first u, the reciprocal of its mass, and a polynomial, highest power first.
_DEGREE = 5
_ROW = _DEGREE + 3
_NODES = (chebyshev.chebpts2(_DEGREE + 1) + 1) / 2
_FIRST_INTERVALS = 64
_MOST_INTERVALS = 400_000
# A tail's probability has this relative error, down to where uniforms run out of digits.
_TAIL_ERROR, _LEAST_ERROR = 1e-4, 4e-16
# With more intervals in hand than this, the CDF is too noisy for that.
_CROWD = 5000
_GUIDES_PER_ROW = 32
_FLOATS = ArrayData(types.float64)
_TABLE = _FLOATS, ArrayData(types.uint32), types.UniTuple(types.float64, 3)


class QuantileTable:
    """The inverse of a CDF that runs from 0 at `low` to 1 at `high`, given `tabulate`'s rows."""

    def __init__(self, rows: Floats, low: float, high: float) -> None:
        cells = 1 << min(_GUIDES_PER_ROW * len(rows), 1 << 20).bit_length()
        # The last row that starts at or below each multiple of 1 / cells.
        starts = np.searchsorted(rows[:, 0], np.arange(cells + 1) / cells, "right") - 1
        self.guide = starts.astype(np.uint32)
        self.rows = np.vstack([rows, np.full(_ROW, np.inf)])
        self.limits = low, high, float(cells)

    def state(self) -> dict[str, Any]:
        """The arguments that build this again."""
        return {"rows": self.rows[:-1], "low": self.limits[0], "high": self.limits[1]}

    def __call__(self, u: Floats) -> Floats:
        """Turn C-contiguous values in [0, 1] into their quantiles, in place. Nothing is checked."""
        _array_kernel()(u, u.size, self.rows, self.guide, self.limits)
        return u

    def one(self, u: float) -> float:
        return _scalar_kernel()(u, self.rows, self.guide, self.limits)


def tabulate(cdf: Function, low: float, high: float) -> Floats:
    """The rows of a table. Pickles hold them, so their layout is stored data."""
    share = np.linspace(0, 1, _FIRST_INTERVALS + 1)
    edges = np.unique(np.clip(low * (1 - share) + high * share, low, high))
    left, right = edges[:-1], edges[1:]
    require_rising("cdf", "x", edges, cdf(edges))
    lefts, rows, halved = [], [], 0
    while len(left):
        fitted, good = _fit(cdf, left, right)
        lefts.append(left[good])
        rows.append(fitted[good])
        left, right = left[~good], right[~good]
        if (halved := halved + len(left)) > _MOST_INTERVALS:
            raise ValueError(
                f"cdf is too rough to invert to 1e-10, near x={np.median(left):.6g}; compute it "
                "in float64 and without noise, or use rng.choice for a law of many separate values"
            )
        middle = left + (right - left) / 2
        left, right = np.append(left, middle), np.append(middle, right)

    table = np.concatenate(rows)[np.argsort(np.concatenate(lefts))]
    table = table[np.isfinite(table[:, 1])]  # The rest have no mass.
    table[0, 0] = 0
    table[:, 0] = np.maximum.accumulate(table[:, 0])
    return table


@np.errstate(all="ignore")
def _fit(cdf: Function, left: Floats, right: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """A row for each interval, and whether it is good enough."""
    width = right - left
    x = np.minimum(left[:, None] + width[:, None] * _NODES, right[:, None])
    x[:, -1] = right
    u = cdf(x)
    require_rising("cdf", "x", x, u)
    start, mass = u[:, 0], np.maximum(u[:, -1] - u[:, 0], 0)
    tail = np.minimum(start, 1 - u[:, -1]) if len(left) < _CROWD else np.ones(len(left))
    tolerance = np.clip(_TAIL_ERROR * tail, _LEAST_ERROR, TOLERANCE)

    t = (u - start[:, None]) / mass[:, None]
    coefficients = _interpolate(t, x - left[:, None])
    coefficients[-1] = left
    # The error peaks between the nodes.
    tests = (t[:, :-1, None] + np.diff(t)[..., None] * [0.25, 0.5, 0.75]).reshape(len(t), -1)
    guesses = np.polyval(coefficients[..., None], tests)
    step = np.spacing(np.maximum(np.abs(left), np.abs(right)))
    # Where the polynomial is nearly level, a slight error in x is a large one in u, between tests.
    derivative = coefficients[:-1] * np.arange(_DEGREE, 0, -1)[:, None]
    slopes = np.polyval(derivative[..., None], np.column_stack([t, tests]))
    even = slopes.min(axis=1) > slopes.max(axis=1) / 8
    good = even & (np.diff(t) > 0).all(axis=1) & (width > 64 * step)
    if good.any():
        reached = cdf(np.clip(guesses[good], left[good, None], right[good, None]))
        errors = np.abs(reached - start[good, None] - mass[good, None] * tests[good]).max(axis=1)
        # Where floats are coarse, no x at all has a small error in u.
        good[good] = errors <= np.maximum(tolerance, 2 * step / width * mass)[good]

    # What is left between two neighbouring floats is a jump of the CDF, at the upper one.
    jump = np.nextafter(left, right) == right
    straight = ~good & ((mass <= tolerance) | jump)
    coefficients[:, straight] = 0
    coefficients[-2, straight] = np.where(jump, 0, width)[straight]
    coefficients[-1, straight] = np.where(jump, right, left)[straight]
    return np.column_stack([start, 1 / mass, coefficients.T]), good | straight


def _interpolate(t: Floats, y: Floats) -> Floats:
    """For each row, the polynomial through the points (t, y), as a column, highest first."""
    t, c = t.T, y.T.copy()
    for k in range(1, _DEGREE + 1):  # Newton's divided differences.
        c[k:] = (c[k:] - c[k - 1 : -1]) / (t[k:] - t[:-k])
    for k in reversed(range(_DEGREE)):  # Multiply his form out.
        c[k:-1] -= t[k] * c[k + 1 :]
    return c[::-1]


@compiled(types.float64)
def _quantile(u: Lanes, rows: Memory, at: Lanes, limits: tuple[Lanes, ...]) -> Lanes:
    t = minimum((u - rows[at]) * rows[at + 1], 1.0)
    x = polynomial([rows[at + i] for i in range(2, _ROW)], t)
    return minimum(maximum(x, limits[0]), limits[1])


@njit(inline="always")
def _invert(u: float, rows: Any, guide: Any, limits: Any) -> Any:
    at = _ROW * types.int64(guide[int(u * limits[2])])
    while rows[at + _ROW] <= u:
        at += _ROW
    return _quantile(u, rows, at, limits)


@cache
def _scalar_kernel() -> Callable[..., float]:
    kernel: Callable[..., float] = entry_point(_invert.py_func, types.float64, *_TABLE)
    return kernel


@cache
def _array_kernel() -> Callable[..., None]:
    def invert(values: Any, count: int, rows: Any, guide: Any, limits: Any) -> None:
        token = release_gil(count > FEW)
        for i in range(count):
            values[i] = _invert(values[i], rows, guide, limits)
        retake_gil(token)

    kernel: Callable[..., None] = entry_point(invert, _FLOATS, types.int64, *_TABLE)
    return kernel
