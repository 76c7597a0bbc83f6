"""Draw the headline rows of docs/benchmarks.md: `python -m tools.chart`."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"


def times(dtype):
    """Nanoseconds a value, by library."""
    row = rf"\| standard_normal, 2\^16 {dtype} into out \| (.+?) \| (\S+) ns \| (\S+) ns"
    found = re.findall(row, (DOCS / "benchmarks.md").read_text())
    peers = {re.sub("MKL .*", "MKL's fastest", peer): float(time) for peer, _, time in found}
    return {"deviates": float(found[0][1]), **peers}


def chart():
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    for ax, dtype in zip(figure.subplots(1, 2, sharex=True), ("float64", "float32"), strict=True):
        names, values = zip(*sorted(times(dtype).items(), key=lambda item: -item[1]), strict=True)
        colours = ["#0072b2" if name == "deviates" else "#bbbbbb" for name in names]
        ax.bar_label(ax.barh(names, values, color=colours), fmt="%.3g", padding=3)
        ax.set_title(dtype)
        ax.margins(x=0.18)
        ax.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("nanoseconds a normal on one core (shorter is faster)", fontsize="medium")
    return figure


if __name__ == "__main__":
    chart().savefig(DOCS / "images/speed.png", dpi=100)
