"""Normals by inversion of the distribution function."""

from deviates._lanes import Lanes
from deviates._math.floats import flip_sign
from deviates._math.normal_quantile import upper_quantile
from deviates._samplers import Words
from deviates._samplers.uniform import open_uniform


def inverse(word: Lanes) -> Lanes:
    """The top bit is the sign, so both tails are alike. Never zero, and at most 9.16."""
    return flip_sign(upper_quantile(open_uniform(word << 1, offset=1.0) * 0.5), word)


def sample(words: Words) -> tuple[Lanes, ...]:
    return tuple(map(inverse, words(0)))
