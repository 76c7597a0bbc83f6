"""Diffusions whose law on any grid of times is known, and so is sampled with no stepping error."""

import math

import numpy as np
from numba import njit, types
from numpy.typing import ArrayLike

from deviates._lanes import compiled
from deviates._linalg.covariance import Floats
from deviates._math import exp
from deviates._noise import Source
from deviates._scalars import whole_number
from deviates.processes._arguments import correlation_factor, number, numbers, one_factor, time_grid
from deviates.processes._walk import walk

_exp, _expm1 = (compiled(types.float64)(function) for function in (exp.exp, exp.expm1))


def brownian(
    times: ArrayLike,
    paths: int,
    *,
    rng: Source,
    cov: ArrayLike | None = None,
    construction: str = "increments",
) -> Floats:
    """Paths of Brownian motion, with W(0) = 0.

    Parameters
    ----------
    times : array_like
        Strictly increasing, from 0 or later. They need not be evenly spaced.
    paths : int
        How many. A path's values do not depend on it.
    rng : generator, seed or `deviates.qmc.Sobol`
        A generator moves on by one position. A Sobol sequence gives one point to each path, so
        its `d` is the count of times after 0, times the count of components.
    cov : array_like, shape (components, components), optional
        The covariance of W(1), for several correlated components.
    construction : {"increments", "bridge", "pca"}
        How noises become a path. The law is the same, but with a Sobol sequence the last two
        give far smaller errors.

    Returns
    -------
    ndarray, shape (paths, len(times)), or (paths, len(times), components) with `cov`

    Examples
    --------
    >>> w = brownian([0, 1, 4], 100_000, rng=1)
    >>> w.std(axis=0).round(1)
    array([0., 1., 2.])
    """
    lower = None if cov is None else one_factor("cov", cov)
    return walk(time_grid(times), whole_number("paths", paths), rng, construction, lower)


def geometric_brownian(
    times: ArrayLike,
    paths: int,
    *,
    rng: Source,
    x0: ArrayLike = 1.0,
    drift: ArrayLike = 0.0,
    volatility: ArrayLike = 1.0,
    corr: ArrayLike | None = None,
    construction: str = "increments",
) -> Floats:
    """Exact paths of dX = drift X dt + volatility X dW, with X(0) = x0.

    X(t) is x0 exp((drift - volatility^2 / 2) t + volatility W(t)), where W is what `brownian`
    gives for the same `times`, `paths`, `rng` and `construction`, with `cov=corr`.

    Parameters
    ----------
    x0 : array_like
        One number or one for each path. With `corr`, it broadcasts to (paths, components).
    drift, volatility : array_like
        One number each, or with `corr` one for each component.
    corr : array_like, shape (components, components), optional
        The correlations of several assets. The result then has a last axis of components.

    Examples
    --------
    >>> x = geometric_brownian([0, 1], 100_000, rng=1, x0=100, drift=0.05, volatility=0.2)
    >>> x.mean(axis=0).round()
    array([100., 105.])
    """
    grid, count = time_grid(times), whole_number("paths", paths)
    lower = None if corr is None else correlation_factor(corr)
    shape = () if lower is None else (len(lower),)
    starts = numbers("x0", x0, (count, *shape)).reshape(count, math.prod(shape))
    sigma = numbers("volatility", volatility, shape, least=0).flatten()
    growth = numbers("drift", drift, shape).flatten() - 0.5 * sigma * sigma

    def finish(w: Floats, rows: slice) -> None:
        if not _exponentiate(w, grid, starts[rows].copy(), growth, sigma):
            path, k, _ = np.argwhere(~np.isfinite(w))[0]
            raise ValueError(
                f"path {rows.start + path} overflows at t={grid[k]}; give times, drift and "
                "volatility in one unit of time, and 5% as 0.05"
            )

    return walk(grid, count, rng, construction, lower, finish=finish)


def ornstein_uhlenbeck(
    times: ArrayLike,
    paths: int,
    *,
    rng: Source,
    x0: ArrayLike = 0.0,
    rate: float = 1.0,
    mean: float = 0.0,
    volatility: float = 1.0,
    construction: str = "increments",
) -> Floats:
    """Exact paths of dX = rate (mean - X) dt + volatility dW, with X(0) = x0.

    `times`, `paths`, `rng` and `construction` are as in `brownian`.

    Parameters
    ----------
    x0 : array_like
        One number, or one for each path.
    rate : float
        How fast X returns to `mean`. At 0 it is Brownian motion.
    mean, volatility : float
        In the long run X has this mean, and the variance volatility^2 / (2 rate).

    Examples
    --------
    >>> x = ornstein_uhlenbeck([0, 100], 100_000, rng=1, x0=5, rate=2, mean=3, volatility=2)
    >>> x.mean(axis=0).round(1), x.std(axis=0).round(1)
    (array([5., 3.]), array([0., 1.]))
    """
    grid, count = time_grid(times), whole_number("paths", paths)
    starts, level = numbers("x0", x0, (count,)), number("mean", mean)
    speed, sigma = number("rate", rate, least=0), number("volatility", volatility, least=0)
    remaining = _relaxation(grid, speed, sigma)[0]

    def finish(y: Floats, rows: slice) -> None:
        _add_means(y.reshape(y.shape[:2]), remaining, starts[rows].copy(), level)

    return walk(
        grid, count, rng, construction, None, lambda dt: _relaxation(dt, speed, sigma), finish
    )


@njit(nogil=True, fastmath=False)
def _exponentiate(w: Floats, times: Floats, starts: Floats, growth: Floats, sigma: Floats) -> bool:
    """Turn Brownian paths into geometric ones, and say whether all are finite."""
    paths, length, components = w.shape
    flat = w.reshape(paths, length * components)
    for p in range(paths):
        row = flat[p]
        if components == 1:  # Written apart, since only this loop can be vectorised whole.
            x0, slope, spread = starts[p, 0], growth[0], sigma[0]
            for k in range(length):
                row[k] = x0 * _exp(slope * times[k] + spread * row[k])
            continue
        for k in range(length):
            for j in range(components):
                w[p, k, j] = growth[j] * times[k] + sigma[j] * w[p, k, j]
        for i in range(len(row)):
            row[i] = _exp(row[i])
        for k in range(length):
            for j in range(components):
                w[p, k, j] *= starts[p, j]
    finite, values = True, w.reshape(w.size)
    for i in range(len(values)):
        finite &= abs(values[i]) < math.inf
    return finite


@njit(nogil=True, fastmath=False, error_model="numpy")
def _relaxation(dt: Floats, rate: float, volatility: float) -> tuple[Floats, Floats]:
    """For each lapse of time, the share of X - mean that is left, and the deviation added."""
    decay, scale = np.empty(len(dt)), np.empty(len(dt))
    for k in range(len(dt)):
        exponent = rate * dt[k]
        decay[k] = _exp(-exponent)
        variance = -_expm1(-2 * exponent) / (2 * rate) if exponent > 1e-17 else dt[k]
        scale[k] = volatility * math.sqrt(variance)
    return decay, scale


@njit(nogil=True, fastmath=False)
def _add_means(y: Floats, remaining: Floats, starts: Floats, mean: float) -> None:
    for p in range(len(y)):
        row, x0 = y[p], starts[p]
        for k in range(len(row)):
            row[k] += remaining[k] * x0 + (1 - remaining[k]) * mean
