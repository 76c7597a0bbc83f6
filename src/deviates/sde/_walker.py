"""Cutting paths into pieces of milliseconds, and running the pieces on threads."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from deviates._arrays import Floats
from deviates._fill.threads import Pieces, share
from deviates._noise import Noise, StreamNoise
from deviates.sde._kernels import NO_FAULT, path_kernel
from deviates.sde._model import compile_equation, compile_payoff, shared_args
from deviates.sde._problem import Problem
from deviates.sde._tiles import LANES, drawable

# Noises in one compiled call that draws them itself. Ctrl-C is seen between calls.
_CALL = 1 << 19
# The same where they pass through a table, which then stays in the second cache.
_TABLE = 1 << 16
# Values in a piece whose paths must be held whole, unless one path has more.
_HELD = 1 << 22
_MOST_PATHS = 1 << 14
# With fewer paths, most of the lanes that a kernel draws for would be empty.
_LEAST_DRAWN = 24

_NO_TABLE, _NO_STREAM = np.empty((0, 0)), (np.uint64(0), np.uint64(0))


def piece_size(problem: Problem, noise: Noise, *, held: bool) -> int:
    """The paths in a piece. `held` says that saved values wait in a buffer for a payoff."""
    sequential = problem.construction.sequential
    noises = _CALL if sequential and isinstance(noise, StreamNoise) else _TABLE
    size = min(max(noises // problem.d // LANES, 1) * LANES, _MOST_PATHS)
    whole = max(0 if sequential else problem.d, held * problem.save.size * problem.x0.size)
    return size if whole * LANES <= _HELD else max(_HELD // whole, 1)


class Walker:
    """Simulates the paths of one problem. Making one compiles the user's functions.

    One that is `alone` takes one path at a time, with less work for each step.
    """

    def __init__(self, problem: Problem, payoff: Any = None, *, alone: bool = False) -> None:
        args = shared_args(problem)
        equation = compile_equation(problem, args)
        if payoff is not None:
            payoff, self.payoff_args, self.payoff_shape = compile_payoff(payoff, problem, args)
        self._problem, self._kernel = problem, path_kernel(*equation, problem.scheme, payoff, alone)
        self.saved = problem.save.ravel() if problem.in_order else np.unique(problem.save)
        self._model = problem.x0.ravel(), problem.times, problem.lower, self.saved, args.values

    def run(
        self,
        noise: Noise,
        paths: range,
        size: int,
        work: Callable[[Iterator[range], Callable[..., None]], None],
        report: Callable[[int], None],
    ) -> None:
        """On each thread, call `work(pieces, walk)`. Between them they get all of `paths` once.

        `walk(piece, out, results=None)` simulates a piece; see `path_kernel` for its arguments.
        `report` is told each count of steps that is done, summed over paths.
        """

        def on_thread(numbers: Pieces) -> None:
            def walk(piece: range, out: Floats, results: Any = None) -> None:
                for steps in self._spans(noise, piece, out, results):
                    report(steps * len(piece))
                    numbers.check()  # One piece of long paths can take minutes.

            work((paths[i * size : (i + 1) * size] for i in numbers), walk)

        try:
            share(on_thread, -(-len(paths) // size), noise.threads)
        except IndexError as error:
            error.add_note(
                "drift, diffusion or payoff read past the end of an array; "
                f"a path has the shape {self._problem.path_shape}"
            )
            raise

    def _spans(self, noise: Noise, piece: range, out: Floats, results: Any) -> Iterator[int]:
        """Simulate a piece one span of steps at a time, and yield the length of each."""
        problem, count, components = self._problem, len(piece), self._problem.x0.size
        stream, length = _NO_STREAM, problem.steps
        if problem.construction.sequential:
            positions = range(piece.start * problem.d, piece.stop * problem.d)
            # The kernel draws in pairs along each path, which a path of one noise cannot use.
            worthwhile = count >= _LEAST_DRAWN and problem.d > 1
            if worthwhile and isinstance(noise, StreamNoise) and drawable(positions):
                stream = np.uint64(noise.stream[0]), np.uint64(noise.stream[1])
            if count <= LANES:
                length = max((_TABLE if stream is _NO_STREAM else _CALL) // count // components, 1)
        resting, table = np.empty((components, LANES)), _NO_TABLE
        for start in range(0, problem.steps, length):
            stop = min(start + length, problem.steps)
            if stream is _NO_STREAM:
                table = np.empty((count, (stop - start) * components))
                noise.normals(piece.start, table, start * components)
                steps = problem.construction.steps(table.reshape(count, -1, components))
                table = steps.reshape(count, -1)
            span = start, stop, int(self.saved.searchsorted(start)) if start else 0
            source = stream, piece.start, table
            fault = self._kernel(self._model, source, span, count, resting, out, results)
            if fault != NO_FAULT:
                path, step = fault
                raise FloatingPointError(
                    f"path {piece[path]} turned non-finite in step {step}, from "
                    f"t={problem.times[step - 1]:g} to t={problem.times[step]:g}; use smaller "
                    "steps, or keep drift and diffusion finite, as with sqrt(max(x, 0))"
                )
            yield stop - start
