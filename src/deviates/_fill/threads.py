"""Sharing pieces of work among threads, on pools that survive a fork."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from itertools import count


def thread_count(threads: int | None) -> int:
    """`threads` if given, else OMP_NUM_THREADS if set, else the cores this process may use."""
    if threads is not None:
        return threads
    # OpenMP allows a list, with one entry for each level of nesting.
    setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if setting.isdecimal() and int(setting) > 0:
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(helpers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(helpers, thread_name_prefix="deviates")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Pieces(Iterator[int]):
    """The numbers of the pieces that no thread has taken yet. It ends early if the job is off."""

    def __init__(self, total: int) -> None:
        self._tickets, self._total, self.abandoned = count(), total, False

    def __next__(self) -> int:
        if self.abandoned or (number := next(self._tickets)) >= self._total:
            raise StopIteration
        return number

    def check(self) -> None:
        """Drop the piece in hand, by raising, if another thread has met an error or Ctrl-C."""
        if self.abandoned:
            raise _AbandonedError


class _AbandonedError(Exception):
    """Unwinds a thread whose work is no longer wanted."""


def share(work: Callable[[Pieces], None], pieces: int, threads: int | None) -> None:
    """Run `work(numbers)` on each thread. Between them, they get range(pieces) once.

    The caller's thread works too. After an error or Ctrl-C each thread ends the piece in hand and
    no other, so a piece should take milliseconds, or call `numbers.check()` that often. Nothing
    is still running on return.
    """
    numbers = Pieces(pieces)
    if pieces <= 1 or not (helpers := thread_count(threads) - 1):
        work(numbers)
        return

    def run() -> None:
        try:
            with suppress(_AbandonedError):
                work(numbers)
        except BaseException:
            numbers.abandoned = True
            raise

    futures: list[Future[None]] = []
    try:
        # Pools take no work once the interpreter is closing; this thread then does it all.
        with suppress(RuntimeError):
            futures.extend(_pool(helpers).submit(run) for _ in range(min(helpers, pieces - 1)))
        run()
        for future in futures:
            if not future.cancel():
                future.result()
    except BaseException:
        numbers.abandoned = True
        wait([future for future in futures if not future.cancel()])
        raise
