import sys

import numpy as np
import pytest

import deviates
import deviates.cuda
from deviates.cuda import _device
from tests.cuda.emulator import DeviceArray

REAL_KERNEL = _device._kernel


def assert_refused(error, message, **arguments):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        deviates.cuda.normal(rng, **arguments)
    assert rng.position == 0


def test_with_no_driver_the_error_says_so():
    pytest.importorskip("numba_cuda")
    if _device._cuda().is_available():
        pytest.skip("needs a machine with no GPU")
    assert_refused(RuntimeError, "no usable NVIDIA GPU or driver", size=5)


def test_with_no_compiler_the_error_says_how_to_get_one(emulator):
    emulator.is_available, emulator.cuda_error = lambda: False, lambda: None
    assert_refused(RuntimeError, r"NVVM.*numba-cuda\[cu13\]", size=5)


def test_numbas_simulator_is_refused(emulator):
    emulator.config.ENABLE_CUDASIM = True
    assert_refused(RuntimeError, "NUMBA_ENABLE_CUDASIM", size=5)


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    monkeypatch.setattr(_device, "_cuda", _device._cuda.__wrapped__)
    assert_refused(ImportError, r'pip install "\.\[cuda\]"', size=5)


@pytest.mark.parametrize("out", [np.empty(3), [0.0]])
def test_a_host_array_is_refused_with_or_without_a_gpu(out):
    assert_refused(TypeError, "out must be an array in GPU memory", out=out)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"out": DeviceArray(np.empty(3, int))}, TypeError, "Unsupported dtype int"),
        ({"out": DeviceArray(np.empty(3)), "dtype": "f4"}, TypeError, "conflicts with out"),
        ({"out": DeviceArray(np.empty(3)), "size": 4}, ValueError, "size must match"),
        ({"out": DeviceArray(np.frombuffer(bytes(8)))}, ValueError, "read-only"),
        ({"out": DeviceArray(np.empty(3), mask=object())}, ValueError, "masked"),
        ({"out": DeviceArray(np.empty(3), strides=(0,))}, ValueError, "repeats its elements"),
        ({"out": DeviceArray(np.empty(17, "u1")[1:].view(float))}, ValueError, "not aligned"),
        ({"loc": DeviceArray(np.zeros(3))}, TypeError, "loc must be a number or a host array"),
        ({"scale": -1, "size": 3}, ValueError, "scale=-1"),
        ({"size": -1}, ValueError, "negative"),
    ],
)
def test_bad_arguments(emulator, arguments, error, message):
    assert_refused(error, message, **arguments)
    assert not emulator.log


def test_bfloat16_is_refused_by_its_name(emulator):
    out = DeviceArray(np.empty(3, "V2"))
    out.dtype = "torch.bfloat16"
    assert_refused(TypeError, "Unsupported dtype torch.bfloat16; draw float32", out=out)


def test_a_failure_to_compile_leaves_the_position(emulator, monkeypatch):
    def broken(*_):
        raise RuntimeError("no such architecture")

    monkeypatch.setattr(_device, "_kernel", broken)
    assert_refused(RuntimeError, "no such architecture", size=5)


def test_a_numpy_too_new_for_numba_cuda_is_named(emulator, monkeypatch):
    monkeypatch.setattr(_device, "_kernel", REAL_KERNEL)
    emulator.jit = lambda *_, **__: np.removed_function
    assert_refused(ImportError, r'numpy\.removed_function.*"numpy<2\.5"', size=5)


def test_the_end_of_the_stream_launches_nothing(emulator):
    rng = deviates.default_rng(1)
    rng.position = 2**63 - 3
    with pytest.raises(ValueError, match="end of the stream"):
        deviates.cuda.standard_normal(rng, 5)
    assert (rng.position, emulator.log) == (2**63 - 3, [])
