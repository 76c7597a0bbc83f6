"""Runs of a system under a user's force and a thermostat."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deviates._arrays import Floats, aligned_zeros
from deviates._compile import REMEMBERED, borrowed, kernel, prepare_args
from deviates._progress import paced, progress_bar
from deviates._scalars import whole_number
from deviates.dynamics._bath import Bath, new_tile
from deviates.dynamics._force import first_forces
from deviates.dynamics._steps import Thermostat, andersen_thermostat, langevin_thermostat, root_at
from deviates.dynamics._system import inverse_roots, state
from deviates.dynamics.velocities import thermal
from deviates.random import default_rng


class Run(NamedTuple):
    """The end of a run, and the frames saved on the way.

    Attributes
    ----------
    x, v : ndarray, shape (particles, dimensions)
        The final positions and velocities.
    trajectory : ndarray, shape (frames, particles, dimensions)
        The positions after steps `save_every`, `2 * save_every` and so on.
    temperature : ndarray, shape (frames,)
        The mean of m v^2 over all coordinates at those steps, which estimates kT.
    """

    x: Floats
    v: Floats
    trajectory: Floats
    temperature: Floats


def langevin(
    force: Callable[..., Any],
    x0: ArrayLike,
    *,
    dt: float,
    steps: int,
    friction: float,
    kT: float,
    rng: Any,
    mass: ArrayLike = 1.0,
    v0: ArrayLike | None = None,
    save_every: int | None = None,
    args: tuple[Any, ...] = (),
    progress: bool = False,
) -> Run:
    """Integrate m x'' = F(x) - m friction x' + sqrt(2 m friction kT) xi by BAOAB.

    A run that is resumed from `run.x`, `run.v` and the generator equals the unbroken run.

    Parameters
    ----------
    force : callable
        `force(x, out, *args)`, jitted or not, writes or adds the forces to `out`, which arrives
        as zeros. Both arrays are (particles, dimensions).
    x0 : array_like, shape (particles, dimensions)
    dt : float
    steps : int
    friction : float
        A rate: free particles forget their velocity in a time 1 / friction.
    kT : float
        The temperature, in units of energy.
    rng : Generator or seed
        Moves on by one position a step.
    mass : float or array_like, shape (particles,)
    v0 : array_like, optional
        Drawn by `maxwell_boltzmann` if not given.
    save_every : int, optional
        Steps between saved frames. By default none is saved.
    args : tuple
        Numbers and arrays for `force`. They can change with no new compilation.
    progress : bool
        Show a bar on standard error.

    Raises
    ------
    FloatingPointError
        If the system turns non-finite. The message names the particle and the step.

    Examples
    --------
    >>> def spring(x, out):
    ...     out[:] = -x
    >>> run = langevin(spring, np.zeros((5000, 3)), dt=0.1, steps=300, friction=1, kT=2, rng=1)
    >>> round(float(run.x.var()))
    2
    """
    x = state("x0", x0)
    thermostat = langevin_thermostat(dt, friction, kT)
    return _run(thermostat, force, x, dt, steps, kT, rng, mass, v0, save_every, args, progress)


def andersen(
    force: Callable[..., Any],
    x0: ArrayLike,
    *,
    dt: float,
    steps: int,
    collision_rate: float,
    kT: float,
    rng: Any,
    mass: ArrayLike = 1.0,
    v0: ArrayLike | None = None,
    save_every: int | None = None,
    args: tuple[Any, ...] = (),
    progress: bool = False,
) -> Run:
    """Integrate Newton's equations by velocity Verlet, with random collisions with a bath.

    In the middle of each step, each particle has the chance 1 - exp(-collision_rate dt) of a
    fresh velocity from the Maxwell-Boltzmann law. Everything else is as in `langevin`.

    Examples
    --------
    >>> def spring(x, out):
    ...     out[:] = -x
    >>> x0 = np.zeros((5000, 3))
    >>> run = andersen(spring, x0, dt=0.1, steps=300, collision_rate=1, kT=2, rng=1, save_every=100)
    >>> run.temperature.round()
    array([2., 2., 2.])
    """
    x = state("x0", x0)
    thermostat = andersen_thermostat(dt, collision_rate, kT, x.shape[1])
    return _run(thermostat, force, x, dt, steps, kT, rng, mass, v0, save_every, args, progress)


def _run(
    thermostat: Thermostat,
    force: Callable[..., Any],
    x: Floats,
    dt: float,
    steps: int,
    kT: float,
    rng: Any,
    mass: ArrayLike,
    v0: ArrayLike | None,
    save_every: int | None,
    args: tuple[Any, ...],
    progress: bool,
) -> Run:
    steps, extra = whole_number("steps", steps), prepare_args(args)
    roots = inverse_roots(mass, x.shape)
    every = 0 if save_every is None else whole_number("save_every", save_every, 1)
    v = aligned_zeros(x.shape) if v0 is None else state("v0", v0)
    if v.shape != x.shape:
        raise ValueError(f"v0 must have the shape of x0, {x.shape}, got {v.shape}")
    force, f = first_forces(force, x, extra)
    frames = steps // every if every else 0
    run = Run(x, v, np.empty((frames, *x.shape)), np.empty(frames))

    rng = default_rng(rng)
    if v0 is None:
        v[...] = thermal(x.shape, kT, roots, rng)
    bath, advance = Bath(rng, x.shape, steps), _integrator(force, thermostat.step, x.shape[1])
    # Plain tuples, which Numba recognises faster.
    system, constants = (x, v, f, roots), (thermostat.constants, float(dt) / 2, extra.values)
    saved = every, run.trajectory, run.temperature
    with progress_bar("Steps", steps, shown=progress) as report:
        for piece in paced(steps):
            for span, stream, offset in bath.spans(piece):
                if failed := advance(
                    system, constants, saved, span.start, span.stop, stream, offset
                ):
                    _require_finite(x, failed)
            report(len(piece))
    _require_finite(v, steps)
    return run


def _require_finite(values: Floats, step: int) -> None:
    finite = np.isfinite(values)
    if np.count_nonzero(finite) < finite.size:
        raise FloatingPointError(
            f"particle {finite.argmin() // finite.shape[1]} turned non-finite in step {step}; "
            "use a smaller dt, or check that force is finite wherever the particles go"
        )


@lru_cache(REMEMBERED)
def _integrator(force: Any, take_step: Any, dimensions: int) -> Any:
    def advance(
        system: Any, settings: Any, saved: Any, start: int, stop: int, stream: Any, offset: int
    ) -> int:
        """Take steps start + 1 to stop. Returns the one that turned non-finite, or else 0."""
        (positions, velocities, forces, roots), (constants, half, args) = borrowed(
            (system, settings)
        )
        every, trajectory, temperature = saved
        # Once the compiler knows these shapes, the loops in `force` unroll and vectorise.
        if positions.shape[1] != dimensions or forces.shape != positions.shape:
            raise ValueError("this integrator was built for another shape")
        x, v, f = positions.reshape(-1), velocities.reshape(-1), forces.reshape(-1)
        tile, owed = new_tile(), 0.0
        next_frame = (start // every + 1) * every if every else 0
        for step in range(start + 1, stop + 1):
            noise = stream, offset + step - start - 1, tile, step == start + 1
            if not take_step(v, roots, constants, noise, (x, f, half, owed)):
                return step
            force(positions, forces, *args)
            owed = half
            if step == next_frame or step == stop:  # noqa: SIM109
                for i in range(v.size):
                    root = root_at(roots, i)
                    v[i] += owed * (root * root * f[i])
                owed = 0.0
            if step == next_frame:
                frame, energy = trajectory[step // every - 1].reshape(-1), 0.0
                for i in range(v.size):
                    frame[i] = x[i]
                    energy += (v[i] / root_at(roots, i)) ** 2
                temperature[step // every - 1] = energy / v.size
                next_frame += every
        return 0

    return kernel(advance)
