"""How a stream's name and a place in it become a Philox key and counter.

A stream is named by 96 bits: a 64-bit key and a 32-bit salt. The counter is

    word 0, 1: the 64-bit index, low half first
    word 2:    family (bits 0-9), slot (10-15) and attempt (16-31)
    word 3:    the salt

Everything here runs on Python integers and on lanes.
"""

from typing import TypeAlias

from deviates._stream.philox import Word, philox

Stream: TypeAlias = tuple[int, int]

POSITIONS = 1 << 63
ATTEMPTS = 1 << 16


def block(
    stream: tuple[Word, Word],
    family: int,
    index: Word,
    slot: int = 0,
    attempt: Word | int = 0,
    *,
    index_high: Word | None = None,
) -> tuple[Word, Word]:
    """The two random 64-bit words at one counter.

    Lanes that share the high half of their index may pass it as `index_high`, so that the part
    of the first rounds that depends on it alone is done once.
    """
    key, salt = stream
    tag = (salt & 0) | (attempt << 16) | (slot << 10) | int(family)
    return philox((index, index >> 32 if index_high is None else index_high, tag, salt), key)


def derive(stream: tuple[Word, Word], family: int, index: Word, slot: int = 0) -> tuple[Word, Word]:
    """The name of another stream: the first 96 bits of a block."""
    first, second = block(stream, family, index, slot)
    return first, second >> 32
