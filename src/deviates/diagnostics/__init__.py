"""Test any source of normal values, and see what a bad engine does to them.

>>> import deviates
>>> report = check(deviates.default_rng(1), n=1e5)
>>> report.passed
True
"""

from deviates.diagnostics.battery import check
from deviates.diagnostics.files import read_npy, read_raw, read_text
from deviates.diagnostics.histogram import Histogram
from deviates.diagnostics.lcg import LCG
from deviates.diagnostics.report import Report, Result

__all__ = ["LCG", "Histogram", "Report", "Result", "check", "read_npy", "read_raw", "read_text"]
