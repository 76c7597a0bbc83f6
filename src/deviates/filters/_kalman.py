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
from numba import boolean, intp, uint64

from deviates._arrays import Floats
from deviates.filters._tables import (
    WIDTH,
    add_block,
    as_table,
    copy,
    inner,
    kernel,
    multiply,
    multiply_row,
    new_table,
    square,
)
from deviates.filters._triangles import triangulate

_EPSILON = 2.0**-52
# Smaller squares are close enough to underflow to have lost digits.
_TINY = 1e-290
# A standard deviation this far below the terms that it came from is a rounded zero.
_DUST = 2048 * _EPSILON
# How closely, relative to its terms, an observation without variance must match its prediction.
_MATCH = 1e-8
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class Tables(NamedTuple):
    """A model and its working space. Columns are observation, state and, to smooth, the old u.

    `moves` takes the last state to those columns. `noises` is a triangle with a row for each fresh
    noise. `squares` and `dust` give the floors of a `noiseless` model. Each has one table for the
    first step and one for all the others.
    """

    moves: Floats
    noises: Floats
    squares: Floats
    dust: Floats
    work: Floats
    triangle: Floats
    # Two rows: the floors, and room to find them in.
    floors: Floats
    n: int
    noiseless: bool
    smoothing: bool


def new_tables(F: Floats, H: Floats, process: Floats, sensor: Floats, smoothing: bool) -> Tables:
    """Lay a model out. `process` and `sensor` are the lower factors of Q and R."""
    m, n = H.shape
    size, noiseless = m + n, not sensor.diagonal().all()
    # With a tile to spare, since the old u need not start one.
    columns = size + (n + WIDTH - 1) * smoothing
    moves, noises = new_table(2, n, columns), new_table(2, size, columns)
    work, triangle = new_table(n + size, columns), new_table(size, columns)
    moves[0, :n, :m], moves[0, :n, m:size] = H.T, np.eye(n)
    moves[1, :n, :m], moves[1, :n, m:size] = (H @ F).T, F.T
    work[:n, :m], work[:n, m:size], work[n:size, :m] = (H @ process).T, process.T, sensor.T
    floors, squares, dust = np.full((2, work.shape[1]), _TINY), moves[:0], np.empty((2, 0))
    if noiseless:
        with np.errstate(over="ignore"):
            squares = as_table(moves[:, :n, :size] ** 2)
        dust = _TINY + np.array([((_DUST * x) ** 2).sum(axis=0) for x in (work[n:], work)])
        floors[0] = dust[1]
    triangulate(noises[1], noises[0], work, floors[0, :size], size, size)
    noises[0, :m, :m] = sensor.T
    return Tables(moves, noises, squares, dust, work, triangle, floors, n, noiseless, smoothing)


@inner
def _triangulate(tables: Any, root: Any, y: Any, t: int, columns: int) -> Any:
    """Fill `tables.triangle` for step t, from the root of the step before. Counts `work`'s rows."""
    n, m, stage, work = tables.n, y.shape[1], min(t, 1), tables.work
    floors = tables.floors[0, : m + n]
    multiply(work, root, tables.moves[stage], intp(0), n, m + n, boolean(False))
    if columns > m + n:
        copy(work, m + n, tables.moves, m, n, n)  # The identity.
    if tables.noiseless:
        _raise_floors(tables, root, stage, m + n)
    for k in range(m):
        if math.isnan(y[t, k]):
            floors[k] = math.inf
        elif not tables.noiseless:
            floors[k] = _TINY
    rows = triangulate(tables.triangle, tables.noises[stage], work, floors, n, columns)
    if tables.noiseless:
        _clear_known(tables.triangle, floors, m)
    return rows


@inner
def _clear_known(triangle: Any, floors: Any, m: int) -> None:
    """Clear the states that are now known, since the next step would take their dust for scale."""
    for j in range(m, len(floors)):
        variance = 0.0
        for i in range(m, j + 1):
            variance += triangle[i, j] ** 2
        if variance <= floors[j]:
            for i in range(m, j + 1):
                triangle[i, j] = 0.0


@inner
def _raise_floors(tables: Any, root: Any, stage: int, size: int) -> None:
    """Exact observations leave variances of zero, which rounding must not bring back to life."""
    floors, variances = tables.floors[0], tables.floors[1]
    for j in range(tables.n):
        variance = 0.0
        for i in range(uint64(j + 1)):
            variance += (_DUST * root[i, uint64(j)]) ** 2
        variances[j] = variance
    multiply_row(floors, variances, tables.squares[stage], intp(0), tables.n, size)
    for k in range(size):
        floors[k] += tables.dust[stage, k]


@inner
def _same_gaps(y: Any, t: int, other: int) -> bool:
    same = True
    for k in range(y.shape[1]):
        same &= math.isnan(y[t, k]) == math.isnan(y[other, k])
    return same


