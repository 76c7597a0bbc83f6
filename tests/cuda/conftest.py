from contextlib import nullcontext

import pytest

from deviates.cuda import _device
from tests.cuda.emulator import Emulator


@pytest.fixture
def emulator(monkeypatch):
    """The whole of a draw runs, save that its threads take turns on the CPU."""
    emulator = Emulator()
    monkeypatch.setattr(_device, "_cuda", lambda: emulator)
    monkeypatch.setattr(_device, "_kernel", emulator.kernel)
    monkeypatch.setattr(_device, "_gpu_holding", nullcontext)
    return emulator


@pytest.fixture
def gpu():
    """`numba.cuda`, where there is a GPU."""
    try:
        _device.require_gpu()
    except (ImportError, RuntimeError) as error:
        pytest.skip(f"needs a GPU: {error}")
    return _device._cuda()


@pytest.fixture(params=["emulator", "gpu"])
def cuda(request):
    return request.getfixturevalue(request.param)
