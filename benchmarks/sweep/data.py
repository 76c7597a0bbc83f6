"""Checking and rescaling users' data, at sizes and shapes that nobody tuned for."""

import io
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import special, stats
from sklearn.preprocessing import QuantileTransformer

from benchmarks.rows.diagnostics import scipy_tests
from benchmarks.timing import Peer, Row
from deviates.diagnostics import LCG, Histogram, check, read_text
from deviates.scaling import Gaussianizer, gaussianize, normalize, standardize

N = 100_003
TEXTS = {
    "shortest digits": "{!r}\n",
    "as np.savetxt": "{:.18e}\n",
    "three decimals, CRLF": "{:.3f}\r\n",
    "signed": "{:+.6f}\n",
    "quoted": '"{!r}"\n',
}


def row(name, ours, peers, data):
    others = [Peer(label, partial(peer, data), 1) for label, peer in peers.items()]
    return Row(name, partial(ours, data), others)


def check_rows(rng):
    z = rng.standard_normal(2 * N)
    arrays = {f"{n} values": z[:n] for n in (10, 1000, N)} | {
        "float32": z[:N].astype(np.float32),
        "float16": z[:N].astype(np.float16),
        "strided": z[::2],
    }
    for name, values in arrays.items():
        yield row(f"check, {name}", check, {"SciPy": scipy_tests}, values)
        histogram = {"NumPy": partial(np.histogram, bins=10_240, range=(-10, 10))}
        if name != "float16":  # NumPy cannot cut that many bins.
            yield row(f"Histogram, {name}", lambda x: Histogram().add(x), histogram, values)

    def ours(text):
        return check(read_text(io.BytesIO(text)), rounded=True)

    def theirs(text):
        return scipy_tests(pl.read_csv(text, schema={"z": pl.Float64})["z"].to_numpy())

    cases = [(n, "shortest digits") for n in (10, 1000)] + [(N, style) for style in TEXTS]
    for n, style in cases:
        text = ("z\n" + "".join(map(TEXTS[style].format, z[:n].tolist()))).encode()
        yield row(f"check, {n} lines, {style}", ours, {"polars and SciPy": theirs}, text)


def tables(rng):
    for shape in (7,), (1000,), (N,), (7, 3), (N, 3), (3, 10_007), (300, 300):
        yield " x ".join(map(str, shape)), rng.lognormal(size=shape)
    table = rng.lognormal(size=(N, 3))
    yield "float32", table.astype(np.float32)
    yield "Fortran", np.asfortranarray(table)
    yield "data frame", pd.DataFrame(table)
    yield "wide data frame", pd.DataFrame(table[:3000].reshape(9, -1))
    yield "integers with ties", rng.integers(10, size=(N, 3))
    yield "sorted", np.sort(table, axis=0)
    yield "two tight bunches", 1e9 * rng.integers(1, 3, (N, 3)) + 1e-3 * table
    yield "bunched with an outlier", np.r_[1e9 + 1e-3 * table, np.zeros((1, 3))]


def by_ranks(x):
    return special.ndtri((stats.rankdata(x, axis=0) - 0.5) / len(x))


def by_quantiles(x):
    return quantiles(x).fit_transform(np.reshape(x, (len(x), -1)))


def quantiles(x):
    return QuantileTransformer(n_quantiles=min(len(x), 1000), output_distribution="normal")


def by_moments(x):
    return (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)


def by_range(x):
    low = np.nanmin(x, axis=0)
    return (x - low) / (np.nanmax(x, axis=0) - low)


def scaling_rows(rng):
    for name, table in tables(rng):
        ranks, fitted = {"SciPy rankdata": by_ranks}, {"QuantileTransformer": by_quantiles}
        yield row(f"gaussianize, {name}", gaussianize, ranks, table)
        if np.size(table) <= 1000 * len(table):  # The peer takes seconds on wider tables.
            fit = Gaussianizer().fit_transform
            yield row(f"Gaussianizer.fit_transform, {name}", fit, fitted, table)
        yield row(f"standardize, {name}", standardize, {"NumPy": by_moments}, table)
        yield row(f"normalize, {name}", normalize, {"NumPy": by_range}, table)
    train = rng.lognormal(size=(N, 3))
    ours, theirs = Gaussianizer().fit(train), quantiles(train).fit(train)
    for n in 1, 1000, N:
        for method in "transform", "inverse_transform":
            peer = {"QuantileTransformer": getattr(theirs, method)}
            name = f"Gaussianizer.{method}, {n} x 3"
            yield row(name, getattr(ours, method), peer, rng.lognormal(size=(n, 3)))


def by_recurrence(n, x=1):
    return np.array([x := 131 * x % 2**35 for _ in range(n)]) / 2**35


def rows():
    rng = np.random.default_rng(0)
    yield from check_rows(rng)
    for n in 7, N:
        yield row(f"LCG.random({n})", LCG.neave().random, {"Python loop": by_recurrence}, n)
    yield from scaling_rows(rng)
