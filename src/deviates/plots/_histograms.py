"""Small samples look ragged because they are small."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from deviates._scalars import whole_number
from deviates.diagnostics import Histogram
from deviates.diagnostics.histogram import PER_SIGMA
from deviates.plots import _style
from deviates.random import default_rng

COLUMNS = 3


def histograms(sizes: Sequence[int] = (10, 50, 100, 1000, 10_000), *, rng: Any = None) -> Figure:
    """Histogram, kernel density estimate and true density, for a sample of each size.

    The transform is exact at every size. The band shows how far chance alone moves each bar.

    Parameters
    ----------
    sizes : sequence of int
    rng : seed or Generator, optional
    """
    if not (sizes := [whole_number("each size", n, 1) for n in sizes]):
        raise ValueError("sizes is empty; give one or more sample sizes")
    rng, rows = default_rng(rng), len(sizes) // COLUMNS + 1
    figure, axes = _style.panels(rows, COLUMNS, 10.0, 2.7 * rows + 0.4)
    z = np.linspace(-4, 4, 201)
    for n, ax in zip(sizes, axes, strict=False):
        binned = Histogram().add(rng, n)
        edges = np.linspace(-4, 4, 9 if n < 30 else 17 if n < 500 else 33)
        _style.draw_density(ax, np.diff([binned.below(edge) for edge in edges]), edges, n)
        centres, bandwidth = binned.edges[1:-1] + 0.5 / PER_SIGMA, 1.06 * n**-0.2
        kernels = _style.normal_density((z[:, None] - centres) / bandwidth)
        estimate = kernels @ binned.counts[1:] / (n * bandwidth)
        ax.plot(z, estimate, "--", color=_style.VERMILION, label="kernel density estimate")
        ax.set_title(f"n = {n:,}")
    top = max(ax.get_ylim()[1] for ax in axes[: len(sizes)])
    for ax in axes[: len(sizes)]:
        ax.set_ylim(0, top)
    for ax in axes[len(sizes) :]:
        ax.set_axis_off()
    axes[len(sizes)].legend(*axes[0].get_legend_handles_labels(), frameon=False, loc="center")
    figure.suptitle("The law is exact at every n: the raggedness is sampling noise")
    return figure
