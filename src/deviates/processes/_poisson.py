"""The Poisson process: sums of exponential waits, thinned if the rate varies."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types

from deviates._arrays import Floats, real_array
from deviates._fill.kernels import FEW, array_kernel, entry_point, new_cursor
from deviates._fill.laws import RANDOM, STANDARD_EXPONENTIAL
from deviates._fill.runs import filler
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil
from deviates._noise import Source, for_unbounded
from deviates.processes._arguments import number

# Events expected before thinning. Their times would fill 80 GB.
MOST_EVENTS = 1e10
_PIECE = 1 << 15
# Times at which a varying rate is checked first, since too low a bound may leave few others.
_PROBES = (np.arange(256) + 0.5) / 256
_FLOATS, _COUNT, _REAL = ArrayData(types.float64), types.int64, types.float64


def poisson(
    rate: float | Callable[[Any], Any],
    duration: float,
    *,
    rng: Source,
    max_rate: float | None = None,
) -> Floats:
    """The sorted times of the events of a Poisson process on (0, duration).

    Parameters
    ----------
    rate : float or callable
        Events per unit of time, or a function `rate(t)` that gives it. The function is called on
        arrays of times if it takes them, and on one time after another if it does not.
    duration : float
        A longer one continues the same events.
    rng : generator or seed
        A generator moves on by one position.
    max_rate : float
        A bound on the rate, which a function needs. Candidates arrive at this rate, and each is
        kept with probability rate(t) / max_rate. A rate found above it is a ValueError.

    Examples
    --------
    >>> round(len(poisson(2000, 50, rng=1)), -4)
    100000
    >>> events = poisson(lambda t: 100 * (t > 9), 10, max_rate=100, rng=1)
    >>> bool(events.min() > 9)
    True
    """
    end = number("duration", duration, 0)
    bound = math.inf if max_rate is None else number("max_rate", max_rate, 0)
    if not callable(rate):
        if (constant := number("rate", rate, 0)) > bound:
            raise ValueError(f"rate={constant} is above max_rate={bound}; omit max_rate")
        bound = constant
    elif max_rate is None:
        raise TypeError("a rate that is a function needs max_rate, a bound on its values")
    elif end > 0:
        _rates(rate, end * _PROBES, bound)
    if (expected := bound * end) > MOST_EVENTS:
        raise ValueError(
            f"a rate of {bound:g} for duration={end:g} means {expected:.3g} events, and the "
            f"limit is {MOST_EVENTS:g}; draw a shorter duration at a time"
        )
    ample = int(expected + 4 * math.sqrt(expected)) + 8
    piece = ample if ample < _PIECE else _PIECE
    events = np.empty(piece if callable(rate) else ample + -ample % piece)
    stream = for_unbounded(rng, "a Poisson process")

    count, position, clock, arrived = 0, 0, 0.0, piece
    while arrived == piece:
        if count + piece > len(events):
            events.resize(count + piece + min(count, 32 * _PIECE), refcheck=False)
        times = events[count:] if count else events
        arrived, clock = _arrivals()(stream, position, clock, bound, end, times, piece)
        if arrived and callable(rate):
            lots, rates = np.empty(arrived), _rates(rate, times[:arrived], bound)
            array_kernel(RANDOM, False)(new_cursor(stream, position), lots, arrived, ())
            count += _thinner()(times, arrived, lots, bound, rates)
        else:
            count += arrived
        position += piece
    events.resize(count, refcheck=False)
    return events


@cache
def _arrivals() -> Callable[..., tuple[int, float]]:
    """Write `count` more times. Give how many are before `end`, and the sum of waits of mean 1."""
    fill = filler(STANDARD_EXPONENTIAL, False)

    def arrive(
        stream: Any, position: int, clock: float, rate: float, end: float, times: Any, count: int
    ) -> tuple[int, float]:
        token, inside = release_gil(count > FEW), 0
        fill(stream, position, times, count, ())
        for i in range(count):
            clock += times[i]
            times[i] = clock
        for i in range(count):
            times[i] /= abs(rate)
            inside += times[i] < end
        retake_gil(token)
        return inside, clock

    stream = types.UniTuple(types.uint64, 2)
    kernel: Callable[..., tuple[int, float]] = entry_point(
        arrive, stream, _COUNT, _REAL, _REAL, _REAL, _FLOATS, _COUNT
    )
    return kernel


@cache
def _thinner() -> Callable[..., int]:
    """Move the times that are kept to the front, with no branch to mispredict, and count them."""

    def thin(times: Any, count: int, lots: Any, bound: float, rates: Any) -> int:
        kept = 0
        for i in range(count):
            times[kept] = times[i]
            kept += lots[i] * bound < rates[i]
        return kept

    kernel: Callable[..., int] = entry_point(thin, _FLOATS, _COUNT, _FLOATS, _REAL, _FLOATS)
    return kernel


def _rates(rate: Callable[[Any], Any], times: Floats, bound: float) -> Floats:
    """The user's function at each time, checked."""
    try:
        values = rate(times.copy())
    except Exception:  # If arrays were not the cause, the calls below raise it again.
        values = None
    if np.shape(values) != times.shape:
        values = [rate(t) for t in times.tolist()]
    rates = np.ascontiguousarray(real_array("rate(t)", values), np.float64)
    if rates.shape != times.shape:
        raise ValueError(f"rate(t) must be one number for each time, got shape {rates.shape[1:]}")
    if not rates.item(i := rates.argmin()) >= 0:  # A NaN counts as the least.
        raise ValueError(f"rate(t) must be 0 or more, got {rates[i]} at t={times[i]}")
    # The slack forgives a peak and a bound that were rounded differently.
    if rates.item(i := rates.argmax()) > bound * (1 + 1e-12):
        raise ValueError(
            f"rate(t) is {rates[i]} at t={times[i]}, above max_rate={bound}; raise max_rate"
        )
    return rates
