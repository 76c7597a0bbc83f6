import subprocess
import sys

import pytest

import deviates
from deviates import _extras


def test_importing_and_drawing_load_no_extra_and_no_scipy_stats():
    script = "import sys, deviates.cli; deviates.default_rng(0).normal(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "deviates.random" in loaded
    assert not loaded & {"scipy.stats", "matplotlib", "sympy", "dask", "arviz_stats", "numba.cuda"}


def test_a_missing_extra_says_how_to_install_it():
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[plot\]"'):
        _extras.require("no_such_module", extra="plot")


def test_an_unknown_name_is_an_attribute_error():
    assert "sde" in dir(deviates)
    with pytest.raises(AttributeError, match="sdee"):
        _ = deviates.sdee
