"""Tests of the distribution and its tails, from a histogram."""

import math

import numpy as np
from scipy import special

from deviates.diagnostics.histogram import Histogram
from deviates.diagnostics.significance import Finding, binomial_pvalue, goodness_of_fit, two_sided

SIGMAS = (3, 4, 5, 6)
# The mean of Kolmogorov's law.
TYPICAL_KS = math.sqrt(math.pi / 2) * math.log(2)


def findings(histogram: Histogram) -> dict[str, Finding]:
    n = histogram.n
    found = {
        "chi-square": goodness_of_fit(histogram.counts, histogram.probabilities()),
        "KS distance": _kolmogorov_smirnov(histogram),
    }
    for sigma in SIGMAS:
        found[f"below -{sigma} sigma"] = _tail(histogram.below(-sigma), n, sigma)
        found[f"above +{sigma} sigma"] = _tail(n - histogram.below(sigma), n, sigma)
    found["largest |z|"] = _largest(max(-histogram.lowest, histogram.highest), n)
    return found


def ks_distance(histogram: Histogram) -> tuple[float, float]:
    """A lower and an upper bound on the Kolmogorov-Smirnov distance from the normal law."""
    seen = np.concatenate([[0], np.cumsum(histogram.counts)]) / histogram.n
    law = special.ndtr(histogram.edges)
    upper = max((seen[1:] - law[:-1]).max(), (law[1:] - seen[:-1]).max())
    return float(np.abs(seen - law).max()), float(upper)


def _kolmogorov_smirnov(histogram: Histogram) -> Finding:
    """The p-value is that of the lower bound, so it is never too small."""
    (lower, upper), root = ks_distance(histogram), math.sqrt(histogram.n)
    pvalue = float(special.kolmogorov(root * lower))
    return Finding(lower, TYPICAL_KS / root, pvalue, f"at most {upper:.4g}")


def _tail(count: int, n: int, sigma: int) -> Finding:
    p = float(special.ndtr(-sigma))
    # To find nothing where nothing is due says nothing about the tail.
    untested = count == 0 and n * p < 1
    return Finding(count, n * p, None if untested else binomial_pvalue(count, n, p))


def _largest(size: float, n: int) -> Finding:
    log_all_smaller = n * special.log1p(-2 * special.ndtr(-size))
    median = -special.ndtri(-math.expm1(-math.log(2) / n) / 2)
    return Finding(size, median, two_sided(np.exp(log_all_smaller), -np.expm1(log_all_smaller)))
