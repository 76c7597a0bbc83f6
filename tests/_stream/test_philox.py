import numpy as np
import pytest
from numba import njit, types

from deviates._lanes import compiled
from deviates._stream.counters import block, derive
from deviates._stream.families import Family
from deviates._stream.philox import philox
from tests import reference

# Counter, key and answer, from Random123.
KNOWN = [
    ("0 0 0 0", "0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
    ("ffffffff " * 4, "ffffffff " * 2, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
    (
        "243f6a88 85a308d3 13198a2e 03707344",
        "a4093822 299f31d0",
        "d16cfe09 94fdcceb 5001e420 24126ea1",
    ),
]
on_lanes = compiled(types.UniTuple(types.uint64, 2))(philox)


@njit
def compiled_philox(counter, key):
    return on_lanes((counter[0], counter[1], counter[2], counter[3]), key)


@pytest.mark.parametrize("texts", KNOWN)
def test_known_answers(texts):
    counter, key, answer = (tuple(int(word, 16) for word in text.split()) for text in texts)
    whole_key = key[1] << 32 | key[0]
    words = answer[0] << 32 | answer[1], answer[2] << 32 | answer[3]
    assert reference.philox(counter, key) == answer
    assert philox(counter, whole_key) == words
    assert compiled_philox(np.array(counter, np.uint64), np.uint64(whole_key)) == words


def test_the_ten_thousandth_word_is_that_of_the_cpp26_standard():
    assert philox((2499, 0, 0, 0), 20111115)[1] & 0xFFFFFFFF == 1955073260


def test_families_slots_and_attempts_never_share_a_block():
    families = [*Family, *(family + 1 for family in Family if family < Family.JUMP)]
    assert max(families) < 1 << 10
    blocks = [
        block((1, 2), family, index, slot, attempt)
        for family in families
        for index in (0, 1, 1 << 32)
        for slot in (0, 1, 63)
        for attempt in (0, 1, 65535)
    ]
    assert len(set(blocks)) == len(families) * 27


def test_each_way_of_deriving_a_stream_gives_its_own():
    ways = [family for family in Family if family >= Family.JUMP]
    streams = {(1, 2), *(derive((1, 2), way, index) for way in ways for index in range(100))}
    assert len(streams) == 1 + 100 * len(ways)
    assert all(key < 1 << 64 and salt < 1 << 32 for key, salt in streams)
