"""The Neave effect: Box-Muller on a multiplicative engine puts every pair on one spiral."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from deviates._scalars import whole_number
from deviates.diagnostics import LCG
from deviates.diagnostics.sources import blocks
from deviates.plots import _style
from deviates.random import default_rng

# About this many of the outermost points are drawn in each panel.
DOTS = 30_000


def neave(engine: LCG | None = None, n: float = 10**6, *, rng: Any = None) -> Figure:
    """The outermost Box-Muller pairs from a linear congruential engine, beside those of Philox.

    Parameters
    ----------
    engine : LCG, optional
        By default `LCG.neave()`.
    n : int
        How many pairs to draw from each.
    rng : seed or Generator, optional
    """
    engine, pairs = engine or LCG.neave(), whole_number("n", n, 1)
    if not isinstance(engine, LCG):
        raise TypeError(f"engine must be an LCG, such as LCG.randu(), got {engine!r}")
    hole = math.sqrt(2 * math.log(max(pairs / DOTS, 1)))
    clouds = []
    for source in (engine.standard_normal, default_rng(rng, method="box-muller")):
        points = (block.view(np.complex128) for block in blocks(source, 2 * pairs))
        clouds.append(np.concatenate([z[z.real**2 + z.imag**2 >= hole**2] for z in points]))

    figure, axes = _style.panels(1, 2, 9.0, 4.9)
    reach = 0.3 + max(np.abs(cloud).max(initial=4) for cloud in clouds)
    power = engine.modulus.bit_length() - 1
    modulus = f"$2^{{{power}}}$" if engine.modulus == 2**power else engine.modulus
    increment = f" + {engine.increment}" if engine.increment else ""
    titles = f"x ← {engine.multiplier} x{increment} mod {modulus}", "Philox"
    for ax, z, title, colour in zip(
        axes, clouds, titles, (_style.VERMILION, _style.BLUE), strict=True
    ):
        ax.plot(z.real, z.imag, ".", color=colour, markersize=2.5, markeredgewidth=0)
        if hole > 2:
            ax.text(0, 0, f"radius under {hole:.2f}:\nnot drawn", ha="center", va="center")
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1, title=title)
        ax.set(xlabel="first of the pair (cosine)", ylabel="second of the pair (sine)")
    figure.suptitle(f"The same transform on two engines, {pairs:,} pairs each")
    return figure
