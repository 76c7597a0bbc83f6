"""The loops around a user's functions: a few steps of noise, then those steps of 64 paths."""

import math
from functools import lru_cache
from typing import Any

from numba import intp, types

from deviates._compile import REMEMBERED, borrowed, floats, inner, kernel
from deviates._lanes.runtime import address, scratch
from deviates.sde._schemes import SCHEMES
from deviates.sde._tiles import LANES, SIDE, correlate, draw, transpose

NO_FAULT = (-1, -1)


@lru_cache(REMEMBERED)
def _sweeper(drift: Any, diffusion: Any, state: Any, scheme: str, alone: bool) -> Any:
    move = inner(SCHEMES[scheme](drift, diffusion, state), forceinline=True)
    components = 1 if state == types.float64 else len(state)
    # Steps whose noise is made together, and saved times that are written out together.
    batch = 2 * SIDE if components == 1 else SIDE
    new_batch = scratch(types.float64, batch * components * LANES)
    new_state, new_row = scratch(types.float64, components * LANES), scratch(types.float64, LANES)

    def sweep(
        model: Any, noise: Any, span: Any, path: int, paths: int, resting: Any, out: Any, row: int
    ) -> tuple[int, int]:
        """Take `paths` paths from number `path` through a span of steps. See `path_kernel`."""
        x0, times, lower, saved, args = model
        stream, first, table = noise
        start, stop, slot = span
        n = 1 if alone else paths
        zero, lanes = intp(0), intp(LANES)  # Literals, or arrays, would compile `transpose` again.
        d, width = (len(times) - 1) * components, len(saved) * components
        x, z, held, spare = new_state(), new_batch(), new_batch(), new_row()
        for j in range(components):
            for p in range(n):
                x[j * LANES + p] = resting[j, p] if start else x0[j]

        count, at = 0, batch * components
        for step in range(start, stop + 1):
            # The end of a span is the start of the next, and saving it twice does no harm.
            if slot < len(saved) and saved[slot] == step:
                for j in range(components):
                    for p in range(n):
                        held[(count + j) * LANES + p] = x[j * LANES + p]
                slot, count = slot + 1, count + components
            if count == batch * components or step == stop:
                to = row * width + slot * components - count
                transpose(held, zero, lanes, address(out), to, width, count, n)
                count = 0
            if step == stop:
                break

            if at == batch * components:
                at, wanted = 0, min(batch, stop - step) * components
                if alone or table.size:
                    corner = path * table.shape[1] + (step - start) * components
                    transpose(address(table), corner, table.shape[1], z, zero, lanes, n, wanted)
                else:
                    position = (first + path) * d + step * components
                    draw(stream, position, d, z, wanted, spare, step == start)
            if lower.size:
                correlate(z, at, lower, components, n)

            t, dt = times[step], times[step + 1] - times[step]
            root, finite = math.sqrt(dt), True
            for p in range(n):
                finite &= move(x, p, z, at * LANES, t, dt, root, args)
            at += components
            if not finite:
                for p in range(n):
                    for j in range(components):
                        if not math.isfinite(x[j * LANES + p]):
                            return path + p, step + 1

        for j in range(components):
            for p in range(n):
                resting[j, p] = x[j * LANES + p]
        return NO_FAULT

    return inner(sweep)


@lru_cache(REMEMBERED)
def path_kernel(
    drift: Any, diffusion: Any, state: Any, scheme: str, payoff: Any, alone: bool
) -> Any:
    """`run(model, noise, span, count, resting, out, results)` takes `count` paths through a span.

    model : (x0, times, lower, saved, args)
        `lower` is empty for independent noises, and `saved` lists times by increasing index.
    noise : (stream, first, table)
        The span's standard normals, a row for each path. If `table` is empty, they are drawn
        for the stream's paths from number `first` on.
    span : (start, stop, slot)
        The indices of its first and last time, and the count of times saved before the first.
    resting : (components, 64) array
        Holds the paths between spans. More than 64 paths must go through in one span.
    out : (paths, saved, components) array
        With a payoff it is used again for each 64 paths.
    results : None, or (paths, values, args) with a payoff
        `paths` is `out` as the payoff sees it, and `values` has a column for each path.

    It returns `NO_FAULT`, or the first path that it found not finite and the step.
    A kernel that is built for one path `alone` needs a table, and has no loops over paths.
    """
    sweep = _sweeper(drift, diffusion, state, scheme, alone)

    def run(
        model: Any, noise: Any, span: Any, count: int, resting: Any, out: Any, results: Any
    ) -> Any:
        given = borrowed((model, noise, resting, out, results))
        for path in range(0, count, LANES):
            n, row = min(LANES, count - path), path if results is None else 0
            fault = sweep(given[0], given[1], span, path, n, given[2], given[3], row)
            if fault != NO_FAULT:
                return fault
            if results is not None and span[1] == len(model[1]) - 1:
                paths, values, args = given[4]
                for p in range(n):
                    for k, value in enumerate(floats(payoff(paths[p], *args))):
                        values[k, path + p] = value
        return NO_FAULT

    return kernel(run)
