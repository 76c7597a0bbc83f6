"""The mean of a payoff over many paths, which are never all in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from deviates._noise import Noise, PointSequence, Source, for_paths, for_replicates
from deviates._progress import progress_bar
from deviates._scalars import whole_number
from deviates.qmc import Estimate
from deviates.sde._moments import Moments
from deviates.sde._problem import Function, Problem, pose
from deviates.sde._tiles import LANES
from deviates.sde._walker import Walker, piece_size

# For each replicate, the moments of each number that the payoff returns.
Tally: TypeAlias = list[list[Moments]]

MOST_REPLICATES = 1024


def expectation(
    payoff: Function,
    drift: Function,
    diffusion: Function,
    x0: ArrayLike,
    times: ArrayLike,
    paths: int,
    *,
    rng: Source,
    args: tuple[Any, ...] = (),
    corr: ArrayLike | None = None,
    scheme: str = "euler",
    save: str | slice | ArrayLike = "all",
    construction: str = "increments",
    replicates: int = 16,
    progress: bool = False,
) -> Estimate:
    """Estimate the mean of `payoff` over the paths that `solve` would give, in constant memory.

    Parameters
    ----------
    payoff : callable
        `payoff(path)` or `payoff(path, *args)`, jitted or not. `path` is one row of the result of
        `solve`. It returns a number, or a tuple of them for several estimates from the same paths.
    paths : int
        With a Sobol sequence, the paths in each replicate: best a power of two.
    replicates : int
        Independent scramblings of a Sobol sequence, whose spread gives the error. A generator
        needs none.
    drift, diffusion, x0, times, rng, args, corr, scheme, save, construction, progress
        As in `solve`. Saved times must be in order.

    Returns
    -------
    Estimate
        `mean` and `stderr`, which are arrays if `payoff` returns a tuple. `stderr` is the error
        of sampling, and leaves out the bias of the time step.

    Raises
    ------
    FloatingPointError
        If a path or a payoff is not finite. The message names the path.

    Examples
    --------
    >>> times = np.linspace(0, 1, 101)
    >>> above = expectation(
    ...     lambda path: path[-1] > 1, lambda x, t: 0, lambda x, t: 1, 0.0, times, 100_000, rng=1
    ... )
    >>> round(above.mean, 2), round(above.stderr, 4)
    (0.16, 0.0012)
    """
    problem = pose(drift, diffusion, x0, times, args, corr, scheme, construction, save)
    plan = Plan.reserve(payoff, problem, paths, rng, replicates)
    total = plan.paths * problem.steps * len(plan.noises)
    with progress_bar("Paths", total, shown=progress) as report:
        return plan.estimate(plan.tally(range(plan.paths), report))


@dataclass(frozen=True, eq=False)
class Plan:
    """All that an expectation needs, in a form that cloudpickle can send to other processes.

    Ranges of paths can be tallied anywhere and merged in any order. The estimate has the same
    bits for all ranges that start at multiples of `piece`, and is equal to rounding for others.
    """

    payoff: Function
    problem: Problem
    paths: int
    # One for a generator, and one for each replicate of a Sobol sequence.
    noises: list[Noise]
    # () if the payoff is one number.
    shape: tuple[int, ...]
    # Machine code cannot travel, so another process compiles its own.
    walker: Walker | None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "walker": None}

    @classmethod
    def reserve(
        cls, payoff: Function, problem: Problem, paths: int, rng: Source, replicates: int = 16
    ) -> Plan:
        """Check the rest of the arguments, and then take the noise from `rng`."""
        paths = whole_number("paths", paths, 2)
        if (replicates := whole_number("replicates", replicates, 2)) > MOST_REPLICATES:
            raise ValueError(f"replicates must be at most {MOST_REPLICATES}, got {replicates}")
        if not problem.in_order:
            raise ValueError(f"save must name times in order and once each, got {problem.save}")
        if payoff is None:
            raise TypeError("payoff must be a function, got None; solve gives the paths themselves")
        walker = Walker(problem, payoff)
        if isinstance(rng, PointSequence):
            noises = for_replicates(rng, problem.d, paths, replicates)
        else:
            noises = [for_paths(rng, problem.d, paths)]
        return cls(payoff, problem, paths, noises, walker.payoff_shape, walker)

    @property
    def piece(self) -> int:
        return piece_size(self.problem, self.noises[0], held=True)

    def tally(self, paths: range, report: Callable[[int], None] = lambda _: None) -> Tally:
        """Simulate a range of the paths, in every replicate."""
        walker = self.walker or Walker(self.problem, self.payoff)
        return [self._tally_one(walker, noise, paths, report) for noise in self.noises]

    @staticmethod
    def merge(*tallies: Tally) -> Tally:
        return [_merged(parts) for parts in zip(*tallies, strict=True)]

    def estimate(self, tally: Tally) -> Estimate:
        columns = tally[0]
        if len(tally) > 1:
            means = np.array([[moments.mean for moments in replicate] for replicate in tally])
            columns = [Moments.of(column.copy()) for column in means.T]
        mean, stderr = [m.mean for m in columns], [m.stderr for m in columns]
        return (
            Estimate(np.array(mean), np.array(stderr)) if self.shape else Estimate(*mean, *stderr)
        )

    def _tally_one(
        self, walker: Walker, noise: Noise, paths: range, report: Callable[[int], None]
    ) -> list[Moments]:
        problem, size, width = self.problem, self.piece, self.shape[0] if self.shape else 1
        by_thread: list[list[Moments]] = []

        def work(pieces: Iterator[range], walk: Callable[..., None]) -> None:
            out = np.empty((min(size, len(paths), LANES), problem.save.size, problem.x0.size))
            seen, sums = out.reshape(len(out), *problem.path_shape), [Moments()] * width
            for piece in pieces:
                values = np.empty((width, len(piece)))
                walk(piece, out, (seen, values, walker.payoff_args))
                try:
                    sums = [a + Moments.of(row) for a, row in zip(sums, values, strict=True)]
                except FloatingPointError:
                    path, k = np.argwhere(~np.isfinite(values).T)[0]
                    raise FloatingPointError(
                        f"payoff must be finite, but it is {values[k, path]} on path "
                        f"{piece[path]}; look for a log, a root or a division that can fail"
                    ) from None
            by_thread.append(sums)

        walker.run(noise, paths, size, work, report)
        return _merged(by_thread)


def _merged(parts: Sequence[list[Moments]]) -> list[Moments]:
    return [sum(column[1:], column[0]) for column in zip(*parts, strict=True)]
