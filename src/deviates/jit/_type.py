"""The Numba type of `Generator`: NumPy's, with pointers to our cursor and windows beside it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import (
    NativeValue,
    box,
    intrinsic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

from deviates._lanes.runtime import ArrayData
from deviates.jit._windows import LAYOUT, REFILL, WORD_POINTER, WORDS, windows_of
from deviates.random import Generator

PARTS = (WORD_POINTER, WORD_POINTER, types.voidptr)
_NUMPY = types.NumPyRandomGeneratorType("generator")
_NUMPY_MEMBERS = ("bit_generator", "meminfo", "parent")


class GeneratorType(types.NumPyRandomGeneratorType):  # type: ignore[misc]
    """Inherits NumPy's methods, but never converts to NumPy's type, which has other numbers."""

    def __init__(self) -> None:
        super().__init__("generator")
        self.name, self.layout = "deviates.Generator", LAYOUT

    @property
    def key(self) -> int:
        return self.layout


GENERATOR = GeneratorType()
typeof_impl.register(Generator, lambda *_: GENERATOR)
# Numba's dispatcher reads this without running Python code.
Generator._numba_type_ = GENERATOR  # type: ignore[attr-defined]


@register_model(GeneratorType)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        # NumPy's members hold a reference to the generator, which keeps both pointers alive.
        inherited = [(name, manager[_NUMPY].get_type(name)) for name in _NUMPY_MEMBERS]
        own = [("cursor", WORD_POINTER), ("windows", WORD_POINTER)]
        super().__init__(manager, kind, inherited + own)

    def from_argument(self, builder: Any, value: Any) -> Any:
        # Numba makes a function of a `prange` loop, whose arguments all its threads share. It
        # passes a tuple item by item, and there each thread may well keep to its own generator.
        shared = "__numba_parfor_gufunc" in builder.function.name
        if shared and "expanded__tuple__var" not in value[-1].name:
            raise TypingError(
                "the threads of a prange loop cannot share a generator: values would repeat. Call "
                "key = rng.take_key() before the loop, and deviates.jit.normal_at(key, i) in it"
            )
        return super().from_argument(builder, value)


def _copy_numpy_members(source: Any, target: Any) -> None:
    for name in _NUMPY_MEMBERS:
        setattr(target, name, getattr(source, name))


def _call_python(api: Any, function: Callable[..., Any], rng: Any) -> Any:
    """`function(rng)`, or null. The function is pickled, so that the code can be cached."""
    callee = api.unserialize(api.serialize_object(function))
    result = cgutils.alloca_once_value(api.builder, callee)
    with api.builder.if_then(cgutils.is_not_null(api.builder, callee), likely=True):
        api.builder.store(api.call_function_objargs(callee, [rng]), result)
        api.decref(callee)
    return api.builder.load(result)


@unbox(GeneratorType)
def _unbox(kind: Any, rng: Any, c: Any) -> Any:
    native = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    windows = _call_python(c.pyapi, windows_of, rng)
    with c.builder.if_then(cgutils.is_not_null(c.builder, windows), likely=True):
        cursor = c.pyapi.object_getattr_string(rng, "_cursor")
        for name, array in (("cursor", cursor), ("windows", windows)):
            setattr(native, name, c.unbox(ArrayData(types.int64), array).value)
            c.pyapi.decref(array)
        plain = c.context.make_helper(c.builder, _NUMPY, c.unbox(_NUMPY, rng).value)
        _copy_numpy_members(plain, native)
    return NativeValue(native._getvalue(), is_error=c.pyapi.c_api_error())


@box(GeneratorType)
def _box(kind: Any, rng: Any, c: Any) -> Any:
    plain = c.context.make_helper(c.builder, _NUMPY)
    _copy_numpy_members(c.context.make_helper(c.builder, kind, rng), plain)
    return c.box(_NUMPY, plain._getvalue())


def parts(context: Any, builder: Any, rng: Any, number: int = 0) -> list[Any]:
    """A generator's cursor, its window `number` and its Python object, of the types `PARTS`.

    They are borrowed, so code that goes on with these alone has no references to count.
    """
    native = context.make_helper(builder, GENERATOR, rng)
    owner = builder.bitcast(native.parent, cgutils.voidptr_t)
    return [native.cursor, cgutils.gep(builder, native.windows, number * WORDS), owner]


@intrinsic
def likely(_: Any, condition: Any) -> Any:
    """The condition, with a hint that keeps registers and straight code for when it is true."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [values[0], cgutils.true_bit])

    return types.boolean(types.boolean), emit


def python_caller(function: Callable[[Generator], None]) -> Any:
    """The compiled function `call(owner)`, which takes the GIL and runs `function(rng)`."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        api = context.get_python_api(builder)
        gil = api.gil_ensure()
        result = _call_python(api, function, builder.bitcast(values[0], api.pyobj))
        api.decref(result)
        api.gil_release(gil)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
            context.call_conv.return_exc(builder)
        return context.get_dummy_value()

    return intrinsic(lambda _, owner: (types.none(owner), emit))


@intrinsic
def refill(_: Any, window: Any, cursor: Any, position: Any, wanted: Any, shapes: Any) -> Any:
    """Call the refill of a window that is open."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(cgutils.voidptr_t, [value.type for value in values])
        address = builder.load(cgutils.gep(builder, values[0], REFILL))
        builder.call(builder.inttoptr(address, kind.as_pointer()), values)
        return context.get_dummy_value()

    return types.none(window, cursor, types.int64, types.int64, shapes), emit
