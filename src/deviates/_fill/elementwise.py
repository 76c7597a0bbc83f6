"""Handing a formula on lanes to users: as a NumPy ufunc, and as a function in their compiled code.

For a ufunc NumPy sees to broadcasting, dtypes, `out` and `where`, and to pandas, xarray and Dask.
`numba.vectorize` would run one lane at a time, and warn of faults in lanes that are discarded.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any

import numpy as np
from numba import cfunc, types
from numba.core.errors import TypingError
from numba.extending import overload
from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from deviates._lanes import Lanes, Memory, compiled, where
from deviates._lanes.runtime import scratch

# LLVM vectorises a user's loop only if its calls are inlined. Numba's own inlining would put our
# arithmetic under the caller's `fastmath`, which changes values; LLVM's keeps it apart.
INLINED = {"fastmath": False, "forceinline": True}
# Four AVX-512 registers of independent work hide each other's latency.
WIDTH = 32
# Up to this many values are quicker one by one, and up to twice _NARROW in one register at a time.
_SINGLY, _NARROW = 2, 8

# Two entries of NumPy's C API, whose table is part of its stable ABI.
_open_capsule = ctypes.PYFUNCTYPE(ctypes.POINTER(c_void_p), py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_API = _open_capsule(_multiarray_umath._UFUNC_API, None)
_from_func_and_data = ctypes.PYFUNCTYPE(
    py_object, c_void_p, c_void_p, c_char_p, *[c_int] * 4, c_char_p, c_char_p, c_int
)(_API[1])
_clear_float_errors = ctypes.CFUNCTYPE(None)(_API[27])
_NO_IDENTITY = -1
# NumPy borrows what it is given, for as long as the ufunc lives.
_borrowed: list[Any] = []


def teach_numba(function: Callable[..., Any], formula: Callable[[Lanes], Lanes]) -> None:
    """Make `function(x)` the formula in compiled code: on a float32, or else on a float64."""
    emit = compiled(lambda kind: kind)(formula)
    name = f"{function.__module__.split('.')[1]}.{function.__name__}"

    @overload(function, target="generic", jit_options=INLINED)
    def choose(x):  # type: ignore[no-untyped-def]
        if not isinstance(x, types.Float | types.Integer | types.Boolean):
            raise TypingError(f"{name} takes one real number in compiled code, got {x}")
        kind = types.float32 if x == types.float32 else types.float64
        return lambda x: emit(kind(x))


def ufunc(
    formula: Callable[..., tuple[Lanes, ...]], takes: int, gives: int, name: str, doc: str = ""
) -> np.ufunc:
    """Compile a formula for float32 and float64. Results are rounded to the input's dtype."""
    loops = [_loop(formula, takes, gives, element) for element in (types.float64, types.float32)]
    addresses, data = (c_void_p * 2)(*(loop.address for loop in loops)), (c_void_p * 2)()
    codes = bytes([np.dtype(kind).num for kind in "df" for _ in range(takes + gives)])
    texts = name.encode(), doc.encode()
    _borrowed.append((loops, addresses, data, codes, texts))
    made: np.ufunc = _from_func_and_data(
        addresses, data, codes, len(loops), takes, gives, _NO_IDENTITY, *texts, 0
    )
    return made


def _loop(formula: Callable[..., tuple[Lanes, ...]], takes: int, gives: int, element: Any) -> Any:
    """The ufunc's inner loop. Operands that are not contiguous pass through a stage."""
    operands, size = takes + gives, element.bitwidth // 8
    new_stage = scratch(element, operands * WIDTH)

    def applier(width: int) -> Any:
        @compiled()
        def apply(arrays: Memory, stage: Memory, direct: Lanes, start: Lanes, count: Lanes) -> None:
            places = []
            for k in range(operands):
                pointer = where(direct, arrays[k], Lanes(stage.builder, stage.pointer))
                first = where(direct, start, k * WIDTH)
                places.append((Memory(stage.builder, pointer.value, stage.element), first))
            given = (memory.load(first, width, first + count) for memory, first in places[:takes])
            for (memory, first), result in zip(places[takes:], formula(*given), strict=True):
                memory.store(first, result, first + count)

        return apply

    apply_one, apply_narrow, apply_group = applier(1), applier(_NARROW), applier(WIDTH)

    def loop(arrays: Any, lengths: Any, strides: Any, _: Any) -> None:
        stage, length, direct = new_stage(), lengths[0], True
        for k in range(operands):
            direct &= strides[k] == size or length == 1
        start, width = 0, 1 if length <= _SINGLY else _NARROW if length <= 2 * _NARROW else WIDTH
        while start < length:
            count = min(length - start, width)
            for k in range(0 if direct else takes):
                for i in range(count):
                    stage[k * WIDTH + i] = arrays[k][(start + i) * (strides[k] // size)]
            if count == 1:
                apply_one(arrays, stage, direct, start, count)
            elif count <= _NARROW:
                apply_narrow(arrays, stage, direct, start, count)
            else:
                apply_group(arrays, stage, direct, start, count)
            for k in range(operands if direct else takes, operands):
                for i in range(count):
                    arrays[k][(start + i) * (strides[k] // size)] = stage[k * WIDTH + i]
            start += count
        _clear_float_errors()

    counts, pointers = types.CPointer(types.intp), types.CPointer(types.CPointer(element))
    signature = types.none(pointers, counts, counts, types.voidptr)
    return cfunc(signature, fastmath=False, error_model="numpy")(loop)
