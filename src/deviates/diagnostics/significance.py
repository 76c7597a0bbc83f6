"""P-values that stay honest near 1e-6, where the usual approximations do not."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

# Cells of a chi-square are merged until they expect this many.
LEAST_EXPECTED = 20
MOST_CELLS = 256


class Finding(NamedTuple):
    """What a test saw. `pvalue` is None when there were too few values to test."""

    observed: float = math.nan
    expected: float = math.nan
    pvalue: float | None = None
    note: str = ""


def two_sided(at_most: float, at_least: float) -> float:
    return float(np.minimum(1.0, 2 * np.minimum(at_most, at_least)))


def normal_pvalue(z: float) -> float:
    return float(2 * special.ndtr(-abs(z)))


def chi_square_pvalue(statistic: float, freedom: int) -> float:
    """Two-sided."""
    if freedom < 100_000:
        return two_sided(special.chdtr(freedom, statistic), special.chdtrc(freedom, statistic))
    # SciPy's series stops early for huge degrees of freedom, where the cube root is normal.
    variance = 2 / (9 * freedom)
    return normal_pvalue((np.cbrt(statistic / freedom) - 1 + variance) / math.sqrt(variance))


def binomial_pvalue(count: int, n: int, p: float) -> float:
    """Two-sided and exact."""
    at_least = special.betainc(count, n - count + 1, p) if count else 1.0
    at_most = special.betaincc(count + 1, n - count, p) if count < n else 1.0
    return two_sided(at_most, at_least)


def excess_pvalue(count: int, mean: float) -> float:
    """The chance of `count` or more from a Poisson law."""
    return float(special.pdtrc(count - 1, mean)) if count else 1.0


def goodness_of_fit(counts: NDArray[np.int64], probabilities: NDArray[np.float64]) -> Finding:
    """The likelihood-ratio chi-square, on neighbouring bins merged into cells.

    With Williams's correction it follows its law far into the tail. Pearson's sum does not.
    """
    n = int(counts.sum())
    due = probabilities * (n / probabilities.sum())
    starts = _cell_starts(due, min(MOST_CELLS, int(2 * n**0.3)))
    if len(starts) < 2:
        return Finding()
    observed, expected = np.add.reduceat(counts, starts), np.add.reduceat(due, starts)
    freedom = expected.size - 1
    williams = 1 + ((1 / expected).sum() - 1 / n) / (6 * freedom)
    statistic = float(2 * special.kl_div(observed, expected).sum() / williams)
    return Finding(statistic, freedom, float(special.chdtrc(freedom, statistic)))


def _cell_starts(due: NDArray[np.float64], cells: int) -> list[int]:
    """Cells of equal width, merged where too few are due. Equal masses would blur the tails."""
    before = np.cumsum(due) - due
    (cuts,) = np.nonzero((before >= LEAST_EXPECTED) & (due.sum() - before >= LEAST_EXPECTED))
    starts = [0]
    for cut in cuts[:: 1 + cuts.size // max(cells, 1)]:
        if before[cut] - before[starts[-1]] >= LEAST_EXPECTED:
            starts.append(cut)
    return starts


def worst_of(findings: list[Finding]) -> Finding:
    """The least likely of the findings that were tested, corrected for their number."""
    tested = [(f.pvalue, f) for f in findings if f.pvalue is not None]
    if not tested:
        return Finding()
    pvalue, worst = min(tested, key=lambda item: item[0])
    return worst._replace(pvalue=float(np.minimum(1.0, pvalue * len(tested))))
