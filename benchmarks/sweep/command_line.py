"""Each command as a whole process, beside the script that a user would write in its place."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from benchmarks.rows.process import POLARS_CSV, nanoseconds
from benchmarks.timing import Measured, Peer, Row
from deviates.cli._formats import Format, encode

NORMALS = "import sys, numpy as np; z = np.random.default_rng(0).standard_normal({n}); "
RAW = NORMALS + "sys.stdout.buffer.write(z)"
U32 = (
    NORMALS + "import scipy.special as s; sys.stdout.buffer.write((s.ndtr(z) * 2**32).astype('u4'))"
)
TESTS = "from scipy import stats; print(stats.kstest(z, 'norm'), stats.describe(z))"
TEXT = "import polars; z = polars.read_csv('{path}', has_header=False)[:, 0].to_numpy(); " + TESTS
NPY = "import numpy as np; z = np.load('{path}'); " + TESTS
QQ = NORMALS + (
    "import matplotlib.pyplot as plt; from scipy import stats; "
    "stats.probplot(z, plot=plt); plt.savefig('{path}')"
)
DERIVE = "from sympy import stats, abc; print(stats.density(stats.Normal('x', 0, 1)**2)(abc.u))"


def process(name, arguments, peer, script):
    ours = nanoseconds("-m", "deviates", *arguments, repeats=1)
    return Measured(f"deviates {name}", peer, ours, nanoseconds("-c", script, repeats=1), 1)


def process_rows(folder):
    for form, peer, script, large in (
        ("csv", "NumPy and polars", POLARS_CSV, 5 * 10**7),
        ("raw", "NumPy", RAW, 2 * 10**8),
        ("u32", "NumPy and SciPy", U32, 10**8),
    ):
        for n in 7, large:
            arguments = "sample", str(n), "--seed", "0", "--format", form
            yield process(f"sample {n:,} as {form}", arguments, peer, script.format(n=n))
    for n in 100, 5 * 10**6:
        z = np.random.default_rng(0).standard_normal(n)
        np.save(npy := folder / "z.npy", z)
        (text := folder / "z.csv").write_bytes(encode(z, Format.CSV))
        for path, peer, script in (npy, "SciPy", NPY), (text, "polars and SciPy", TEXT):
            name = f"check {path.name} of {n:,}"
            yield process(name, ["check", path], peer, script.format(path=path))
        picture = folder / "qq.png"
        arguments = "plot", "qq", npy, "-o", picture
        yield process(f"plot qq of {n:,}", arguments, "SciPy", QQ.format(n=n, path=picture))
    yield process("derive", ["derive", "x ~ normal(0, 1)", "u = x^2"], "SymPy", DERIVE)


def rows():
    for dtype in "float64", "float32":
        z = np.random.default_rng(0).standard_normal(100_003, dtype)
        peers = [
            Peer("polars", lambda z=z: pl.DataFrame(z).write_csv(io.BytesIO()), 1),
            Peer("pyarrow", lambda z=z: csv.write_csv(pa.table({"z": z}), io.BytesIO()), 1),
        ]
        yield Row(f"{dtype} to CSV", lambda z=z: encode(z, Format.CSV), peers, z.size)
    with TemporaryDirectory() as folder:
        yield from process_rows(Path(folder))
