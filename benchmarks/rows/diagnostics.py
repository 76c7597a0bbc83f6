"""`deviates.diagnostics.check` and the pictures that stand on it."""

import io
import time

import matplotlib.pyplot as plt
import polars as pl
from scipy import stats

import deviates
from benchmarks.timing import Measured, Peer, Row
from deviates import plots
from deviates.diagnostics import check, read_text


def scipy_tests(z):
    return stats.kstest(z, "norm"), stats.describe(z)


def budget(name, job, items, seconds):
    """One long run, against the time that it is allowed."""
    start = time.process_time()
    job()
    took = time.process_time() - start
    return Measured(name, f"{seconds} s allowed", took * 1e9 / items, seconds * 1e9 / items, 1)


def draw(rng, n):
    figure = plots.summary(rng, n)
    figure.savefig(io.BytesIO())
    plt.close(figure)


def rows():
    rng = deviates.default_rng(1, threads=1)
    for power, dtype in ((6, "float64"), (7, "float64"), (7, "float32")):
        z = rng.standard_normal(10**power, dtype)
        peer = Peer("SciPy kstest and describe", lambda z=z: scipy_tests(z), 10)
        yield Row(f"check, 1e{power} {dtype} values", lambda z=z: check(z), [peer], z.size)
    yield budget("check, 1e9 values drawn and tested", lambda: check(rng, 1e9), 1e9, 15)

    text = "\n".join(["z", *map(repr, rng.standard_normal(10**6).tolist())]).encode()
    peer = Peer("polars and SciPy", lambda: scipy_tests(pl.read_csv(text)["z"].to_numpy()), 1)
    yield Row(
        "check, 1e6 lines of text",
        lambda: check(read_text(io.BytesIO(text)), rounded=True),
        [peer],
        10**6,
    )
    plt.switch_backend("agg")
    yield budget("plots.summary, 1e8 values", lambda: draw(rng, 1e8), 1e8, 5)
