import json
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core.codegen import get_host_cpu_features

from tests import golden


@pytest.mark.parametrize("name", golden.CASES)
def test_this_machine_gives_the_stored_values(name):
    assert golden.computed(name) == golden.stored()[name]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86-64 CPU")
@pytest.mark.parametrize("cpu", ["haswell", "x86-64"])
def test_other_instruction_sets_give_the_stored_values(cpu):
    if cpu == "haswell" and "+avx2" not in get_host_cpu_features():
        pytest.skip("needs AVX2")
    # With no empty list of features, Numba would keep this CPU's own.
    environment = {**os.environ, "NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "tests.golden"]
    output = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[1])
    assert json.loads(output) == golden.stored()
