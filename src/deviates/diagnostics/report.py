"""The outcome of `check`, as objects, as a table and as JSON."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from deviates.diagnostics.histogram import Histogram


@dataclass(frozen=True)
class Result:
    """One test. `pvalue` is None if it was skipped, and a figure is NaN if there is none."""

    name: str
    observed: float
    expected: float
    pvalue: float | None
    status: Literal["pass", "fail", "skipped"]
    note: str


@dataclass(frozen=True, repr=False)
class Report:
    """The results of all tests. `report["variance"]` gives one of them by name.

    Attributes
    ----------
    n : int
        How many values were read.
    precision : str
        Their dtype, or the digits that their text kept.
    alpha : float
        A sound source fails with at most this probability.
    results : tuple of Result
    histogram : Histogram
        For `deviates.plots`.

    Examples
    --------
    >>> import deviates
    >>> report = deviates.diagnostics.check(1.1 * deviates.default_rng(1).standard_normal(5000))
    >>> report.passed, report["variance"].status, report["kurtosis"].status
    (False, 'fail', 'pass')
    """

    n: int
    precision: str
    alpha: float
    results: tuple[Result, ...]
    histogram: Histogram = field(compare=False)

    @property
    def failures(self) -> list[str]:
        """The names of the tests that failed."""
        return [result.name for result in self.results if result.status == "fail"]

    @property
    def skipped(self) -> list[str]:
        """The names of the tests that there were too few values for."""
        return [result.name for result in self.results if result.status == "skipped"]

    @property
    def passed(self) -> bool:
        """Whether no test failed."""
        return not self.failures

    def __bool__(self) -> bool:
        """`assert check(...)` must not succeed for a source that failed."""
        return self.passed

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def to_dict(self) -> dict[str, Any]:
        """Plain data, with None for each figure that is not finite."""
        results = [
            {
                key: None if isinstance(value, float) and not math.isfinite(value) else value
                for key, value in asdict(result).items()
            }
            for result in self.results
        ]
        verdict = {"passed": self.passed, "failures": self.failures, "skipped": self.skipped}
        setting = {"n": self.n, "precision": self.precision, "alpha": self.alpha}
        return {**verdict, **setting, "results": results}

    def to_json(self) -> str:
        """`to_dict()` as JSON."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        rows = [("test", "observed", "expected", "p-value", "result", "")]
        for result in self.results:
            pvalue = "-" if result.pvalue is None else f"{result.pvalue:.2g}"
            status = "FAIL" if result.status == "fail" else result.status
            is_close = math.isclose(result.observed, result.expected, rel_tol=1e-3)
            figures = _figure(result.observed, 8 if is_close else 4), _figure(result.expected, 4)
            rows.append((result.name, *figures, pvalue, status, result.note))
        table = ["{:<21} {:>12} {:>12} {:>9}  {:<7} {}".format(*row).rstrip() for row in rows]
        total, skipped = len(self.results), len(self.skipped)
        verdict = "PASSED: none" if self.passed else f"FAILED: {len(self.failures)}"
        verdict += f" of {total - skipped} tests failed"
        verdict += f"; {skipped} more were skipped for want of values." if skipped else "."
        promise = (
            f"A test fails at p < {self.alpha:g} / {total}, "
            f"so the chance of a false alarm is at most {self.alpha:g}."
        )
        return "\n".join([f"{self.n:,} values, {self.precision}", "", *table, "", verdict, promise])


def _figure(number: float, digits: int) -> str:
    if math.isnan(number):
        return "-"
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:.{digits}g}"
