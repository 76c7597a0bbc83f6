"""A limit on the CPU time of Python code. It needs no signal, so it works on any thread.

Time spent waiting for a core does not count: a busy machine gives the same results, later.
"""

import ctypes
import functools
import threading
import time
from collections.abc import Callable
from typing import TypeVar

import mpmath

T = TypeVar("T")

_POLL_SECONDS = 0.05


def _cpu_clock() -> Callable[[], float]:
    """Return a clock of this thread's CPU time or, where others cannot read that, the process's."""
    if not hasattr(time, "pthread_getcpuclockid"):
        return time.process_time
    return functools.partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))


class Deadline:
    """A point in the CPU time of the thread that made it."""

    def __init__(self, seconds: float) -> None:
        self._clock = _cpu_clock()
        self._end = self._clock() + seconds

    @property
    def seconds_left(self) -> float:
        return self._end - self._clock()


def within(seconds: float, call: Callable[[], T]) -> T:
    """Return `call()`, or stop it and raise TimeoutError once it has computed for `seconds`."""

    class Expired(BaseException):
        """Of this call alone, so that limits nest; and out of reach of `except Exception`."""

    deadline, running, precision = Deadline(seconds), threading.Lock(), mpmath.mp.prec
    caller = ctypes.c_ulong(threading.get_ident())

    def watch() -> None:
        while not running.acquire(timeout=_POLL_SECONDS):
            if deadline.seconds_left <= 0:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(Expired))

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        try:
            with running:
                watcher.start()
                return call()
        finally:
            if watcher.is_alive():
                watcher.join()  # An exception that is on its way lands here, not in the caller.
    except Expired:
        mpmath.mp.prec = precision  # SymPy may have been stopped with it raised.
        raise TimeoutError from None
