"""The checks run in a child: Numba's threads would outlive them, and break tests that fork."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba import njit, prange
from numba.core.errors import TypingError

from deviates import default_rng, jit


@njit(nogil=True)
def total(rng, count):
    result = 0.0
    for i in range(count):
        result += rng.random() if i % 99 else rng.random(700)[-1]
    return result


def check_that_keys_give_the_values_of_a_serial_loop():
    def walks(rng, paths):
        key, out = rng.take_key(), np.zeros(paths)
        for path in prange(paths):
            own = jit.substream(key, path)
            for step in range(9):
                out[path] += jit.sin(jit.normal_at(own, step))
        return out

    assert (njit(walks, parallel=True)(default_rng(1), 50) == walks(default_rng(1), 50)).all()


def check_that_each_iteration_may_have_a_generator():
    def totals(rngs):
        out = np.zeros(len(rngs))
        for i in prange(len(rngs)):
            out[i] = total(rngs[np.int64(i)], 999)
        return out

    parallel = njit(totals, parallel=True)(tuple(default_rng(1).spawn(3)))
    assert (parallel == totals(default_rng(1).spawn(3))).all()


def check_that_iterations_may_not_share_one():
    @njit(parallel=True)
    def shared(rng, out):
        for i in prange(len(out)):
            out[i] = total(rng, 1)

    with pytest.raises(TypingError, match=r"cannot share a generator.*take_key"):
        shared(default_rng(1), np.zeros(3))


def check_that_threads_which_wrongly_share_one_do_no_harm():
    rng = default_rng(1)
    start = rng.bit_generator.state
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(total, rng, 3_000_000) for _ in range(3)]
        while not all(run.done() for run in runs):
            rng.bit_generator.state = start
    rng.bit_generator.state = start
    assert total(rng, 999) == total.py_func(default_rng(1), 999)


def test_threads():
    subprocess.run([sys.executable, __file__], check=True, timeout=600)


if __name__ == "__main__":
    check_that_keys_give_the_values_of_a_serial_loop()
    check_that_each_iteration_may_have_a_generator()
    check_that_iterations_may_not_share_one()
    check_that_threads_which_wrongly_share_one_do_no_harm()
