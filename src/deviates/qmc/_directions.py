"""Sobol's direction numbers, and their random scrambling.

A table has a column for each dimension. Point i is row 0 XOR each row k + 1 for which bit k is
set in the Gray code of i. Its words are fractions of `BITS` bits.
"""

from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import scipy
from numba import njit
from numpy.typing import NDArray

from deviates._fill.arrays import fill
from deviates._fill.kernels import new_cursor
from deviates._fill.laws import RANDOM
from deviates._stream.counters import Stream

Words: TypeAlias = NDArray[np.int64]

BITS = 52
MOST_DIMENSIONS = 21_201


def table(dimensions: range, points: int, scramble: Stream | None) -> Words:
    """The table that serves at least the first `points` points, in these dimensions.

    Scrambling is Matousek's (1998): each dimension's digits are multiplied by a random unit
    lower-triangular matrix, and then shifted. It depends on the stream and the dimension alone.
    """
    polynomials, initial = (part[dimensions.start : dimensions.stop] for part in _joe_kuo())
    words = np.zeros((max(1, points - 1).bit_length() + 1, len(dimensions)), np.int64)
    _recur(polynomials, initial, words[1:])
    if scramble is not None:
        uniforms = np.empty((len(dimensions), BITS + 1))
        fill(RANDOM, new_cursor(scramble, dimensions.start * (BITS + 1)), uniforms, threads=1)
        _scramble(words, uniforms)
    return words


@cache
def _joe_kuo() -> tuple[Words, Words]:
    """Joe and Kuo (2008), read from SciPy's file, which spares the import of scipy.stats."""
    with np.load(Path(scipy.__file__).parent / "stats" / "_sobol_direction_numbers.npz") as data:
        return data["poly"], np.ascontiguousarray(data["vinit"])


@njit(nogil=True)
def _recur(polynomials: Words, initial: Words, directions: Words) -> None:
    for j in range(len(polynomials)):
        polynomial, v, degree = polynomials[j], directions[:, j], 0
        while polynomial >> (degree + 1):
            degree += 1
        for k in range(len(v)):
            if k < degree or degree == 0:
                v[k] = (initial[j, k] if degree else 1) << (BITS - 1 - k)
                continue
            word = v[k - degree] >> degree
            for lag in range(1, degree + 1):
                word ^= v[k - lag] * (polynomial >> (degree - lag) & 1)
            v[k] = word


@njit(nogil=True, fastmath=False)
def _scramble(words: Words, uniforms: NDArray[np.float64]) -> None:
    """Uniform 0 of a dimension is its shift, and the others are the columns of its matrix."""
    for j in range(words.shape[1]):
        words[0, j] = np.int64(uniforms[j, 0] * 2.0**BITS)
        # From the last digit to the first: each changes only later ones, which are done with.
        for digit in range(len(words) - 1, 0, -1):
            place = BITS - digit
            column = np.int64(uniforms[j, digit] * (1 << place))
            for k in range(digit, len(words)):
                words[k, j] ^= column * (words[k, j] >> place & 1)
