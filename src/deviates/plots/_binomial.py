"""Coin tosses only approach the normal law. A transform meets it."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import special, stats

from deviates._scalars import whole_number
from deviates.diagnostics import Histogram
from deviates.diagnostics.shape import TYPICAL_KS, ks_distance
from deviates.plots import _style
from deviates.plots._style import BLACK, BLUE, VERMILION
from deviates.random import default_rng

MOST_TRIALS = 10**6


def binomial(trials: int = 100, n: float = 10**7, *, rng: Any = None) -> Figure:
    """Standardised counts of heads beside a generator's normals, and the KS distance of each.

    The binomial's distance never falls below half its largest step, which is 0.04 at 100 trials.

    Parameters
    ----------
    trials : int
        Tosses of a fair coin for each value, up to a million.
    n : int
        The largest sample, 100 or more.
    rng : seed or Generator, optional
    """
    trials, n = whole_number("trials", trials, 1), whole_number("n", n, 100)
    if trials > MOST_TRIALS:
        raise ValueError(f"trials must be at most {MOST_TRIALS}, got {trials}")
    rng = default_rng(rng)
    name, heads = rng.method.title(), np.arange(trials + 1)
    z, mass = (2 * heads - trials) / math.sqrt(trials), stats.binom.pmf(heads, trials, 0.5)
    law = special.ndtr(z)

    def distance(shares: Any) -> float:
        at_most = np.cumsum(shares)
        return float(max((at_most - law).max(), (law - at_most + shares).max()))

    sizes = np.unique(np.geomspace(10, n, 25).round().astype(np.int64))
    counts, normals, tossed, transformed = np.zeros(trials + 1), Histogram(), [], []
    for size, more in zip(sizes, np.diff(sizes, prepend=0), strict=True):
        counts += rng.multinomial(more, mass / mass.sum())
        tossed.append(distance(counts / size))
        transformed.append(ks_distance(normals.add(rng, more))[0])

    figure, (left, right) = _style.panels(1, 2, 10.0, 4.0)
    label = f"binomial, {trials:,} trials"
    steps = np.r_[-4, z.clip(-4, 4), 4], np.r_[0, np.cumsum(counts) / n, 1]
    left.plot(normals.edges[1:-1], np.cumsum(normals.counts)[:-1] / n, c=BLUE, lw=2.5, label=name)
    left.step(*steps, where="post", color=VERMILION, label=label)
    left.set(xlim=(-2.5, 2.5), xlabel="standardised value", ylabel="share of values at or below")
    left.set_title(f"Distribution of {n:,} values")
    right.loglog(sizes, transformed, "o-", color=BLUE, markersize=4, label=name)
    right.loglog(sizes, tossed, "s-", color=VERMILION, markersize=4, label=label)
    floor = distance(mass)
    right.axhline(floor, color=VERMILION, linestyle="--", lw=1, label=f"its floor, {floor:.2g}")
    right.loglog(sizes, TYPICAL_KS / np.sqrt(sizes), ":", color=BLACK, label="sampling noise")
    right.set(xlabel="values drawn", ylabel="KS distance", title="Distance from the normal law")
    left.legend(frameon=False, loc="upper left")
    right.legend(frameon=False, loc="lower left")
    return figure
