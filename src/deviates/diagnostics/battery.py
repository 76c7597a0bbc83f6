"""One pass over a source, feeding every test."""

import math
from itertools import chain

import numpy as np
from numpy.typing import DTypeLike

from deviates._scalars import whole_number
from deviates.diagnostics import precision, shape
from deviates.diagnostics.granularity import Granularity
from deviates.diagnostics.histogram import Histogram
from deviates.diagnostics.moments import Moments
from deviates.diagnostics.pairs import Pairs
from deviates.diagnostics.report import Report, Result
from deviates.diagnostics.significance import Finding
from deviates.diagnostics.sources import FromText, Source, blocks

LEAST_N = 10
ALPHA = 1e-4
# A grid coarser than this, in standard deviations, would show in the histogram's bins.
VISIBLE_STEP = 1e-6


def check(
    source: Source,
    n: float | None = None,
    *,
    loc: float = 0.0,
    scale: float = 1.0,
    dtype: DTypeLike | None = None,
    alpha: float = ALPHA,
    rounded: bool = False,
) -> Report:
    """Test whether `source` gives independent normal values, in one pass and constant memory.

    Parameters
    ----------
    source : array, generator, callable or iterator
        An array, read in C order; a generator of ours or of NumPy's, which is advanced;
        a callable `size -> array`; or an iterator of arrays.
    n : int, optional
        How many values to test, 10 or more. By default all, or 1e8 from a generator or callable.
    loc, scale : float
        The mean and standard deviation that the values should have. They are not estimated.
    dtype : dtype, optional
        The precision to ask of a generator.
    alpha : float
        The greatest chance that a sound source fails, from 1e-6 to 0.1.
    rounded : bool
        Whether the values were rounded in decimal, as text is. That is then no fault, up to steps
        of half a standard deviation. Integers and the values of `read_text` always are.

    Returns
    -------
    Report
        It prints as a table, and has `passed` and `to_json()`.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> check(rng, n=1e6).passed
    True
    >>> check(lambda size: rng.standard_normal(size).clip(-3.9, 3.9), n=1e6)["largest |z|"].status
    'fail'
    """
    if n is not None:
        whole_number("n", n, LEAST_N)
    if not 1e-6 <= alpha <= 0.1:
        raise ValueError(f"alpha must be from 1e-6 to 0.1, got {alpha}")
    histogram, moments, pairs = Histogram(loc, scale), Moments(), Pairs()
    stream = blocks(source, n, dtype)
    first = next(stream, np.empty(0))
    if first.size < LEAST_N:
        raise ValueError(f"there are {first.size} values, and a check needs {LEAST_N} or more")
    rounded = rounded or first.dtype.kind != "f" or isinstance(source, FromText)
    grid = precision.of_text(first, loc, scale) if rounded else precision.of_array(first.dtype)
    label = str(grid)
    if grid.is_too_coarse(loc, scale):
        grid = precision.FINEST
        label += f", which is too coarse to be normal with a standard deviation of {scale:g}"
    granularity = Granularity(grid, loc, scale)
    # The tests of shape are for continuous values, so coarse rounding is undone for them.
    is_coarse = grid.step(abs(loc) + 4 * scale) > VISIBLE_STEP * scale
    jitter = np.random.default_rng(list(b"spread over the cell"))

    for block in chain([first], stream):
        values = histogram._finite(block)
        if values.size:
            # Wild values overflow the sums, and the tests that use those sums then fail.
            with np.errstate(all="ignore"):
                granularity.add(values)
                if is_coarse:
                    values = grid.unround(values, jitter.random(values.size), loc, scale)
                z = histogram._add(values)
                moments.add(z)
                pairs.add(z)

    found = {"non-finite": Finding(histogram.non_finite, 0, float(not histogram.non_finite))}
    if histogram.n >= LEAST_N:
        with np.errstate(all="ignore"):
            found |= moments.findings() | shape.findings(histogram)
            found |= pairs.findings() | granularity.findings()
    results = tuple(_judged(*item, alpha / len(found)) for item in found.items())
    return Report(histogram.n + histogram.non_finite, label, float(alpha), results, histogram)


def _judged(name: str, finding: Finding, threshold: float) -> Result:
    observed, expected, pvalue, note = finding
    if pvalue is None:
        return Result(name, float(observed), float(expected), None, "skipped", note)
    pvalue = 0.0 if math.isnan(pvalue) else pvalue
    passed = pvalue >= threshold
    return Result(
        name, float(observed), float(expected), pvalue, "pass" if passed else "fail", note
    )
