"""The Kalman filter and smoother in square-root form, with no subtraction or inverse of matrices.

Given the data so far, the state is `mean + u U`, for a row u of independent standard normals and
an upper-triangular `root` U. One step writes the next observation and state as columns of a
`work` table, whose rows are u and the fresh noises. Making that table triangular changes to new
independent normals: first the innovations, which the data reveal, and then the next u.

The smoother adds the old u as further columns. They come out as a combination of the innovations,
the next u and normals that no later data depend on, which carries the law of u back in time.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from deviates._linalg.covariance import Floats
from deviates.filters._tables import (
    WIDTH,
    add_block,
    copy_block,
    inner,
    kernel,
    multiply,
    multiply_row,
    new_table,
    square,
    triangulate,
)

_EPSILON = 2.0**-52
# Smaller squares are close enough to underflow to have lost digits.
_TINY = 1e-290
# A standard deviation this far below the terms that it came from is a rounded zero.
_DUST = 64 * _EPSILON
# How closely, relative to its terms, an observation without variance must match its prediction.
_MATCH = 1e-8
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class Tables(NamedTuple):
    """A model and its working space. Columns are observation, state and, to smooth, the old u.

    `moves` takes the last state to those columns, and `noises` has a row for each fresh noise,
    after n for u. Each has one table for the first step and one for all the others.
    """

    moves: Floats
    noises: Floats
    work: Floats
    triangle: Floats
    floors: Floats
    noiseless: bool
    smoothing: bool


def new_tables(F: Floats, H: Floats, process: Floats, sensor: Floats, smoothing: bool) -> Tables:
    """Lay a model out. `process` and `sensor` are the lower factors of Q and R."""
    m, n = H.shape
    process, sensor = (lower.T[lower.diagonal() != 0] for lower in (process, sensor))
    rows, columns = n + len(sensor) + len(process), m + n + n * smoothing
    moves, noises = new_table(2, n, columns), new_table(2, rows, columns)
    seen = np.hstack([H.T, np.eye(n)])
    moves[:, :, : m + n] = seen, F.T @ seen
    noises[:, n : n + len(sensor), :m] = sensor
    noises[1, n + len(sensor) :, : m + n] = process @ seen
    work, triangle = new_table(rows, columns), new_table(m + n, columns)
    floors = np.full(m + n, _TINY)
    return Tables(moves, noises, work, triangle, floors, len(sensor) < m, smoothing)


@inner
def _triangulate(tables: Any, root: Any, y: Any, t: int) -> None:
    """Fill `tables.triangle` for step t, from the root of the step before."""
    n, m, stage = len(root), y.shape[1], min(t, 1)
    move, noise, work, floors = (
        tables.moves[stage],
        tables.noises[stage],
        tables.work,
        tables.floors,
    )
    multiply(work, root, move)
    for at in range(move.size, work.size, WIDTH):
        copy_block(work, at, noise, at)
    if tables.smoothing:
        for i in range(n):
            work[i, m + n + i] = 1.0
    if tables.noiseless:
        _raise_floors(floors, root, move, noise)
    for k in range(m):
        if math.isnan(y[t, k]):
            floors[k] = math.inf
        elif not tables.noiseless:
            floors[k] = _TINY
    triangulate(tables.triangle, work, floors)


@inner
def _raise_floors(floors: Any, root: Any, move: Any, noise: Any) -> None:
    """Exact observations leave variances of zero, which rounding must not bring back to life."""
    for k in range(len(floors)):
        floors[k] = _TINY
        for i in range(len(noise)):
            floors[k] += (_DUST * noise[i, k]) ** 2
    for j in range(len(root)):
        variance = 0.0
        for i in range(j + 1):
            variance += (_DUST * root[i, j]) ** 2
        for k in range(len(floors)):
            floors[k] += variance * move[j, k] ** 2


@inner
def _same_gaps(y: Any, t: int, other: int) -> bool:
    same = True
    for k in range(y.shape[1]):
        same &= math.isnan(y[t, k]) == math.isnan(y[other, k])
    return same


@inner
def _take_root(root: Any, triangle: Any, m: int) -> bool:
    """Copy the new root out of `triangle`, unless it is the old one to rounding; say if it is."""
    n, settled = len(root), True
    for j in range(n):
        change = size = 0.0
        for i in range(j + 1):
            change += abs(triangle[m + i, m + j] - root[i, j])
            size += abs(root[i, j])
        if not change <= (2 + n / 4) * _EPSILON * size:
            settled = False
            break
    if not settled:
        for i in range(n):
            for j in range(i, n):
                root[i, j] = triangle[m + i, m + j]
    return settled


@inner
def _matches(tables: Any, mean: Any, t: int, k: int, seen: float, expected: float) -> bool:
    size = abs(seen) + math.sqrt(tables.floors[k]) / _DUST
    for j in range(mean.shape[1]):
        size += abs(mean[0, j] * tables.moves[min(t, 1), j, k])
    return bool(abs(seen - expected) <= _MATCH * size)


@kernel
def forward(
    tables: Any, state: Any, y: Any, start: int, stop: int, results: Any, loglik: float
) -> tuple[float, int, int]:
    """Filter steps `start` to `stop`, carrying on from `state`, which `new_state` made.

    `results` are the means, the covariances or (to smooth) their roots, and the innovations.
    Returns `loglik` brought up to date, and the place in `y` of an impossible value, or -1, -1.
    """
    (mean, root, cov, joint), (means, covs, innovations) = state, results
    n, m, triangle = len(root), y.shape[1], tables.triangle
    width, smoothing = triangle.shape[1], tables.smoothing
    saved = root if smoothing else cov
    constant, settled = 0.0, False
    for t in range(start, stop):
        # Once the root stands still, every step with the same gaps has the same triangle.
        if not (settled and _same_gaps(y, t, t - 1)):
            _triangulate(tables, root, y, t)
            settled = _take_root(root, triangle, m) and t > 0
            square(cov, root)
            constant = 0.0
            for k in range(m):
                if triangle[k, k] != 0:
                    constant += math.log(triangle[k, k]) + _LOG_ROOT_TWO_PI
        multiply_row(joint, mean, tables.moves[min(t, 1)], 0)
        loglik -= constant
        for k in range(m):
            if triangle[k, k] != 0:
                innovation = (y[t, k] - joint[0, k]) / triangle[k, k]
                loglik -= 0.5 * innovation * innovation
                for block in range(0, width, WIDTH):
                    add_block(joint, block, innovation, triangle, k * width + block)
                if smoothing:
                    innovations[t, k] = innovation
            elif not (math.isnan(y[t, k]) or _matches(tables, mean, t, k, y[t, k], joint[0, k])):
                return loglik, t, k
        for i in range(n):
            means[t, i] = mean[0, i] = joint[0, m + i]
            for j in range(n):
                covs[t, i, j] = saved[i, j]
    return loglik, -1, -1


def new_state(tables: Tables, x0: Floats, prior: Floats) -> tuple[Floats, ...]:
    """The filter's mean and root before any data, and room for its sums."""
    n = len(x0)
    root = new_table(n, n)
    root[:, :n] = prior.T
    return np.array([x0]), root, new_table(root.shape[1], n), new_table(1, tables.work.shape[1])


