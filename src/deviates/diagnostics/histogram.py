"""A fine histogram in constant memory, on which tests and pictures both stand."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import ndtr

from deviates.diagnostics.sources import Source, blocks

PER_SIGMA, REACH = 512, 10
# The first and last bins hold all that is out of reach.
BINS = 2 * REACH * PER_SIGMA + 2
# Bin numbers are found a tile at a time, in a loop that vectorises as counting cannot.
TILE = 1024


class Histogram:
    """Counts of z = (x - loc) / scale in steps of 1/512, from -10 to 10 and beyond.

    Parameters
    ----------
    loc, scale : float
        The mean and standard deviation that the values are meant to have.

    Attributes
    ----------
    edges : ndarray
        In units of `scale`, from -inf to inf. Bin i is [edges[i], edges[i + 1]).
    counts : ndarray
        Of the finite values.
    non_finite : int
        How many values were NaN or infinite.
    lowest, highest : float
        The extremes of z.

    Examples
    --------
    >>> histogram = Histogram().add([-3.5, 0.2]).add([0.7, 4.0])
    >>> histogram.n, histogram.below(-3), histogram.highest
    (4, 1, 4.0)
    """

    edges = np.concatenate([[-np.inf], np.linspace(-REACH, REACH, BINS - 1), [np.inf]])
    edges.flags.writeable = False

    def __init__(self, loc: float = 0.0, scale: float = 1.0) -> None:
        if not (scale > 0 and math.isfinite(abs(loc) + REACH * scale)):
            raise ValueError(
                "the standard deviation must be above 0, and with the mean must give finite "
                f"values; got mean {loc} and standard deviation {scale}"
            )
        self.loc, self.scale = float(loc), float(scale)
        self.counts = np.zeros(BINS, np.int64)
        self.non_finite, self.lowest, self.highest = 0, math.inf, -math.inf

    @property
    def n(self) -> int:
        """How many finite values have been added."""
        return int(self.counts.sum())

    def add(self, source: Source, n: float | None = None) -> "Histogram":
        """Count the values of an array, or of any source that `check` takes."""
        for block in blocks(source, n):
            self._add(self._finite(block))
        return self

    def below(self, z: float) -> int:
        """How many values lie below `z`, which is rounded up to an edge."""
        return int(self.counts[: np.searchsorted(self.edges, z)].sum())

    def probabilities(self) -> NDArray[np.float64]:
        """The normal law's mass in each bin."""
        lower_half = np.diff(ndtr(self.edges[: BINS // 2 + 1]))
        return np.concatenate([lower_half, lower_half[::-1]])

    def _finite(self, block: NDArray[Any]) -> NDArray[np.float64]:
        """The finite values as float64. The others are counted."""
        with np.errstate(all="ignore"):  # Damaged data can hold signalling NaNs.
            values = np.require(block, np.float64, ("C", "W", "A"))
        if (finite := np.isfinite(values)).all():
            return values
        self.non_finite += values.size - int(np.count_nonzero(finite))
        return np.extract(finite, values)

    def _add(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Count finite values, and return them standardised."""
        z = values
        if (self.loc, self.scale) != (0, 1):
            with np.errstate(over="ignore"):
                z = (values - self.loc) / self.scale
        self.lowest = float(z.min(initial=self.lowest))
        self.highest = float(z.max(initial=self.highest))
        _count(z, self.counts, np.empty(TILE, np.uint32))
        return z


@njit(nogil=True, fastmath=False)
def _count(z: NDArray[np.float64], counts: NDArray[np.int64], bins: NDArray[np.uint32]) -> None:
    """To allocate `bins` here, or to call `min` and `max`, would triple the time to compile."""
    for start in range(0, z.size, TILE):
        tile = z[start : start + TILE]
        for i in range(tile.size):
            place = np.floor(tile[i] * PER_SIGMA) + BINS // 2
            place = place if place > 0.0 else 0.0
            bins[i] = np.int32(place if place < BINS else BINS - 1.0)
        for i in range(tile.size):
            counts[bins[i]] += 1
