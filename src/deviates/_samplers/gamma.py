"""Gamma variates: Marsaglia and Tsang (2000)."""

import sys

from deviates._lanes import Lanes, fma, minimum, rarely, sqrt, where
from deviates._math.exp import exp
from deviates._math.log import log_of_normal
from deviates._samplers import REJECTED, Shapeless, Words, box_muller
from deviates._samplers.uniform import open_uniform


def _log_uniform(words: Words, which: int) -> Lanes:
    return log_of_normal(open_uniform(words(1)[which]))


def log_uniforms(words: Words) -> Shapeless:
    """The logarithms of the uniform that tests a value, and of the one for a shape below 1."""
    return _log_uniform(words, 0), _log_uniform(words, 1)


def sample(words: Words, shape: Lanes, ahead: Shapeless | None = None) -> tuple[Lanes]:
    """d (1 + w)^3 for a normal w of variance 1 / (9 d), accepted 95% of the time or more.

    A shape below 1 is drawn as shape + 1 and multiplied by u^(1 / shape). A NaN or infinite
    shape is accepted at once. `ahead` is the normal pair and `log_uniforms`, if they are known.
    """
    small = shape < 1.0
    d = where(small, shape + 1.0, shape) - 1 / 3
    normal = ahead[0] if ahead else box_muller.sample(words)[0]
    log_test = ahead[2] if ahead else _log_uniform(words, 0)
    w = normal * (1 / 3 / sqrt(d))

    root = 1.0 + w
    # At huge shapes w is tiny, and 1 + w would lose the digits that matter.
    tiny = abs(w) < 2.0**-13
    near_d = fma(minimum(d, sys.float_info.max), w * fma(w, w + 3.0, 3.0), d)
    value = where(tiny, near_d, d * (root * root * root))

    def boost() -> Lanes:
        return value * exp((ahead[3] if ahead else _log_uniform(words, 1)) / abs(shape))

    boosted, fourth = rarely(small, boost, value), (w * w) * (w * w)

    def tested() -> Lanes:
        # ln(density / envelope) is 3 d times what ln(1 + w) has beyond its cubic term.
        v = root - 1.0
        beyond_cubic = fma(-v, fma(v, fma(v, 1 / 3, -0.5), 1.0), log_of_normal(root))
        beyond_cubic = where(tiny, fourth * fma(w, 0.2, -0.25), beyond_cubic)
        return where((root <= 0.0) | (log_test > 3.0 * beyond_cubic * d), REJECTED, boosted)

    if not ahead:
        return (tested(),)
    # That logarithm is at least -0.75 d w^4 / min(1 + w, 1), so one lane can mostly skip the test.
    return (rarely(log_test * minimum(root, 1.0) > -0.8 * d * fourth, tested, boosted),)


def sample_chisquare(words: Words, df: Lanes, ahead: Shapeless | None = None) -> tuple[Lanes]:
    return (2.0 * sample(words, 0.5 * df, ahead)[0],)
