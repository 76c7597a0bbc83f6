import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import deviates
from deviates._fill.threads import share, thread_count


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), ("5,2", 5), ("", 7), ("many", 7)])
def test_thread_count_follows_the_option_then_openmp_then_the_cores(monkeypatch, setting, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(7), raising=False)
    assert (thread_count(None), thread_count(2)) == (expected, 2)


def test_pieces_run_once_and_on_every_thread():
    done, together = [], threading.Barrier(3, timeout=60)

    def work(numbers):
        together.wait()
        done.extend(numbers)

    share(work, 1000, 3)
    assert sorted(done) == list(range(1000))


@pytest.mark.parametrize("error", [KeyboardInterrupt, ArithmeticError])
def test_an_error_or_ctrl_c_on_any_thread_ends_endless_work(error):
    def work(numbers):
        for number in numbers:
            if number == 100:
                raise error

    with pytest.raises(error):
        share(work, 10**18, 3)


@pytest.mark.parametrize("failing", ["caller", "helper"])
def test_an_error_ends_an_endless_piece_that_checks(failing):
    together, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def work(numbers):
        together.wait()
        if (threading.current_thread() is caller) == (failing == "caller"):
            raise ArithmeticError
        while True:
            numbers.check()

    with pytest.raises(ArithmeticError):
        share(work, 2, 2)


def test_a_thread_that_runs_out_of_pieces_leaves_the_others_to_finish():
    together, done = threading.Barrier(2, timeout=60), []

    def work(numbers):
        for number in numbers:
            together.wait()
            for _ in range(20 * number):
                time.sleep(0.001)
                numbers.check()
            done.append(number)

    share(work, 2, 2)
    assert sorted(done) == [0, 1]


def test_python_threads_that_share_a_generator_neither_repeat_nor_lose_a_value():
    rng = deviates.default_rng(0, threads=2)
    with ThreadPoolExecutor(4) as pool:
        draws = list(pool.map(rng.standard_normal, ([None, 7, 5000] * 50 + [200_001]) * 4))
    values = np.hstack(draws)
    expected = deviates.default_rng(0).standard_normal(rng.position)
    assert np.array_equal(np.sort(values), np.sort(expected))


AFTER_FORK_AND_CTRL_C = """
import os, signal, threading, time
import numpy as np
import deviates

def draw():
    return deviates.default_rng(0, threads=2).standard_normal(10**6).sum()

expected = draw()
if os.fork() == 0:
    same = draw() == expected
    os._exit(0 if same and threading.active_count() == 2 else 1)
assert os.wait()[1] == 0

# Hours of values, all written to one row.
row = np.zeros(1 << 15)
out = np.lib.stride_tricks.as_strided(row, (1 << 30, row.size), (0, 8))

def interrupt():
    while not row.any():
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    deviates.default_rng(0, threads=2).standard_normal(out=out)
except KeyboardInterrupt:
    print(draw() == expected)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_work_after_a_fork_and_after_ctrl_c():
    output = subprocess.check_output([sys.executable, "-c", AFTER_FORK_AND_CTRL_C], timeout=300)
    assert output == b"True\n"
