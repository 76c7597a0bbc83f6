"""Points of the plane with the ellipses of their covariance."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from deviates.diagnostics.sources import BLOCK
from deviates.plots import _style

MOST_DOTS = 20_000
# The picture reaches this many standard deviations each way, in so many pixels when it is binned.
REACH, PIXELS = 4.5, 200


def gaussian2d(points: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """Points with the ellipses at 1, 2 and 3 standard deviations of their own covariance.

    The legend gives the share of the points inside each ellipse, and the share that is due.

    Parameters
    ----------
    points : array of shape (n, 2)
        Above 20,000 they are binned, and drawn as a density.
    ax : Axes, optional
    """
    points = np.asarray(points)
    if points.shape[1:] != (2,) or len(points) < 3:
        raise ValueError(f"points must have shape (n, 2) with n >= 3, got {points.shape}")
    n = len(points)
    with np.errstate(all="ignore"):
        mean = np.sum([part.sum(axis=1) for part in _centred(points, np.zeros(2))], axis=0) / n
        cov = np.sum([part @ part.T for part in _centred(points, mean)], axis=0) / (n - 1)
    if not (np.isfinite(cov).all() and cov.diagonal().all()):
        raise ValueError("points must be finite, and must vary along both axes")
    std = np.sqrt(cov.diagonal())
    rho = float(np.clip(cov[0, 1] / std.prod(), -1, 1))
    across = max(np.sqrt(1 - rho**2), 1e-6)

    inside, image = np.zeros(3), np.zeros((PIXELS + 2) ** 2)
    for part in _centred(points, mean):
        x, y = part / std[:, None]
        square = x**2 + ((y - rho * x) / across) ** 2
        inside += [np.count_nonzero(square <= k * k) for k in (1, 2, 3)]
        column, row = (
            ((v + REACH) * (PIXELS / (2 * REACH)) + 1).clip(0, PIXELS + 1).astype(np.intp)
            for v in (x, y)
        )
        image += np.bincount(row * (PIXELS + 2) + column, minlength=image.size)

    figure, ax = _style.panel(ax)
    if n <= MOST_DOTS:
        ax.plot(*points.T, ".", color=_style.SKY, markersize=3)
    else:
        (left, bottom), (right, top) = mean - REACH * std, mean + REACH * std
        counts = np.ma.masked_equal(image.reshape(PIXELS + 2, -1)[1:-1, 1:-1], 0)
        style: dict[str, Any] = {"origin": "lower", "aspect": "auto", "cmap": "Blues"}
        shading = ax.imshow(
            counts, norm="log", vmin=0.2, extent=(left, right, bottom, top), **style
        )
        figure.colorbar(shading, ax=ax, label="points in a pixel")
    turn = np.linspace(0, 2 * np.pi, 200)
    unit = np.column_stack([np.cos(turn), rho * np.cos(turn) + across * np.sin(turn)])
    for k, count, dashes in zip((1, 2, 3), inside, ("-", "--", ":"), strict=True):
        label = rf"{k}$\sigma$: holds {count / n:.1%}, due {1 - np.exp(-k * k / 2):.1%}"
        ax.plot(*(mean + k * std * unit).T, dashes, color=_style.VERMILION, lw=1.8, label=label)
    ax.set(xlabel="x", ylabel="y", title=f"{n:,} points, correlation {rho:.2f}")
    ax.legend(loc="upper left" if rho > 0 else "upper right", fontsize="small", edgecolor="none")
    return figure


def _centred(points: NDArray[Any], mean: NDArray[np.float64]) -> Iterator[NDArray[np.float64]]:
    """The points less `mean`, a block at a time, as a row of x and a row of y."""
    for start in range(0, len(points), BLOCK):
        yield np.subtract(points[start : start + BLOCK].T, mean[:, None], order="C")
