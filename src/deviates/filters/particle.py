"""The particle filter, for nonlinear models with Gaussian process noise."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import ArrayLike

from deviates._arrays import Floats
from deviates._compile import compile_function, prepare_args, real_shape, state_type
from deviates._progress import paced, progress_bar
from deviates._scalars import magnitude, whole_number
from deviates._stream.families import Family
from deviates.filters._arguments import covariance_factor, finite_array, observations
from deviates.filters._cloud import LANES
from deviates.filters._particle_steps import Run, stepper
from deviates.filters._tables import aligned
from deviates.random import default_rng

# The state is a tuple, and the time to compile grows quickly with its length.
MOST_COMPONENTS = 100
# One step's observation, for a series of one axis or two.
_ROWS = types.float64, types.float64[::1]


class ParticleEstimates(NamedTuple):
    """The state's `mean` (steps, n) and `cov` (steps, n, n), the log-likelihood of the data, and
    the effective sample size `ess` (steps,) before each step's resampling."""

    mean: Floats
    cov: Floats
    loglik: float
    ess: Floats


def particle_filter(
    transition: Callable[..., Any],
    log_likelihood: Callable[..., Any],
    y: ArrayLike,
    *,
    Q: ArrayLike,
    x0: ArrayLike,
    P0: ArrayLike,
    rng: Any,
    particles: int = 10_000,
    args: tuple[Any, ...] = (),
    proposal: Callable[..., Any] | None = None,
    resample_below: float = 0.5,
    progress: bool = False,
) -> ParticleEstimates:
    """Filter the model x[t] = transition(x[t-1], t) + N(0, Q), with x[0] ~ N(x0, P0).

    The functions are plain Python that Numba can compile. They get the state `x` as a float if
    `x0` is a number, and as a tuple of floats if it is a sequence.

    Parameters
    ----------
    transition : callable
        `transition(x, t, *args)` is the mean of the state at step t, given the one before.
    log_likelihood : callable
        `log_likelihood(y, x, t, *args)` is the log density of step t's observation. -inf rules
        the state out.
    y : array_like, shape (steps,) or (steps, m)
        The functions get a float or a row. A step that is all NaN is missing, and is not weighed.
    Q, x0, P0 : array_like
        As in `LinearGaussian`. The covariances may be singular.
    rng : seed or generator
        A run takes one position.
    particles : int
    args : tuple
        Passed on to each function. New values need no new compiling.
    proposal : callable, optional
        `proposal(x, y, t, *args)` returns `(mean, cov)` of a Gaussian from which to draw the state
        at step t >= 1, given the one before. `cov` is a variance for each component, or a tuple
        of rows. `Q` must be definite. By default states are drawn from the model (bootstrap).
    resample_below : float
        Resample when the effective sample size falls below this share of the particles.
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> def transition(x, t):
    ...     return x
    >>> def log_likelihood(y, x, t):
    ...     return -0.5 * ((y - x) ** 2 + math.log(2 * math.pi))
    >>> run = particle_filter(transition, log_likelihood, [2, np.nan, 1], Q=1, x0=0, P0=1, rng=1)
    >>> run.mean.ravel().round(1)
    array([1., 1., 1.])
    """
    series, start = observations(y), finite_array("x0", x0, 1)
    n, steps, count = len(start), len(series), whole_number("particles", particles, 1)
    if n > MOST_COMPONENTS:
        raise ValueError(f"x0 must have at most {MOST_COMPONENTS} components, got {n}")
    reason = f"x0 has length {n}"
    factors = np.array([covariance_factor(*given, n, reason) for given in (("P0", P0), ("Q", Q))])
    if proposal is not None and not factors[1].diagonal().all():
        raise ValueError(
            "Q must be positive definite to weigh a proposal, but it is singular; "
            "leave proposal out, or give every component some noise"
        )
    if magnitude("resample_below", resample_below, zero=True) > 1:
        raise ValueError(f"resample_below must be a share from 0 to 1, got {resample_below}")
    args, kinds = prepare_args(args)
    shape = (n,) if np.ndim(x0) else ()
    advance = _compile(transition, log_likelihood, proposal, shape, series, kinds)
    run = _new_run(start, count, steps)
    seen = ~np.isnan(series).all(axis=tuple(range(1, series.ndim)))

    stream = tuple(map(np.uint64, default_rng(rng)._take_stream(Family.SIMULATION)))
    given = run, series, seen, factors, float(resample_below) * count, stream, args
    with progress_bar("filtering", steps, shown=progress) as report:
        for span in paced(steps):
            if (step := advance(*given, span.start, span.stop)) < span.stop:
                raise _failure(run, step, series[step], proposal is not None)
            report(len(span))
    return ParticleEstimates(run.means, run.covs, float(run.tally[0]), run.ess)


def _new_run(x0: Floats, count: int, steps: int) -> Run:
    n, width = len(x0), -(-count // LANES) * LANES
    cloud, logs = aligned(n, width), aligned(width)
    cloud[:], logs[count:] = x0[:, None], -math.inf
    room = aligned(n, width), logs, aligned(width), np.empty(count + 1, np.uint64)
    results = np.empty((steps, n)), np.empty((steps, n, n)), np.empty(steps)
    return Run(cloud, *room, np.array([0.0, math.log(count)]), *results)


def _compile(
    transition: Any,
    log_likelihood: Any,
    proposal: Any,
    shape: tuple[int, ...],
    y: Floats,
    args: Any,
) -> Any:
    """The filter's loop, once each function is known to return the shape that it should."""
    state, row, rest = state_type(shape), _ROWS[y.ndim - 1], (types.int64, *args)
    like_x0 = f"a tuple of length {shape[0]}" if shape else "a number"

    move, returns, found = compile_function(transition, "transition", state, *rest)
    if found != shape:
        raise TypeError(f"transition must return {like_x0}, as x0 is, but it returns {returns}")
    weigh, returns, found = compile_function(log_likelihood, "log_likelihood", row, state, *rest)
    if found != () or isinstance(returns, types.Boolean):
        hint = "; it gets y as a row, since y has two axes" * (y.ndim == 2)
        raise TypeError(f"log_likelihood must return a number, but it returns {returns}{hint}")
    if proposal is not None:
        proposal, returns, _ = compile_function(proposal, "proposal", state, row, *rest)
        parts = [*map(real_shape, returns)] if isinstance(returns, types.BaseTuple) else []
        if parts not in ([shape, shape], [shape, shape * 2]):
            raise TypeError(
                f"proposal must return (mean, cov), each {like_x0}, but it returns {returns}"
            )
    return stepper(move, weigh, proposal, state)


def _failure(run: Run, step: int, observed: Any, guided: bool) -> ValueError:
    """Say why a step gave weights or moments that are not finite."""
    alive = run.logs != -math.inf
    if not alive.any():
        return ValueError(
            f"every weight is zero at step {step}: no particle can explain y={observed}; "
            "check that value, or use more particles, more noise or a proposal"
        )
    states, logs = run.cloud.T[alive], run.logs[alive]
    broken = ~np.isfinite(logs)
    if np.isfinite(states).all() and broken.any():
        gaps = "; it must leave out the components of y that are NaN" * bool(
            np.isnan(observed).any()
        )
        return ValueError(
            f"{'transition or ' * guided}log_likelihood gave {logs[broken][0]} at step {step}, "
            f"for x={states[broken][0].squeeze()} and y={observed}{gaps}"
        )
    return ValueError(
        f"the state is not finite, or too large to square, at step {step}; check transition"
        + ", and that proposal gives a finite mean and a positive definite cov" * guided
    )
