"""Exponential variates by inversion, and Rayleigh variates, which are their square roots."""

from deviates._lanes import Lanes
from deviates._math.log import log_of_normal
from deviates._samplers import Words
from deviates._samplers.box_muller import radius
from deviates._samplers.uniform import deep_uniform


def sample(words: Words) -> tuple[Lanes, ...]:
    """-ln u: above 0, and at most 45.05."""
    return tuple(log_of_normal(deep_uniform(words, which), -1.0) for which in (0, 1))


def sample_rayleigh(words: Words) -> tuple[Lanes, ...]:
    return tuple(radius(deep_uniform(words, which)) for which in (0, 1))
