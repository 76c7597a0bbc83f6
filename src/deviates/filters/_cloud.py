"""What a particle filter does to its cloud, whatever the model: spread, weigh and resample it.

A cloud has a row for each component of the state and a column for each particle. Rows are padded
to a multiple of `LANES` with particles whose log weight is -inf.
"""

import math
from typing import Any

from numba import types

from deviates._fill.laws import STANDARD_NORMAL
from deviates._fill.runs import filler
from deviates._lanes import Lanes, Memory, compiled, fma, maximum, where
from deviates._lanes.runtime import scratch
from deviates._math.exp import exp
from deviates.filters._tables import inner, kernel

# Sums keep this many partial sums, in the same order on every machine.
LANES = 32
# Weights this far below the largest count as zero, which keeps slow subnormals out of the sums.
_NEGLIGIBLE = -300.0

_fill_normals = filler(STANDARD_NORMAL["box-muller"])
_new_partials = scratch(types.float64, LANES)


@compiled()
def _reset(partials: Memory, value: Lanes) -> None:
    partials.store(value.bits().constant(0), value.repeated(LANES))


def _accumulate(partials: Memory, like: Lanes, a: Lanes, b: Lanes | float) -> None:
    first = like.constant(0)
    partials.store(first, fma(a, b, partials.load(first, LANES)))


@compiled()
def _keep_largest(partials: Memory, values: Memory, at: Lanes) -> None:
    first = at.constant(0)
    partials.store(first, maximum(partials.load(first, LANES), values.load(at, LANES)))


@compiled()
def _exponentiate(
    sums: Memory, squares: Memory, weights: Memory, logs: Memory, at: Lanes, top: Lanes
) -> None:
    relative = logs.load(at, LANES) - top
    weight = where(relative < _NEGLIGIBLE, 0.0, exp(maximum(relative, _NEGLIGIBLE)))
    weights.store(at, weight)
    _accumulate(sums, at, weight, 1.0)
    _accumulate(squares, at, weight, weight)


@compiled()
def _add_moment(
    sums: Memory, weights: Memory, at: Lanes, rows: tuple[Memory, ...], centres: tuple[Lanes, ...]
) -> None:
    """Add the weight times the product of the rows' offsets. A particle of no weight may be NaN."""
    weight = weights.load(at, LANES)
    first, *others = (row.load(at, LANES) - c for row, c in zip(rows, centres, strict=True))
    _accumulate(sums, at, weight, where(weight > 0.0, math.prod(others, start=first), 0.0))


@compiled(types.float64)
def _total(partials: Memory) -> Lanes:
    terms = [partials[i] for i in range(LANES)]
    while half := len(terms) // 2:
        terms = [a + b for a, b in zip(terms[:half], terms[half:], strict=True)]
    return terms[0]


@inner
def draw_normals(stream: Any, step: int, count: int, normals: Any) -> None:
    """Component j of particle i gets position (step * n + j) * count + i of the stream."""
    for j in range(len(normals)):
        _fill_normals(stream, (step * len(normals) + j) * count, normals[j], count, ())


@inner
def spread(cloud: Any, lower: Any, normals: Any) -> None:
    """Add noise whose covariance has the factor `lower`."""
    for j in range(len(cloud)):
        for k in range(j + 1):
            weight = lower[j, k]
            if weight != 0:
                for i in range(cloud.shape[1]):
                    cloud[j, i] += weight * normals[k, i]


@inner
def summarise(cloud: Any, logs: Any, weights: Any, mean: Any, cov: Any) -> tuple[float, ...]:
    """Fill `weights`, `mean` and `cov`. Returns the largest of `logs`, which is given weight 1,
    the sum of the weights and the sum of their squares."""
    sums, squares = _new_partials(), _new_partials()
    top = -math.inf
    _reset(sums, top)
    for at in range(0, len(logs), LANES):
        _keep_largest(sums, logs, at)
    for lane in range(LANES):
        top = sums[lane] if sums[lane] > top else top

    _reset(sums, 0.0)
    _reset(squares, 0.0)
    for at in range(0, len(logs), LANES):
        _exponentiate(sums, squares, weights, logs, at, top)
    total = _total(sums)

    for j in range(len(cloud)):
        row = cloud[j]
        _reset(sums, 0.0)
        for at in range(0, len(logs), LANES):
            _add_moment(sums, weights, at, (row,), (0.0,))
        mean[j] = _total(sums) / total
        for k in range(j + 1):
            rows, centres = (row, cloud[k]), (mean[j], mean[k])
            _reset(sums, 0.0)
            for at in range(0, len(logs), LANES):
                _add_moment(sums, weights, at, rows, centres)
            cov[j, k] = cov[k, j] = _total(sums) / total
    return top, total, _total(squares)


@kernel
def choose_systematically(weights: Any, total: float, offset: float, parents: Any) -> None:
    """Give child j the particle at (j + offset) / count of the way through the weights.

    `parents` is unsigned, and has one spare element after the `count` children's. No particle of
    zero weight is chosen, whatever the rounding. There is no branch to mispredict.
    """
    count = len(parents) - 1
    for j in range(count):
        parents[j] = 0
    scale, before = count / total, 0.0
    for i in range(count):
        # A particle with no child is overwritten by the next one, which starts at the same place.
        first_child = min(math.ceil(before * scale - offset), count)
        parents[first_child if weights[i] > 0 else count] = i
        before += weights[i]
    parent = parents[0]
    for j in range(count):
        parents[j] = parent = max(parent, parents[j])


@inner
def descend(cloud: Any, logs: Any, parents: Any, room: Any) -> None:
    """Replace each particle with its parent, at weight 1."""
    count = len(parents) - 1
    for j in range(len(cloud)):
        for i in range(count):
            room[i] = cloud[j, parents[i]]
        for i in range(count):
            cloud[j, i] = room[i]
            logs[i] = 0.0
