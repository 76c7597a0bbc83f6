"""The particle filter's loop, compiled around a user's functions with the particles innermost."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from numba import njit, types

from deviates._arrays import Floats
from deviates._compile import REMEMBERED, borrowed, floats, kernel
from deviates._fill.laws import RANDOM
from deviates._fill.single import picker
from deviates._lanes import Lanes, Memory, compiled, sqrt, where
from deviates._math.log import log
from deviates.filters._cloud import choose_systematically, descend, draw_normals, spread, summarise

_uniform_at = picker(RANDOM)


class Run(NamedTuple):
    """The arrays of one run. `tally` is the log-likelihood, and the log of the total weight."""

    cloud: Floats
    normals: Floats
    logs: Floats
    weights: Floats
    parents: Any
    tally: Floats
    means: Floats
    covs: Floats
    ess: Floats


def _reader(state: Any) -> Any:
    """`read(cloud, i, width)` gives particle i as the Numba type `state`."""

    def read(cloud: Memory, i: Lanes, width: Lanes) -> Any:
        if state == types.float64:
            return cloud[i]
        return tuple(cloud[i + j * width] for j in range(len(state)))

    return compiled(state)(read)


def _write(cloud: Memory, i: Lanes, width: Lanes, state: Any) -> None:
    for j, component in enumerate(state):
        cloud.store(i + j * width, component)


write = compiled()(_write)


def _cholesky(cov: Any) -> list[dict[int, Lanes]]:
    """The lower factor of variances or of a matrix, as sparse rows. NaN unless it is definite."""
    lower: list[dict[int, Lanes]] = []
    for j, given in enumerate(cov):
        row: dict[int, Lanes] = {}
        lower.append(row)
        for k, entry in enumerate(given[: j + 1]) if isinstance(given, tuple) else [(j, given)]:
            rest = entry - sum(row[i] * lower[k][i] for i in row)
            row[k] = rest / lower[k][k] if k < j else sqrt(where(rest > 0.0, rest, math.nan))
    return lower


@compiled(types.float64)
def propose(
    cloud: Memory, i: Lanes, width: Lanes, normals: Memory, guess: Any, model: Any
) -> Lanes:
    """Draw particle i from the Gaussian `guess`, and return log p(x | last x) - log q(x)."""
    (mean, cov), (centre, process) = guess, model
    n, lower = len(mean), _cholesky(cov)
    z = [normals[i + j * width] for j in range(n)]
    x = [sum((entry * z[k] for k, entry in lower[j].items()), mean[j]) for j in range(n)]
    _write(cloud, i, width, x)
    ratio, noises = z[0].constant(0), list[Lanes]()
    for j in range(n):
        known = sum(process[j * n + k] * noise for k, noise in enumerate(noises))
        inverse = 1.0 / process[j * n + j]
        noises.append((x[j] - centre[j] - known) * inverse)
        ratio += log(lower[j][j] * inverse) + 0.5 * (z[j] * z[j] - noises[j] * noises[j])
    return ratio


@njit(inline="always")
def _weighed(old: float, change: float) -> float:
    """A particle of no weight stays so, though the model may give NaN for where it has gone."""
    return old if old == -math.inf else old + change


@lru_cache(REMEMBERED)
def stepper(transition: Any, log_likelihood: Any, proposal: Any, state: Any) -> Any:
    """`advance(...)`, which runs steps `start` to `stop` and returns the first that it did not end.

    It ends early where the weights or the moments are not finite, and leaves the cloud as it was.
    """
    read, guided = _reader(state), proposal is not None

    def advance(
        run: Any,
        y: Any,
        seen: Any,
        factors: Any,
        least_ess: float,
        stream: Any,
        args: Any,
        start: int,
        stop: int,
    ) -> int:
        cloud, normals, logs, weights, parents, tally, means, covs, ess = borrowed(run)
        series, extra, lowers = borrowed(y), borrowed(args), borrowed(factors)
        count, width = len(parents) - 1, len(logs)
        for t in range(start, stop):
            observed, lower = series[t], lowers[min(t, 1)]
            draw_normals(stream, t, count, normals)
            if guided and t > 0 and seen[t]:
                for i in range(count):
                    x = read(cloud, i, width)
                    given = proposal(x, observed, t, *extra)
                    guess = floats(given[0]), floats(given[1])
                    model = floats(transition(x, t, *extra)), lower
                    logs[i] = _weighed(logs[i], propose(cloud, i, width, normals, guess, model))
            else:
                for i in range(count if t > 0 else 0):
                    write(cloud, i, width, floats(transition(read(cloud, i, width), t, *extra)))
                spread(cloud, lower, normals)
            for i in range(count if seen[t] else 0):
                fit = floats(log_likelihood(observed, read(cloud, i, width), t, *extra))[0]
                logs[i] = _weighed(logs[i], fit)

            top, total, squares = summarise(cloud, logs, weights, means[t], covs[t])
            for j in range(len(cloud)):
                if not math.isfinite(total + covs[t, j, j]):
                    return t
            mass = top + math.log(total)
            tally[0] += mass - tally[1]
            tally[1], ess[t] = mass, total * total / squares
            if ess[t] < least_ess:
                choose_systematically(weights, total, _uniform_at(stream, t, ()), parents)
                descend(cloud, logs, parents, weights)
                tally[1] = math.log(count)
        return stop

    return kernel(advance)
