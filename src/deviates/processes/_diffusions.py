"""Diffusions whose law on any grid of times is known, and so is sampled with no stepping error."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from deviates._arrays import Floats
from deviates._fill.kernels import FEW, entry_point
from deviates._lanes import Lanes, Memory, compiled
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch
from deviates._math.exp import exp
from deviates._noise import Source
from deviates._scalars import whole_number
from deviates.processes._arguments import (
    correlation_factor,
    number,
    numbers,
    one_factor,
    starts,
    time_grid,
)
from deviates.processes._walk import BLOCK, LANES, walk

_FLOATS, _COUNT, _REAL = ArrayData(types.float64), types.int64, types.float64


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
    initial, stride = starts(x0, count, shape)
    mu, sigma = numbers("drift", drift, shape), numbers("volatility", volatility, shape, 0)

    def finish(w: Floats, first: int) -> None:
        sizes = len(w), len(grid), mu.size
        if not _exponentiator()(w, *sizes, grid, initial, first, stride, mu, sigma):
            path, k = np.argwhere(~np.isfinite(w))[0, :2]
            raise ValueError(
                f"path {first + path} overflows at t={grid[k]}; give times, drift and "
                "volatility in one unit of time, and 5% as 0.05"
            )

    return walk(grid, count, rng, construction, lower, finish)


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
    (initial, stride), level = starts(x0, count, ()), number("mean", mean)
    speed, sigma = number("rate", rate, 0), number("volatility", volatility, 0)

    def finish(y: Floats, first: int) -> None:
        _mean_adder()(y, len(y), len(grid), grid, initial, first, stride, speed, level)

    return walk(grid, count, rng, construction, None, finish, speed, sigma)


@compiled()
def _store_exp(out: Memory, at: Lanes, factor: Lanes, x: Memory, i: Lanes, count: Lanes) -> None:
    out.store(at, exp(factor * x.load(i, LANES, count)), count)


@cache
def _exponentiator() -> Callable[..., bool]:
    """Turn Brownian paths into geometric ones, and say whether all are finite."""

    def exponentiate(
        w: Any,
        paths: int,
        length: int,
        components: int,
        times: Any,
        x0: Any,
        first: int,
        stride: int,
        drift: Any,
        volatility: Any,
    ) -> bool:
        size, finite = paths * length * components, True
        token = release_gil(size > FEW)
        for p in range(paths):
            for j in range(components):
                at, sigma = p * length * components + j, volatility[j]
                growth = drift[j] - 0.5 * sigma * sigma
                for k in range(length):
                    w[at + k * components] = growth * times[k] + sigma * w[at + k * components]
        for i in range(0, size, LANES):
            _store_exp(w, i, 1.0, w, i, size)
        for p in range(paths):
            for j in range(components):
                at, start = p * length * components + j, x0[(first + p) * stride + j]
                for k in range(length):
                    w[at + k * components] *= start
                    finite &= abs(w[at + k * components]) < math.inf
        retake_gil(token)
        return finite

    sizes, initial = (_COUNT,) * 3, (_FLOATS, _COUNT, _COUNT)
    kernel: Callable[..., bool] = entry_point(
        exponentiate, _FLOATS, *sizes, _FLOATS, *initial, _FLOATS, _FLOATS
    )
    return kernel


@cache
def _mean_adder() -> Callable[..., None]:
    """Add to each path its expectation, which goes from x0 towards the mean."""
    new_block = scratch(types.float64, BLOCK)

    def add_means(
        y: Any,
        paths: int,
        length: int,
        times: Any,
        x0: Any,
        first: int,
        stride: int,
        rate: float,
        mean: float,
    ) -> None:
        token, remaining = release_gil(paths * length > FEW), new_block()
        for base in range(0, length, BLOCK):
            steps = min(BLOCK, length - base)
            for k in range(0, steps, LANES):
                _store_exp(remaining, k, -rate, times, base + k, length)
            for p in range(paths):
                at, start = p * length + base, x0[(first + p) * stride]
                for k in range(steps):
                    y[at + k] += remaining[k] * start + (1 - remaining[k]) * mean
        retake_gil(token)

    kernel: Callable[..., None] = entry_point(
        add_means, _FLOATS, _COUNT, _COUNT, _FLOATS, _FLOATS, _COUNT, _COUNT, _REAL, _REAL
    )
    return kernel
