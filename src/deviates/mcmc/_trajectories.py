"""The compiled iterations of a chain: leapfrog, accept or reject, and tune the step.

The inverse mass is C C', for a `factor` C. Momentum p ~ N(0, M) is carried as z = C' p, which is
standard normal, so a kick adds C' grad to z and a drift adds C z to x. A diagonal C is one row.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import carray, types

from deviates._arrays import Floats
from deviates._compile import REMEMBERED, borrowed, inner, kernel
from deviates._lanes.runtime import scratch

# How a trajectory ended: at full length, with the energy out of control, or outside the support.
COMPLETE, UNSTABLE, OUTSIDE = range(3)
# A rise in energy that marks a divergence.
_RUNAWAY = 1000.0
# The share of trajectories that may leave the support before they are made shorter.
_TOLERATED_EXITS = 0.25

TUNING = np.dtype(
    [
        ("logp", float),
        ("step", float),
        ("length", float),
        # The share of `length` that is used. It falls below 1 in a bounded support.
        ("reach", float),
        ("most_steps", int),
        ("target", float),
        ("tunes_step", bool),
        ("tunes_reach", bool),
        # A search moves the step by large factors, until its direction changes.
        ("searching", bool),
        ("direction", float),
        ("updates", int),
        ("mean_log_step", float),
    ]
)


class Record(NamedTuple):
    """What each iteration leaves. `grads` has no rows if they are not wanted."""

    draws: Floats
    grads: Floats
    logp: Floats
    acceptance: Floats
    steps: Any
    endings: Any


_inner = inner(forceinline=True)


@_inner
def add_product(out: Any, weight: float, vector: Any, matrix: Any, d: int) -> None:
    """Add `weight * vector @ matrix` to `out`. A matrix of one row stands for a diagonal."""
    if len(matrix) == 1:
        for j in range(d):
            out[j] += weight * matrix[0, j] * vector[j]
        return
    for i in range(d):
        term = weight * vector[i]
        for j in range(d):
            out[j] += term * matrix[i, j]


@_inner
def _copy(out: Any, source: Any, d: int) -> None:
    for j in range(d):
        out[j] = source[j]


@_inner
def _kinetic(z: Any, d: int) -> float:
    # Two sums at once hide each other's latency.
    half = d // 2
    first, second = 0.0, z[d - 1] * z[d - 1] if d % 2 else 0.0
    for j in range(half):
        first += z[j] * z[j]
        second += z[half + j] * z[half + j]
    return 0.5 * (first + second)


@_inner
def _tune(tuning: Any, acceptance: float, ending: int, steps: int) -> None:
    """Robbins-Monro steps towards the target acceptance and the tolerated share of exits."""
    # A smooth trajectory that runs out of the support is too long; smaller steps would not help.
    too_long = ending == OUTSIDE and steps > 1
    gain = 1.5 / math.sqrt(tuning.updates + 3.0)
    if tuning.tunes_reach and (too_long or tuning.reach < 1):
        tuning.reach = min(1.0, tuning.reach * math.exp(0.5 * gain * (_TOLERATED_EXITS - too_long)))
    if too_long or not tuning.tunes_step:
        return
    if tuning.searching:
        direction = 1.0 if acceptance > tuning.target else -1.0
        tuning.searching = direction * tuning.direction >= 0
        tuning.step *= 4.0**direction if tuning.searching else 2.0**direction
        tuning.direction = direction
    else:
        tuning.step *= math.exp(gain * (acceptance - tuning.target))
        tuning.updates += 1
    # Later steps weigh more, so that the start is forgotten.
    tuning.mean_log_step += (math.log(tuning.step) - tuning.mean_log_step) * (
        2.0 / (max(tuning.updates, 1) + 1)
    )


@lru_cache(REMEMBERED)
def iterator(logp_and_grad: Any, size: int) -> Any:
    """`iterate(...)`, which runs iterations of a record from `start` until `stop` or until it has
    used its `budget` of gradients. It returns the next iteration, and what is left of the budget.

    On entry those rows of the record's draws hold standard normals, and `uniforms` has three for
    each. `vectors` are the position and its gradient, and room for three more. A `size` other
    than 0 is the dimension, for which the loops are then unrolled.
    """

    new_vector = scratch(types.float64, size)

    def iterate(
        tunings: Any,
        vectors: Any,
        factors: Any,
        record: Any,
        uniforms: Any,
        args: Any,
        start: int,
        stop: int,
        budget: int,
    ) -> tuple[int, int]:
        tuning, extra = tunings[0], borrowed(args)
        (here, slope, x, grad, z), (factor, transposed) = borrowed(vectors), borrowed(factors)
        draws, grads, logps, acceptances, counts, endings = borrowed(record)
        d = size or len(x)
        if size:
            # On the stack they alias nothing, and the density sees a constant length.
            x, grad = carray(new_vector(), size), carray(new_vector(), size)
            z = carray(new_vector(), size)
        for i in range(start, stop):
            if budget <= 0:
                return i, 0
            # Jitter keeps any period of the motion from bringing x, or its square, back each time.
            step = tuning.step * (0.75 + 0.5 * uniforms[i, 0])
            length = tuning.length * tuning.reach * (0.5 + uniforms[i, 1])
            planned = 1 if tuning.searching else int(min(length / step + 0.5, tuning.most_steps))
            _copy(z, draws[i], d)
            _copy(x, here, d)
            logp = tuning.logp
            energy = _kinetic(z, d) - logp
            add_product(z, 0.5 * step, slope, factor, d)

            steps, ending = 0, COMPLETE
            while True:
                add_product(x, step, z, transposed, d)
                for j in range(d):
                    grad[j] = 0.0
                last, logp = logp, float(logp_and_grad(x, grad, *extra))
                steps += 1
                if not math.isfinite(logp):
                    ending = OUTSIDE if _kinetic(z, d) - last - energy < _RUNAWAY else UNSTABLE
                    break
                if steps >= planned or -logp - energy > _RUNAWAY:
                    break
                add_product(z, step, grad, factor, d)

            acceptance = 0.0
            if ending == COMPLETE:
                add_product(z, 0.5 * step, grad, factor, d)
                rise = _kinetic(z, d) - logp - energy
                if rise <= _RUNAWAY:
                    acceptance = math.exp(-rise) if rise > 0 else 1.0
                else:
                    ending = UNSTABLE
            if uniforms[i, 2] < acceptance:
                _copy(here, x, d)
                _copy(slope, grad, d)
                tuning.logp = logp
            _copy(draws[i], here, d)
            if len(grads):
                _copy(grads[i], slope, d)
                _tune(tuning, acceptance, ending, steps)
            logps[i], acceptances[i], counts[i], endings[i] = tuning.logp, acceptance, steps, ending
            budget -= steps
        return stop, budget

    return kernel(iterate)
