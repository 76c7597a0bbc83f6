"""What all pictures share: colours, panels, the normal curve and the band of sampling noise."""

import math
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import special, stats

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, VERMILION = "#0072B2", "#56B4E9", "#D55E00"
BLACK, GREY = "#000000", "#D4D4D4"
BAND = (0.025, 0.975)
BAND_LABEL = "95% sampling band"


def panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A new figure, with its size in inches, and its panels in reading order."""
    figure, grid = plt.subplots(
        rows, columns, figsize=(width, height), layout="constrained", squeeze=False
    )
    for ax in grid.flat:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, list(grid.flat)


def panel(ax: Axes | None) -> tuple[Figure, Axes]:
    """`ax` and its figure, or else new ones."""
    if ax is None:
        figure, (ax,) = panels(1, 1, 6.0, 4.5)
        return figure, ax
    owner = ax.get_figure(root=True)
    assert owner is not None
    return owner, ax


def normal_density(z: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def count_band(n: int, probabilities: NDArray[np.float64]) -> Any:
    """The lower and upper counts between which 95% of sound samples fall, for each probability."""
    return stats.binom.ppf(np.reshape(BAND, (2, 1)), n, probabilities)


def draw_density(
    ax: Axes, counts: NDArray[Any], edges: NDArray[Any], n: int, loc: float = 0, scale: float = 1
) -> None:
    """Bins whose `edges` are in standard deviations, over their band and under the true curve."""
    to_density, x = 1 / (n * np.diff(edges) * scale), loc + scale * edges
    low, high = count_band(n, np.diff(special.ndtr(edges))) * to_density
    ax.stairs(high, x, baseline=low, fill=True, color=GREY, label=BAND_LABEL)
    ax.stairs(counts * to_density, x, color=BLUE, linewidth=1.4, label="histogram")
    z = np.linspace(edges[0], edges[-1], 400)
    ax.plot(loc + scale * z, normal_density(z) / scale, c=BLACK, lw=1.1, label="normal density")
    ax.set(xlabel="value", ylabel="density")