def new_hindsight(tables: Tables) -> tuple[Floats, ...]:
    """The law of u given all data, at the last step: rows of its root, then its mean. And room."""
    n = tables.moves.shape[1]
    law = new_table(n + 1, n)
    law[:n, :n] = np.eye(n)
    stack = new_table(n + len(tables.work), n)
    squares = new_table(n, n), new_table(n + 1, n), new_table(law.shape[1], n)
    return law, stack, *squares, np.full(n, _TINY)


@kernel
def backward(tables: Any, state: Any, y: Any, start: int, stop: int, results: Any) -> None:
    """Turn what `forward` left into smoothed moments, from step `stop - 1` down to `start`."""
    (law, stack, root, product, room, floors), (means, covs, innovations) = state, results
    n, m, triangle, work = len(root), y.shape[1], tables.triangle, tables.work
    fresh = False
    for t in range(stop - 1, start - 1, -1):
        for i in range(n):
            for j in range(i, n):
                fresh &= root[i, j] == covs[t, i, j]
                root[i, j] = covs[t, i, j]
        if t + 1 < len(y):
            if not (fresh and _same_gaps(y, t + 1, t + 2)):
                _triangulate(tables, root, y, t + 1)
                fresh = True
            for i in range(n):
                for j in range(n):
                    room[i, j] = triangle[m + i, m + n + j]
            multiply(stack, law, room[:n])
            for j in range(n):
                centre = stack[n, j]
                for k in range(m):
                    centre += innovations[t + 1, k] * triangle[k, m + n + j]
                law[n, j] = centre
            for i in range(len(work)):
                for j in range(n):
                    stack[n + i, j] = work[i, m + n + j]
            triangulate(law, stack, floors)
        multiply(product, law, root)
        square(room, product[:n])
        for i in range(n):
            means[t, i] += product[n, i]
            for j in range(n):
                covs[t, i, j] = room[i, j]
