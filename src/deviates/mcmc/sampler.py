"""Hamiltonian Monte Carlo with jittered trajectories, tuned in warm-up."""

import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numba import types
from numba.extending import is_jitted
from numpy.typing import ArrayLike

from deviates._arrays import Floats, real_array, require_finite
from deviates._compile import Args, compile_function, prepare_args
from deviates._fill.threads import Pieces, share
from deviates._linalg.covariance import factor
from deviates._progress import progress_bar
from deviates._scalars import magnitude, whole_number
from deviates._stream.counters import derive
from deviates._stream.families import Family
from deviates.mcmc._chain import Chain, Settings, new_record
from deviates.mcmc._gradient import check_gradient, evaluate
from deviates.mcmc._trajectories import COMPLETE, OUTSIDE, Record
from deviates.mcmc.fit import DivergenceWarning, Fit
from deviates.random import default_rng

# Iterations that it takes to find a usable step.
_LEAST_WARMUP = 20
_VECTOR = types.float64[::1]


def hmc(
    logp_and_grad: Callable[..., float],
    x0: ArrayLike,
    *,
    rng: Any,
    draws: int = 1000,
    chains: int = 4,
    warmup: int = 1000,
    args: tuple[Any, ...] = (),
    metric: Literal["auto", "diagonal", "dense"] = "auto",
    target_accept: float = 0.9,
    max_steps: int = 1024,
    inverse_mass: ArrayLike | None = None,
    step_size: float | None = None,
    trajectory_length: float | None = None,
    progress: bool = False,
) -> Fit:
    """Sample a density by Hamiltonian Monte Carlo.

    Parameters
    ----------
    logp_and_grad : callable
        `logp_and_grad(x, grad, *args)` returns the log density, up to a constant, and writes its
        gradient to `grad`, which arrives as zeros. It is plain Python that Numba can compile, and
        its gradient is checked near `x0`. A trajectory that meets -inf or NaN is rejected.
    x0 : array_like, shape (d,) or (chains, d)
        Where the chains start.
    rng : seed or generator
        A run takes one position. Chains share its threads, and depend on neither them nor each
        other.
    draws, chains, warmup : int
        Each chain tunes itself for `warmup` iterations, and then keeps `draws`.
    args : tuple
        Passed on to `logp_and_grad`. New values need no new compiling.
    metric : {"auto", "diagonal", "dense"}
        The kind of mass matrix to learn. A dense one undoes correlations, at d^2 a step.
        "auto" takes it where they are strong, if `warmup` is above 5 d.
    target_accept : float
        The mean acceptance that the step is tuned to. Raise it to cure divergences.
    max_steps : int
        The most leapfrog steps in a trajectory.
    inverse_mass, step_size, trajectory_length : optional
        Each is used as given, and not tuned. `inverse_mass` is a matrix or its diagonal.
    progress : bool
        Show a progress bar.

    Warns
    -----
    DivergenceWarning
        If a trajectory diverged after warm-up.
    RuntimeWarning
        If `max_steps` cut most of a chain's trajectories short.

    Examples
    --------
    >>> def normal(x, grad, mean):
    ...     grad[0] = mean - x[0]
    ...     return -0.5 * (x[0] - mean) ** 2
    >>> fit = hmc(normal, [0.0], rng=1, args=(3.0,))
    >>> fit.draws.shape, round(fit.draws.mean())
    ((4, 1000, 1), 3)
    """
    draws, chains = whole_number("draws", draws, 1), whole_number("chains", chains, 1)
    warmup, max_steps = whole_number("warmup", warmup), whole_number("max_steps", max_steps, 1)
    if not isinstance(metric, str) or metric not in ("auto", "diagonal", "dense"):
        raise ValueError(
            f"metric must be 'auto', 'diagonal' or 'dense', got {metric!r:.100}; "
            "a matrix of your own goes in inverse_mass"
        )
    if (target := magnitude("target_accept", target_accept)) >= 1:
        raise ValueError(f"target_accept must be below 1, got {target_accept}")
    step, length = (
        None if value is None else magnitude(name, value)
        for name, value in (("step_size", step_size), ("trajectory_length", trajectory_length))
    )
    if step is None and warmup < _LEAST_WARMUP:
        raise ValueError(
            f"warmup must be at least {_LEAST_WARMUP} unless step_size is given, got {warmup}"
        )
    points, extra = _starting_points(x0, chains), prepare_args(args)
    d = points.shape[1]
    root = None if inverse_mass is None else _mass_factor(inverse_mass, d)
    function, starts = _checked_density(logp_and_grad, points, extra)
    settings = Settings(
        function, extra.values, warmup, metric, root, step, length, target, max_steps
    )
    record, generator = new_record((chains, draws), d, grads=False), default_rng(rng)

    stream = generator._take_stream(Family.SIMULATION)
    group = [
        Chain(settings, derive(stream, Family.CHAIN, number), *starts[number % len(starts)])
        for number in range(chains)
    ]
    with progress_bar("sampling", chains * (warmup + draws), shown=progress) as report:
        _run(group, record, generator.threads, report)
    _warn_of_faults(record, max_steps)
    masses = [chain.inverse_mass for chain in group]
    dense = metric == "dense" if inverse_mass is None else np.ndim(inverse_mass) == 2
    if dense or any(each.ndim == 2 for each in masses):
        masses = [np.diag(each) if each.ndim == 1 else each for each in masses]
    return Fit(
        draws=record.draws,
        logp=record.logp,
        diverging=record.endings != COMPLETE,
        steps=record.steps,
        acceptance=record.acceptance.mean(axis=1),
        step_size=np.array([chain.step_size for chain in group]),
        trajectory_length=np.array([chain.trajectory_length for chain in group]),
        inverse_mass=np.array(masses),
    )


