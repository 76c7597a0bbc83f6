import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numba.core.errors import TypingError
from numpy.testing import assert_array_equal
from scipy import stats

import deviates
from deviates import jit
from deviates._stream.counters import derive
from deviates._stream.families import Family

KEY = deviates.default_rng(1).take_key()
int64s = st.integers(-(2**63), 2**63 - 1)


@njit(fastmath=True, nogil=True)
def values(key, start, count):
    normals, uniforms = np.empty(count), np.empty(count)
    for i in range(count):
        normals[i], uniforms[i] = jit.normal_at(key, start + i), jit.uniform_at(key, start + i)
    return normals, uniforms


def generator_at(key, position):
    rng = deviates.default_rng(0)
    state = rng.bit_generator.state
    state["deviates"].update(key=key[0] % 2**64, salt=key[1], position=position)
    rng.bit_generator.state = state
    return rng


@given(st.integers(0, 2**63 - 100))
def test_values_are_those_of_a_generator_on_the_stream_of_the_key(start):
    normals, uniforms = values(KEY, start, 41)
    assert_array_equal(normals, generator_at(KEY, start).standard_normal(41))
    assert_array_equal(uniforms, generator_at(KEY, start).random(41))
    assert (jit.normal_at(KEY, start), jit.uniform_at(KEY, start)) == (normals[0], uniforms[0])


@given(int64s, int64s)
def test_a_substream_is_the_one_that_python_integers_derive(word, j):
    key, salt = jit.substream((word, 5), j)
    assert (key % 2**64, salt) == derive((word % 2**64, 5), Family.SUBSTREAM, j % 2**64)


def test_streams_laws_and_negative_indices_are_independent():
    keys = [KEY, jit.substream(KEY, 0), jit.substream(KEY, 1), jit.substream(KEY, -1)]
    keys.append(jit.substream(keys[1], 0))
    count = 20_000
    rows = [row for key in keys for start in (0, -count) for row in values(key, start, count)]
    assert stats.kstest(np.concatenate(rows[::2]), "norm").pvalue > 1e-6
    assert stats.kstest(np.concatenate(rows[1::2]), "uniform").pvalue > 1e-6

    def largest_correlation(rows):
        return np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() * np.sqrt(count)

    assert largest_correlation(rows) < 6 < largest_correlation([*rows, rows[0] + 9 * rows[2]])


@pytest.mark.parametrize(
    ("key", "index", "error", "message"),
    [
        (42, 0, TypeError, "key must be the two int64"),
        ((1.0, 2.0), 0, TypeError, "key must be the two int64"),
        ((2**63, 0), 0, ValueError, "key must be the two int64"),
        (KEY, 1.5, TypeError, "i must be an integer"),
        (KEY, 2**63, ValueError, "i must fit"),
    ],
)
def test_bad_arguments(key, index, error, message):
    with pytest.raises(error, match=message):
        jit.normal_at(key, index)
    if error is TypeError:
        with pytest.raises(TypingError, match=message):
            njit(lambda key, i: jit.normal_at(key, i))(key, index)
