"""Linear congruential engines, to show what goes wrong. They are not for real work."""

from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from deviates import special
from deviates._scalars import whole_number
from deviates.transforms import box_muller, polar

METHODS = ("box-muller", "polar", "inverse")


class LCG:
    """The engine x <- (multiplier x + increment) mod modulus, for teaching and testing.

    It cannot become the engine of a `Generator`.

    Parameters
    ----------
    multiplier, modulus, increment : int
        The modulus is at most 2^64, and the other two are below it.
    seed : int
        The state before the first value.

    Examples
    --------
    >>> LCG(5, 16, increment=3).random(4)
    array([0.5   , 0.6875, 0.625 , 0.3125])
    >>> from deviates.diagnostics import check
    >>> check(LCG.neave(), n=1e6).passed
    False
    """

    def __init__(self, multiplier: int, modulus: int, increment: int = 0, seed: int = 1) -> None:
        self.modulus = _within("modulus", modulus, 2, 2**64)
        self.multiplier = _within("multiplier", multiplier, 1, self.modulus - 1)
        self.increment = _within("increment", increment, 0, self.modulus - 1)
        # With no increment, a state of 0 would stay 0.
        self.state = _within("seed", seed, 0 if increment else 1, self.modulus - 1)

    @classmethod
    def neave(cls, seed: int = 1) -> Self:
        """x <- 131 x mod 2^35, in which Neave (1973) found the effect."""
        return cls(131, 2**35, seed=seed)

    @classmethod
    def minstd(cls, seed: int = 1) -> Self:
        """x <- 16807 x mod (2^31 - 1), the "minimal standard" of Park and Miller (1988)."""
        return cls(16807, 2**31 - 1, seed=seed)

    @classmethod
    def randu(cls, seed: int = 1) -> Self:
        """x <- 65539 x mod 2^31, IBM's RANDU."""
        return cls(65539, 2**31, seed=seed)

    def states(self, n: int) -> NDArray[np.uint64]:
        """The next `n` states."""
        states = np.empty(whole_number("n", n, 0), np.uint64)
        numbers = self.state, self.multiplier, self.increment, self.modulus
        fits = self.multiplier * (self.modulus - 1) + self.increment < 2**64
        # Overflow does no harm if the modulus divides 2^64. Otherwise Python's integers must serve.
        if self.modulus < 2**64 and (fits or self.modulus.bit_count() == 1):
            _advance(states, *map(np.uint64, numbers))
        else:
            _advance.py_func(states, *numbers)
        if states.size:
            self.state = int(states[-1])
        return states

    def random(self, n: int) -> NDArray[np.float64]:
        """The next `n` states divided by the modulus, in [0, 1)."""
        return np.minimum(self.states(n) / float(self.modulus), 1 - 2.0**-53)

    def standard_normal(self, n: int, *, method: str = "box-muller") -> NDArray[np.float64]:
        """`n` normals by "box-muller", "polar" or "inverse", with all the engine's faults.

        Box-Muller takes U1 and then U2, and gives the cosine and then the sine. An odd `n` wastes
        half a pair.
        """
        n = whole_number("n", n, 0)
        if method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
        if method == "inverse":
            return np.asarray(special.ndtri(self.random(n)))
        points, done, misses = np.empty(((n + 1) // 2, 2)), 0, 0
        while done < len(points):
            u = self.random(2 * (len(points) - done)).reshape(-1, 2).T
            x, y = polar(*(2 * u - 1)) if method == "polar" else box_muller(*u)
            points[done : done + x.size, 0], points[done : done + x.size, 1] = x, y
            done += x.size
            misses = 0 if x.size else misses + 1
            if misses > 100:
                raise ValueError(f"{self} gives no more points in the unit disc; use Box-Muller")
        return points.reshape(-1)[:n]

    def __repr__(self) -> str:
        return f"LCG({self.multiplier}, {self.modulus}, {self.increment}, seed={self.state})"


def _within(name: str, value: int, least: int, most: int) -> int:
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {value}")
    return int(value)


@njit(nogil=True)
def _advance(
    states: NDArray[np.uint64], x: Any, multiplier: Any, increment: Any, modulus: Any
) -> None:
    for i in range(states.size):
        x = (multiplier * x + increment) % modulus
        states[i] = x
