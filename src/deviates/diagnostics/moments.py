"""The first four moments, and the correlation of each value with those that follow it."""

import math
from itertools import accumulate
from operator import mul

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import special

from deviates._lanes import Lanes, Memory, compiled, fma
from deviates.diagnostics.significance import Finding, chi_square_pvalue, normal_pvalue, worst_of
from deviates.diagnostics.sources import BLOCK

POWERS, LAGS, WIDTH = 4, 8, 8
# Fewer values than this say next to nothing about shape or correlation.
LEAST_N = 50


class Moments:
    """Sums of powers and of lagged products, taken about the first value so that none cancels."""

    def __init__(self) -> None:
        self.n, self._origin = 0, 0.0
        self._sums = np.zeros(POWERS + LAGS)
        self._first = np.empty(0)
        # The last values of the block before, then this block, then zeros to fill the lanes.
        self._window = np.zeros(LAGS + BLOCK + WIDTH)

    def add(self, z: NDArray[np.float64]) -> None:
        if not self.n:
            self._origin = z[0]
        window, end = self._window, LAGS + z.size
        np.subtract(z, self._origin, out=window[LAGS:end])
        window[end : end + WIDTH] = 0.0
        if self.n < LAGS:
            self._first = np.concatenate([self._first, window[LAGS:end][: LAGS - self.n]])
        by_lane = np.zeros((POWERS + LAGS, WIDTH))
        _sum(window, end, by_lane)
        self._sums += by_lane.sum(axis=1)
        window[:LAGS] = window[z.size : end]
        self.n += z.size

    def findings(self) -> dict[str, Finding]:
        n = self.n
        m, s2, s3, s4 = self._sums[:POWERS] / n
        m2 = np.maximum(s2 - m**2, 0.0)
        m3 = s3 - 3 * m * s2 + 2 * m**3
        m4 = s4 - 4 * m * s3 + 6 * m**2 * s2 - 3 * m**4
        mean, skewness, kurtosis = self._origin + m, m3 / m2**1.5, m4 / m2**2
        enough = n >= LEAST_N
        lags = [self._correlation(lag, m, m2) for lag in range(1, LAGS + 1)] if enough else []
        return {
            "mean": Finding(mean, 0, normal_pvalue(mean * math.sqrt(n))),
            "variance": Finding(m2 * n / (n - 1), 1, chi_square_pvalue(n * m2, n - 1)),
            "skewness": Finding(skewness, 0, skewness_pvalue(skewness, n) if enough else None),
            "kurtosis": Finding(kurtosis, 3, kurtosis_pvalue(kurtosis, n) if enough else None),
            "correlation, lag 1": worst_of(lags[:1]),
            f"correlation, lags 2-{LAGS}": worst_of(lags[1:]),
        }

    def _correlation(self, lag: int, mean: float, variance: float) -> Finding:
        """The last values are joined to the first, which makes the centring exact."""
        wrapped = self._window[LAGS - lag : LAGS] @ self._first[:lag]
        r = ((self._sums[POWERS + lag - 1] + wrapped) / self.n - mean**2) / variance
        pvalue = normal_pvalue((r + 1 / (self.n - 1)) * math.sqrt(self.n))
        return Finding(r, 0, pvalue, f"lag {lag}" if lag > 1 else "")


def skewness_pvalue(skewness: float, n: float) -> float:
    """D'Agostino (1970): Johnson's curve through the exact variance and kurtosis.

    In simulations its score passes the normal's 1e-6 point up to three times too often for small
    n, so it is referred to a Student's law.
    """
    y = skewness * math.sqrt((n + 1) * (n + 3) / (6 * (n - 2)))
    # Written as excesses over the normal's values, which keeps their digits for any n.
    excess = 36 * (n - 7) * (n * n + 2 * n - 5) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    w = 2 * math.expm1(math.log1p(excess / 2) / 2)
    score = np.arcsinh(y * math.sqrt(w / 2)) / math.sqrt(math.log1p(w) / 2)
    return float(2 * special.stdtr(50 + n / 2, -abs(score)))


def kurtosis_pvalue(kurtosis: float, n: float) -> float:
    """Anscombe and Glynn (1983), who match three moments.

    Their score keeps an excess kurtosis near 135 / n. Referred to the normal law it would raise
    false alarms, so it is referred to a Student's law that has a little more than that.
    """
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    x = (kurtosis - 3 * (n - 1) / (n + 1)) / math.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= math.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    a = 6 + 8 / skew * (2 / skew + math.sqrt(1 + 4 / skew**2))
    root = np.cbrt((1 - 2 / a) / np.maximum(1 + x * math.sqrt(2 / (a - 4)), 1e-300))
    score = (1 - 2 / (9 * a) - root) / math.sqrt(2 / (9 * a))
    return float(2 * special.stdtr(4 + n / 25, -abs(score)))


@compiled()
def _accumulate(window: Memory, start: Lanes, sums: Memory) -> None:
    x = window.load(start, WIDTH)
    powers = [x.constant(1.0), *accumulate([x] * (POWERS - 1), mul)]
    earlier = [window.load(start - lag, WIDTH) for lag in range(1, LAGS + 1)]
    for row, factor in enumerate(powers + earlier):
        place = start.constant(row * WIDTH)
        sums.store(place, fma(x, factor, sums.load(place, WIDTH)))


@njit(nogil=True, fastmath=False)
def _sum(window: NDArray[np.float64], end: int, sums: NDArray[np.float64]) -> None:
    for start in range(LAGS, end, WIDTH):
        _accumulate(window, start, sums)
