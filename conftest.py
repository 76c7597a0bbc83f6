import pytest
from hypothesis import settings

import deviates

# Seeded, and with no deadline, since the first example of a property often compiles.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _examples_know_the_package(doctest_namespace):
    doctest_namespace["deviates"] = deviates
