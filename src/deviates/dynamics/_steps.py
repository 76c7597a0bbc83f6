"""One step of each thermostat, on flat arrays.

Both are velocity Verlet with the thermostat in the middle: half a kick, half a drift, the
thermostat, half a drift, new forces, half a kick. For Langevin's equation that is BAOAB
(Leimkuhler and Matthews 2013).

A step function has the arguments `(v, roots, constants, noise, motion)` and says whether the
positions are still finite. `roots` is 1 / sqrt(mass), as one float or as an array like `v`.
`noise` is `(stream, offset, tile, stale)`: see `_bath`. `motion` is None to apply the thermostat
alone, or else `(x, f, half, owed)`. A step's last half kick needs the new forces, so it is `owed`
to the next step, which saves a pass over memory and changes no rounding.
"""

import math
from typing import Any, NamedTuple

from numba import types, uint64
from numba.extending import overload

from deviates._compile import inner
from deviates._fill.laws import RANDOM, STANDARD_NORMAL
from deviates._fill.single import picker
from deviates._scalars import magnitude
from deviates.dynamics._bath import reader

# Without reference counts, passing arrays costs nothing.
_inner = inner(_nrt=False, forceinline=True)

_read_normals = reader(STANDARD_NORMAL["box-muller"])
_read_uniforms = reader(RANDOM)
_normal_at = picker(STANDARD_NORMAL["box-muller"], False)


class Thermostat(NamedTuple):
    step: Any
    constants: tuple[float, ...]


def langevin_thermostat(dt: float, friction: float, kT: float) -> Thermostat:
    """The exact solution of dv = -friction v dt + sqrt(2 friction kT / m) dW over `dt`."""
    damping = magnitude("dt", dt) * magnitude("friction", friction, zero=True)
    variance = -math.expm1(-2 * damping) * magnitude("kT", kT, zero=True)
    return Thermostat(_langevin_step, (math.exp(-damping), math.sqrt(variance)))


def andersen_thermostat(dt: float, collision_rate: float, kT: float, dimensions: int) -> Thermostat:
    """A particle that has any collision within `dt` gets a fresh thermal velocity."""
    collisions = magnitude("dt", dt) * magnitude("collision_rate", collision_rate, zero=True)
    speed = math.sqrt(magnitude("kT", kT, zero=True))
    return Thermostat(_andersen_step, (-math.expm1(-collisions), speed, dimensions))


def root_at(roots: Any, i: int) -> float:
    raise TypeError("root_at is for compiled code")


@overload(root_at)
def _root_at(roots, i):  # type: ignore[no-untyped-def]
    if isinstance(roots, types.Array):
        return lambda roots, i: roots[i]
    return lambda roots, i: roots


@_inner
def _kicked(v: float, root: float, motion: Any, i: int) -> float:
    if motion is None:
        return v
    _, f, half, owed = motion
    acceleration: float = root * root * f[i]
    f[i] = 0.0  # So that `force` may add to it.
    return v + owed * acceleration + half * acceleration  # type: ignore[no-any-return]


@_inner
def _drift(velocities: float, motion: Any, i: int) -> bool:
    """Move for half a step at the sum of the velocities before and after the thermostat."""
    if motion is None:
        return True
    x, _, half, _ = motion
    x[i] = moved = x[i] + half * velocities
    return bool(abs(moved) < math.inf)


@_inner
def _langevin_step(v: Any, roots: Any, constants: Any, noise: Any, motion: Any) -> bool:
    decay, spread = constants
    stream, offset, tile, stale = noise
    done, finite = 0, True
    while done < v.size:
        at, count = _read_normals(stream, offset * v.size + done, v.size - done, tile, stale)
        for j in range(count):
            i = uint64(done + j)
            root = root_at(roots, i)
            before = _kicked(v[i], root, motion, i)
            v[i] = after = decay * before + spread * root * tile[at + j]
            finite &= _drift(before + after, motion, i)
        done += count
    return finite


@_inner
def _andersen_step(v: Any, roots: Any, constants: Any, noise: Any, motion: Any) -> bool:
    chance, speed, dimensions = constants
    stream, offset, tile, stale = noise
    finite = True
    if motion is not None:
        for i in range(v.size):
            v[i] = kicked = _kicked(v[i], root_at(roots, i), motion, i)
            finite &= _drift(2 * kicked, motion, i)

    done, particles = 0, v.size // dimensions
    while done < particles:
        at, count = _read_uniforms(stream, offset * particles + done, particles - done, tile, stale)
        for j in range(count):
            if tile[at + j] < chance:
                for i in range((done + j) * dimensions, (done + j + 1) * dimensions):
                    fresh = speed * root_at(roots, i) * _normal_at(stream, offset * v.size + i, ())
                    # Collisions are rare, so every particle has drifted as if it had none.
                    _drift(fresh - v[i], motion, i)
                    v[i] = fresh
        done += count
    return finite
