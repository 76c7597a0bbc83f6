"""A limit on the CPU time of Python code. It needs no signal, so it works on any thread.

Time spent waiting for a core does not count: a busy machine gives the same results, later.
"""

import ctypes
import functools
import threading
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import mpmath

T = TypeVar("T")

_POLL_SECONDS = 0.05
_current = threading.local()
_set_async_exception = ctypes.pythonapi.PyThreadState_SetAsyncExc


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


class _Limit(NamedTuple):
    deadline: Deadline
    signal: type[BaseException]
    running: "threading.Lock"  # `with` releases it without a gap for a signal to land in.


class _Watch:
    """The nested limits of one thread, and the means to interrupt that thread.

    They share one watcher: an interruption that arrives as a thread starts can hit that thread.
    """

    def __init__(self) -> None:
        self.limits: list[_Limit] = []
        self._thread, self._sending = ctypes.c_ulong(threading.get_ident()), threading.Lock()

    def run(self, outermost: _Limit) -> None:
        while outermost.running.locked():
            time.sleep(_POLL_SECONDS)
            with self._sending:
                for deadline, signal, running in self.limits:
                    if running.locked() and deadline.seconds_left <= 0:
                        _set_async_exception(self._thread, ctypes.py_object(signal))
                        break

    def settle(self) -> None:
        """Raise a signal that is on its way now, not later."""
        # Cancelling it instead would hang Python 3.11 under a debugger or a profiler.
        with self._sending:
            time.sleep(0)  # Signals arrive when a call returns.


def within(seconds: float, call: Callable[[], T]) -> T:
    """Return `call()`, or stop it and raise TimeoutError once it has computed for `seconds`."""

    class Expired(BaseException):
        """Of this call alone, so that limits nest; and out of reach of `except Exception`."""

    limit, precision = _Limit(Deadline(seconds), Expired, threading.Lock()), mpmath.mp.prec
    watch: _Watch = getattr(_current, "watch", None) or _Watch()
    enclosing = [other for other in watch.limits if other.running.locked()]
    try:
        try:
            with limit.running:
                if not enclosing:
                    watch = _current.watch = _Watch()
                    threading.Thread(target=watch.run, args=(limit,), daemon=True).start()
                watch.limits = [*enclosing, limit]
                return call()
        finally:
            watch.settle()
    except Expired:
        mpmath.mp.prec = precision  # SymPy may have been stopped with it raised.
        raise TimeoutError from None
