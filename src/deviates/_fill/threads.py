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


def share(work: Callable[[Iterator[int]], None], pieces: int, threads: int | None) -> None:
    """Run `work(numbers)` on each thread. Between them, the iterators give range(pieces) once.

    The caller's thread works too. After an error or Ctrl-C each thread ends the piece in hand and
    no other, so pieces should take milliseconds. Nothing is still running on return.
    """
    tickets, stopped = count(), False

    def numbers() -> Iterator[int]:
        while not stopped and (number := next(tickets)) < pieces:
            yield number

    def run() -> None:
        nonlocal stopped
        try:
            work(numbers())
        finally:
            stopped = True

    helpers = thread_count(threads) - 1
    futures: list[Future[None]] = []
    try:
        # Pools take no work once the interpreter is closing; this thread then does it all.
        with suppress(RuntimeError):
            futures.extend(_pool(helpers).submit(run) for _ in range(min(helpers, pieces - 1)))
        run()
    finally:
        stopped = True
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
