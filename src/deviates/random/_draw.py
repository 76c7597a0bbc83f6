"""One draw from any law, with any arguments: check them, allocate, fill."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deviates._fill.arrays import Parameter, fill
from deviates._fill.kernels import Cursor, array_kernel, scalar_kernel
from deviates._fill.laws import NORMAL, STANDARD_NORMAL, Law
from deviates.random._arguments import (
    ALL_DTYPES,
    NATIVE,
    Size,
    enforce_rules,
    real,
    result_dtype,
    result_shape,
)

# The laws that also come as float16 and complex, each with its form that takes loc and scale.
_NORMALS = {laws[method]: NORMAL[method] for laws in (STANDARD_NORMAL, NORMAL) for method in laws}


def draw(
    law: Law,
    cursor: Cursor,
    given: tuple[Any, ...],
    size: Size,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None,
    threads: int | None,
) -> Any:
    """The next values of the cursor's stream. Every error comes before the cursor moves."""
    kind = result_dtype(dtype, out, ALL_DTYPES if law in _NORMALS else NATIVE)
    if kind.kind == "c":
        return _draw_complex(_NORMALS[law], cursor, given or (0.0, 1.0), size, kind, out, threads)
    single = kind.itemsize < 8
    parameters = tuple(map(real, law.names, given))
    shapes = [p.shape for p in parameters if not isinstance(p, float)]
    shape = result_shape(size, out, shapes)
    enforce_rules(law, single, parameters)

    if not shapes and kind in NATIVE:
        if shape is None:
            law.scalar_kernels[dtype] = kernel = scalar_kernel(law, single)
            return kernel(cursor, parameters)
        law.array_kernels[dtype if out is None else kind] = array_kernel(law, single)
    result = np.empty(shape or (), kind) if out is None else out
    fill(law, cursor, np.asarray(result), parameters, threads)
    return result.item() if shape is None else result


def _draw_complex(
    law: Law,
    cursor: Cursor,
    given: tuple[Any, ...],
    size: Size,
    kind: np.dtype[Any],
    out: NDArray[Any] | None,
    threads: int | None,
) -> Any:
    """Fill the real and imaginary parts as one more axis, each with half of the variance."""
    loc = given[0] if np.iscomplexobj(given[0]) else real("loc", given[0])
    scale = real("scale", given[1])
    shape = result_shape(size, out, [np.shape(loc), np.shape(scale)])
    enforce_rules(law, False, (0.0, scale))
    centre: Parameter = 0.0
    if np.ndim(loc) or loc != 0:
        centre = _parts(np.asarray(loc, np.complex128))
    spread = scale if isinstance(scale, float) else scale[..., None].astype(np.float64)
    result = np.empty(shape or (), kind) if out is None else out
    fill(law, cursor, _parts(np.asarray(result)), (centre, spread * math.sqrt(0.5)), threads)
    return result.item() if shape is None else result


def _parts(array: NDArray[Any]) -> NDArray[Any]:
    return array[..., None].view(array.real.dtype)
