"""Samplers on chosen words, to force each branch and reach the ends of each law."""

import functools
import itertools

import mpmath as mp
import numpy as np
import pytest
from numba import njit

from deviates._lanes import compiled
from deviates._math.ziggurat_table import AREA, EDGES
from deviates._samplers import (
    REJECTED,
    box_muller,
    exponential,
    gamma,
    inverse,
    polar,
    student_t,
    truncated_normal,
    uniform,
    ziggurat,
)
from tools.ziggurat import solve

ONES, HALF = 2**64 - 1, 2**63
# Angle words that point along the first axis, forwards and backwards.
AXIS = {64: 2**51, 32: 0}
BACKWARDS = HALF + AXIS[64]


@functools.cache
def kernel(sample):
    @compiled()
    def one(words, parameters, out):
        values = sample(lambda slot: (words[2 * slot], words[2 * slot + 1]), *parameters)
        for i, value in enumerate(values):
            out.store(value.bits().constant(i), value)

    @njit
    def every(words, parameters, out):
        for i in range(len(words)):
            one(words[i], parameters, out[i])

    return every


def run(sample, scripts, *parameters, bits=64):
    """The values for each script: the words of slot 0, then of slot 1, and so on."""
    words = np.array([[*script, *[0] * (8 - len(script))] for script in scripts], f"uint{bits}")
    out = np.zeros((len(words), 2), f"float{bits}")
    kernel(sample)(words, tuple(map(float, parameters)), out)
    return out[:, 0] if parameters else out


def extreme_scripts(bits, length):
    """Every choice of words whose top three bits are anything and whose others are all alike."""
    step = 2 ** (bits - 3)
    words = {top * step + rest for top in range(8) for rest in (0, step - 1)}
    words |= {1, AXIS[bits], 2**20 - 1, 2**20}
    ends = [0, 2**bits - 1]
    return list(itertools.product(words, words, *[ends] * (length - 2)))


@pytest.mark.parametrize("bits", [64, 32])
def test_box_muller_is_finite_and_not_zero_and_reaches_9_49(bits):
    z = abs(run(box_muller.sample, extreme_scripts(bits, 4), bits=bits))
    assert z.min() > 0
    assert 9.48 < z.max() < 9.5


