"""What a benchmark row is, and how it is timed."""

import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass

BATCH_SECONDS = 0.002
ROW_SECONDS = 1.0
SWEEP_SECONDS = 0.15
LEAST_ROUNDS = 3


@dataclass(frozen=True)
class Peer:
    """Another way to do a row's job, and how many times faster than it we mean to be."""

    name: str
    call: Callable[[], object]
    target: float


@dataclass(frozen=True)
class Row:
    """One job. Times are divided by `items`, the count of values or steps in one call."""

    name: str
    ours: Callable[[], object]
    peers: list[Peer]
    items: int = 1


@dataclass(frozen=True)
class Measured:
    """A line of the report: nanoseconds an item for us and a peer, and the target ratio.

    `rows()` may yield these directly for what repeated calls cannot time, such as start-up.
    """

    name: str
    peer: str
    ours: float
    theirs: float
    target: float

    @property
    def ratio(self):
        return self.theirs / self.ours


def measure(row, seconds=ROW_SECONDS):
    """Time a row and its peers in turn, round after round, and keep the best time of each."""
    timers = [timeit.Timer(call) for call in (row.ours, *(peer.call for peer in row.peers))]
    for timer in timers:
        timer.timeit(1)  # Compiles.
    batches = [max(1, int(BATCH_SECONDS / timer.timeit(1))) for timer in timers]
    rounds, deadline = [], time.perf_counter() + seconds
    while len(rounds) < LEAST_ROUNDS or time.perf_counter() < deadline:
        rounds.append([timer.timeit(n) / n for timer, n in zip(timers, batches, strict=True)])
    ours, *theirs = (min(times) * 1e9 / row.items for times in zip(*rounds, strict=True))
    return [
        Measured(row.name, peer.name, ours, best, peer.target)
        for peer, best in zip(row.peers, theirs, strict=True)
    ]
