"""What NVVM makes of the kernels for an H100. None of this needs a GPU or a driver."""

import re
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest
from numba import types

import deviates
from deviates import jit
from deviates._fill.laws import METHODS, NORMAL, RANDOM
from deviates._lanes import nvvm
from deviates.cuda import _device
from deviates.cuda._body import Variant, thread_body
from tests.cuda.interpreter import Kernel

pytest.importorskip("numba_cuda")

SM_90 = (9, 0)
REAL_CUDA, REAL_KERNEL = _device._cuda, _device._kernel.__wrapped__
# With no rounding named, an add may fuse, but only with a multiply that names none.
EXACT = re.compile(
    r"((mul|fma|div|sqrt|rcp)\.rn|add|sub|neg|abs|mov|selp|(min|max)\.NaN|setp\.[a-z]+"
    r"|(ld|st)[.a-z24]*|cvt(\.rn)?\.f\d\d)\.[fsu]\d\d"
)


@pytest.fixture
def cuda(monkeypatch):
    from numba import cuda

    # Numba asks the current GPU for its architecture, and loads a kernel once it is compiled.
    h100 = SimpleNamespace(compute_capability=SM_90)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    monkeypatch.setattr("numba.cuda.codegen.CUDACodeLibrary._ensure_cc", lambda *_, **__: SM_90)
    monkeypatch.setattr("numba.cuda.dispatcher._Kernel.bind", lambda _: None)
    return cuda


@cache
def ptx_of(variant):
    """Compiled by the call that a draw makes."""
    with patch.object(_device, "_cuda", REAL_CUDA):
        [kernel] = REAL_KERNEL(variant, SM_90).overloads.values()
    return kernel.inspect_asm(SM_90)


def instructions(ptx):
    assert ".target sm_90" in ptx
    return set(re.findall(r"^\s*(?:@!?%p\d+\s+)?([a-z][\w.]*)\s", ptx, re.MULTILINE))


def inexact(found):
    """Floating-point instructions that approximate, flush to zero or may fuse, and any call."""
    floating = {name for name in found if re.search(r"\.f(32|64)|^call", name)}
    return {name for name in floating if not EXACT.fullmatch(name)}


def dense(law, itemsize):
    return Variant(law, itemsize, 1, (False,) * len(law.names), dense=True)


@pytest.mark.parametrize(
    ("method", "itemsize"), [*((method, 8) for method in METHODS), ("box-muller", 4)]
)
def test_normals_use_ieee_division_and_root_and_leave_nothing_to_fuse(cuda, method, itemsize):
    found = instructions(ptx_of(dense(NORMAL[method], itemsize)))
    assert {f"{name}.rn.f{8 * itemsize}" for name in ("div", "sqrt", "mul", "fma")} <= found
    assert not inexact(found)


@pytest.mark.parametrize(
    ("itemsize", "store"), [(8, r"st.*\.v2\.[fbu]64"), (4, r"st.*\.v4\.[fbu]32")]
)
def test_a_block_is_one_store(cuda, itemsize, store):
    found = instructions(ptx_of(dense(RANDOM, itemsize)))
    assert any(re.fullmatch(store, name) for name in found)
    assert not inexact(found)


def test_strides_array_parameters_and_float16(cuda):
    variant = Variant(NORMAL["box-muller"], 2, 3, (True, False), dense=False)
    assert not inexact(instructions(ptx_of(variant)))


def test_the_check_catches_plain_multiplies(cuda, monkeypatch):
    monkeypatch.delitem(nvvm._NAMES, "fmul")
    monkeypatch.setattr("deviates.cuda._device.thread_body", thread_body.__wrapped__)
    assert "mul.f32" in inexact(instructions(ptx_of.__wrapped__(dense(NORMAL["box-muller"], 4))))


def flat(arguments):
    return [x for item in arguments for x in (flat(item) if isinstance(item, tuple) else [item])]


@pytest.fixture
def interpreted(cuda, emulator, monkeypatch):
    """Draws run NVVM's own PTX, which holds instructions that the CPU's code has not."""

    def launcher(variant, *_):
        kernel = Kernel(ptx_of(variant))
        # Three groups of four, so that each thread takes several blocks.
        return lambda *arguments: kernel.run(3, 4, flat(arguments))

    monkeypatch.setattr(_device, "launcher", launcher)


@pytest.mark.parametrize(
    ("method", "dtype"), [*((method, "f8") for method in METHODS), ("box-muller", "f4")]
)
def test_the_ptx_gives_the_cpus_bits_in_the_middle_and_far_out(interpreted, method, dtype):
    rng = deviates.default_rng(5, method=method)
    expected = rng.normal(0.1, 3, 100_000, dtype=dtype)
    for start, count in [(1, 101), (expected.argmin(), 4), (expected.argmax(), 4)]:
        rng.position = start
        found = deviates.cuda.normal(rng, 0.1, 3, count, dtype=dtype).copy_to_host()
        np.testing.assert_array_equal(found, expected[start : start + count])


def test_the_ptx_follows_strides_and_array_parameters_and_rounds_to_float16(interpreted, emulator):
    out, loc = emulator.device_array((3, 4, 5), "f2")[:, 1:, ::-2], np.arange(3.0)[:, None]
    deviates.cuda.normal(5, loc, 2, out=out)
    expected = deviates.default_rng(5).normal(loc, 2, (3, 3, 3), dtype="f2")
    np.testing.assert_array_equal(out.host, expected)


def users_kernel(cuda):
    def kernel(key, out):
        i = cuda.grid(1)
        out[i] = jit.normal_at(jit.substream(key, i), 3) + jit.uniform_at(key, i)

    return kernel


@pytest.mark.parametrize("fastmath", [False, True])
def test_keys_compile_exactly_in_a_users_kernel(cuda, fastmath):
    signature = types.UniTuple(types.int64, 2), types.float64[::1]
    ptx, _ = cuda.compile_ptx(users_kernel(cuda), signature, cc=SM_90, fastmath=fastmath)
    found = instructions(ptx)
    assert {"div.rn.f64", "sqrt.rn.f64"} <= found
    assert not inexact(found)


def test_keys_give_the_cpus_values_in_a_users_kernel(gpu):
    key, out = deviates.default_rng(1).take_key(), gpu.device_array(4096)
    gpu.jit(users_kernel(gpu))[128, 32](key, out)
    expected = [
        jit.normal_at(jit.substream(key, i), 3) + jit.uniform_at(key, i) for i in range(4096)
    ]
    np.testing.assert_array_equal(out.copy_to_host(), expected)
