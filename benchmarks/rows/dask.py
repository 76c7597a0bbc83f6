"""Lazy arrays beside `dask.array.random`, with the graph built and run on one thread."""

from functools import partial
from timeit import timeit

import dask.array as da

import deviates
from benchmarks.timing import Measured, Peer, Row

COUNT = 200_000_000
SQUARE = (16_385, 4_099)  # Odd sides, so that rows start anywhere in a group of blocks.


def total(array):
    return array.sum().compute(scheduler="synchronous")


def rows():
    rng, peer = deviates.default_rng(1), da.random.default_rng(1)

    yield Row(
        "Dask: sum 2e8 normals",
        lambda: total(deviates.dask.standard_normal(rng, COUNT)),
        [Peer("dask.array.random", lambda: total(peer.standard_normal(COUNT)), 6)],
        COUNT,
    )

    for dtype in ("float64", "float32"):

        def in_chunks(chunks, dtype=dtype):
            return lambda: total(deviates.dask.standard_normal(rng, SQUARE, chunks, dtype))

        yield Row(
            f"Dask: sum in chunks 1,024 wide, {dtype}",
            in_chunks((-1, 1024)),
            [Peer("ours, in whole rows", in_chunks((4096, -1)), 1 / 1.5)],
            SQUARE[0] * SQUARE[1],
        )

    def corner(draw):
        # Once each, for the peer takes seconds.
        return 1e9 * timeit(lambda: total(draw((10**6, 10**6))[-10:, -10:]), number=1)

    ours = partial(deviates.dask.standard_normal, rng)
    total(ours((2, 2000), 1000))  # Compiles.
    yield Measured(
        "Dask: a corner of 1e12 normals",
        "dask.array.random",
        corner(ours),
        corner(peer.standard_normal),
        1,
    )
