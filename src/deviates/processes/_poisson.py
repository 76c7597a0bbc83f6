"""The Poisson process: sums of exponential waits, thinned if the rate varies."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numba import njit

from deviates._fill.arrays import fill
from deviates._fill.kernels import new_cursor
from deviates._fill.laws import RANDOM, STANDARD_EXPONENTIAL
from deviates._linalg.covariance import Floats, real_array
from deviates._noise import PointSequence, Source
from deviates._stream.counters import Stream
from deviates._stream.families import Family
from deviates.processes._arguments import number
from deviates.random import default_rng

# Events expected before thinning. Their times would fill 80 GB.
MOST_EVENTS = 1e10
_PIECE = 1 << 15
# Times at which a varying rate is checked first, since too low a bound may leave few others.
_PROBES = (np.arange(256) + 0.5) / 256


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
    end = number("duration", duration, least=0)
    bound = math.inf if max_rate is None else number("max_rate", max_rate, least=0)
    if not callable(rate):
        if (constant := number("rate", rate, least=0)) > bound:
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
    if isinstance(rng, PointSequence):
        raise TypeError(
            "a Poisson process has no fixed count of noises, so rng cannot be a Sobol sequence; "
            "pass a generator"
        )
    ample = int(expected + 4 * math.sqrt(expected)) + 8
    events, count = np.empty(0 if callable(rate) else ample), 0
    stream = default_rng(rng)._take_stream(Family.SIMULATION)

    lots = new_cursor(stream)
    for times in _arrivals(stream, bound, end, min(ample, _PIECE)):
        if callable(rate):
            fill(RANDOM, lots, uniforms := np.empty(len(times)))
            times = times[uniforms * bound < _rates(rate, times, bound)]
        if count + len(times) > len(events):
            events.resize(count + len(times) + min(count, 32 * _PIECE), refcheck=False)
        events[count : count + len(times)] = times
        count += len(times)
    events.resize(count, refcheck=False)
    return events


def _arrivals(stream: Stream, rate: float, end: float, piece: int) -> Iterator[Floats]:
    """The times before `end` at a constant rate, in pieces that are not empty and share memory."""
    cursor, times, clock, count = new_cursor(stream), np.empty(piece), 0.0, piece
    while count == piece:
        fill(STANDARD_EXPONENTIAL, cursor, times)
        clock = _sum_waits(times, clock, rate)
        if count := int(times.searchsorted(end)):
            yield times[:count]


@njit(nogil=True, fastmath=False, error_model="numpy")
def _sum_waits(waits: Floats, clock: float, rate: float) -> float:
    """Turn waits of mean 1 into times. The clock counts such waits, and is returned."""
    for i in range(len(waits)):
        clock += waits[i]
        waits[i] = clock
    for i in range(len(waits)):
        waits[i] /= abs(rate)
    return clock


def _rates(rate: Callable[[Any], Any], times: Floats, bound: float) -> Floats:
    """The user's function at each time, checked."""
    try:
        values = rate(times.copy())
    except Exception:  # If arrays were not the cause, the calls below raise it again.
        values = None
    if np.shape(values) != times.shape:
        values = [rate(t) for t in times.tolist()]
    rates = real_array("rate(t)", values).astype(np.float64, copy=False)
    if rates.shape != times.shape:
        raise ValueError(f"rate(t) must be one number for each time, got shape {rates.shape[1:]}")
    if not (valid := rates >= 0).all():
        i = valid.argmin()
        raise ValueError(f"rate(t) must be 0 or more, got {rates[i]} at t={times[i]}")
    # The slack forgives a peak and a bound that were rounded differently.
    if rates[i := rates.argmax()] > bound * (1 + 1e-12):
        raise ValueError(
            f"rate(t) is {rates[i]} at t={times[i]}, above max_rate={bound}; raise max_rate"
        )
    return rates
