"""The loop behind every Gaussian process here: Y[k] = decay[k] Y[k - 1] + scale[k] Z[k]."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import njit

from deviates._fill.threads import share
from deviates._linalg.covariance import Floats
from deviates._linalg.product import ROWS, Product
from deviates._noise import Source, for_paths
from deviates.processes._constructions import Construction, construct

# Noises in a tile, which stays in the second cache from its filling to its last use.
TILE = 1 << 15


def walk(
    times: Floats,
    paths: int,
    rng: Source,
    construction: str,
    lower: Floats | None = None,
    coefficients: Callable[[Floats], tuple[Floats | None, Floats]] = lambda dt: (None, np.sqrt(dt)),
    finish: Callable[[Floats, slice], None] | None = None,
) -> Floats:
    """Paths of Y from Y = 0 at time 0, with a last axis of components if there is a `lower`.

    `lower` correlates the components' noises. `coefficients(dt)` gives the decays, or None for
    all ones, and the scales; by default Y is Brownian motion. `finish(tile, rows)` may change
    whole paths of shape (n, times, components) in place, while they are in the cache.
    """
    skipped = 1 if len(times) and times[0] == 0 else 0
    length, components = len(times) - skipped, 1 if lower is None else len(lower)
    plain = construction == "increments"
    order = Construction() if plain else construct(construction, _lapses(times, skipped, length))
    correlate = None if lower is None else Product(lower, lower=True)
    result = np.empty((paths, len(times), components))
    # Long paths are read a span of steps at a time, where the construction allows it.
    span = max(1, min(length, TILE // components) if order.sequential else length)
    rows = max(1, TILE // (span * components))
    if construction == "pca":  # Its matrix is read once for each tile.
        rows = max(rows, 8 * ROWS // components)
    noise = for_paths(rng, length * components, paths)

    def work(numbers: Iterable[int]) -> None:
        buffer, held = np.empty(min(rows, paths) * span * components), -1
        for number in numbers:
            chosen = slice(number * rows, number * rows + rows)
            tile = result[chosen]
            if skipped:
                tile[:, 0] = 0
            for start in range(0, length, span):
                if start != held:
                    decay, scale = coefficients(_lapses(times, skipped + start, span))
                    held = start
                z = buffer[: len(tile) * len(scale) * components].reshape(len(tile), -1)
                noise.normals(chosen.start, z, start * components)
                steps = order.steps(z.reshape(len(tile), -1, components))
                if correlate:
                    correlate(steps, steps)
                _accumulate(steps, decay, scale, tile, skipped + start)
            if finish:
                finish(tile, chosen)

    if paths > rows:
        share(work, -(-paths // rows), noise.threads)
    elif paths:
        work([0])
    return result[..., 0] if lower is None else result


def _lapses(times: Floats, start: int, count: int) -> Floats:
    """The lengths of the steps that end at `count` times from number `start` on."""
    ends = times[start : start + count]
    if start:
        return ends - times[start - 1 : start - 1 + len(ends)]
    dt = ends.copy()
    dt[1:] -= ends[:-1]
    return dt


@njit(nogil=True, fastmath=False)
def _accumulate(z: Floats, decay: Any, scale: Floats, out: Floats, start: int) -> None:
    """Go on with the paths in `out` from time number `start`, two at once to hide latency."""
    paths, steps, components = z.shape
    for p in range(0, paths, 2):
        q = min(p + 1, paths - 1)
        for j in range(components):
            a, b = (out[p, start - 1, j], out[q, start - 1, j]) if start else (0.0, 0.0)
            z_a, z_b, out_a, out_b = z[p, :, j], z[q, :, j], out[p, start:, j], out[q, start:, j]
            for k in range(steps):
                if decay is not None:
                    a, b = decay[k] * a, decay[k] * b
                a, b = a + scale[k] * z_a[k], b + scale[k] * z_b[k]
                out_a[k], out_b[k] = a, b
