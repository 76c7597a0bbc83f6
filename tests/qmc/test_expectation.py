import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from deviates.qmc import expectation


def lognormal(z):
    return np.exp(z.mean(axis=1))


@pytest.mark.parametrize("method", ["inverse", "box-muller"])
def test_the_error_is_far_below_monte_carlos(method):
    mean, stderr = expectation(lognormal, 5, 2**13, seed=1, method=method)
    assert abs(mean - np.exp(0.1)) < 5 * stderr
    assert stderr < np.sqrt(np.exp(0.4) - np.exp(0.2)) / np.sqrt(16 * 2**13) / 20


def test_the_standard_error_is_the_size_of_the_error():
    results = np.array([expectation(lambda z: z.sum(1) > 0, 8, 64, seed=s) for s in range(500)])
    t = (results[:, 0] - 0.5) / results[:, 1]
    assert stats.kstest(t, stats.t(15).cdf).pvalue > 1e-6
    assert stats.kstest(2 * t, stats.t(15).cdf).pvalue < 1e-6


def test_several_values_at_once():
    result = expectation(lambda z: z[:, :, None] * z[:, None], 2, 2**12, seed=1)
    assert_allclose(result.mean, np.eye(2), atol=1e-3)
    assert result.stderr.shape == (2, 2)
    wave = expectation(lambda z: np.exp(1j * z[:, 0]), 1, 2**12, seed=1)
    assert wave.mean == pytest.approx(np.exp(-0.5), abs=1e-3)


def test_every_point_is_used_once_in_blocks_of_bounded_size():
    blocks = []
    result = expectation(lambda z: blocks.append(z) or z[:, 0], 256, 3001, seed=1, replicates=2)
    seen = np.concatenate(blocks)[:, 0]
    assert len(seen) == len(np.unique(seen)) == 6002
    assert max(block.nbytes for block in blocks) < 1e6
    assert result.mean == pytest.approx(seen.mean())
    assert result.stderr == pytest.approx(abs(seen[:3001].mean() - seen[3001:].mean()) / 2)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"f": lambda z: z[0] * z[1]}, ValueError, "one value for each row"),
        ({"f": np.sum}, ValueError, "one value for each row"),
        ({"f": lambda z: np.where(z[:, 0] > 0, np.nan, 0)}, ValueError, "returned nan at"),
        ({"f": lambda z: None}, TypeError, "NoneType"),
        ({"f": 3}, TypeError, "function"),
        ({"n": 0}, ValueError, "n must be at least 1"),
        ({"n": 2.5}, TypeError, "n must be a whole number"),
        ({"replicates": 1}, ValueError, "replicates must be at least 2"),
        ({"method": "polar"}, ValueError, "varying count"),
    ],
)
def test_bad_input_is_explained(change, error, message):
    with pytest.raises(error, match=message):
        expectation(**{"f": lognormal, "d": 16, "n": 16, "seed": 1} | change)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_error_bar_is_the_same_in_any_units(scale):
    plain = expectation(lambda z: z[:, 0] ** 2, 1, 64, seed=1)
    scaled = expectation(lambda z: scale * z[:, 0] ** 2, 1, 64, seed=1)
    assert scaled.stderr / scale == pytest.approx(plain.stderr, rel=1e-12)


def test_masked_values_are_not_averaged():
    with pytest.raises(ValueError, match="masked"):
        expectation(lambda z: np.ma.log(z[:, 0]), 1, 64, seed=1)
