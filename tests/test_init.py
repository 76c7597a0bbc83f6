import math
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import deviates
from deviates.init import he_normal, lecun_normal, xavier_normal

CONVOLUTION = (96, 40, 5, 3)  # Fans of 600 in and 1440 out.


def fits(weights, law):
    return stats.kstest(weights.ravel().astype(float), law.cdf).pvalue > 1e-6


@pytest.mark.parametrize(
    ("initialise", "options", "variance"),
    [
        (he_normal, {}, 2 / 600),
        (he_normal, {"mode": "fan_out"}, 2 / 1440),
        (he_normal, {"gain": 3}, 9 / 600),
        (lecun_normal, {}, 1 / 600),
        (xavier_normal, {}, 2 / 2040),
    ],
)
@pytest.mark.parametrize(("convention", "shape"), [("torch", CONVOLUTION), ("jax", (5, 3, 40, 96))])
def test_variance_follows_the_fans(initialise, options, variance, convention, shape):
    weights = initialise(shape, rng=1, convention=convention, **options)
    assert (weights.shape, weights.dtype) == (shape, np.float32)
    assert fits(weights, stats.norm(0, math.sqrt(variance)))
    assert not fits(weights, stats.norm(0, 1.1 * math.sqrt(variance)))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_truncation_keeps_the_variance(dtype):
    weights = he_normal(CONVOLUTION, rng=2, truncated=True, dtype=dtype)
    std = math.sqrt(2 / 600)
    scale = std / stats.truncnorm(-2, 2).std()
    assert weights.dtype == dtype
    assert 1.99 * scale < float(abs(weights).max()) <= 2 * scale * (1 + float(np.finfo(dtype).eps))
    assert fits(weights, stats.truncnorm(-2, 2, scale=scale))
    assert not fits(weights, stats.truncnorm(-2, 2, scale=std))


@pytest.mark.parametrize("truncated", [False, True])
def test_out_of_any_strides_gets_the_values_of_a_new_array(truncated):
    rng, out = deviates.default_rng(3), np.zeros((14, 5)).T[:, ::2]
    assert he_normal(rng=rng, out=out, truncated=truncated) is out
    assert np.array_equal(out, he_normal((5, 7), rng=3, truncated=truncated, dtype=float))
    assert rng.position == 35


@pytest.mark.parametrize("truncated", [False, True])
def test_empty_layers_and_zero_gain(truncated):
    assert he_normal((4, 0), rng=1, truncated=truncated).shape == (4, 0)
    assert not he_normal((4, 3), rng=1, gain=0, truncated=truncated).any()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({}, TypeError, "give the shape"),
        ({"shape": 5}, ValueError, "shape must have an axis"),
        ({"shape": (2, -1)}, ValueError, "shape must be"),
        ({"shape": np.zeros((2, 2))}, TypeError, "pass it as out="),
        ({"shape": (2, 3), "out": np.zeros((3, 2))}, ValueError, "conflicts with out"),
        ({"out": np.zeros((3, 2), int)}, TypeError, "dtype int64"),
        ({"out": [[0.0]]}, TypeError, "out must be"),
        ({"shape": (2, 3), "mode": "in"}, ValueError, "mode must be"),
        ({"shape": (2, 3), "convention": "keras"}, ValueError, "convention must be"),
        ({"shape": (2, 3), "gain": math.nan}, ValueError, "gain must be"),
        ({"shape": (2, 3), "gain": "relu"}, TypeError, "gain must be"),
    ],
)
def test_bad_input_is_named_and_draws_nothing(arguments, error, message):
    rng = deviates.default_rng(1)
    with pytest.raises(error, match=message):
        he_normal(rng=rng, **arguments)
    assert rng.position == 0


def test_narrow_weights_do_not_depend_on_how_many_are_widened_at_once(monkeypatch):
    monkeypatch.setattr(deviates.init, "_WIDENED", 25)
    narrow, wide = (he_normal((7, 3, 4), rng=1, truncated=True, dtype=t) for t in "ef")
    assert np.array_equal(narrow, wide.astype(np.float16))


class Tensor:
    """The part of a torch tensor that the initialisers use."""

    def __init__(self, dtype="float32", device="cpu"):
        self.values, self.shape, self.version = np.zeros((6, 4), np.float32), (6, 4), 0
        self.dtype, self.device = dtype, SimpleNamespace(type=device)

    def detach(self):
        return self

    def numpy(self):
        assert self.dtype != "bfloat16"
        return self.values

    def __setitem__(self, rows, values):
        self.values[rows] = values
        self.increment_version()

    def increment_version(self):
        self.version += 1


@pytest.fixture
def small_torch(monkeypatch):
    autograd = SimpleNamespace(graph=Tensor)
    module = SimpleNamespace(Tensor=Tensor, bfloat16="bfloat16", from_numpy=np.array)
    module.autograd = autograd
    monkeypatch.setitem(sys.modules, "torch", module)


@pytest.mark.usefixtures("small_torch")
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_tensor_is_filled_in_place_and_marked_as_changed(dtype):
    tensor = Tensor(dtype)
    assert he_normal(rng=4, out=tensor) is tensor
    assert np.array_equal(tensor.values, he_normal((6, 4), rng=4))
    assert tensor.version == 1


@pytest.mark.usefixtures("small_torch")
def test_a_tensor_on_a_gpu_is_refused():
    with pytest.raises(ValueError, match="out must be on the CPU"):
        he_normal(rng=4, out=Tensor(device="cuda"))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_real_torch_parameter(dtype):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Conv2d(3, 8, 2, dtype=getattr(torch, dtype))
    weight = layer.to(memory_format=torch.channels_last).weight
    pending = (weight * weight).sum()
    assert he_normal(rng=5, out=weight) is weight
    assert torch.equal(weight, torch.from_numpy(he_normal((8, 3, 2, 2), rng=5)).to(weight.dtype))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        pending.backward()
