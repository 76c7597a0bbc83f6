"""Print every row, worst gap first: `python -m benchmarks [--sweep] [MODULE ...]`."""

import argparse
import importlib
import os
import pkgutil
import sys

from benchmarks import rows, sweep
from benchmarks.timing import ROW_SECONDS, SWEEP_SECONDS, Measured, measure

# Libraries read these when they load, so the modules of rows are imported afterwards.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def duration(nanoseconds):
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", help="files of rows/ or sweep/ (default: all)")
    parser.add_argument("--sweep", action="store_true", help="time sweep/ in place of rows/")
    parser.add_argument("-k", default="", metavar="TEXT", help="only rows whose name has TEXT")
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)

    package = sweep if arguments.sweep else rows
    names = arguments.modules or [module.name for module in pkgutil.iter_modules(package.__path__)]
    seconds = SWEEP_SECONDS if arguments.sweep else ROW_SECONDS
    lines = []
    for name in names:
        for row in importlib.import_module(f"{package.__name__}.{name}").rows():
            if arguments.k in row.name:
                print(row.name, file=sys.stderr)
                lines += [row] if isinstance(row, Measured) else measure(row, seconds)

    print("| Case | Peer | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for line in sorted(lines, key=lambda line: line.ratio / line.target):
        missed = " **missed**" if line.ratio < line.target else ""
        print(
            f"| {line.name} | {line.peer} | {duration(line.ours)} | {duration(line.theirs)} "
            f"| {line.ratio:.2f} | {line.target:g}{missed} |"
        )


main()
