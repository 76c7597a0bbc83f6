"""Values, on the emulator and on a GPU if there is one."""

import numpy as np
import pytest

import deviates
import deviates.cuda
from deviates.cuda import _device
from tests.cuda.golden import NAMES, computed
from tests.golden import stored


def twins(position=0):
    pair = [deviates.default_rng(11) for _ in range(2)]
    pair[0].position = pair[1].position = position
    return pair


def assert_as_on_the_cpu(name, *arguments, position=0, **options):
    gpu_rng, rng = twins(position)
    found = getattr(deviates.cuda, name)(gpu_rng, *arguments, **options).copy_to_host()
    expected = np.asarray(getattr(rng, name)(*arguments, **options), options.get("dtype"))
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes()
    assert gpu_rng.bit_generator.state == rng.bit_generator.state


@pytest.mark.parametrize("name", NAMES)
def test_all_threads_together_give_the_golden_hashes(cuda, name):
    assert computed(name) == stored()[name]


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
def test_ragged_ends_at_any_position_and_address_touch_nothing_else(cuda, dtype):
    for position in (0, 1, 2, 3, 2**34 - 5, 2**63 - 30):
        for first, count in [(0, 1), (0, 16), (1, 2), (1, 19), (2, 8), (3, 0), (3, 13)]:
            gpu_rng, rng = twins(position)
            expected = np.full(24, 7, dtype)
            found = cuda.to_device(expected)
            deviates.cuda.standard_normal(gpu_rng, out=found[first : first + count])
            rng.standard_normal(out=expected[first : first + count])
            assert found.copy_to_host().tobytes() == expected.tobytes()
            assert gpu_rng.position == rng.position


def test_threads_take_several_blocks_of_a_large_draw(cuda, monkeypatch):
    monkeypatch.setattr(_device, "MOST_GROUPS", _device.LEAST_GROUPS)
    assert_as_on_the_cpu("standard_normal", 1_000_003, dtype="float32", position=1)


@pytest.mark.parametrize("index", [np.s_[:, :, ::2], np.s_[1:, 1:4, :], np.s_[::2, 1:, 2:5]])
@pytest.mark.parametrize("order", ["C", "F"])
def test_any_strides_fill_in_c_order(cuda, index, order):
    gpu_rng, rng = twins(1)
    expected = np.zeros((4, 5, 6), order=order)
    found = cuda.to_device(expected)
    view = found[index]
    assert deviates.cuda.random(gpu_rng, out=view) is view
    rng.random(out=expected[index])
    np.testing.assert_array_equal(found.copy_to_host(), expected)


def test_negative_strides(emulator):
    out = emulator.device_array((3, 4), float)
    deviates.cuda.random(11, out=out[::-1, ::-1])
    np.testing.assert_array_equal(out.host[::-1, ::-1], deviates.default_rng(11).random((3, 4)))


@pytest.mark.parametrize("size", [None, 0, (3, 0), (1, 1), (2, 1, 3)])
def test_sizes(cuda, size):
    assert_as_on_the_cpu("standard_normal", size)


def test_host_arrays_broadcast_as_parameters(cuda):
    assert_as_on_the_cpu("normal", [1, 2, 3], np.arange(5.0)[::-1, None], size=(2, 5, 3))


def test_complex_values(cuda):
    assert_as_on_the_cpu("standard_normal", (3, 5), dtype="complex64")
    assert_as_on_the_cpu("normal", 1 + 2j, 3, size=7, dtype="complex128")


def test_float16_rounds_as_numpy_does_at_every_value_and_every_tie(cuda):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves + np.append(halves[1:], np.float32(2**16))) / 2
    near = [np.nextafter(ties, np.float32(toward)) for toward in (0, np.inf)]
    values = np.concatenate([halves, ties, *near, [1e30, np.inf, np.nan]])
    values = np.concatenate([values[1:], -values[1:]])
    found = deviates.cuda.normal(1, values, 0, dtype="float16").copy_to_host()
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(found, values.astype(np.float16))
