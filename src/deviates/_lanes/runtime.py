"""What a driver loop needs beyond arithmetic: raw arrays, scratch space, atomics and the GIL."""

import os
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait on that thread's lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def register_lanes() -> int:
    """The 64-bit lanes that Numba's target works on at once. NEON counts as AVX2 does."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return 8 if "+avx512f" in features else 4


class ArrayData(types.CPointer):  # type: ignore[misc]
    """An argument that is given as a NumPy array of any shape, and arrives as its data pointer.

    Nothing is checked, which makes a call several times cheaper than with Numba's array type.
    """


register_model(ArrayData)(models.PointerModel)


# Where NumPy keeps an array's data, ndim and dtype, and a dtype's scalar type: in every ABI so far.
_WORD = np.dtype(np.intp).itemsize
_DATA, _NDIM, _DTYPE, _SCALAR_TYPE = (object.__basicsize__ + _WORD * i for i in (0, 1, 5, 0))


def _field(builder: Any, instance: Any, offset: int, kind: Any) -> Any:
    return builder.load(cgutils.pointer_add(builder, instance, offset, kind.as_pointer()))


@unbox(ArrayData)
def _unbox_array_data(kind: Any, array: Any, c: Any) -> Any:
    return NativeValue(_field(c.builder, array, _DATA, c.context.get_value_type(kind)))


PLAIN_NUMBERS = (float, int, bool, *(np.dtype(code).type for code in "dfeqlihbQLIHB?"))


class PlainNumber(types.Float):  # type: ignore[misc]
    """A float64 argument that must be one of `PLAIN_NUMBERS` or a 0-d array of one.

    All else is a TypeError. Numba's own float64 would take a string or a one-element array too.
    The code holds this process's addresses, so it must not be cached on disk.
    """

    def __init__(self) -> None:
        super().__init__("float64")
        self.name = "PlainNumber"


@register_model(PlainNumber)
class _PlainNumberModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.DoubleType())


@unbox(PlainNumber)
def _unbox_plain_number(_: Any, number: Any, c: Any) -> Any:
    builder, api = c.builder, c.pyapi
    kind = cgutils.alloca_once_value(builder, api.get_type(number))

    def is_kind(wanted: object) -> Any:
        address = builder.ptrtoint(builder.load(kind), cgutils.intp_t)
        return builder.icmp_unsigned("==", address, cgutils.intp_t(id(wanted)))

    with (
        builder.if_then(is_kind(np.ndarray), likely=False),
        builder.if_then(cgutils.is_null(builder, _field(builder, number, _NDIM, ir.IntType(32)))),
    ):
        dtype = _field(builder, number, _DTYPE, api.pyobj)
        builder.store(_field(builder, dtype, _SCALAR_TYPE, api.pyobj), kind)
    plain = reduce(builder.or_, map(is_kind, PLAIN_NUMBERS))
    value = cgutils.alloca_once(builder, ir.DoubleType())
    with builder.if_else(plain, likely=True) as (then, otherwise):
        with then:
            builder.store(api.float_as_double(number), value)
        with otherwise:
            api.err_set_string("PyExc_TypeError", "expected a float or an int")
    return NativeValue(builder.load(value), is_error=api.c_api_error())


def scratch(element: Any, length: int) -> Any:
    """A compiled function that gives its caller a pointer to uninitialised stack space."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        kind = context.get_data_type(element)
        with builder.goto_entry_block():
            space = builder.alloca(ir.ArrayType(kind, length))
        space.align = 64
        return builder.bitcast(space, kind.as_pointer())

    return intrinsic(lambda _: (types.CPointer(element)(), emit))


@intrinsic
def address(_: Any, array: Any) -> Any:
    """A pointer to an array's first element. Unlike a view, it counts no references."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def fetch_add(_: Any, words: Any, index: Any, amount: Any) -> Any:
    """Add to `words[index]` atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.atomic_rmw(
            "add", builder.gep(values[0], [values[1]]), values[2], "monotonic"
        )

    return types.int64(words, types.intp, types.int64), emit


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The number of the lowest set bit of a word, or 64 if it has none."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def release_gil(_: Any, wanted: Any) -> Any:
    """Let other threads run, if wanted. Pass the result to `retake_gil` before returning."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        token = cgutils.alloca_once_value(builder, cgutils.voidptr_t(None))
        with builder.if_then(values[0]):
            builder.store(context.get_python_api(builder).save_thread(), token)
        return builder.load(token)

    return types.voidptr(types.boolean), emit


@intrinsic
def retake_gil(_: Any, token: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.if_then(cgutils.is_not_null(builder, values[0])):
            context.get_python_api(builder).restore_thread(values[0])
        return context.get_dummy_value()

    return types.none(types.voidptr), emit
