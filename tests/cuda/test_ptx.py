"""What NVVM makes of the kernels for an H100. None of this needs a GPU or a driver."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from numba import types

import deviates
from deviates import jit
from deviates._fill.laws import METHODS, NORMAL, RANDOM
from deviates._lanes import nvvm
from deviates.cuda._body import Variant, thread_body
from deviates.cuda._device import kernel_function

pytest.importorskip("numba_cuda")

SM_90 = (9, 0)
# With no rounding named, an add may fuse, but only with a multiply that names none.
EXACT = re.compile(
    r"((mul|fma|div|sqrt|rcp)\.rn|add|sub|neg|abs|mov|selp|(min|max)\.NaN|setp\.[a-z]+"
    r"|(ld|st)[.a-z24]*|cvt(\.rn)?\.f\d\d)\.[fsu]\d\d"
)


@pytest.fixture
def cuda(monkeypatch):
    from numba import cuda

    # Numba asks the current GPU for its architecture whenever it compiles a device function.
    h100 = SimpleNamespace(compute_capability=SM_90)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)
    return cuda


def instructions(cuda, function, signature, **options):
    ptx, _ = cuda.compile_ptx(function, signature, cc=SM_90, **options)
    assert ".target sm_90" in ptx
    return set(re.findall(r"^\s*(?:@!?%p\d+\s+)?([a-z][\w.]*)\s", ptx, re.MULTILINE))


def of_kernel(cuda, variant):
    return instructions(cuda, kernel_function(variant), variant.signature)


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
    found = of_kernel(cuda, dense(NORMAL[method], itemsize))
    assert {f"{name}.rn.f{8 * itemsize}" for name in ("div", "sqrt", "mul", "fma")} <= found
    assert not inexact(found)


@pytest.mark.parametrize(
    ("itemsize", "store"), [(8, r"st.*\.v2\.[fbu]64"), (4, r"st.*\.v4\.[fbu]32")]
)
def test_a_block_is_one_store(cuda, itemsize, store):
    found = of_kernel(cuda, dense(RANDOM, itemsize))
    assert any(re.fullmatch(store, name) for name in found)
    assert not inexact(found)


def test_strides_array_parameters_and_float16(cuda):
    variant = Variant(NORMAL["box-muller"], 2, 3, (True, False), dense=False)
    assert not inexact(of_kernel(cuda, variant))


def test_the_check_catches_plain_multiplies(cuda, monkeypatch):
    monkeypatch.delitem(nvvm._NAMES, "fmul")
    monkeypatch.setattr("deviates.cuda._device.thread_body", thread_body.__wrapped__)
    assert "mul.f32" in inexact(of_kernel(cuda, dense(NORMAL["box-muller"], 4)))


def users_kernel(cuda):
    def kernel(key, out):
        i = cuda.grid(1)
        out[i] = jit.normal_at(jit.substream(key, i), 3) + jit.uniform_at(key, i)

    return kernel


@pytest.mark.parametrize("fastmath", [False, True])
def test_keys_compile_exactly_in_a_users_kernel(cuda, fastmath):
    signature = types.UniTuple(types.int64, 2), types.float64[::1]
    found = instructions(cuda, users_kernel(cuda), signature, fastmath=fastmath)
    assert {"div.rn.f64", "sqrt.rn.f64"} <= found
    assert not inexact(found)


def test_keys_give_the_cpus_values_in_a_users_kernel(gpu):
    key, out = deviates.default_rng(1).take_key(), gpu.device_array(4096)
    gpu.jit(users_kernel(gpu))[128, 32](key, out)
    expected = [
        jit.normal_at(jit.substream(key, i), 3) + jit.uniform_at(key, i) for i in range(4096)
    ]
    np.testing.assert_array_equal(out.copy_to_host(), expected)
