"""Philox4x32-10: Salmon, Moraes, Dror and Shaw (2011)."""

from typing import TypeVar

from deviates._lanes import Lanes

Word = TypeVar("Word", int, Lanes)
LOW = 0xFFFFFFFF


def philox(counter: tuple[Word, Word, Word, Word], key: Word) -> tuple[Word, Word]:
    """Two random 64-bit words, high half first, for four 32-bit counter words and a 64-bit key.

    Runs on Python integers and on 64-bit lanes. Only the low half of a counter word is read.
    """
    c0, c1, c2, c3 = counter
    k0, k1 = key, key >> 32
    for _ in range(10):
        # Upper halves carry junk; masking only at the multiply makes it one instruction.
        p0, p1 = (c0 & LOW) * 0xD2511F53, (c2 & LOW) * 0xCD9E8D57
        mix0, mix1 = c1 ^ k0, c3 ^ k1
        c0, c1, c2, c3 = (p1 >> 32) ^ mix0, p1, (p0 >> 32) ^ mix1, p0
        k0, k1 = k0 + 0x9E3779B9, k1 + 0xBB67AE85
    # (c0, c1) and (c2, c3), taken from the last products, where the halves already lie in place.
    return p1 ^ ((mix0 & LOW) << 32), p0 ^ ((mix1 & LOW) << 32)
