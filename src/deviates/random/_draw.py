"""One draw from any law, with any arguments: check them, allocate, fill."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deviates._fill.arrays import Parameter, fill
from deviates._fill.kernels import FEW, Cursor, array_kernel, scalar_kernel
from deviates._fill.laws import COMPLEX_NORMAL, NORMAL, STANDARD_NORMAL, Law
from deviates._lanes.runtime import PLAIN_NUMBERS
from deviates.random._arguments import (
    ALL_DTYPES,
    NATIVE,
    Shape,
    Size,
    enforce_rules,
    real,
    result_dtype,
    result_shape,
    unmasked,
)

# The laws that also come as float16 and complex, each with its complex form.
_NORMALS = {laws[name]: COMPLEX_NORMAL[name] for laws in (STANDARD_NORMAL, NORMAL) for name in laws}
_REAL_PART = np.array([1.0, 0.0])
_NUMBERS = {*PLAIN_NUMBERS}
# What may name a kernel. NumPy takes a scalar as a dtype too, but float32(1) == float64(1).
_SPELLINGS = (type(None), str, type, np.dtype)


class Plan(NamedTuple):
    """A draw that has passed its checks. The law and its parameters are for `parts(result)`."""

    law: Law
    parameters: tuple[Parameter, ...]
    shape: Shape | None
    dtype: np.dtype[Any]


def plan(
    law: Law,
    given: tuple[Any, ...],
    size: Size,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None = None,
) -> Plan:
    """Check the arguments of a draw."""
    kind = result_dtype(dtype, out, ALL_DTYPES if law in _NORMALS else NATIVE)
    if kind.kind == "c":
        law, (parameters, shapes) = _NORMALS[law], _complex_parameters(*given)
    else:
        parameters = tuple(map(real, law.names, given))
        shapes = [p.shape for p in parameters if not isinstance(p, float)]
    shape = result_shape(size, out, shapes)
    enforce_rules(law, kind.char not in "dD", parameters)
    return Plan(law, parameters, shape, kind)


def _complex_parameters(
    loc: Any = 0.0, scale: Any = 1.0
) -> tuple[tuple[Parameter, ...], list[Shape]]:
    """The parameters of a `COMPLEX_NORMAL`, and the shapes that they were given in."""
    loc, scale = (unmasked if np.iscomplexobj(loc) else real)("loc", loc), real("scale", scale)
    shapes = [np.shape(loc), np.shape(scale)]
    spread = scale if isinstance(scale, float) else scale[..., None]
    if isinstance(loc, float):
        return (loc, spread, _REAL_PART if loc else 1.0), shapes
    if loc.dtype.kind == "c":
        return (parts(loc), spread, 1.0), shapes
    return (loc[..., None], spread, _REAL_PART), shapes


def parts(array: NDArray[Any]) -> NDArray[Any]:
    """A real array as it is, or a complex one with its two parts as one more axis."""
    return array[..., None].view(array.real.dtype) if array.dtype.kind == "c" else array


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
    if not _NUMBERS.issuperset(map(type, given)):
        try:
            given = tuple(map(real, law.names, given))
            if (few := _draw_few(law, cursor, given, size, dtype, out)) is not None:
                return few
        except (TypeError, ValueError, OverflowError):
            pass  # The plan takes it, or says what is wrong.

    law, parameters, shape, kind = plan(law, given, size, dtype, out)
    plain = kind in NATIVE and all(isinstance(p, float) for p in parameters)
    if plain and isinstance(dtype, _SPELLINGS):
        single = kind.itemsize < 8
        if shape is None:
            law.scalar_kernels[dtype] = kernel = scalar_kernel(law, single)
            return kernel(cursor, parameters)
        law.array_kernels[dtype if out is None else kind] = array_kernel(law, single)
    result = np.empty(shape or (), kind) if out is None else out
    fill(law, cursor, parts(np.asarray(result)), parameters, threads)
    return result.item() if shape is None else result


def _draw_few(
    law: Law,
    cursor: Cursor,
    parameters: tuple[Parameter, ...],
    size: Size,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None,
) -> Any:
    """The quick way to a few float64 or float32 values: the kernel applies the law's rules.

    For all else it returns None or raises, and the cursor stays where it was.
    """
    kind = NATIVE[0] if dtype is None and out is None else result_dtype(dtype, out)
    single, shape = kind.itemsize < 8, np.broadcast(*parameters).shape
    if size is not None or out is not None:
        shape = result_shape(size, out, [shape]) or ()
    elif not shape:
        return scalar_kernel(law, single)(cursor, parameters)
    count = math.prod(shape)
    direct = out is None or (type(out) is np.ndarray and out.flags.c_contiguous)
    if not (direct and 0 < count <= FEW):
        return None
    result, copies = np.empty(shape, kind) if out is None else out, []
    for parameter in parameters:
        copies.append(copy := np.empty(shape))
        copy[...] = parameter
    array_kernel(law, single, (True,) * len(copies))(cursor, result, count, tuple(copies))
    return result
