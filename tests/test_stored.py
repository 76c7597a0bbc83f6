"""What users pickled with any release opens whole."""

import lzma
import pickle

import pytest
from numpy.testing import assert_allclose

from tests import stored

RELEASES = {
    path.name.removesuffix(".pickle.xz"): pickle.loads(lzma.decompress(path.read_bytes()))
    for path in stored.FIXTURES.glob("*.pickle.xz")
}


@pytest.mark.parametrize(
    ("release", "name"), [(release, name) for release in RELEASES for name in RELEASES[release]]
)
def test_a_stored_object_gives_what_it_gave(release, name):
    data, expected = RELEASES[release][name]
    assert_allclose(stored.numbers(name, pickle.loads(data)), expected, rtol=1e-12, atol=1e-14)


def test_every_case_has_been_stored():
    assert {name for entries in RELEASES.values() for name in entries} == set(stored.CASES)
