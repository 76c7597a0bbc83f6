"""A derived density, over samples pushed through its map."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from deviates.plots._style import BLACK, SKY, VERMILION, panels

if TYPE_CHECKING:
    from deviates.symbolic import Density

_DOTS = 2000


def density(derived: "Density", /, **parameters: float) -> Figure:
    """Draw a result of `deviates.symbolic.transform` beside samples of its outputs.

    Each output gets its marginal density over a histogram. Two outputs also get their joint
    density, under a scatter.

    Parameters
    ----------
    derived : deviates.symbolic.Density
    **parameters : float
        A value for each symbolic parameter.

    Examples
    --------
    >>> import deviates, matplotlib.pyplot as plt
    >>> figure = density(deviates.symbolic.derive("x, y ~ uniform(0, 1)", "u = x*y"))
    >>> figure.axes[0].get_xlabel()
    'u'
    >>> plt.close(figure)
    """
    samples, variables = derived.check_samples(**parameters), derived.variables
    marginals = [derived] if len(variables) == 1 else [derived.marginal(u) for u in variables]
    figure, axes = panels(1, 1, 6.0, 4.5) if len(variables) == 1 else panels(1, 3, 12.0, 3.9)
    for ax, marginal, values in zip(axes, marginals, samples, strict=False):
        _draw_marginal(ax, marginal, values, parameters)
    axes[0].legend(frameon=False)
    if len(variables) == 2:
        _draw_joint(axes[2], derived, samples, parameters)
    return figure


def _span(values: NDArray[Any]) -> tuple[float, float]:
    """The range of `values` without their heavy tails, and with a margin."""
    least, lower, upper, most = np.quantile(values, [0.0005, 0.25, 0.75, 0.9995])
    low, high = max(least, lower - 4 * (upper - lower)), min(most, upper + 4 * (upper - lower))
    return low - 0.05 * (high - low), high + 0.05 * (high - low)


def _draw_marginal(
    ax: Axes, marginal: "Density", values: NDArray[Any], parameters: dict[str, float]
) -> None:
    counts, edges = np.histogram(values, 66, _span(values))
    heights = counts / len(values) / np.diff(edges)
    ax.stairs(heights, edges, fill=True, color=SKY, label="samples")
    x = np.linspace(edges[0], edges[-1], 400)
    ax.plot(x, marginal(x, **parameters), color=BLACK, linewidth=1.3, label="derived density")
    # The density may have a pole, so the histogram sets the height.
    ax.set(xlabel=str(marginal.variables[0]), ylabel="density", ylim=(0, 1.3 * heights.max()))


def _draw_joint(
    ax: Axes, joint: "Density", samples: NDArray[Any], parameters: dict[str, float]
) -> None:
    xlim, ylim = map(_span, samples)
    count = 200 if joint.closed_form else 40
    x, y = np.linspace(*xlim, count), np.linspace(*ylim, count)
    heights = np.ma.masked_equal(joint(x, y[:, None], **parameters), 0)
    top = np.quantile(joint(*samples[:, :200], **parameters), 0.95)
    mesh = ax.pcolormesh(x, y, heights, cmap="Blues", vmin=0, vmax=1.2 * top, rasterized=True)
    ax.figure.colorbar(mesh, label="joint density")
    ax.plot(*samples[:, :_DOTS], ".", color=VERMILION, markersize=1.5)
    first, second = map(str, joint.variables)
    ax.set(xlim=xlim, ylim=ylim, xlabel=first, ylabel=second)
