"""`deviates bench`."""

import timeit
from functools import partial

import numpy as np

from deviates._fill.laws import METHODS
from deviates._fill.threads import thread_count
from deviates.random import default_rng

VALUES, ROUNDS = 1 << 21, 7


def command() -> None:
    """Time each method beside NumPy on this machine."""
    from rich import print
    from rich.table import Column, Table

    cores = thread_count(None)
    generators = {"NumPy": np.random.default_rng(0)}
    generators |= {method: default_rng(0, method=method, threads=1) for method in METHODS}
    if cores > 1:
        generators[f"{METHODS[0]}, {cores} threads"] = default_rng(0)

    columns = []
    for dtype in (np.float64, np.float32):
        out = np.zeros(VALUES, dtype)
        draws = [partial(rng.standard_normal, dtype=dtype, out=out) for rng in generators.values()]
        # The best of several rounds leaves out the first, which compiles.
        seconds = np.min([[timeit.timeit(d, number=1) for d in draws] for _ in range(ROUNDS)], 0)
        columns.append([f"{s / VALUES * 1e9:.2f}" for s in seconds])
        columns.append([f"{seconds[0] / s:.1f}x" for s in seconds])

    headings = ("float64 ns", "speed-up", "float32 ns", "speed-up")
    table = Table("Method", *(Column(heading, justify="right") for heading in headings))
    table.title = "Time for one standard normal"
    for row in zip(generators, *columns, strict=True):
        table.add_row(*row)
    print(table)
