"""Print every row, worst gap first: `python -m benchmarks [MODULE ...]`."""

import argparse
import importlib
import os
import pkgutil
import sys

from benchmarks import rows
from benchmarks.timing import Measured, measure

# Libraries read these when they load, so the modules of rows are imported afterwards.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
}


def duration(nanoseconds):
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.3g} {unit}"
    return f"{nanoseconds:.3g} ns"


def main():
    names = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("-k", default="", metavar="TEXT", help="only rows whose name has TEXT")
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)

    lines = []
    for name in arguments.modules:
        for row in importlib.import_module(f"{rows.__name__}.{name}").rows():
            if arguments.k in row.name:
                print(row.name, file=sys.stderr)
                lines += [row] if isinstance(row, Measured) else measure(row)

    print("| Case | Peer | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for line in sorted(lines, key=lambda line: line.ratio / line.target):
        missed = " **missed**" if line.ratio < line.target else ""
        print(
            f"| {line.name} | {line.peer} | {duration(line.ours)} | {duration(line.theirs)} "
            f"| {line.ratio:.2f} | {line.target:g}{missed} |"
        )


main()
