"""The order of work on CUDA streams."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

import deviates
import deviates.cuda
from tests.cuda.emulator import DeviceArray


class Tensor(DeviceArray):
    device = "cuda:0"
    is_conj = is_neg = staticmethod(lambda: False)


@pytest.fixture
def torch(monkeypatch):
    stream, changed = SimpleNamespace(cuda_stream=0), []
    torch = SimpleNamespace(
        Tensor=Tensor,
        cuda=SimpleNamespace(current_stream={"cuda:0": stream}.get),
        autograd=SimpleNamespace(graph=SimpleNamespace(increment_version=changed.append)),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    return stream, changed


@pytest.mark.parametrize("stream", [1, 2, 0xABC0])
def test_work_goes_on_the_stream_that_out_names(emulator, stream):
    deviates.cuda.standard_normal(1, out=DeviceArray(np.empty(4), stream=stream))
    assert emulator.log == [("launch", stream)]


# The interface forbids 0, but Numba gives it for an array on its `default_stream()`.
@pytest.mark.parametrize("out", [None, *(DeviceArray(np.empty(4), stream=s) for s in (None, 0))])
def test_an_array_that_names_no_stream_is_ready_on_return(emulator, out):
    deviates.cuda.standard_normal(1, 4, out=out)
    assert emulator.log == [("launch", 0), ("wait", 0)]


@pytest.mark.parametrize("handle", [0, 0xABC0])
def test_a_tensor_uses_torchs_current_stream_and_tells_autograd(emulator, torch, handle):
    stream, changed = torch
    stream.cuda_stream = handle
    out = deviates.cuda.standard_normal(1, out=Tensor(np.empty(4)))
    assert (emulator.log, changed) == ([("launch", handle)], [out])


@pytest.mark.parametrize("flag", ["is_conj", "is_neg"])
def test_a_tensor_that_flips_signs_when_read_is_refused(emulator, torch, flag):
    rng, out = deviates.default_rng(1), Tensor(np.empty(4, complex))
    setattr(out, flag, lambda: True)
    with pytest.raises(ValueError, match="conjugate or negated view"):
        deviates.cuda.standard_normal(rng, out=out)
    assert (rng.position, emulator.log) == (0, [])


def test_uploaded_parameters_arrive_before_the_launch_and_outlive_it(emulator):
    deviates.cuda.normal(1, 1 + 2j, out=DeviceArray(np.empty(4, complex), stream=8))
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
