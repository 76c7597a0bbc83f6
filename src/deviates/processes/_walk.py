"""The loop behind every Gaussian process here: Y[k] = decay[k] Y[k - 1] + scale[k] Z[k]."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import types

from deviates._arrays import Floats
from deviates._fill.kernels import FEW, entry_point
from deviates._fill.threads import share
from deviates._lanes import Lanes, Memory, compiled, sqrt, where
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch
from deviates._linalg.product import ROWS, Product
from deviates._math.exp import exp, expm1
from deviates._noise import Noise, Source, for_paths
from deviates.processes._constructions import Construction, construct

# Noises in a tile, which stays in the second cache from its filling to its last use.
TILE = 1 << 15
# Steps whose coefficients are held at once, and how many of those are computed side by side.
BLOCK, LANES = 256, 16
# Long paths that share a tile, and with it the work of the coefficients.
_LEAST_ROWS = 4
_INCREMENTS = Construction()


def walk(
    times: Floats,
    paths: int,
    rng: Source,
    construction: str,
    lower: Floats | None = None,
    finish: Callable[[Floats, int], None] | None = None,
    rate: float = 0.0,
    volatility: float = 1.0,
) -> Floats:
    """Exact paths of dY = -rate Y dt + volatility dW, from Y = 0 at time 0.

    `lower` correlates the noises of several components, which are then a last axis.
    `finish(tile, first)` may change the paths from number `first` on, while they are in the cache.
    """
    length, components = len(times), 1 if lower is None else len(lower)
    skipped = 1 if length and times.item(0) == 0 else 0
    order = _INCREMENTS
    if construction != "increments":
        dt = times.copy()
        dt[1:] -= times[:-1]
        order = construct(construction, dt[skipped:])
    correlate = None if lower is None else Product(lower, lower=True)
    result = np.empty((paths, length) if lower is None else (paths, length, components))
    span, rows = length - skipped or 1, paths
    if result.size > TILE:
        if order.sequential:  # Long paths are then read a span of steps at a time.
            span = min(span, TILE // (components * min(paths, _LEAST_ROWS)) or 1)
        # The matrix of the principal components is read once for each tile.
        least = 8 * ROWS // components if construction == "pca" else 0
        rows = max(1, least, TILE // (span * components))
    noise = for_paths(rng, (length - skipped) * components, paths)
    model = times, skipped, components, order, correlate, rate, volatility
    if paths > rows:
        work = partial(_fill_tiles, result, rows, span, noise, model, finish)
        share(work, -(-paths // rows), noise.threads)
    elif paths:
        _fill_tiles(result, rows, span, noise, model, finish, (0,))
    return result


def _fill_tiles(
    result: Floats,
    rows: int,
    span: int,
    noise: Noise,
    model: tuple[Floats, int, int, Construction, Product | None, float, float],
    finish: Callable[[Floats, int], None] | None,
    numbers: Iterable[int],
) -> None:
    times, skipped, components, order, correlate, rate, volatility = model
    accumulate, length = _accumulator(rate > 0), len(times)
    for number in numbers:
        first, stop = number * rows, skipped
        count = len(tile := result[first : first + rows])
        if skipped:
            tile[:, 0] = 0
        while stop < length:
            start, stop = stop, stop + span if stop + span < length else length
            z = np.empty((count, (stop - start) * components))
            noise.normals(first, z, (start - skipped) * components)
            if not order.sequential:
                z = order.steps(z.reshape(count, -1, components))
            if correlate:
                correlate(z, z)
            accumulate(z, tile, count, length, components, times, start, stop, rate, volatility)
        if finish:
            finish(tile, first)


@cache
def _accumulator(decays: bool) -> Callable[..., None]:
    """Go on with the paths in `out` from time number `start`, two at once to hide latency."""
    new_block = scratch(types.float64, BLOCK)

    @compiled()
    def prepare(
        decay: Memory,
        scale: Memory,
        at: Lanes,
        times: Memory,
        k: Lanes,
        stop: Lanes,
        rate: Lanes,
        volatility: Lanes,
    ) -> None:
        # A load from before the first time gives 0, which is where paths start.
        variance = dt = abs(times.load(k, LANES, stop) - times.load(k - 1, LANES, stop))
        if decays:
            exponent = rate * dt
            decay.store(at, exp(-exponent))
            variance = where(exponent > 1e-17, -expm1(-2.0 * exponent) / (2.0 * rate), dt)
        scale.store(at, volatility * sqrt(variance))

    def accumulate(
        z: Any,
        out: Any,
        paths: int,
        length: int,
        components: int,
        times: Any,
        start: int,
        stop: int,
        rate: float,
        volatility: float,
    ) -> None:
        noises, values = (stop - start) * components, length * components
        token = release_gil(paths * noises > FEW)
        decay, scale = new_block(), new_block()
        for base in range(start, stop, BLOCK):
            steps = min(BLOCK, stop - base)
            for k in range(0, steps, LANES):
                prepare(decay, scale, k, times, base + k, stop, rate, volatility)
            for p in range(0, paths, 2):
                twin = p + 1 < paths  # An odd path out is its own twin.
                z_twin, out_twin = twin * noises, twin * values
                for j in range(components):
                    i = p * noises + (base - start) * components + j
                    at, a, b = p * values + base * components + j, 0.0, 0.0
                    if base:
                        a, b = out[at - components], out[at + out_twin - components]
                    for k in range(steps):
                        if decays:
                            a, b = decay[k] * a, decay[k] * b
                        a, b = a + scale[k] * z[i], b + scale[k] * z[i + z_twin]
                        out[at], out[at + out_twin] = a, b
                        i, at = i + components, at + components
        retake_gil(token)

    floats, count, real = ArrayData(types.float64), types.int64, types.float64
    kernel: Callable[..., None] = entry_point(
        accumulate, floats, floats, count, count, count, floats, count, count, real, real
    )
    return kernel
