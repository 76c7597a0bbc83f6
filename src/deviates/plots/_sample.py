"""Any number of values against the normal law. They are binned first, in constant memory."""

import math
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from deviates.diagnostics import Histogram, Report
from deviates.diagnostics.histogram import BINS, PER_SIGMA, REACH
from deviates.diagnostics.sources import Source
from deviates.plots import _style
from deviates.plots._style import BAND, BAND_LABEL, BLACK, BLUE, GREY, VERMILION

Values: TypeAlias = Source | Histogram | Report

# The most ranks that a quantile plot shows. They are evenly spaced along its first axis.
DOTS = 2000


def histogram(
    source: Values,
    n: float | None = None,
    *,
    loc: float = 0.0,
    scale: float = 1.0,
    ax: Axes | None = None,
) -> Figure:
    """The histogram of the values, with the normal density and the band of sampling noise.

    Parameters
    ----------
    source : array, generator, callable, Histogram or Report
        Any source that `deviates.diagnostics.check` takes, or what was gathered from one.
    n : int, optional
        How many values to take from a source. By default all, or 1e8 if it has no end.
    loc, scale : float
        The mean and standard deviation that the values should have.
    ax : Axes, optional
    """
    binned = _binned(source, n, loc, scale)
    figure, ax = _style.panel(ax)
    # Scott's rule, to the nearest power of two.
    merged = 2 ** round(math.log2(np.clip(3.5 * binned.n ** (-1 / 3), 1 / 16, 1) * PER_SIGMA))
    half = math.ceil(min(max(4, -binned.lowest, binned.highest), REACH)) * PER_SIGMA
    shown = slice(BINS // 2 - half, BINS // 2 + half)
    counts = binned.counts[shown].reshape(-1, merged).sum(axis=1)
    edges = binned.edges[shown.start : shown.stop + 1 : merged]
    _style.draw_density(ax, counts, edges, binned.n, binned.loc, binned.scale)
    ax.set_title(_title(binned))
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    ax.legend(frameon=False, loc="upper left")
    return figure


def qq(
    source: Values,
    n: float | None = None,
    *,
    loc: float = 0.0,
    scale: float = 1.0,
    ax: Axes | None = None,
) -> Figure:
    """The quantiles of the values against the normal's. The arguments are those of `histogram`."""
    binned = _binned(source, n, loc, scale)
    figure, ax = _style.panel(ax)
    total = binned.n
    spaced = special.ndtr(np.linspace(1, -1, DOTS) * special.ndtri(0.5 / total))
    ranks = np.unique(np.ceil(spaced * total))
    held_by = np.searchsorted(np.cumsum(binned.counts), ranks)
    z = np.clip(binned.edges[held_by] + 0.5 / PER_SIGMA, -REACH, REACH)
    z[0], z[-1] = np.clip([binned.lowest, binned.highest], -REACH, REACH)

    x = np.linspace(1, -1, 101) * special.ndtri(0.5 / total)
    rank = special.ndtr(x) * total + 0.5
    band = (special.ndtri(special.betaincinv(rank, total + 1 - rank, p)) for p in BAND)
    low, high, line, points = (binned.loc + binned.scale * y for y in (*band, x, z))
    ax.fill_between(x, low, high, color=GREY, linewidth=0, label=BAND_LABEL)
    ax.plot(special.ndtri((ranks - 0.5) / total), points, ".", c=BLUE, ms=4, label="values")
    ax.plot(x, line, color=BLACK, linewidth=0.8, label="normal law")
    ax.set(xlabel="normal quantile", ylabel="sample quantile", title=_title(binned))
    ax.legend(frameon=False, loc="upper left")
    return figure


def tails(
    source: Values,
    n: float | None = None,
    *,
    loc: float = 0.0,
    scale: float = 1.0,
    ax: Axes | None = None,
) -> Figure:
    """The share of the values in each tail, on a log scale. Arguments are as for `histogram`."""
    binned = _binned(source, n, loc, scale)
    figure, ax = _style.panel(ax)
    total, middle = binned.n, BINS // 2
    floor = 0.3 / total
    end = min(max(0.5 - special.ndtri(floor / 2), 0.2 - binned.lowest, 0.2 + binned.highest), REACH)
    t = np.linspace(0, end, 300)
    low, high = np.maximum(_style.count_band(total, special.ndtr(-t)) / total, floor / 2)
    ax.fill_between(t, low, high, color=GREY, linewidth=0, label=BAND_LABEL)
    for counts, colour, style, label in (
        (binned.counts[middle:], BLUE, "-", "upper tail"),
        (binned.counts[middle - 1 :: -1], VERMILION, "--", "lower tail"),
    ):
        share = np.maximum(np.cumsum(counts[::-1])[::-1] / total, floor / 2)
        ax.plot(binned.edges[middle:-1], share, style, color=colour, linewidth=1.8, label=label)
    ax.plot(t, special.ndtr(-t), color=BLACK, linewidth=0.8, label="normal law")
    ax.set(yscale="log", xlim=(0, end), ylim=(floor, 1), title=_title(binned))
    ax.set(xlabel="standard deviations from the mean", ylabel="share of values beyond")
    ax.legend(frameon=False, loc="upper right")
    return figure


def summary(
    source: Values, n: float | None = None, *, loc: float = 0.0, scale: float = 1.0
) -> Figure:
    """`histogram`, `qq` and `tails` side by side, under the verdict if `source` is a Report."""
    binned = _binned(source, n, loc, scale)
    figure, axes = _style.panels(1, 3, 12.0, 4.0)
    for draw, ax, title in zip(
        (histogram, qq, tails), axes, ("Density", "Quantiles", "Tails"), strict=True
    ):
        draw(binned, ax=ax)
        ax.set_title(title)
    heading = _title(binned)
    if isinstance(source, Report):
        heading += ": passed" if source.passed else f": failed {len(source.failures)} of the tests"
        heading += f" ({len(source.skipped)} skipped for want of values)" if source.skipped else ""
    figure.suptitle(heading)
    return figure


def _binned(source: Values, n: float | None, loc: float, scale: float) -> Histogram:
    if not isinstance(source, Histogram | Report):
        source = Histogram(loc, scale).add(source, n)
    elif (n, loc, scale) != (None, 0, 1):
        raise ValueError(
            f"n={n}, loc={loc} and scale={scale} cannot apply to values that are already binned; "
            "omit them"
        )
    binned = source.histogram if isinstance(source, Report) else source
    if not binned.n:
        raise ValueError("there are no finite values to draw")
    return binned


def _title(binned: Histogram) -> str:
    """Owns up to what the picture cannot show."""
    hidden = {
        "not finite": binned.non_finite,
        f"beyond {REACH} sigma": binned.counts[0] + binned.counts[-1],
    }
    parts = [f"{count:,} {what}" for what, count in hidden.items() if count]
    return ", ".join([f"{binned.n + binned.non_finite:,} values", *parts])