@pytest.mark.parametrize("bits", [64, 32])
@pytest.mark.parametrize("sigmas", [4, 5, 6, 7, 8, 8.5, 9])
def test_box_muller_tail_mass_is_right_to_a_fifth_of_a_percent(bits, sigmas):
    # Cells of the 2^64 radius words: single words at first, then each 0.1% wider than the last.
    edges = sorted({0, *(int(1.001**k) for k in range(44_000))})
    cells = list(itertools.pairwise(edges))
    middles = [(low + high - 1) // 2 for low, high in cells]
    scripts = [(k, AXIS[64]) if bits == 64 else (k >> 32, AXIS[32], k % 2**32) for k in middles]
    radii = run(box_muller.sample, scripts, bits=bits)[:, 0].astype(float)
    share_of_angles = np.arccos(np.minimum(sigmas / radii, 1)) / np.pi
    mass = share_of_angles @ [(high - low) / 2**64 for low, high in cells]
    assert mass / float(mp.ncdf(-sigmas)) == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("bits", [64, 32])
def test_uniforms_stay_below_one_and_exponentials_above_zero(bits):
    scripts = extreme_scripts(bits, 4)
    u = run(uniform.sample, scripts, bits=bits)
    assert (u.min(), u.max()) == (0, np.nextafter(u.dtype.type(1), 0))
    x = run(exponential.sample, scripts, bits=bits)
    assert x.min() > 0
    assert x.max() == pytest.approx(45.05, abs=0.01)
    r = run(exponential.sample_rayleigh, scripts, bits=bits)
    np.testing.assert_allclose(r * r, 2 * x, rtol=1e-6)


def test_polar_rejects_outside_the_disc_and_survives_its_centre():
    z = run(polar.sample, extreme_scripts(64, 2))
    assert np.all((z == REJECTED) | (np.isfinite(z) & (z != 0)))
    centre, corner, rim = run(polar.sample, [(0, 0), (HALF, HALF - 1), (HALF - 1, 0)])
    np.testing.assert_allclose(centre, np.sqrt(125 * np.log(2)))
    assert [*corner, *rim] == [REJECTED] * 4


def test_inversion_is_symmetric_and_reaches_9_15():
    scripts = [(word, word ^ HALF) for word, _ in extreme_scripts(64, 2)]
    z = run(inverse.sample, scripts)
    assert np.array_equal(z[:, 0], -z[:, 1])
    assert abs(z).min() > 0
    assert 9.15 < z.max() < 9.16


def test_ziggurat_tables_have_the_published_constants():
    assert (EDGES[1], AREA) == pytest.approx((4.0388498461095, 1.2263246463531e-3), rel=1e-13)
    edges = np.array(EDGES)
    assert np.mean(edges[1:] / edges[:-1]) == pytest.approx(0.99572, abs=1e-5)
    with mp.workdps(30):
        assert float(solve(256)[1][1]) == pytest.approx(3.65415288536101, rel=1e-14)


def ziggurat_word(layer, x, *, negative=False):
    return int(x / EDGES[layer] * 2**52) << 12 | negative << 10 | layer


@pytest.mark.parametrize("layer", [1, 500, 1023])
def test_ziggurat_wedges_end_exactly_at_the_curve(layer):
    outer, inner = EDGES[layer], EDGES[layer + 1]
    x = (outer + inner) / 2
    bottom, curve, top = (mp.exp(-(mp.mpf(edge) ** 2) / 2) for edge in (outer, x, inner))
    height = float((curve - bottom) / (top - bottom))
    words = ziggurat_word(layer, x), ziggurat_word(layer, x, negative=True)
    below, above = (int(height * 2**64 * factor) for factor in (1 - 1e-7, 1 + 1e-7))
    z = run(ziggurat.sample, [(*words, below, above), (*words, above, below)])
    np.testing.assert_allclose(z, [[x, REJECTED], [REJECTED, -x]], rtol=1e-14)


def test_ziggurat_tail_runs_from_its_base_to_13_9():
    words = ziggurat_word(0, 4.2), ziggurat_word(0, 4.2, negative=True)
    far, near = run(ziggurat.sample, [words, (*words, 0, 0, *[ONES] * 4)])
    np.testing.assert_allclose(far, [13.9, -13.9], atol=0.05)
    np.testing.assert_allclose(near, [EDGES[1], -EDGES[1]], rtol=1e-14)
    z = run(ziggurat.sample, extreme_scripts(64, 8))
    assert np.all((z == REJECTED) | (np.isfinite(z) & (z != 0)))


def test_gamma_takes_each_branch():
    below_zero, unlikely, forced = (0, BACKWARDS), (2**50, AXIS[64], ONES), (2**50, AXIS[64], 0)
    z, d = np.sqrt(28 * np.log(2)), 2.5 - 1 / 3
    expected = [REJECTED, REJECTED, d * (1 + z / np.sqrt(9 * d)) ** 3]
    np.testing.assert_allclose(run(gamma.sample, [below_zero, unlikely, forced], 2.5), expected)
    [boosted], [plain] = (run(gamma.sample, [(*forced, HALF)], shape) for shape in (0.25, 1.25))
    assert boosted == pytest.approx(plain / 16)
    [huge] = run(gamma.sample, [forced], 1e20)
    assert (huge - 1e20) / 1e10 == pytest.approx(z, rel=1e-6)


@pytest.mark.parametrize("shape", [0, 1e-300, 1e-3, 1, 2.5, 1e9, 1e300])
def test_gamma_is_finite_for_all_words(shape):
    x = run(gamma.sample, extreme_scripts(64, 4), shape)
    assert np.all((x == REJECTED) | ((x >= 0) & (x < np.inf)))


@pytest.mark.parametrize("df", [0.1, 1, 5, 1e300, np.inf])
def test_student_t_is_finite_and_not_zero_for_all_words(df):
    x = run(student_t.sample, extreme_scripts(64, 2), df)
    assert np.all(np.isfinite(x) & (x != 0))


def test_truncated_normal_takes_each_branch():
    radius, upward = np.sqrt(28 * np.log(2)), 2**62 + AXIS[64]
    first, second = run(truncated_normal.sample, [(2**50, upward), (2**50, AXIS[64])], 0, 1, -3, 3)
    assert 0 < first == second < 1e-14
    assert run(truncated_normal.sample, [(2**50, 0)], 0, 1, -3, 3) == [REJECTED]
    assert run(truncated_normal.sample, [(2**50, AXIS[64])], 0, 1, -3, 9) == pytest.approx(radius)

    median = np.log(2) / ((8 + np.sqrt(68)) / 2)
    scripts = [(HALF, 0), (HALF, ONES)]
    above = run(truncated_normal.sample, scripts, 0, 1, 8, np.inf)
    below = run(truncated_normal.sample, scripts, 0, 1, -np.inf, -8)
    np.testing.assert_allclose([above, below], [[8 + median, REJECTED], [-8 - median, REJECTED]])


@pytest.mark.parametrize(
    ("low", "high"),
    [(-np.inf, np.inf), (-1, 2), (-0.5, 0.5), (0, np.inf), (1, 1 + 1e-12), (1e6, np.inf)],
)
def test_truncated_normal_stays_inside_for_all_words(low, high):
    x = run(truncated_normal.sample, extreme_scripts(64, 2), 0, 1, low, high)
    assert np.all((x == REJECTED) | ((low <= x) & (x <= high) & np.isfinite(x)))


def test_acceptance_rates():
    scripts = np.random.default_rng(0).integers(2**64, size=(20_000, 4), dtype=np.uint64).tolist()

    def accepted(sample, *parameters):
        return np.mean(run(sample, scripts, *parameters) != REJECTED)

    assert accepted(polar.sample) == pytest.approx(np.pi / 4, abs=0.015)
    assert min(accepted(gamma.sample, shape) for shape in (1e-9, 1, 2, 100)) > 0.945
    lows, widths = [-5, -1, -0.5, -0.11, -0.1, 0, 1, 30], [1e-3, 1, 2, 2.01, 4, np.inf]
    intervals = [(low, low + width) for low in lows for width in widths]
    assert min(accepted(truncated_normal.sample, 0, 1, *bounds) for bounds in intervals) > 0.7
