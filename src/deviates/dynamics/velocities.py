"""Thermal velocities, and each thermostat alone, for people with their own integrator."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deviates._arrays import Floats
from deviates._compile import kernel
from deviates._scalars import magnitude
from deviates.dynamics._bath import Bath, new_tile
from deviates.dynamics._steps import Thermostat, andersen_thermostat, langevin_thermostat
from deviates.dynamics._system import inverse_roots, require_system
from deviates.random import STATEFUL, default_rng
from deviates.random._arguments import NATIVE, as_shape


def maxwell_boltzmann(
    shape: tuple[int, int], *, kT: float, rng: Any, mass: ArrayLike = 1.0
) -> Floats:
    """Velocities in equilibrium: independent normals of variance `kT / mass`.

    Parameters
    ----------
    shape : (int, int)
        Particles and dimensions.
    kT : float
        The temperature, in units of energy.
    rng : Generator or seed
    mass : float or array_like, shape (particles,)

    Examples
    --------
    >>> v = maxwell_boltzmann((100_000, 3), kT=2.0, mass=4.0, rng=1)
    >>> round(float(v.var()), 2)
    0.5
    """
    system = as_shape(shape)
    require_system("shape", system)
    return thermal(system, magnitude("kT", kT, zero=True), inverse_roots(mass, system), rng)


def thermal(shape: tuple[int, ...], kT: float, roots: float | Floats, rng: Any) -> Floats:
    v: Floats = default_rng(rng).standard_normal(math.prod(shape))
    v *= math.sqrt(kT) * roots
    return v.reshape(shape)


def langevin_update(
    v: NDArray[Any], *, dt: float, friction: float, kT: float, rng: Any, mass: ArrayLike = 1.0
) -> None:
    """Apply friction and noise to `v` in place, exactly, over a time `dt`: the O of BAOAB.

    `v` is a float array of shape (particles, dimensions), and `rng` a generator, which moves on
    by one position. The other parameters are those of `langevin`.

    Examples
    --------
    >>> import deviates
    >>> v, rng = np.zeros((100_000, 3)), deviates.default_rng(1)
    >>> langevin_update(v, dt=1.0, friction=10.0, kT=2.0, rng=rng)
    >>> round(float(v.var()), 1)
    2.0
    """
    _require_velocities(v)
    _update(langevin_thermostat(dt, friction, kT), v, mass, rng)


def andersen_update(
    v: NDArray[Any], *, dt: float, collision_rate: float, kT: float, rng: Any, mass: ArrayLike = 1.0
) -> None:
    """Redraw in place the velocity of each particle that collides with the bath within `dt`.

    `v` is a float array of shape (particles, dimensions), and `rng` a generator, which moves on
    by one position. The other parameters are those of `andersen`.

    Examples
    --------
    >>> import deviates
    >>> v, rng = np.zeros((100_000, 3)), deviates.default_rng(1)
    >>> andersen_update(v, dt=0.1, collision_rate=1.0, kT=2.0, rng=rng)
    >>> round(float(v.any(axis=1).mean()), 1)
    0.1
    """
    _require_velocities(v)
    _update(andersen_thermostat(dt, collision_rate, kT, v.shape[1]), v, mass, rng)


def _require_velocities(v: object) -> None:
    if not isinstance(v, np.ndarray) or v.dtype not in NATIVE:
        found = v.dtype if isinstance(v, np.ndarray) else type(v).__name__
        raise TypeError(
            f"v is changed in place, so must be a float64 or float32 array, got {found}"
        )
    if not v.flags.writeable:
        raise ValueError("v is read-only; pass a writable array")
    require_system("the shape of v", v.shape)


def _update(thermostat: Thermostat, v: NDArray[Any], mass: ArrayLike, rng: Any) -> None:
    if not isinstance(rng, STATEFUL):
        raise TypeError(
            f"rng must be a generator, got {rng!r}: a seed would give every step the same noise; "
            "make one with deviates.default_rng before your loop"
        )
    roots = inverse_roots(mass, v.shape)
    [(_, stream, offset)] = Bath(default_rng(rng), v.shape, 1).spans(range(1))
    work = np.ascontiguousarray(v)
    _updater(thermostat.step)(work.ravel(), roots, thermostat.constants, stream, offset)
    if work is not v:
        v[...] = work


@cache
def _updater(step: Any) -> Any:
    def update(v: Floats, roots: Any, constants: Any, stream: Any, offset: int) -> None:
        step(v, roots, constants, (stream, offset, new_tile(), True), None)

    return kernel(update)
