import subprocess
import sys
import time

import pytest

from deviates.symbolic._deadline import within


def spin():
    while True:
        try:
            sum(range(100))
        except Exception:  # As SymPy does in places.
            continue


def test_endless_work_is_stopped():
    with pytest.raises(TimeoutError):
        within(0.01, spin)


def test_waiting_does_not_count():
    assert within(0.2, lambda: time.sleep(0.4) or "done") == "done"


def test_an_inner_handler_cannot_swallow_an_outer_limit():
    def patient():
        try:
            within(1000, spin)
        except TimeoutError:
            return "swallowed"

    with pytest.raises(TimeoutError):
        within(0.01, patient)


def test_errors_pass_through():
    with pytest.raises(ZeroDivisionError):
        within(1000, lambda: 1 / 0)


def test_it_returns_under_a_debugger():
    script = (
        "import sys; from deviates.symbolic._deadline import within;"
        "sys.settrace(lambda *_: None); within(1000, int); print((lambda: 'done')())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).strip() == b"done"
