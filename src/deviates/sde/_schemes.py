"""One step of one path, by each scheme.

A scheme makes `move(x, p, z, at, t, dt, root, args)`. It advances lane `p` of the tile `x`, whose
rows are the components, and says whether the result is finite. The step's standard normals are
in the tile `z` from `at` on, and `root` is the square root of `dt`.
"""

import math
from collections.abc import Callable
from functools import reduce
from operator import and_
from typing import Any

from numba import types

from deviates._compile import floats
from deviates._lanes import Lanes, Memory, compiled, fma
from deviates.sde._tiles import LANES

# The half width of Milstein's central difference, as a share of a typical move. It is near the
# cube root of epsilon, where truncation and rounding balance.
_NUDGE = 2.0**-17


def euler(drift: Any, diffusion: Any, state: Any) -> Callable[..., Any]:
    """Euler-Maruyama, for a `state` of any Numba type."""

    @compiled(state)
    def load(x: Memory, p: Lanes) -> Lanes | tuple[Lanes, ...]:
        return (
            x[p] if state == types.float64 else tuple(x[p + j * LANES] for j in range(len(state)))
        )

    @compiled(types.boolean)
    def add(
        x: Memory, p: Lanes, z: Memory, at: Lanes, dt: Lanes, root: Lanes, a: Any, b: Any
    ) -> Lanes:
        finite = []
        for j in range(len(a)):
            lane = p + j * LANES
            moved = fma(b[j], root * z[at + lane], fma(a[j], dt, x[lane]))
            x.store(lane, moved)
            finite.append(abs(moved) < math.inf)
        return reduce(and_, finite)

    def move(x: Any, p: int, z: Any, at: int, t: float, dt: float, root: float, args: Any) -> Any:
        now = load(x, p)
        a, b = floats(drift(now, t, *args)), floats(diffusion(now, t, *args))
        return add(x, p, z, at, dt, root, a, b)

    return move


def milstein(drift: Any, diffusion: Any, state: Any) -> Callable[..., Any]:
    """Euler's step plus b b' (dW^2 - dt) / 2, for a scalar."""

    def move(x: Any, p: int, z: Any, at: int, t: float, dt: float, root: float, args: Any) -> Any:
        now, normal = x[p], z[at + p]
        a, b = floats(drift(now, t, *args))[0], floats(diffusion(now, t, *args))[0]
        # A nudge in proportion to b suits x in any units, and gives b b' with no division by it.
        nudge = _NUDGE * root * b
        above = floats(diffusion(now + nudge, t, *args))[0]
        below = floats(diffusion(now - nudge, t, *args))[0]
        correction = (above - below) * (root / (4 * _NUDGE)) * (normal * normal - 1)
        x[p] = moved = now + a * dt + b * (root * normal) + correction
        return abs(moved) < math.inf

    return move


SCHEMES = {"euler": euler, "milstein": milstein}
