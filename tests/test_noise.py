import numpy as np
import pytest
from numpy.testing import assert_array_equal

from deviates import default_rng
from deviates._noise import for_paths, for_replicates, for_samples
from deviates.qmc import Sobol

SOURCES = {"generator": lambda: default_rng(1), "sobol": lambda: Sobol(7, 1)}


def read(method, first, rows, width, *column):
    out = np.empty((rows, width))
    method(first, out, *column)
    return out


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("reserve", [for_paths, for_samples])
@pytest.mark.parametrize("kind", ["normals", "uniforms"])
def test_any_block_is_part_of_one_table(source, reserve, kind):
    method = getattr(reserve(SOURCES[source](), 7, 100), kind)
    whole = read(method, 0, 100, 7)
    assert_array_equal(read(method, 33, 40, 7), whole[33:73])
    assert_array_equal(read(method, 91, 9, 3, 2), whole[91:, 2:5])


@pytest.mark.parametrize(("start", "count"), [(0, 70), (3, 2), (3, 40), (14, 5), (6, 15)])
def test_flat_normals_run_across_rows(start, count):
    noise, out = for_samples(Sobol(7, 1), 7, 10), np.empty(count)
    noise.flat_normals(start, out)
    assert_array_equal(out, read(noise.normals, 0, 10, 7).ravel()[start : start + count])


@pytest.mark.parametrize("method", ["box-muller", "ziggurat"])
def test_samples_are_the_generators_own_values(method):
    rng, twin = default_rng(1, method=method), default_rng(1, method=method)
    assert_array_equal(read(for_samples(rng, 3, 5).normals, 0, 5, 3), twin.standard_normal((5, 3)))
    assert_array_equal(read(for_samples(rng, 3, 5).uniforms, 0, 5, 3), twin.random((5, 3)))
    assert rng.position == 30


def test_paths_take_one_position_whatever_the_method():
    rngs = default_rng(1), default_rng(1, method="polar")
    first, second = (read(for_paths(rng, 3, 5).normals, 0, 5, 3) for rng in rngs)
    assert_array_equal(first, second)
    assert rngs[0].position == 1
    assert not np.isin(read(for_paths(rngs[0], 3, 5).normals, 0, 5, 3), first).any()


def test_uniforms_of_the_first_sobol_point_are_above_zero():
    noise = for_samples(Sobol(2, scramble=False), 2, 1)
    assert_array_equal(read(noise.uniforms, 0, 1, 2), 2.0**-53)


def test_replicates_are_different_even_point_sets():
    sobol = Sobol(2, 1)
    sets = np.array([read(noise.uniforms, 0, 64, 2) for noise in for_replicates(sobol, 2, 64, 4)])
    assert len(np.unique(sets)) == sets.size
    assert (np.sort(np.floor(sets * 64), axis=1) == np.arange(64)[:, None]).all()
    assert sobol.position == 64
    with pytest.raises(ValueError, match="needs a scrambled sequence"):
        for_replicates(Sobol(2, scramble=False), 2, 64, 4)


def test_refusals_leave_the_source_unmoved():
    sobol, rng = Sobol(3, 1), default_rng(1)
    with pytest.raises(ValueError, match=r"takes 4 noises.* d=3"):
        for_paths(sobol, 4, 8)
    with pytest.raises(ValueError, match="end of the sequence"):
        for_paths(sobol, 3, 2**53)
    with pytest.raises(ValueError, match=r"2\*\*63"):
        for_paths(rng, 4, 2**61)
    assert sobol.position == rng.position == 0


def test_scipys_sobol_is_refused_with_the_way_out():
    from scipy.stats import qmc

    with pytest.raises(TypeError, match=r"deviates\.qmc\.Sobol"):
        for_paths(qmc.Sobol(1), 1, 4)
