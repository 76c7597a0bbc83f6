"""Student's t by Bailey's (1994) polar formula, which needs no rejection."""

from deviates._lanes import Lanes, minimum, sqrt
from deviates._math.exp import expm1
from deviates._math.log import log_of_normal
from deviates._samplers import Shapeless, Words
from deviates._samplers.box_muller import random_direction
from deviates._samplers.uniform import open_uniform


def shapeless(words: Words) -> Shapeless:
    """-ln u, and the cosine of a uniform angle."""
    radius_word, angle_word = words(0)
    exponential = log_of_normal(open_uniform(radius_word), -1.0)
    return exponential, random_direction(
        exponential.constant(1).repeated(exponential.width), angle_word
    )[0]


def sample(words: Words, df: Lanes, ahead: Shapeless | None = None) -> tuple[Lanes]:
    """sqrt(df (u^(-2/df) - 1)) cos(angle). The sine would not be independent, so it is unused."""
    exponential, cosine = ahead or shapeless(words)
    df = minimum(df, 1e30)  # Normal to the last bit, from here to infinity.
    # With h = u^(-1/df) - 1 the radius overflows when it should, and not when its square does.
    h = expm1(exponential / df)
    return (sqrt(df * h) * sqrt(h + 2.0) * cosine,)
