"""Gamma variates: Marsaglia and Tsang (2000)."""

import sys

from deviates._lanes import Lanes, fma, minimum, rarely, sqrt, where
from deviates._math.exp import exp
from deviates._math.log import log_of_normal
from deviates._samplers import REJECTED, Shapeless, Words, box_muller
from deviates._samplers.uniform import open_uniform


def shapeless(words: Words) -> Shapeless:
    """A standard normal, and the logarithm of the uniform that tests it."""
    return box_muller.sample(words)[0], log_of_normal(open_uniform(words(1)[0]))


def sample(words: Words, shape: Lanes, ahead: Shapeless | None = None) -> tuple[Lanes]:
    """d (1 + w)^3 for a normal w of variance 1 / (9 d), accepted 95% of the time or more.

    A shape below 1 is drawn as shape + 1 and multiplied by u^(1 / shape). A NaN or infinite
    shape is accepted at once.
    """
    small = shape < 1.0
    d = where(small, shape + 1.0, shape) - 1 / 3
    normal, log_test = ahead or shapeless(words)
    w = normal * (1 / 3 / sqrt(d))

    root = 1.0 + w
    # ln(density / envelope) is 3 d times what ln(1 + w) has beyond its cubic term.
    v = root - 1.0
    beyond_cubic = fma(-v, fma(v, fma(v, 1 / 3, -0.5), 1.0), log_of_normal(root))
    # At huge shapes w is tiny, and 1 + w would lose the digits that matter.
    tiny = abs(w) < 2.0**-13
    beyond_cubic = where(tiny, (w * w) * (w * w) * fma(w, 0.2, -0.25), beyond_cubic)
    near_d = fma(minimum(d, sys.float_info.max), w * fma(w, w + 3.0, 3.0), d)
    value = where(tiny, near_d, d * (root * root * root))

    boosted = rarely(
        small, lambda: value * exp(log_of_normal(open_uniform(words(1)[1])) / abs(shape)), value
    )
    rejected = (root <= 0.0) | (log_test > 3.0 * beyond_cubic * d)
    return (where(rejected, REJECTED, boosted),)


def sample_chisquare(words: Words, df: Lanes, ahead: Shapeless | None = None) -> tuple[Lanes]:
    return (2.0 * sample(words, 0.5 * df, ahead)[0],)
