"""What the compiled loop of any simulation is made with."""

from functools import partial
from typing import Any

from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# `njit` for a loop that Python calls, and for the parts of one, which only compiled code calls.
kernel: Any = partial(njit, nogil=True, **_OPTIONS)
inner: Any = partial(njit, no_cpython_wrapper=True, **_OPTIONS)


@intrinsic
def borrowed(_: Any, given: Any) -> Any:
    """An argument of the caller, with no reference counts on its arrays.

    Counts are atomic, so an inner loop that passes a counted array is slow and cannot vectorise.
    """

    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            array.meminfo = array.meminfo.type(None)
            return array._getvalue()
        if isinstance(kind, types.BaseTuple):
            for i, item in enumerate(kind):
                stripped = strip(context, builder, item, builder.extract_value(value, i))
                value = builder.insert_value(value, stripped, i)
            return value
        context.nrt.incref(builder, kind, value)
        return value

    return given(given), lambda context, builder, _, values: strip(context, builder, given, *values)


@intrinsic
def floats(_: Any, given: Any) -> Any:
    """A result that has a `real_shape`, in float64. One number becomes a tuple of one."""

    def widened(kind: Any) -> Any:
        many = isinstance(kind, types.BaseTuple)
        return types.UniTuple(widened(kind[0]), len(kind)) if many else types.float64

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            parts = [convert(context, builder, *item) for item in items]
            return context.make_tuple(builder, widened(kind), parts)
        if isinstance(kind, types.Array):
            data = context.make_array(kind)(context, builder, value).data
            kind, value = kind.dtype, context.unpack_value(builder, kind.dtype, data)
        return context.cast(builder, value, kind, types.float64)

    many = isinstance(given, types.BaseTuple)
    result = widened(given) if many else types.UniTuple(types.float64, 1)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value = convert(context, builder, given, values[0])
        return value if many else context.make_tuple(builder, result, [value])

    return result(given), emit
