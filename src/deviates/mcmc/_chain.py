"""One chain: its own stream, windows of warm-up, then the draws."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from deviates._arrays import Floats
from deviates._fill.arrays import fill
from deviates._fill.kernels import new_cursor
from deviates._fill.laws import RANDOM, STANDARD_NORMAL
from deviates._progress import paced
from deviates._stream.counters import Stream
from deviates.mcmc import _geometry
from deviates.mcmc._trajectories import OUTSIDE, TUNING, Record, iterator

# The share of warm-up that comes after the last change of mass, to settle the step.
_SETTLING = 0.15
_SHORTEST_WINDOW = 10
# By a window of this length, the scales should be roughly right.
_LONG_WINDOW = 50
# Up to this dimension, setting up a vector loop costs more than running it.
_UNROLLED = 16
# A diagonal mass that calls for longer trajectories than this gives way to a dense one.
_TOLERATED_LENGTH = 4.0


@dataclass(frozen=True)
class Settings:
    """What all chains share. A `factor`, `step` or `length` that is None is for warm-up to find."""

    logp_and_grad: Any
    args: tuple[Any, ...]
    warmup: int
    metric: str
    factor: Floats | None
    step: float | None
    length: float | None
    target: float
    most_steps: int


def new_record(shape: tuple[int, ...], d: int, *, grads: bool) -> Record:
    """Room for iterations in the given shape."""
    slopes = np.empty((*shape, d) if grads else (*shape[:-1], 0, d))
    counts, endings = np.empty(shape, np.int64), np.empty(shape, np.int8)
    return Record(np.empty((*shape, d)), slopes, np.empty(shape), np.empty(shape), counts, endings)


def windows(warmup: int) -> list[range]:
    """Stretches that double in length, after each of which the mass is estimated afresh."""
    ends = [int(warmup * (1 - _SETTLING))]
    while ends[-1] >= 2 * _SHORTEST_WINDOW:
        ends.append(ends[-1] // 2)
    return [range(*pair) for pair in pairwise([0, *ends[::-1]]) if pair[1] >= _SHORTEST_WINDOW]


class Chain:
    """A position, with the mass and tuning that move it."""

    def __init__(
        self, settings: Settings, stream: Stream, x: Floats, logp: float, grad: Floats
    ) -> None:
        self._settings, self._stream, self._cursor = settings, stream, new_cursor(stream)
        self._scales, self._budget, self._budgets = np.ones(len(x)), 0, paced(1 << 62)
        self._vectors = x.copy(), grad.copy(), *np.empty((3, len(x)))
        self._set_factor(self._scales[None] if settings.factor is None else settings.factor)
        self._tunings = np.zeros(1, TUNING)
        self._tuning = tuning = self._tunings[0]
        tuning["logp"], tuning["reach"], tuning["target"] = logp, 1.0, settings.target
        tuning["step"], tuning["length"] = settings.step or 1.0, settings.length or math.pi / 2
        tuning["tunes_step"], tuning["tunes_reach"] = not settings.step, not settings.length

    @property
    def step_size(self) -> float:
        return float(self._tuning["step"])

    @property
    def trajectory_length(self) -> float:
        return float(self._tuning["length"] * self._tuning["reach"])

    @property
    def inverse_mass(self) -> Floats:
        factor = self._factors[0]
        return factor @ factor.T if len(factor) > 1 else factor[0] ** 2

    def run(self, record: Record) -> Iterator[int]:
        """Warm up, then fill the record. Every few milliseconds, yield the iterations just done."""
        settings, tuning, d = self._settings, self._tuning, len(self._scales)
        uniforms = np.empty((settings.warmup + len(record.draws), 3))
        fill(RANDOM, new_cursor(self._stream), uniforms, (), 1)
        trial, done = new_record((settings.warmup // 2 + _SHORTEST_WINDOW,), d, grads=True), 0
        for window in windows(settings.warmup):
            # Early draws drift, which calls for long trajectories that would teach little.
            self._restart_tuning(min(settings.most_steps, 10 + 2 * done))
            yield from self._iterate(trial, uniforms[done : window.stop])
            self._learn(trial, len(window))
            done = window.stop
        self._restart_tuning(settings.most_steps)
        yield from self._iterate(trial, uniforms[done : settings.warmup])
        if tuning["tunes_step"]:
            tuning["step"], tuning["searching"] = math.exp(tuning["mean_log_step"]), False
        yield from self._iterate(record, uniforms[settings.warmup :])

    def _restart_tuning(self, most_steps: int) -> None:
        tuning = self._tuning
        tuning["searching"], tuning["most_steps"] = tuning["tunes_step"], most_steps
        tuning["direction"] = tuning["updates"] = 0

    def _iterate(self, record: Record, uniforms: Floats) -> Iterator[int]:
        """Fill as many of the record's first rows as there are rows of `uniforms`."""
        settings, start, stop, d = self._settings, 0, len(uniforms), len(self._scales)
        iterate = iterator(settings.logp_and_grad, d if d <= _UNROLLED else 0)
        fill(STANDARD_NORMAL["box-muller"], self._cursor, record.draws[:stop], (), 1)
        given = self._tunings, self._vectors, self._factors, tuple(record), uniforms, settings.args
        while start < stop:
            # The pace is counted in gradients, since iterations differ so much in cost.
            budget = self._budget if self._budget > 0 else len(next(self._budgets))
            reached, self._budget = iterate(*given, start, stop, budget)
            yield reached - start
            start = reached

    def _learn(self, trial: Record, count: int) -> None:
        settings, draws, grads = self._settings, trial.draws[:count], trial.grads[:count]
        exits = np.count_nonzero(trial.endings[:count] == OUTSIDE)
        spread = np.empty(len(self._scales))
        _geometry.centre(draws, spread)
        if settings.factor is None:
            length = self._learn_mass(draws, grads, spread, bounded=bool(exits > count / 40))
        else:
            length = _geometry.trajectory_length(draws, spread, settings.factor)
        self._tuning["length"] = settings.length or length

    def _learn_mass(self, draws: Floats, grads: Floats, spread: Floats, *, bounded: bool) -> float:
        """Set the mass, and return the length of trajectory that suits it."""
        steepness, room = np.empty(len(spread)), np.empty(0)
        _geometry.centre(grads, steepness)
        # The product is at least 1 for a smooth density that has been explored (Cramer-Rao).
        doubtful = bounded | (spread * steepness < (1e-2 if len(draws) >= _LONG_WINDOW else 1e-6))
        if blind := bool(np.count_nonzero(doubtful)):
            room = _geometry.room_around(self._vectors[0], spread * doubtful, self._logp)
            if len(draws) >= _LONG_WINDOW:
                _geometry.require_proper(room, spread * doubtful)
        moved = _geometry.update_scales(self._scales, spread, steepness, room)
        factor, metric = self._scales[None], self._settings.metric
        length = _geometry.trajectory_length(draws, spread, factor)
        promising = length > _TOLERATED_LENGTH and len(draws) > 2 * len(spread)
        if moved and (metric == "dense" or (metric == "auto" and promising)):
            dense = _geometry.dense_factor(draws, grads, self._scales, blind)
            shorter = _geometry.trajectory_length(draws, spread, dense)
            # Heavy tails make a density wide too, and no mass undoes those.
            if metric == "dense" or shorter < length / 3:
                factor, length = dense, shorter
        self._set_factor(factor)
        if moved and self._settings.step is None:
            self._tuning["step"] = 1.0
        return length

    def _logp(self, x: Floats) -> float:
        return float(self._settings.logp_and_grad(x, np.zeros(len(x)), *self._settings.args))

    def _set_factor(self, factor: Floats) -> None:
        transposed = factor if len(factor) == 1 else factor.T
        self._factors = np.ascontiguousarray(factor), np.ascontiguousarray(transposed)
