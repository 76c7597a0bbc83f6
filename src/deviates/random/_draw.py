"""One draw from any law, with any arguments: check them, allocate, fill."""

from collections.abc import Callable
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
        except (TypeError, ValueError, OverflowError, MemoryError):
            pass  # The plan takes it, or says what is wrong.

    planned = plan(law, given, size, dtype, out)
    _, parameters, shape, kind = planned
    if isinstance(dtype, _SPELLINGS) and all(isinstance(p, float) for p in parameters):
        if shape is None:
            law.scalar_kernels[dtype] = _plain_scalar(planned.law, kind)
            if kind in NATIVE:
                return law.scalar_kernels[dtype](cursor, parameters)
        else:
            law.array_kernels[dtype if out is None else kind] = _plain_array(planned.law, kind)
    result = np.empty(shape or (), kind) if out is None else out
    fill(planned.law, cursor, parts(np.asarray(result)), parameters, threads)
    return result.item() if shape is None else result


def _plain_array(law: Law, kind: np.dtype[Any]) -> Callable[..., None]:
    """What `Law.array_kernels` holds. It takes the parameters as the user gave them."""
    kernel = array_kernel(law, kind.char not in "dD", half=kind.char == "e")

    def centred(cursor: Cursor, out: NDArray[Any], count: int, given: tuple[Any, ...]) -> None:
        loc, scale = given or (0.0, 1.0)
        if type(loc) not in _NUMBERS or loc:
            raise TypeError("the two parts have different means")
        kernel(cursor, out, 2 * count, (loc, scale, 1.0))

    return centred if kind.kind == "c" else kernel


def _plain_scalar(law: Law, kind: np.dtype[Any]) -> Callable[..., Any]:
    """The same for `Law.scalar_kernels`."""
    if kind in NATIVE:
        return scalar_kernel(law, kind.itemsize < 8)
    kernel = _plain_array(law, kind)

    def one(cursor: Cursor, given: tuple[Any, ...]) -> Any:
        kernel(cursor, result := np.empty(1, kind), 1, given)
        return result.item()

    return one


def _draw_few(
    law: Law,
    cursor: Cursor,
    parameters: tuple[Parameter, ...],
    size: Size,
    dtype: DTypeLike | None,
    out: NDArray[Any] | None,
) -> Any:
    """The quick way to a few values with array parameters: the kernel applies the law's rules.

    For all else it returns None or raises, and the cursor stays where it was.
    """
    arrays = [p for p in parameters if not isinstance(p, float)]
    if not arrays:
        return None
    kind = NATIVE[0] if dtype is None and out is None else result_dtype(dtype, out)
    if out is not None:
        if size is not None or type(out) is not np.ndarray or not out.flags.c_contiguous:
            return None
        result = out
    elif size is not None:
        result = np.empty(size, kind)
    else:
        result = np.empty((arrays[0] if len(arrays) == 1 else np.broadcast(*arrays)).shape, kind)
    shape, copies = result.shape, []
    if not 0 < result.size <= FEW:
        return None
    for parameter in parameters:
        copies.append(copy := np.empty(shape))
        copy[...] = parameter
    for array in arrays:
        if array.ndim > len(shape):  # Assignment drops leading axes of 1, and NumPy's draws do not.
            return None
    kernel = array_kernel(law, kind.itemsize < 8, (True,) * len(copies))
    kernel(cursor, result, result.size, tuple(copies))
    return result
