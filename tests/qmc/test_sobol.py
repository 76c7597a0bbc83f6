import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from deviates import default_rng
from deviates.processes import brownian
from deviates.qmc import Sobol


@pytest.mark.parametrize(("d", "n"), [(1, 2**16), (5, 2**14), (252, 512), (21_201, 16)])
def test_unscrambled_points_are_scipys(d, n):
    expected = stats.qmc.Sobol(d, scramble=False).random(n)
    assert_array_equal(Sobol(d, scramble=False).random(n), expected)


def test_every_direction_number_is_scipys():
    # SciPy can only walk to a far point. Point 2^(k + 1) - 1 is its direction number k.
    directions = stats.qmc.Sobol(21_201, scramble=False, bits=52)._sv / 2.0**52
    sobol = Sobol(21_201, scramble=False)
    for k in reversed(range(52)):
        sobol.position = 2 ** (k + 1) - 1
        assert_array_equal(sobol.random(1)[0], directions[:, k])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.sampled_from([0, 5, 2**32 - 9, 2**52 - 99]), st.integers(0, 99))
def test_a_point_depends_on_its_position_alone(d, start, cut):
    sobol, other = Sobol(d, 1), Sobol(d, 1)
    sobol.position = other.position = start
    whole = sobol.standard_normal(99)
    assert_array_equal(other.standard_normal(cut), whole[:cut])
    assert_array_equal(pickle.loads(pickle.dumps(other)).standard_normal(99 - cut), whole[cut:])
    sobol.position = start + cut
    assert_array_equal(sobol.standard_normal(99 - cut), whole[cut:])


def test_threads_and_further_dimensions_change_nothing():
    one = Sobol(9, default_rng(1, threads=1)).standard_normal(20_000)
    assert_array_equal(Sobol(30, default_rng(1, threads=3)).standard_normal(20_000)[:, :9], one)


@pytest.mark.parametrize("start", [0, 2**40])
def test_scrambling_keeps_one_point_in_every_elementary_box(start):
    sobol = Sobol(50, 3)
    sobol.position = start
    u = sobol.random(1024)
    assert (np.sort(np.floor(u * 1024), axis=0) == np.arange(1024)[:, None]).all()
    for bits in range(11):
        boxes = np.floor(u[:, :2] * [2**bits, 2 ** (10 - bits)])
        assert len(np.unique(boxes, axis=0)) == 1024


def test_all_52_bits_of_both_the_shift_and_the_matrix_are_random():
    words = (Sobol(21_201, 1).random(2) * 2.0**52).astype(np.int64)
    shift, column = words[0], words[0] ^ words[1]
    for word, bits in ((shift, 52), (column, 51)):
        shares = (word[:, None] >> np.arange(bits) & 1).mean(axis=0)
        assert_allclose(shares, 0.5, atol=0.02)
    assert (column >> 51 == 1).all()


def test_normals_are_quantiles_of_the_middles_of_the_cells():
    expected = special.ndtri(Sobol(7, 1).random(10_000) + 2.0**-53)
    assert_allclose(Sobol(7, 1).standard_normal(10_000), expected, rtol=3e-15)


@pytest.mark.parametrize("d", [1, 4, 5])
def test_box_muller_pairs_the_coordinates(d):
    u, z = Sobol(d, 1).random(999) + 2.0**-53, Sobol(d, 1).standard_normal(999, method="box-muller")
    pairs = np.sqrt(-2 * np.log(u[:, :-1:2])) * np.exp(2j * np.pi * u[:, 1::2])
    assert_allclose(z[:, :-1:2] + 1j * z[:, 1::2], pairs, atol=1e-14)
    assert_allclose(z[:, d - d % 2 :], special.ndtri(u[:, d - d % 2 :]), rtol=3e-15)


@pytest.mark.parametrize("method", ["inverse", "box-muller"])
def test_the_first_point_is_kept_and_finite(method):
    z = Sobol(3, scramble=False).standard_normal(4, method=method)
    assert np.isfinite(z).all()
    assert z[0, 2] == pytest.approx(-8.209536151601387)


def test_the_last_cell_mirrors_the_first():
    sobol = Sobol(1, scramble=False)
    sobol.position = int("10" * 26, 2)  # Its Gray code is all ones.
    assert sobol.standard_normal(1)[0, 0] == pytest.approx(8.209536151601387)


def test_split_gives_disjoint_dimensions_from_the_same_position():
    sobol = Sobol(6, 1)
    sobol.position = 8
    first, rest = sobol.split(1, 5)
    blocks = [part.random(64) for part in (first, *rest.split(2, 3))]
    assert_array_equal(np.hstack(blocks), Sobol(6, 1).random(72)[8:])


def test_split_inputs_are_uncorrelated_where_blocks_and_scramblings_are_not():
    def correlation(a, b):
        return abs(np.corrcoef(a.random(4096)[:, 0], b.random(4096)[:, 0])[0, 1])

    sobol = Sobol(1, 1)
    assert correlation(sobol, sobol) > 0.4
    assert correlation(Sobol(1, 1), Sobol(1, 2)) > 0.4
    assert correlation(*Sobol(2, 1).split(1, 1)) < 0.001


@pytest.mark.parametrize(
    "use", [lambda s: s.random(4), lambda s: s.split(1, 1), lambda s: brownian([1, 2], 4, rng=s)]
)
def test_a_used_sequence_is_refused_until_its_position_is_set(use):
    sobol = Sobol(2, 1)
    use(sobol)
    with pytest.raises(ValueError, match=r"has been used.*split"):
        brownian([1, 2], 4, rng=sobol)
    with pytest.raises(ValueError, match="has been used"):
        sobol.split(1, 1)
    sobol.position = 4
    assert_array_equal(brownian([1, 2], 4, rng=sobol), brownian([1, 2], 8, rng=Sobol(2, 1))[4:])


def test_the_sequence_ends_at_2_to_the_52():
    sobol = Sobol(2, 1)
    sobol.position = 2**52 - 1
    with pytest.raises(ValueError, match="end of the sequence"):
        sobol.random(2)
    assert sobol.random(1).shape == (1, 2)
    assert sobol.random(0).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Sobol(0), ValueError, "d must be at least 1"),
        (lambda: Sobol(21_202), ValueError, "d must be from 1 to 21201"),
        (lambda: Sobol(2.5), TypeError, "d must be a whole number"),
        (lambda: Sobol(2).random(-1), ValueError, "n must be at least 0"),
        (lambda: Sobol(2).random((4, 2)), TypeError, "n must be a whole number"),
        (
            lambda: Sobol(2).standard_normal(4, method="polar"),
            ValueError,
            "varying count of uniforms",
        ),
        (
            lambda: Sobol(2).standard_normal(4, method="ziggurat"),
            ValueError,
            "varying count of uniforms",
        ),
        (lambda: Sobol(2).standard_normal(4, method="ppf"), ValueError, "method must be"),
        (lambda: Sobol(2).split(2, 1), ValueError, "at most d=2"),
        (lambda: Sobol(2).split(), ValueError, "one or more"),
        (lambda: Sobol(2).split(0, 2), ValueError, "each width"),
        (lambda: setattr(Sobol(2), "position", -1), ValueError, "position"),
        (lambda: setattr(Sobol(2), "position", 2**52 + 1), ValueError, r"2\*\*52"),
    ],
)
def test_bad_input_is_explained(call, error, message):
    with pytest.raises(error, match=message):
        call()
