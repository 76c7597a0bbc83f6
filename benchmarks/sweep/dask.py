"""Lazy draws at odd sizes, shapes and chunks. The graph is built and run on one thread."""

from functools import partial

import dask.array as da
import numpy as np

import deviates
from benchmarks.rows.dask import total
from benchmarks.timing import Peer, Row

N = 100_003
LAWS = {
    "standard_normal": (),
    "normal": (1, 2),
    "random": (),
    "uniform": (1, 2),
    "lognormal": (0, 1),
    "standard_exponential": (),
    "exponential": (2,),
    "rayleigh": (2,),
    "standard_gamma": (0.01,),
    "gamma": (2.5, 2),
    "chisquare": (3,),
    "standard_t": (5,),
}
SHAPES = {
    "1": (1, "auto"),
    "1,000 in chunks of 7": (1000, 7),
    "six axes": ((7,) * 6, 4),
    "columns of a tall array": ((N, 3), (-1, 1)),
    "chunks 7 wide": ((N, 21), (-1, 7)),
    "rows of a wide array": ((3, N), (1, -1)),
}


def row(name, law, *parameters, **options):
    ours = partial(getattr(deviates.dask, law), deviates.default_rng(1))
    theirs = getattr(da.random.default_rng(1), law)
    peer = Peer("dask.array.random", lambda: total(theirs(*parameters, **options)), 1)
    return Row(f"Dask {law}, {name}", lambda: total(ours(*parameters, **options)), [peer])


def rows():
    for law, parameters in LAWS.items():
        for n in 7, N:
            yield row(f"{n}", law, *parameters, size=n)
    for name, (size, chunks) in SHAPES.items():
        yield row(name, "standard_normal", size=size, chunks=chunks)
    yield row("float32", "standard_normal", size=N, dtype=np.float32)
    means = np.linspace(0, 1, N)
    yield row("7 means", "normal", means[:7], size=7)
    yield row("a row of means", "normal", means[:10], size=(N, 10), chunks=(10_000, 5))
    yield row("an array of means", "normal", means, size=N, chunks=10_000)
    yield row(
        "a Dask array of means", "normal", da.from_array(means, 10_000), size=N, chunks=10_000
    )