@inner
def _stands_still(root: Any, triangle: Any, m: int, n: int) -> bool:
    """Whether the new root, in `triangle`, is the old one to rounding."""
    for j in range(n):
        change = size = 0.0
        for i in range(j + 1):
            change += abs(triangle[m + i, m + j] - root[i, j])
            size += abs(root[i, j])
        if not change <= (2 + n / 4) * _EPSILON * size:
            return False
    return True


@inner
def _holds(root: Any, saved: Any) -> bool:
    for i in range(len(saved)):
        for j in range(i, len(saved)):
            if root[i, j] != saved[i, j]:
                return False
    return True


@inner
def _matches(tables: Any, mean: Any, t: int, k: int, seen: float, expected: float) -> bool:
    size = abs(seen) + math.sqrt(tables.floors[0, k]) / _DUST
    for j in range(tables.n):
        size += abs(mean[j] * tables.moves[min(t, 1), j, k])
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
    n, m, triangle, smoothing = tables.n, y.shape[1], tables.triangle, tables.smoothing
    width, saved = triangle.shape[1], root if smoothing else cov
    constant, settled = 0.0, False
    for t in range(start, stop):
        # Once the root stands still, every step with the same gaps has the same triangle.
        if not (settled and _same_gaps(y, t, t - 1)):
            _triangulate(tables, root, y, t, m + n)
            if not (settled := t > 0 and _stands_still(root, triangle, m, n)):
                copy(root, 0, triangle, m * width + m, n, n)
            if not smoothing:
                square(cov, root, n)
            constant = 0.0
            for k in range(m):
                if triangle[k, k] != 0:
                    constant += math.log(triangle[k, k]) + _LOG_ROOT_TWO_PI
        multiply_row(joint, mean, tables.moves[min(t, 1)], intp(0), n, m + n)
        loglik -= constant
        for k in range(m):
            if triangle[k, k] != 0:
                innovation = (y[t, k] - joint[k]) / triangle[k, k]
                loglik -= 0.5 * innovation * innovation
                for block in range(k & -WIDTH, m + n, WIDTH):
                    add_block(joint, block, innovation, triangle, k * width + block)
                if smoothing:
                    innovations[t, k] = innovation
            elif not (math.isnan(y[t, k]) or _matches(tables, mean, t, k, y[t, k], joint[k])):
                return loglik, t, k
        for i in range(n):
            means[t, i] = mean[i] = joint[m + i]
        copy(covs, t * n * n, saved, 0, n, n)
    return loglik, -1, -1


def new_state(tables: Tables, x0: Floats, prior: Floats) -> tuple[Floats, ...]:
    """The filter's mean and root before any data, and room for its sums."""
    root = as_table(prior.T)
    return x0.copy(), root, new_table(*root.shape), np.zeros(tables.work.shape[1])


def new_hindsight(tables: Tables, m: int) -> tuple[Floats, ...]:
    """The law of the last u given all data: its mean, after m spaces, and its root. And room."""
    n = tables.n
    law, root, product, cov, zeros = new_table(5, n, n)
    np.fill_diagonal(law[:n], 1)
    centre, shift = np.zeros((2, m + n + WIDTH))
    return centre, law, root, product, cov, zeros, new_table(3 * n + m, n), shift, np.full(n, _TINY)


@kernel
def backward(tables: Any, state: Any, y: Any, start: int, stop: int, results: Any) -> None:
    """Turn what `forward` left into smoothed moments, from step `stop - 1` down to `start`."""
    centre, law, root, product, cov, zeros, stack, shift, floors = state
    means, covs, innovations = results
    n, m, triangle = tables.n, y.shape[1], tables.triangle
    fresh, rest = False, 0
    for t in range(stop - 1, start - 1, -1):
        if not (fresh := fresh and _holds(root, covs[t])):
            copy(root, 0, covs, t * n * n, n, n)
        if t + 1 < len(y):
            if not (fresh and _same_gaps(y, t + 1, t + 2)):
                fresh, rest = True, _triangulate(tables, root, y, t + 1, m + 2 * n)
            for k in range(m):
                centre[k] = innovations[t + 1, k]
            multiply_row(shift, centre, triangle, m + n, m + n, n)
            for j in range(n):
                centre[m + j] = shift[j]
            multiply(stack, law, triangle, m * triangle.shape[1] + m + n, n, n, boolean(False))
            copy(stack, n * stack.shape[1], tables.work, m + n, rest, n)
            triangulate(law, zeros, stack, floors, n + rest, n)
        multiply(product, law, root, intp(0), n, n, boolean(True))
        square(cov, product, n)
        copy(covs, t * n * n, cov, 0, n, n)
        multiply_row(shift, centre[m:], root, intp(0), n, n)
        for j in range(n):
            means[t, j] += shift[j]
