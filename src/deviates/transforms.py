"""The textbook maps between uniforms and normals, for people who bring their own uniforms.

Arguments broadcast together. float32 and float16 give float32, and all else gives float64.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numpy.typing import ArrayLike, NDArray

from deviates._arrays import real_array
from deviates._fill.elementwise import ufunc
from deviates._fill.kernels import entry_point
from deviates._lanes import F64, Lanes, compiled, fma, maximum, sqrt, where
from deviates._math.angle import turns
from deviates._math.exp import exp
from deviates._math.floats import FRACTION_BITS, flip_sign
from deviates._math.log import log, log_of_normal
from deviates._math.sincos import sincos_quarters
from deviates._samplers import REJECTED

__all__ = ["box_muller", "inverse_box_muller", "polar"]


def box_muller(u1: ArrayLike, u2: ArrayLike) -> tuple[Any, Any]:
    """(R cos 2 pi u2, R sin 2 pi u2), with R = sqrt(-2 ln u1).

    Parameters
    ----------
    u1, u2 : array_like
        Values in [0, 1]; anything else is a ValueError. `u1 = 0` stands for the middle of the
        first step of a [0, 1) generator: 2^-54, where R is 8.65, or in float32 2^-25 and 5.89.

    Examples
    --------
    >>> z1, z2 = box_muller([0.0, 0.5], [0.0, 0.375])
    >>> z1.round(4).tolist(), z2.round(4).tolist()
    ([8.6522, -0.8326], [0.0, 0.8326])
    """
    return _apply(_box_muller, 0, u1=u1, u2=u2)


def inverse_box_muller(z1: ArrayLike, z2: ArrayLike) -> tuple[Any, Any]:
    """The (u1, u2) that `box_muller` maps to (z1, z2), with u2 in [0, 1).

    Examples
    --------
    >>> u1, u2 = inverse_box_muller(*box_muller(0.3, [0.1, 0.4, 0.6, 0.9]))
    >>> u1.round(12).tolist(), u2.round(12).tolist()
    ([0.3, 0.3, 0.3, 0.3], [0.1, 0.4, 0.6, 0.9])
    """
    return _apply(_inverse_box_muller, None, z1=z1, z2=z2)


def polar(v1: ArrayLike, v2: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
    """Marsaglia's polar method: (v1, v2) sqrt(-2 ln S / S), where S = v1^2 + v2^2.

    Parameters
    ----------
    v1, v2 : array_like
        Points of the square [-1, 1]^2, such as `2 * u - 1`; anything else is a ValueError.

    Returns
    -------
    z1, z2 : ndarray
        The pairs with 0 < S < 1, in C order along one axis. Their expected share is pi / 4.

    Examples
    --------
    >>> z1, z2 = polar([0.6, 0.9, 0.0], [0.0, 0.9, 0.0])
    >>> z1.round(4).tolist(), z2.tolist()
    ([1.4294], [0.0])
    """
    z1, z2 = (np.ravel(z) for z in _apply(_polar, -1, v1=v1, v2=v2))
    accepted = _gather_accepted(z1, z2)
    return z1[:accepted], z2[:accepted]


def _result_dtype(x: NDArray[Any], y: NDArray[Any]) -> type[np.floating[Any]]:
    """A lone number takes the precision of an array beside it."""
    kinds = [a.dtype.char for a in (x, y) if a.ndim or not (x.ndim or y.ndim)]
    return np.float32 if kinds[0] in "ef" and kinds[-1] in "ef" else np.float64


def _apply(formula: Callable[..., Any], low: int | None, **given: ArrayLike) -> tuple[Any, Any]:
    """The formula's results on arguments that must lie in [low, 1], if `low` is given."""
    x, y = given.values()
    if isinstance(x, float) and isinstance(y, float):
        first, second = _on_floats(formula)(x, y)
        if first == first or low is None:
            return np.float64(first), np.float64(second)
    x, y = map(real_array, given, (x, y))
    first, second = _on_arrays(formula)(x, y, dtype=_result_dtype(x, y))
    if low is not None and _has_nan(first.ravel("K")):
        faults = (
            (name, a[~((a >= low) & (a <= 1))]) for name, a in zip(given, (x, y), strict=True)
        )
        name, values = next(fault for fault in faults if fault[1].size)
        raise ValueError(
            f"{name} must lie in [{low}, 1], got {values[0]}; pass uniforms of that range"
        )
    return first, second


