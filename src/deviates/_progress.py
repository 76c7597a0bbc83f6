"""What a long run owes its user: a progress bar, and an answer to Ctrl-C."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]

# Python sees Ctrl-C only between compiled calls.
_PIECE_SECONDS = 0.02
_NO_BAR: AbstractContextManager[Advance] = nullcontext(lambda _: None)


def progress_bar(label: str, total: int | None, *, shown: bool) -> AbstractContextManager[Advance]:
    """Give `advance(count)`, which any thread may call. The bar goes to standard error."""
    return _bar(label, total) if shown else _NO_BAR


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda count: bar.advance(task, count)


def paced(total: int) -> Iterator[range]:
    """Cut range(total) into pieces, sized so that the caller's loop spends milliseconds on each.

    The cuts depend on the clock, so results must not depend on the cuts.
    """
    start, size = 0, 1
    while start < total:
        piece, began = range(start, min(start + size, total)), perf_counter()
        yield piece
        room = _PIECE_SECONDS / max(perf_counter() - began, 1e-9)
        start, size = piece.stop, max(1, int(size * min(room, 8)))
