"""The mass matrix and the trajectory length that a window of warm-up suggests.

For a Gaussian, the gradient is minus the precision times x. So the inverse mass that balances the
spread of the draws against that of their gradients is the covariance, even from a few draws that
have not mixed. `centre` comes first: the others take draws and gradients less their means.
"""

import math
from collections.abc import Callable

import numpy as np

from deviates._arrays import Floats
from deviates._compile import kernel

_DOUBLINGS = 40
_POWER_ITERATIONS = 5
# A Gaussian forgets x after pi / 2 standard deviations of time. With jitter, x^2 forgets sooner.
_QUARTER_PERIOD = 1.5


@kernel
def centre(rows: Floats, spread: Floats) -> None:
    """Take each column's mean off it, and put its standard deviation in `spread`."""
    count, d = rows.shape
    for j in range(d):
        spread[j] = 0.0
    # Through the last row, so that a column that has stood still comes out as exact zeros.
    for i in range(count):
        for j in range(d):
            rows[i, j] -= rows[count - 1, j]
            spread[j] += rows[i, j]
    for i in range(count):
        for j in range(d):
            rows[i, j] -= spread[j] / count
    for j in range(d):
        spread[j] = 0.0
    for i in range(count):
        for j in range(d):
            spread[j] += rows[i, j] * rows[i, j]
    for j in range(d):
        spread[j] = math.sqrt(spread[j] / count)


def room_around(x: Floats, strides: Floats, logp: Callable[[Floats], float]) -> Floats:
    """For each coordinate, the width of the stretch about `x` in which the density stays high.

    Gradients say nothing of the scale along a constant slope or between the edges of a support.
    So step out along each axis, by doubling its stride. A stride of 0 gives an infinite width.
    """
    widths, point, floor = np.where(strides > 0, 0.0, np.inf), x.copy(), logp(x) - 2
    for i in np.flatnonzero(strides).tolist():
        first = strides.item(i)
        for distance in (first, -first):
            reached = 0.0
            for _ in range(_DOUBLINGS):
                point[i] = x[i] + distance
                if not logp(point) > floor:
                    break
                reached, distance = abs(distance), 2 * distance
            widths[i] += reached
        point[i] = x[i]
    return widths


def require_proper(room: Floats, strides: Floats) -> None:
    """Raise if `room_around` used up all its doublings along some axis."""
    if (endless := (strides > 0) & (room >= strides * 2.0 ** (_DOUBLINGS - 1))).any():
        raise ValueError(
            f"the density does not fall off along x[{endless.argmax()}], so it cannot be sampled; "
            "give that coordinate a proper prior, or check the length of x0"
        )


@kernel
def update_scales(scales: Floats, spread: Floats, steepness: Floats, room: Floats) -> bool:
    """Set the scale of each coordinate that has moved, and say whether all have.

    `room` limits the scales, unless it is empty.
    """
    everywhere = True
    for j in range(len(scales)):
        limit = max(spread[j], room[j] / 4) if len(room) else math.inf
        scale = min(math.sqrt(spread[j] / steepness[j]), limit)
        if 0 < scale < math.inf:
            scales[j] = scale
        else:
            everywhere = False
    return everywhere


def dense_factor(draws: Floats, grads: Floats, scales: Floats, blind: bool) -> Floats:
    """C such that C C' is the geometric mean of cov(draws) and the inverse of cov(grads).

    If gradients are `blind` to the scales, C C' has those given, and the draws' correlations.
    """
    count, d = draws.shape
    moves = np.count_nonzero(np.diff(draws[:, 0]))
    # Lean towards the diagonal estimate if the draws may not span the space. With no gradients
    # to undo it, a direction that they have missed would be shut off for good.
    ridge = 0.3 if moves <= 2 * d else 5 / moves if blind else 1e-13

    def root(rows: Floats) -> Floats:
        """Upper triangular. Forming a covariance would lose half the digits of a narrow ridge."""
        stacked = np.vstack([rows / math.sqrt(count), ridge * np.eye(d)])
        return np.asarray(np.linalg.qr(stacked, mode="r"))

    if blind:
        return np.asarray(scales[:, None] * root(draws / draws.std(axis=0)).T)
    spread = root(draws / scales)
    vectors, values, _ = np.linalg.svd(spread @ root(grads * scales).T)
    values = np.maximum(values, 1e-15 * values[0])
    return np.asarray(scales[:, None] * (spread.T @ (vectors / np.sqrt(values))))


def trajectory_length(draws: Floats, spread: Floats, factor: Floats) -> float:
    """About a quarter period in the widest direction, after which the start is forgotten."""
    room = np.zeros((2, len(spread)))
    if len(factor) == 1:
        return _QUARTER_PERIOD * float(_widest(draws / factor, spread / factor[0], room))
    # The axes of a dense factor were fitted to these draws, so spreads along them would be biased.
    white = np.ascontiguousarray(np.linalg.solve(factor, draws.T).T)
    return _QUARTER_PERIOD * float(_widest(white, np.empty(0), room))


@kernel
def _widest(rows: Floats, known: Floats, room: Floats) -> float:
    """The largest standard deviation in any direction: at least 1, and at least each `known` one.

    Each half of the rows finds that direction by power iteration, and the other half measures it.
    One set doing both would mistake noise for width in many dimensions.
    """
    (count, d), variance = rows.shape, 0.0
    for side in range(2):
        for sweep in range(_POWER_ITERATIONS + 1):
            first = (count // 2) * (side ^ (sweep == _POWER_ITERATIONS))
            norm = squares = 0.0
            for j in range(d):
                room[0, j], room[1, j] = room[1, j], 0.0
                norm += room[0, j] * room[0, j]
            for i in range(first, first + count // 2):
                # The first direction is the sum of the rows, which points along any drift.
                along = 0.0 if sweep else 1.0
                for j in range(d if sweep else 0):
                    along += rows[i, j] * room[0, j]
                for j in range(d):
                    room[1, j] += along * rows[i, j]
                squares += along * along
        variance += squares / (norm * count)
    widest = math.sqrt(variance) if 1 < variance < math.inf else 1.0
    for j in range(len(known)):
        widest = max(widest, known[j])
    return widest
