"""Arrays of real numbers: checking those that users give, and allocating our own."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]


def real_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """`value` as an array of real numbers, in its own dtype. Masked entries become NaN."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and value is not None:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "fiub":
        found = f"an array of {array.dtype}" if array.ndim else repr(value)
        raise TypeError(f"{name} must be a real number or an array of them, got {found}")
    if array is not value and isinstance(value, np.ma.MaskedArray) and value.mask.any():
        return np.where(value.mask, np.nan, array)
    return array


def require_finite(name: str, array: NDArray[Any]) -> None:
    """Raise a ValueError that locates the first NaN or infinity, if there is one."""
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:
        index = np.unravel_index(finite.argmin(), array.shape)
        place = f" at [{', '.join(map(str, index))}]" if index else ""
        raise ValueError(f"{name} must be finite, got {array[index]}{place}")


def aligned_zeros(shape: tuple[int, ...], above: int = 2048) -> Floats:
    """Zeros that start a cache line, since a vector that straddles two takes two loads.

    Up to `above` of them lie anywhere: in brief use, finding the address costs more than it saves.
    """
    if (count := math.prod(shape)) <= above:
        return np.zeros(shape)
    space = np.zeros(count + 7)
    skip = -space.ctypes.data // 8 % 8
    return space[skip : skip + count].reshape(shape)
