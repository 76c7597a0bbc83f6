"""The order of work on CUDA streams."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import deviates
import deviates.cuda
from tests.cuda.emulator import DeviceArray


class Foreign(DeviceArray):
    """An array that is not Numba's."""

    device = "cuda:0"


@pytest.mark.parametrize(
    ("kind", "stream", "log"),
    [
        (Foreign, 1, [("launch", 1)]),
        (Foreign, 2, [("launch", 2)]),
        (Foreign, 0xABC0, [("launch", 0xABC0)]),
        (Foreign, None, [("launch", 0), ("wait", 0)]),
        (DeviceArray, None, [("launch", 0)]),
    ],
)
def test_work_goes_on_the_stream_that_out_names_or_is_waited_for(emulator, kind, stream, log):
    deviates.cuda.standard_normal(1, out=kind(np.empty(4), stream=stream))
    assert emulator.log == log


@pytest.mark.parametrize("handle", [0, 0xABC0])
def test_a_tensor_uses_torchs_current_stream_and_tells_autograd(emulator, monkeypatch, handle):
    changed = []
    torch = SimpleNamespace(
        Tensor=Foreign,
        cuda=SimpleNamespace(current_stream={"cuda:0": SimpleNamespace(cuda_stream=handle)}.get),
        autograd=SimpleNamespace(graph=SimpleNamespace(increment_version=changed.append)),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    out = deviates.cuda.standard_normal(1, out=Foreign(np.empty(4)))
    assert (emulator.log, changed) == ([("launch", handle)], [out])


def test_uploaded_parameters_arrive_before_the_launch_and_outlive_it(emulator):
    deviates.cuda.normal(1, 1 + 2j, out=Foreign(np.empty(4, complex), stream=8))
    assert emulator.log == [("wait", 0), ("launch", 8), ("wait", 8)]


def test_cupy_sees_the_values_on_a_stream_of_its_own(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        doubled = (2 * deviates.cuda.random(1, out=cupy.zeros(1 << 24))).get()
    np.testing.assert_array_equal(doubled, 2 * deviates.default_rng(1).random(1 << 24))


def test_torch_sees_the_values_on_a_stream_of_its_own(gpu):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA build of torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        doubled = (2 * deviates.cuda.random(1, out=torch.zeros(1 << 24, device="cuda"))).cpu()
    np.testing.assert_array_equal(doubled, 2 * deviates.default_rng(1).random(1 << 24, "float32"))
