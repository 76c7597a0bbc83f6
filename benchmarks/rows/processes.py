"""Paths beside what a NumPy user writes, and BrownianPath beside diffrax."""

from functools import partial

import numpy as np

import deviates
from benchmarks.timing import Peer, Row
from deviates import processes

# The finest tolerance that diffrax can reach in float64. Ours is 2^-63.
RESOLUTION = 2.0**-52


def numpy_brownian(rng, paths, steps):
    w = rng.normal(0, steps**-0.5, (paths, steps))
    return np.cumsum(w, axis=1, out=w)


def numpy_geometric(rng, paths, steps):
    x = rng.normal(0.03 / steps, 0.2 * steps**-0.5, (paths, steps))
    x[:, 0] += np.log(100)
    return np.exp(np.cumsum(x, axis=1, out=x), out=x)


def numpy_poisson(rng, rate):
    times = rng.standard_exponential(int(rate + 6 * rate**0.5))
    np.cumsum(times, out=times)
    times /= rate
    return times[: times.searchsorted(1)]


def path_rows(ours, numpy):
    for paths, steps, target in (
        (10_000, 252, 5),
        (1, 1_000_000, 2),
        (300_000, 5, 2),
        (10, 100, 1),
    ):
        times = np.arange(1, steps + 1) / steps
        yield Row(
            f"brownian, {paths} x {steps}",
            partial(processes.brownian, times, paths, rng=ours),
            [
                Peer(
                    "NumPy, normal and cumsum", partial(numpy_brownian, numpy, paths, steps), target
                )
            ],
            paths * steps,
        )
    days = np.arange(1, 253) / 252
    yield Row(
        "geometric_brownian, 10000 x 252",
        partial(
            processes.geometric_brownian, days, 10_000, rng=ours, x0=100, drift=0.05, volatility=0.2
        ),
        [Peer("NumPy, normal, cumsum and exp", partial(numpy_geometric, numpy, 10_000, 252), 2)],
        10_000 * 252,
    )
    yield Row(
        "poisson, 1e6 events",
        partial(processes.poisson, 1e6, 1, rng=ours),
        [Peer("NumPy, exponential and cumsum", partial(numpy_poisson, numpy, 1e6), 2)],
        1_000_000,
    )


def query_rows(ours, queries, target):
    import diffrax
    import jax

    def ready(function, argument):
        with jax.enable_x64():
            argument = jax.numpy.asarray(argument)
            return argument, jax.jit(function).lower(argument).compile()

    def run(argument, compiled):
        return compiled(argument).block_until_ready()

    for shape, t in queries:
        with jax.enable_x64():
            tree = diffrax.VirtualBrownianTree(0.0, 1.0, RESOLUTION, shape, jax.random.key(1))
            evaluate = jax.vmap(tree.evaluate) if np.ndim(t) else tree.evaluate
            query = partial(run, *ready(lambda t, evaluate=evaluate: evaluate(t), t))
            yield Row(
                f"BrownianPath of shape {shape} at {np.size(t)} times",
                partial(processes.BrownianPath(0, 1, shape, rng=ours), t),
                [Peer("diffrax VirtualBrownianTree, jitted", query, target)],
                np.size(t),
            )


def rows():
    ours = deviates.default_rng(1, threads=1)
    yield from path_rows(ours, np.random.default_rng(1))
    queries = [((), 0.3), ((100,), 0.3), ((), np.random.default_rng(1).random(1000))]
    yield from query_rows(ours, queries, 5)
