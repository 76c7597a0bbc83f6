"""Normal initial weights for neural networks, scaled by the fans of a layer."""

import math
import sys
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deviates.random import Generator, default_rng
from deviates.random._arguments import NATIVE, Shape, Size, as_shape, real, result_dtype

__all__ = ["he_normal", "lecun_normal", "xavier_normal"]

Convention: TypeAlias = Literal["torch", "jax"]
Mode: TypeAlias = Literal["fan_in", "fan_out", "fan_avg"]

_DTYPES = (*NATIVE, np.dtype(np.float16))
# Weights that are drawn together as float32, for a narrower type that cannot be drawn directly.
_WIDENED = 1 << 22
# Truncated weights end this many standard deviations out, of the normal that was cut.
_CUT = 2.0
_DENSITY_AT_CUT = math.exp(-(_CUT**2) / 2) / math.sqrt(2 * math.pi)
_STD_AFTER_CUT = math.sqrt(1 - 2 * _CUT * _DENSITY_AT_CUT / math.erf(_CUT / math.sqrt(2)))


def he_normal(
    shape: Size = None,
    *,
    rng: Any,
    gain: float = math.sqrt(2.0),
    mode: Mode = "fan_in",
    truncated: bool = False,
    convention: Convention = "torch",
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Any:
    """Weights of variance 2 / fan_in, for layers that feed a ReLU (Kaiming initialisation).

    Parameters
    ----------
    shape : tuple of int, optional
        Two axes or more. It may be left out if `out` is given.
    rng : seed or generator
        Each weight takes one position.
    gain : float
        The standard deviation is `gain / sqrt(fan)`. A leaky ReLU of slope a calls for
        `sqrt(2 / (1 + a**2))`, which is what `torch.nn.init.calculate_gain` returns.
    mode : {"fan_in", "fan_out", "fan_avg"}
        Which fan to divide by.
    truncated : bool
        Cut the normal at two standard deviations, and widen it to keep the variance.
    convention : {"torch", "jax"}
        The axes are (out, in, *kernel) in PyTorch, and (*kernel, in, out) in JAX.
    dtype : {float32, float64, float16}, optional
        By default that of `out`, or else float32.
    out : ndarray or torch.Tensor, optional
        Filled in place and returned. A tensor must be on the CPU, and may be bfloat16.

    Examples
    --------
    >>> weights = he_normal((1000, 200), rng=1)
    >>> weights.dtype.name, round(float(weights.std()), 2)
    ('float32', 0.1)
    """
    return _initialise(shape, rng, gain, mode, truncated, convention, dtype, out)


def lecun_normal(
    shape: Size = None,
    *,
    rng: Any,
    gain: float = 1.0,
    mode: Mode = "fan_in",
    truncated: bool = False,
    convention: Convention = "torch",
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Any:
    """Weights of variance 1 / fan_in, for linear and SELU layers.

    The arguments are those of `he_normal`.

    Examples
    --------
    >>> round(float(lecun_normal((25, 4000), rng=1, convention="jax").std()), 2)
    0.2
    """
    return _initialise(shape, rng, gain, mode, truncated, convention, dtype, out)


def xavier_normal(
    shape: Size = None,
    *,
    rng: Any,
    gain: float = 1.0,
    truncated: bool = False,
    convention: Convention = "torch",
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Any:
    """Weights of variance 2 / (fan_in + fan_out), for tanh layers (Glorot initialisation).

    The arguments are those of `he_normal`, without `mode`.

    Examples
    --------
    >>> round(float(xavier_normal((500, 300), rng=1, truncated=True).std()), 3)
    0.05
    """
    return _initialise(shape, rng, gain, "fan_avg", truncated, convention, dtype, out)


def _initialise(
    shape: Size,
    rng: Any,
    gain: float,
    mode: Mode,
    truncated: bool,
    convention: Convention,
    dtype: DTypeLike | None,
    out: Any,
) -> Any:
    # Whoever holds a tensor has imported torch already.
    torch: Any = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(out, torch.Tensor)
    if is_tensor and out.device.type != "cpu":
        raise ValueError(
            f"out must be on the CPU, got a tensor on {out.device}; "
            "initialise the model first and move it afterwards"
        )
    # NumPy lacks bfloat16, so the checks see a float32 array that takes no memory.
    foreign, array = is_tensor and out.dtype == torch.bfloat16, out
    if foreign:
        array = np.ndarray(out.shape, np.float32, np.empty(1), 0, (0,) * len(out.shape))
    elif is_tensor:
        array = out.detach().numpy()
    kind = result_dtype(np.float32 if dtype is None and out is None else dtype, array, _DTYPES)
    shape = _checked_shape(shape, array)
    std = _std(shape, gain, mode, convention)
    array, rng = np.empty(shape, kind) if array is None else array, default_rng(rng)
    if foreign or (truncated and kind not in NATIVE):
        rows = max(_WIDENED // (math.prod(shape[1:]) or 1), 1)
        for first in range(0, len(array), rows):
            wide = np.empty(array[first : first + rows].shape, np.float32)
            _draw(rng, std, truncated, wide)
            if foreign:
                out.detach()[first : first + rows] = torch.from_numpy(wide)
            else:
                array[first : first + rows] = wide
    else:
        _draw(rng, std, truncated, array)
    if is_tensor and not foreign:
        # Autograd must learn of the change, or a pending backward pass would use the new weights.
        torch.autograd.graph.increment_version(out)
    return array if out is None else out


def _checked_shape(shape: Size, out: NDArray[Any] | None) -> Shape:
    if shape is None:
        if out is None:
            raise TypeError("give the shape of the weights, or an array to fill as out")
        shape = out.shape
    try:
        axes = as_shape(shape)
    except (TypeError, ValueError) as error:
        hint = "; to fill an array, pass it as out=" if hasattr(shape, "ndim") else ""
        got = type(shape).__name__ if hint else repr(shape)
        raise type(error)(f"shape must be a tuple of integers >= 0, got {got}{hint}") from None
    if out is not None and axes != out.shape:
        raise ValueError(f"shape={axes} conflicts with out, of shape {out.shape}; omit shape")
    if len(axes) < 2:
        raise ValueError(
            f"shape must have an axis of inputs and one of outputs, got {axes}; "
            "draw a bias with rng.normal"
        )
    return axes


def _std(shape: Shape, gain: float, mode: Mode, convention: Convention) -> float:
    if convention not in ("torch", "jax"):
        raise ValueError(f"convention must be 'torch' or 'jax', got {convention!r}")
    outputs, inputs, *kernel = shape if convention == "torch" else shape[::-1]
    fans = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}
    if mode not in fans:
        raise ValueError(f"mode must be 'fan_in', 'fan_out' or 'fan_avg', got {mode!r}")
    factor = real("gain", gain)
    if not (isinstance(factor, float) and 0 <= factor < math.inf):
        raise ValueError(f"gain must be one finite number >= 0, got {gain!r}")
    # A fan of 0 belongs to an empty array.
    return factor / math.sqrt(fans[mode] * math.prod(kernel) or 1)


def _draw(rng: Generator, std: float, truncated: bool, out: NDArray[Any]) -> None:
    if not truncated or std == 0:
        rng.normal(0.0, std, out=out)
        return
    scale = std / _STD_AFTER_CUT
    rng.truncated_normal(0.0, scale, low=-_CUT * scale, high=_CUT * scale, out=out)
