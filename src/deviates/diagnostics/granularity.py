"""Repeats and exact zeros, which betray a generator that has too few random bits."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from deviates.diagnostics.precision import Precision
from deviates.diagnostics.significance import Finding, excess_pvalue
from deviates.diagnostics.sources import BLOCK

CAPACITY, GLANCE = 1 << 18, 1 << 12
# A sound generator may waste one bit.
SLACK = 2.0
# 2^64 divided by the golden ratio: the top bits of a product with it depend on every bit.
SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)
PEAK = 1 / math.sqrt(2 * math.pi)


class Granularity:
    """Counts values that equal `loc`, and values that have come before.

    Memory is bounded by keeping only values whose hash begins with `halvings` zero bits. A value
    and its repeat are kept or dropped together, however far apart they come.
    """

    def __init__(self, precision: Precision, loc: float, scale: float) -> None:
        z = np.linspace(-6, 6, 1201)
        cells = PEAK * np.exp(-z * z / 2) * precision.step(np.abs(loc + scale * z)) / scale
        # Arithmetic in a dtype starts from uniforms that are one epsilon apart.
        epsilon = float(np.finfo(precision.dtype).eps)
        same_cell = float(np.trapezoid(PEAK * np.exp(-z * z / 2) * cells, z))
        self._repeat_chance = min(1.0, SLACK * (same_cell + epsilon))
        self._zero_chance = min(1.0, SLACK * (float(cells[z.size // 2]) + epsilon))
        # Once most cells have been visited, repeats tell nothing.
        self._most_compared = max(2, int(0.5 / self._repeat_chance))
        self._loc, self._n, self._zeros = loc, 0, 0
        self._kept = np.empty(CAPACITY + BLOCK, np.uint64)
        self._held = self._compared = self._halvings = 0

    def add(self, values: NDArray[np.float64]) -> None:
        self._n += values.size
        self._zeros += int(np.count_nonzero(values == self._loc))
        values = values[: self._most_compared - self._compared]
        self._compared += values.size
        self._held = _keep(values.view(np.uint64), self._halvings, self._kept, self._held)
        while self._held > CAPACITY:
            if _repeats(self._kept[self._held - GLANCE : self._held]) > GLANCE // 2:
                # Halving could now drop the few values that make all the repeats.
                self._most_compared = self._compared
                break
            self._halvings += 1
            self._held = _keep(self._kept[: self._held], self._halvings, self._kept, 0)

    def findings(self) -> dict[str, Finding]:
        repeats, zeros_allowed = _repeats(self._kept[: self._held]), self._n * self._zero_chance
        allowed = math.comb(self._compared, 2) * self._repeat_chance / 2**self._halvings
        note = f"among {self._held:,} values"
        return {
            "repeats": Finding(repeats, allowed, excess_pvalue(repeats, allowed), note),
            "zeros": Finding(self._zeros, zeros_allowed, excess_pvalue(self._zeros, zeros_allowed)),
        }


def _repeats(words: NDArray[np.uint64]) -> int:
    """How many of `words` equal an earlier one. They are sorted in place."""
    words.sort()
    return int(np.count_nonzero(words[1:] == words[:-1]))


@njit(nogil=True)
def _keep(words: NDArray[np.uint64], halvings: int, kept: NDArray[np.uint64], held: int) -> int:
    """Append the words whose hash is small enough to `kept[:held]`, and return its new length."""
    limit = ~np.uint64(0) >> np.uint64(halvings)
    for i in range(words.size):
        # Every word is stored, and most are overwritten: a branch would often be mispredicted.
        word = kept[np.uint64(held)] = words[i]
        held += word * SCRAMBLER <= limit
    return held
