"""One draw from any law, with any arguments: check them, allocate, fill."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deviates._fill.arrays import Parameter, draw_few, fill
from deviates._fill.kernels import Cursor, array_kernel, scalar_kernel
from deviates._fill.laws import COMPLEX_NORMAL, NORMAL, STANDARD_NORMAL, Law
from deviates.random._arguments import (
    ALL_DTYPES,
    NATIVE,
    Shape,
    Size,
    enforce_rules,
    real,
    result_dtype,
    result_shape,
)

# The laws that also come as float16 and complex, each with its complex form.
_NORMALS = {laws[name]: COMPLEX_NORMAL[name] for laws in (STANDARD_NORMAL, NORMAL) for name in laws}
_REAL_PART = np.array([1.0, 0.0])
_SEQUENCES = {np.ndarray, list, tuple}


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
        return _plan_complex(_NORMALS[law], given or (0.0, 1.0), size, kind, out)
    parameters = tuple(map(real, law.names, given))
    shape = result_shape(size, out, [p.shape for p in parameters if not isinstance(p, float)])
    enforce_rules(law, kind.itemsize < 8, parameters)
    return Plan(law, parameters, shape, kind)


def _plan_complex(
    law: Law, given: tuple[Any, ...], size: Size, kind: np.dtype[Any], out: NDArray[Any] | None
) -> Plan:
    loc = np.asarray(given[0]) if np.iscomplexobj(given[0]) else real("loc", given[0])
    scale = real("scale", given[1])
    shape = result_shape(size, out, [np.shape(loc), np.shape(scale)])
    enforce_rules(law, False, (0.0, scale))
    spread = scale if isinstance(scale, float) else scale[..., None]
    parameters: tuple[Parameter, ...]
    if isinstance(loc, float):
        parameters = loc, spread, _REAL_PART if loc else 1.0
    elif loc.dtype.kind == "c":
        parameters = parts(loc), spread, 1.0
    else:
        parameters = loc[..., None], spread, _REAL_PART
    return Plan(law, parameters, shape, kind)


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
    if dtype is None and out is None and not _SEQUENCES.isdisjoint(map(type, given)):
        try:
            if (few := draw_few(law, cursor, given, size)) is not None:
                return few
        except (TypeError, ValueError):
            pass  # The checks below say what is wrong.

    law, parameters, shape, kind = plan(law, given, size, dtype, out)
    if kind in NATIVE and all(isinstance(p, float) for p in parameters):
        single = kind.itemsize < 8
        if shape is None:
            law.scalar_kernels[dtype] = kernel = scalar_kernel(law, single)
            return kernel(cursor, parameters)
        law.array_kernels[dtype if out is None else kind] = array_kernel(law, single)
    result = np.empty(shape or (), kind) if out is None else out
    fill(law, cursor, parts(np.asarray(result)), parameters, threads)
    return result.item() if shape is None else result
