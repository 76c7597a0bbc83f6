"""The linear Gaussian state-space model."""

import math
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import intp
from numpy.typing import ArrayLike

from deviates._arrays import Floats, real_array
from deviates._fill.arrays import fill
from deviates._fill.kernels import new_cursor
from deviates._fill.laws import STANDARD_NORMAL
from deviates._progress import paced
from deviates._scalars import whole_number
from deviates._stream.families import Family
from deviates.filters import _kalman
from deviates.filters._arguments import covariance_factor, finite_array, observations
from deviates.filters._tables import WIDTH, as_table, kernel, multiply_row
from deviates.random import default_rng

# Noises of a simulation that are drawn together.
_NOISES = 1 << 14

# The most that the last bits of the data may move the log-likelihood, for the root of a step.
_STEADY = 1e-4


class Estimates(NamedTuple):
    """The state's `mean` (steps, n) and `cov` (steps, n, n), and the log-likelihood of the data."""

    mean: Floats
    cov: Floats
    loglik: float


class Simulation(NamedTuple):
    """Hidden `states` (steps, n) and their `observations` (steps, m)."""

    states: Floats
    observations: Floats


class LinearGaussian:
    """The model x[t] = F x[t-1] + N(0, Q), y[t] = H x[t] + N(0, R), with x[0] ~ N(x0, P0).

    The prior describes the state at the first observation. Any of the covariances may be
    singular. A number stands for a 1 by 1 matrix, and a vector `H` for a single row.

    Parameters
    ----------
    F : array_like, shape (n, n)
    H : array_like, shape (m, n)
    Q : array_like, shape (n, n)
    R : array_like, shape (m, m)
    x0 : array_like, shape (n,)
    P0 : array_like, shape (n, n)

    Examples
    --------
    >>> level = LinearGaussian(F=1, H=1, Q=1, R=1, x0=0, P0=1)
    >>> level.filter([2.0, np.nan, 8.0]).mean.ravel().round(6)
    array([1., 1., 6.])
    >>> level.smooth([2.0, np.nan, 8.0]).mean.ravel().round(6)
    array([2., 4., 6.])
    """

    def __init__(
        self, F: ArrayLike, H: ArrayLike, Q: ArrayLike, R: ArrayLike, x0: ArrayLike, P0: ArrayLike
    ) -> None:
        self._F, self._H = finite_array("F", F, 2), finite_array("H", H, 2)
        self._x0 = finite_array("x0", x0, 1)
        n, m = len(self._F), len(self._H)
        if self._F.shape != (n, n):
            raise ValueError(f"F must be a square matrix, got shape {np.shape(F)}")
        states = f"F is {n} by {n}"
        if self._H.shape[1] != n:
            raise ValueError(f"H must have shape (m, {n}), since {states}, got {np.shape(H)}")
        if len(self._x0) != n:
            raise ValueError(f"x0 must have shape ({n},), since {states}, got {np.shape(x0)}")
        self._process = covariance_factor("Q", Q, n, states)
        self._sensor = covariance_factor("R", R, m, f"H is {m} by {n}")
        self._prior = covariance_factor("P0", P0, n, states)
        Q, R, P0 = (np.array(real_array("", cov)) for cov in (Q, R, P0))
        self._given = self._F, self._H, Q, R, self._x0, P0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._given

    def __repr__(self) -> str:
        return f"<LinearGaussian: {len(self._F)} states, {len(self._H)} observed components>"

    def simulate(self, steps: int, rng: Any) -> Simulation:
        """Draw states and observations. It takes one position, and a longer run extends a shorter.

        Examples
        --------
        >>> states, y = LinearGaussian(0.9, 1, 1, 1, 0, 1).simulate(50, rng=1)
        >>> states.shape, y.shape
        ((50, 1), (50, 1))
        """
        steps = whole_number("steps", steps)
        (m, n), generator = self._H.shape, default_rng(rng)
        result = Simulation(np.empty((steps, n)), np.empty((steps, m)))
        cursor = new_cursor(generator._take_stream(Family.SIMULATION))
        row, room = np.empty((2, 2 * n + m + WIDTH))
        row[:n], length = self._x0, max(_NOISES // (n + m), 1)
        for start in range(0, steps, length):
            noise = np.empty((min(length, steps - start), n + m))
            fill(STANDARD_NORMAL["box-muller"], cursor, noise, (), 1)
            _simulate(*self._recursion, row, room, noise, start, *result)
        _require_no_overflow(*result)
        return result

    @cached_property
    def _recursion(self) -> tuple[Floats, Floats]:
        """Tables from (last state, noise) to the first and later states, and on to what is seen."""
        first, later = (np.eye(len(self._F)), self._prior.T), (self._F.T, self._process.T)
        moves = np.array([np.vstack(first), np.vstack(later)])
        return as_table(moves), as_table(np.vstack([self._H.T, self._sensor.T]))

    def filter(self, y: ArrayLike) -> Estimates:
        """The mean and covariance of each state given the observations up to its own.

        `y` has shape (steps, m), or (steps,) if m is 1. NaN marks a missing component.

        Examples
        --------
        >>> round(LinearGaussian(1, 1, 0, 0.5, 0, 0.5).filter([0.0]).loglik, 4)
        -0.9189
        """
        return self._estimate(y, smoothing=False)

    def smooth(self, y: ArrayLike) -> Estimates:
        """The mean and covariance of each state given all the observations. `y` is as in `filter`.

        Examples
        --------
        >>> LinearGaussian(1, 1, 0, 1, 0, 1).smooth([1.0, 2.0, 5.0]).cov.ravel().round(6)
        array([0.25, 0.25, 0.25])
        """
        return self._estimate(y, smoothing=True)

    def _estimate(self, y: ArrayLike, smoothing: bool) -> Estimates:
        (m, n), series = self._H.shape, observations(y)
        if (series.shape[1:] or (1,)) != (m,):
            raise ValueError(
                f"y must have shape (steps, {m}), since H is {m} by {n}, got {series.shape}"
            )
        series, steps = series.reshape(-1, m), len(series)
        tables = _kalman.new_tables(self._F, self._H, self._process, self._sensor, smoothing)
        means, covs = np.empty((steps, n)), np.empty((steps, n, n))
        results = means, covs, np.zeros((steps * smoothing, m))

        nudged = math.nan
        if tables.noiseless and self._may_amplify():
            with suppress(ValueError, OverflowError):  # The data as given decide that.
                nudged = self._forward(tables, _last_bits_flipped(series), results)
        loglik = self._forward(tables, series, results)
        if steps and not (math.isfinite(loglik) and np.isfinite([means[-1], *covs[-1]]).all()):
            _require_no_overflow(means, covs)
        if abs(loglik - nudged) > _STEADY * math.sqrt(steps):
            raise ValueError(
                "the estimates depend on the last bit of y: this model knows some states exactly, "
                "and rounding in them grows at each step; give R some variance"
            )
        if smoothing:
            state = _kalman.new_hindsight(tables, m)
            for span in paced(steps):
                _kalman.backward(
                    tables, state, series, steps - span.stop, steps - span.start, results
                )
        return Estimates(means, covs, loglik)

    def _forward(self, tables: _kalman.Tables, y: Floats, results: tuple[Floats, ...]) -> float:
        """Fill `results` with the filter's estimates, and return the log-likelihood."""
        state, loglik = _kalman.new_state(tables, self._x0, self._prior), 0.0
        for span in paced(len(y)):
            loglik, step, k = _kalman.forward(
                tables, state, y, span.start, span.stop, results, loglik
            )
            if step >= 0:
                _require_no_overflow(results[0][:step], results[1][:step])
                raise ValueError(
                    f"y[{step}, {k}] is {y[step, k]}, which the model rules out: it allows "
                    f"only {state[-1][k]}; give R or Q some variance"
                )
        return float(loglik)

    def _may_amplify(self) -> bool:
        """Whether exact observations could fix states by a recursion that nothing corrects."""
        noises = sum(np.count_nonzero(root.diagonal()) for root in (self._process, self._sensor))
        return bool(noises < len(self._H) or not self._prior.diagonal().all())


def _last_bits_flipped(y: Floats) -> Floats:
    return np.where(y == 0, y, (y.view(np.int64) ^ 1).view(np.float64))


def _require_no_overflow(*series: Floats) -> None:
    if not all(np.isfinite(x).all() for x in series):
        steps = np.concatenate([np.nonzero(~np.isfinite(x))[0][:1] for x in series])
        raise OverflowError(
            f"the state overflows at step {steps.min()}; F makes it grow, and no observation "
            "holds it back"
        )


@kernel
def _simulate(
    moves: Any, sensing: Any, row: Any, room: Any, noise: Any, start: int, x: Any, y: Any
) -> None:
    """Take a step for each row of `noise`. `row` holds the last state, with space after it."""
    n, m, corner = x.shape[1], y.shape[1], intp(0)
    for t in range(start, start + len(noise)):
        for j in range(n):
            row[n + j] = noise[t - start, j]
        multiply_row(room, row, moves[min(t, 1)], corner, 2 * n, n)
        for j in range(n):
            x[t, j] = row[j] = room[j]
        for j in range(m):
            row[n + j] = noise[t - start, n + j]
        multiply_row(room, row, sensing, corner, n + m, m)
        for j in range(m):
            y[t, j] = room[j]
