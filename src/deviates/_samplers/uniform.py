"""Uniform variates, as a law and as the first step of the other laws."""

from deviates._lanes import Lanes, fma, minimum, rarely, where
from deviates._math.floats import FRACTION_BITS
from deviates._samplers import Words

# Below this, the steps between 32-bit words would show in a float32 tail.
COARSE = 1 << 20


def open_uniform(word: Lanes, offset: float = 0.5) -> Lanes:
    """(word + offset) / 2^size, rounded, and kept below 1. Small values keep all their bits."""
    step = 2.0**-word.size
    below_one = 1.0 - 2.0 ** -(FRACTION_BITS[word.size] + 1)
    return minimum(fma(word.to_float(), step, step * offset), below_one)


def deep_uniform(words: Words, which: int) -> Lanes:
    """A uniform in [2^-65, 1) in either precision, from word `which` of slot 0.

    A small 32-bit word is continued by the same word of slot 1.
    """
    word = words(0)[which]
    if word.size == 64:
        return open_uniform(word)
    return rarely(
        word < COARSE,
        lambda: (word.to_float() + open_uniform(words(1)[which])) * 2.0**-32,
        open_uniform(word),
    )


def unit_uniform(word: Lanes) -> Lanes:
    """A multiple of 2^-53 in [0, 1), or of 2^-24 from a 32-bit word, as NumPy gives."""
    spare = word.size - FRACTION_BITS[word.size] - 1
    if word.size == 32:
        return (word >> spare).to_float(signed=True) * 2.0 ** (spare - 32)
    # With the top bit in use the conversion is unsigned, the only kind that AVX2 does in vectors.
    return (word & -(1 << spare)).to_float() * 2.0**-64


def sample(words: Words) -> tuple[Lanes, ...]:
    return tuple(map(unit_uniform, words(0)))


def between(u: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """low + (high - low) u, which is never `high` unless the two bounds are equal."""
    x = low + (high - low) * u
    # Rounding gives each bound half a step of mass, so the upper one's half completes the lower's.
    return where(x >= high, low, x)
