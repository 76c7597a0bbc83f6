import json

import numpy as np

import deviates
from deviates.diagnostics import check


def test_the_table_gives_each_test_the_verdict_and_the_rate():
    report = check(deviates.default_rng(14).normal(0.2, 1, 1000), alpha=1e-3)
    lines = str(report).splitlines()
    assert lines[0] == "1,000 values, float64"
    assert [line[:21].strip() for line in lines[3:-3]] == [r.name for r in report.results]
    assert [line[:21].strip() for line in lines if " FAIL" in line] == report.failures
    assert lines[-2].startswith(f"FAILED: {len(report.failures)} of")
    assert lines[-1].endswith("p < 0.001 / 24, so the chance of a false alarm is at most 0.001.")


def test_json_is_strict_even_when_figures_are_not_finite():
    def refuse(constant):
        raise AssertionError(constant)

    data = json.loads(check(np.tile([1e300, -1e300], 50)).to_json(), parse_constant=refuse)
    assert (data["passed"], data["n"], data["alpha"]) == (False, 100, 1e-4)
    variance = data["results"][2]
    assert (variance["name"], variance["observed"], variance["status"]) == (
        "variance",
        None,
        "fail",
    )


def test_a_pass_owns_up_to_the_tests_that_were_skipped():
    report = check(deviates.default_rng(14), 10)
    assert "PASSED: none of 7 tests failed; 17 more were skipped" in str(report)
    assert "kurtosis" in json.loads(report.to_json())["skipped"]


def test_a_report_is_true_only_if_it_passed():
    assert check(deviates.default_rng(14), 100)
    assert not check(np.ones(100))
