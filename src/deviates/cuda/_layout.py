"""Where the elements of a device array lie, read from the CUDA array interface."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from deviates.random._arguments import Shape


class Layout(NamedTuple):
    """Strides are in bytes. `stream` is the CUDA stream that the array's owner names, if any."""

    address: int
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]
    stream: int | None

    def stand_in(self) -> NDArray[Any]:
        """A host array of this shape and dtype that takes no memory, for checking arguments."""
        return as_strided(np.empty(1, self.dtype), self.shape, [0] * len(self.shape))

    def parts(self) -> "Layout":
        """A real array as it is, or a complex one with its two parts as one more axis."""
        if self.dtype.kind != "c":
            return self
        part = np.finfo(self.dtype).dtype
        return self._replace(
            shape=(*self.shape, 2), strides=(*self.strides, part.itemsize), dtype=part
        )

    def strides_for(self, shape: Shape) -> Shape:
        """The strides of this array when it is broadcast to `shape`."""
        own = (0 if n == 1 else stride for n, stride in zip(self.shape, self.strides, strict=True))
        return (*[0] * (len(shape) - len(self.shape)), *own)


def layout_of(out: Any) -> Layout:
    """Describe a device array, and refuse one that cannot be filled."""
    interface = getattr(out, "__cuda_array_interface__", None)
    if interface is None:
        raise TypeError(
            f"out must be an array in GPU memory, got {type(out).__name__}, which is not; "
            "move it to the GPU, or fill a host array with the generator's own method"
        )
    address, read_only = interface["data"]
    if read_only or interface.get("mask") is not None:
        raise ValueError("out is read-only or masked; pass a plain writable array")
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    if dtype.kind == "V":  # How the interface spells bfloat16, and all else that NumPy lacks.
        raise TypeError(
            f"Unsupported dtype {getattr(out, 'dtype', dtype)}; draw float32, and copy that to out"
        )
    dense = (dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    strides = tuple(interface.get("strides") or dense)
    moving = [stride for n, stride in zip(shape, strides, strict=True) if n > 1 and 0 not in shape]
    if 0 in moving:
        raise ValueError(f"out repeats its elements (strides {strides}); pass a copy of it")
    if any(x % dtype.alignment for x in (address, *moving)):
        raise ValueError(f"out is not aligned for {dtype}; pass a copy of it")
    return Layout(address, shape, strides, dtype, interface.get("stream"))


def merge_axes(shape: Shape, strides: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """The fewest axes, one at least, that walk each array in the same order.

    Each axis after the first costs a kernel a division for every value.
    """
    sizes: list[int] = []
    steps: list[Shape] = []
    for size, *step in zip(shape, *strides, strict=True):
        if size == 1:
            continue
        if steps and steps[-1] == tuple(size * stride for stride in step):
            size *= sizes.pop()
            steps.pop()
        sizes.append(size)
        steps.append(tuple(step))
    if not sizes:
        return (1,), [(0,)] * len(strides)
    return tuple(sizes), list(zip(*steps, strict=True))
