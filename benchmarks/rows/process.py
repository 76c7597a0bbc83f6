"""What needs a process of its own: start-up, the command line and another instruction set."""

import os
import subprocess
import sys
import time

from benchmarks.timing import Measured

AVX2 = """
import numpy as np, deviates
from benchmarks.timing import Peer, Row, measure
out, ours, numpy = np.zeros(1 << 16), deviates.default_rng(0), np.random.default_rng(0)
peer = Peer("", lambda: numpy.standard_normal(out=out), 1)
[line] = measure(Row("", lambda: ours.standard_normal(out=out), [peer], out.size))
print(line.ours, line.theirs)
"""
POLARS_CSV = """
import sys, numpy as np, polars
polars.DataFrame(np.random.default_rng(0).standard_normal({n})).write_csv(sys.stdout.buffer)
"""


def nanoseconds(*arguments, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter_ns()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter_ns() - start)
    return min(times)


def rows():
    # With no empty list of features, Numba would keep this CPU's own.
    environment = {**os.environ, "NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    times = subprocess.check_output([sys.executable, "-c", AVX2], env=environment).split()
    yield Measured("standard_normal, 2^16 compiled for AVX2", "NumPy", *map(float, times), 4)

    first_draw = "import deviates; deviates.default_rng(0).standard_normal(10)"
    ours = nanoseconds("-c", first_draw, repeats=5)
    yield Measured("import and first draw, whole process", "the limit", ours, 1.5e9, 1)

    for power in 6, 7:
        ours = nanoseconds("-m", "deviates", "sample", f"5e{power}", "--seed", "0", repeats=2)
        theirs = nanoseconds("-c", POLARS_CSV.format(n=5 * 10**power), repeats=2)
        name = f"deviates sample 5e{power} as CSV, whole process"
        yield Measured(name, "NumPy and polars", ours, theirs, 1)