def _starting_points(x0: ArrayLike, chains: int) -> Floats:
    """One row for all the chains, or one for each."""
    given = real_array("x0", x0)
    if given.shape[:-1] not in ((), (chains,)) or given.size == 0:
        raise ValueError(
            f"x0 must have shape (d,), or ({chains}, d) for {chains} chains, got {given.shape}"
        )
    require_finite("x0", given)
    return np.array(given, np.float64, ndmin=2, order="C")


def _mass_factor(inverse_mass: ArrayLike, d: int) -> Floats:
    given = real_array("inverse_mass", inverse_mass)
    if given.shape == (d, d):
        return factor(given, name="inverse_mass", definite=True)
    if given.shape != (d,):
        raise ValueError(
            f"inverse_mass must have shape ({d},) or ({d}, {d}) to match x0, got {given.shape}"
        )
    require_finite("inverse_mass", given)
    if given.min() <= 0:
        raise ValueError(f"inverse_mass must be positive, got {given.min()} at [{given.argmin()}]")
    return np.sqrt(given[None].astype(np.float64))


def _checked_density(
    logp_and_grad: Any, points: Floats, args: Args
) -> tuple[Any, list[tuple[Floats, float, Floats]]]:
    """The compiled function, and each starting point with its log density and gradient."""
    kinds = _VECTOR, _VECTOR, *args.kinds
    function, returns, _ = compile_function(logp_and_grad, "logp_and_grad", *kinds)
    if not isinstance(returns, types.Float | types.Integer):
        raise TypeError(
            f"logp_and_grad must fill grad and return one number, but it returns {returns}"
        )
    careful = function
    if is_jitted(logp_and_grad):
        # It does not check its indices as it stands, so a short x0 would corrupt memory.
        careful = compile_function(logp_and_grad.py_func, "logp_and_grad", *kinds).function

    def density(x: Floats, grad: Floats) -> Any:
        return careful(x, grad, *args.values)

    names = [f"x0[{i}]" for i in range(len(points))] if len(points) > 1 else ["x0"]
    starts = [(x, *evaluate(density, x, name)) for x, name in zip(points, names, strict=True)]
    check_gradient(density, points[0])
    return function, starts


def _run(
    group: list[Chain], record: Record, threads: int | None, report: Callable[[int], None]
) -> None:
    """Run the chains on threads. An error or Ctrl-C in one stops them all."""

    def work(numbers: Pieces) -> None:
        for number in numbers:
            for count in group[number].run(Record(*(part[number] for part in record))):
                numbers.check()
                report(count)

    share(work, len(group), threads)


def _warn_of_faults(record: Record, max_steps: int) -> None:
    if diverged := np.count_nonzero(record.endings != COMPLETE):
        advice = "raise target_accept, or reparameterise the model"
        if outside := np.count_nonzero(record.endings == OUTSIDE):
            advice = (
                f"{outside} met a log density of -inf or NaN, which is harmless only at the edge "
                "of the support; transform bounded coordinates, or raise target_accept"
            )
        warnings.warn(
            f"{diverged} of {record.endings.size} trajectories diverged, so the draws may be "
            f"biased: {advice}",
            DivergenceWarning,
            stacklevel=3,
        )
    if max_steps > 1 and (record.steps == max_steps).mean(axis=1).max() > 0.5:
        warnings.warn(
            f"most trajectories of a chain stopped at max_steps={max_steps}, so it may not have "
            "mixed: try metric='dense' or a longer warmup, and check that the density is proper",
            RuntimeWarning,
            stacklevel=3,
        )
