"""Box and Muller (1958): a Rayleigh radius and a uniform angle give two independent normals."""

from deviates._lanes import Lanes, sqrt, where
from deviates._math.floats import encoding, flip_sign
from deviates._math.log import log_of_normal
from deviates._math.sincos import sincos_quarters
from deviates._samplers import Words
from deviates._samplers.uniform import deep_uniform


def radius(u: Lanes) -> Lanes:
    """sqrt(-2 ln u): above 0, and at most 9.49 for u >= 2^-65."""
    return sqrt(log_of_normal(u, -2.0))


def random_direction(length: Lanes, word: Lanes) -> tuple[Lanes, Lanes]:
    """A point at distance `length` from the origin, at a uniform angle, and never on an axis.

    The low bits give an angle within 45 degrees of the first axis, as an odd number of half
    steps. The top bit adds a half turn, and the next one mirrors the point in the diagonal.
    """
    if word.size == 64:
        quarters = ((word & ((1 << 52) - 1)) | (encoding(1.0, 64) | 1)).from_bits() - 1.5
    else:
        quarters = ((word << 2) | 2).to_float(signed=True) * 2.0**-32
    sine, cosine = sincos_quarters(quarters)
    length = flip_sign(length, word)
    along, across = length * cosine, length * sine
    direct = (word & (1 << (word.size - 2))).equals(0)
    return where(direct, along, across), where(direct, across, along)


def sample(words: Words) -> tuple[Lanes, Lanes]:
    """Two independent standard normals, finite and not zero for all words."""
    return random_direction(radius(deep_uniform(words, 0)), words(0)[1])