@cache
def _on_arrays(formula: Callable[..., Any]) -> np.ufunc:
    return ufunc(formula, 2, 2, formula.__name__.lstrip("_"))


@cache
def _on_floats(formula: Callable[..., Any]) -> Any:
    """A ufunc with two results takes a microsecond to call."""
    emit = compiled(types.UniTuple(types.float64, 2))(formula)
    return entry_point(lambda x, y: emit(x, y), types.float64, types.float64)


def _box_muller(u1: Lanes, u2: Lanes) -> tuple[Lanes, Lanes]:
    """The first result is NaN for arguments that are refused."""
    least = 2.0 ** -(FRACTION_BITS[u1.size] + 2)
    u1, u2 = u1.to(F64), u2.to(F64)
    radius = sqrt(-2.0 * log(where(u1.equals(0.0), least, u1)))
    # The sum rounds 4 u2 to a whole count of quarter turns, and leaves it in its low bits.
    rounder = 1.5 * 2.0**52
    shifted = fma(u2, 4.0, rounder)
    sine, cosine = sincos_quarters(fma(u2, 4.0, rounder - shifted))
    quarters = shifted.bits()
    even = (quarters & 1).equals(0)
    x = flip_sign(where(even, cosine, sine), (quarters + 1) << 62)
    y = flip_sign(where(even, sine, cosine), quarters << 62)
    valid = (u1 >= 0.0) & (u1 <= 1.0) & (u2 >= 0.0) & (u2 <= 1.0)
    # Adding 0 turns -0 into 0.
    return where(valid, fma(radius, x, 0.0), math.nan), fma(radius, y, 0.0)


def _inverse_box_muller(z1: Lanes, z2: Lanes) -> tuple[Lanes, Lanes]:
    x, y = z1.to(F64), z2.to(F64)
    u2 = turns(x, y).to(z1.element)
    return exp(-0.5 * fma(x, x, y * y)), where(u2.equals(1.0), 0.0, u2)


def _polar(v1: Lanes, v2: Lanes) -> tuple[Lanes, Lanes]:
    """The first result is REJECTED, or NaN for arguments that are refused."""
    v1, v2 = v1.to(F64), v2.to(F64)
    valid = (abs(v1) <= 1.0) & (abs(v2) <= 1.0)
    # Magnify a point so near the origin that S would underflow.
    tiny = maximum(abs(v1), abs(v2)) < 2.0**-400
    x, y = (where(tiny, v * 2.0**600, v) for v in (v1, v2))
    s = fma(x, x, y * y)
    doublings = where(tiny, s.constant(-1200), 0.0)
    factor = sqrt(log_of_normal(s, -2.0, doublings=doublings) / s)
    accepted = (s > 0.0) & (tiny | (s < 1.0))
    return where(valid, where(accepted, x * factor, REJECTED), math.nan), y * factor


@njit(nogil=True)
def _gather_accepted(z1: NDArray[Any], z2: NDArray[Any]) -> int:
    """Move the accepted pairs to the front, with no branch to mispredict, and count them."""
    count = 0
    for i in range(len(z1)):
        first = z1[i]
        z1[count], z2[count] = first, z2[i]
        count += first != REJECTED
    return count


@njit(nogil=True)
def _has_nan(values: NDArray[Any]) -> bool:
    found = False
    for i in range(len(values)):
        found |= values[i] != values[i]
    return found
