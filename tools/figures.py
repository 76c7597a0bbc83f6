"""Measure everything again: `python -m tools.figures` rewrites the tables of docs/benchmarks.md.

It needs the peers that `make bench` installs, and a quiet machine for a quarter of an hour.
"""

import pkgutil
import re
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks import sweep

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
# A command on a line of its own, and the heading and rows of the table under it.
TABLE = re.compile(r'(?m)^(`make bench ROWS="(.+)"`\n\n.+\n.+\n)(?:\|.+\n)*')


def measured(*arguments):
    """The rows of one module, each a list of cells, worst gap first."""
    text = subprocess.check_output([sys.executable, "-m", "benchmarks", *arguments], text=True)
    return [line.strip("| ").split(" | ") for line in text.splitlines()[2:]]


def summary(module):
    rows = measured("--sweep", module)
    ratios, (case, peer, ours, theirs, ratio, _) = [float(row[4]) for row in rows], rows[0]
    counts = len(rows), sum(ratio < 1 for ratio in ratios), f"{statistics.median(ratios):.1f}"
    return [f"`{module}`", *map(str, counts), case, peer, ours, theirs, ratio]


def rewritten(match):
    if match[2] == "--sweep":
        rows = [summary(module.name) for module in pkgutil.iter_modules(sweep.__path__)]
    else:
        rows = sorted(row for module in match[2].split() for row in measured(module))
    return match[1] + "".join(f"| {' | '.join(row)} |\n" for row in rows)


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(rewritten, PAGE.read_text("utf-8")), "utf-8")
