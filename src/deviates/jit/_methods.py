"""The methods of `Generator` as compiled code sees them. All others are inherited from NumPy.

These are lowered by hand. With `overload_method`, a method that can raise leaves an atomic
reference count around each call, which costs ten times the draw.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr, lower_setattr
from numba.np.numpy_support import is_nonelike

from deviates._fill.kernels import POSITION, brancher
from deviates._stream.families import Family
from deviates.jit._draw import LAWS, drawer
from deviates.jit._type import GENERATOR, PARTS, GeneratorType, parts
from deviates.jit.keys import KEY_TYPE
from deviates.random import Generator


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = GeneratorType

    def generic_resolve(self, rng: Any, name: str) -> Any:
        if name in LAWS or name == "take_key":
            return types.BoundFunction(_template(name), rng)
        if name in ("multivariate_normal", "spawn"):
            # Should Numba come to have these, it would give NumPy's results and not ours.
            raise TypingError(f"{name} is not available in compiled code; call it in Python")
        return types.int64 if name == "position" else None


@lower_getattr(GeneratorType, "position")
def _position(context: Any, builder: Any, _: Any, rng: Any) -> Any:
    return builder.load(cgutils.gep(builder, parts(context, builder, rng)[0], POSITION))


@lower_setattr(GeneratorType, "position")
def _set_position(*_: Any) -> None:
    raise TypingError("position can only be read in compiled code; set it in Python")


@cache
def _signature(name: str) -> inspect.Signature:
    """That of the method in Python, less `self`."""
    return inspect.Signature([*inspect.signature(getattr(Generator, name)).parameters.values()][1:])


@cache
def _template(name: str) -> Any:
    # Numba puts the arguments in order by this. It mishandles keyword-only ones.
    folding = inspect.Signature(
        [p.replace(kind=p.POSITIONAL_OR_KEYWORD) for p in _signature(name).parameters.values()]
    )

    class Method(AbstractTemplate):  # type: ignore[misc]
        key = (GeneratorType, name)

        def generic(self, args: Any, kws: Any) -> Any:
            try:
                given = _signature(name).bind(*args, **kws).arguments
            except TypeError as error:
                raise TypingError(f"{name}() {error}") from None
            kinds = {key: _checked(key, given.get(key)) for key in folding.parameters}
            result = _plan(name, kinds).signature.return_type if name in LAWS else KEY_TYPE
            return result(*kinds.values()).replace(recvr=GENERATOR, pysig=folding)

    return Method


def _checked(name: str, kind: Any) -> Any:
    """The type to which an argument is converted. `kind` is None for one that is left out."""
    if name in ("size", "dtype", "out", "method") and is_nonelike(kind):
        return types.none
    if name == "size":
        if isinstance(kind, types.Integer):
            return types.intp
        if isinstance(kind, types.BaseTuple) and all(isinstance(n, types.Integer) for n in kind):
            return types.Tuple([types.intp] * len(kind))
        need = "an integer or a tuple of integers"
    elif name == "dtype":
        if isinstance(kind, types.DTypeSpec):
            return kind
        need = "np.float64 or np.float32"
    elif name == "out":
        if isinstance(kind, types.Array) and kind.mutable:
            return kind
        need = "a writable array"
    elif name == "method":
        if types.unliteral(kind) == types.unicode_type:
            return types.unicode_type
        need = "'zig' or 'inv'"
    else:
        real = kind.type if isinstance(kind, types.Optional) else kind
        if kind is None or isinstance(real, types.Float | types.Integer | types.Boolean):
            return types.float64
        need = "one real number"
    raise TypingError(f"{name} must be {need} in compiled code, got {kind}")


def _value_type(dtype: Any, out: Any) -> Any:
    """`dtype`, or else that of `out`, or else float64."""
    named = {kind.dtype for kind in (dtype, out) if kind != types.none}
    if len(named) > 1:
        raise TypingError(f"dtype={dtype.dtype} conflicts with out, which is {out.dtype}; omit it")
    kind = named.pop() if named else types.float64
    if kind not in (types.float64, types.float32):
        raise TypingError(f"dtype must be np.float64 or np.float32 in compiled code, got {kind}")
    return kind


def _plan(name: str, kinds: dict[str, Any]) -> Any:
    """The compiled draw for arguments of these types."""
    size, out = kinds["size"], kinds["out"]
    single = _value_type(kinds["dtype"], out) == types.float32
    draw = drawer(name, single, sized=size != types.none, into=out != types.none)
    return _compile(draw, *PARTS, types.Tuple([types.float64] * len(LAWS[name].names)), size, out)


def _compile(dispatcher: Any, *kinds: Any) -> Any:
    dispatcher.compile(kinds)
    return dispatcher.overloads[kinds]


def _lower_draw(name: str, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    names, law = _signature(name).parameters, LAWS[name]
    kinds = dict(zip(names, signature.args[1:], strict=True))
    given = dict(zip(names, values[1:], strict=True))
    if kinds.get("method") == types.unicode_type:
        _call(context, builder, _compile(_check_method, types.unicode_type), [given["method"]])
    draw = _plan(name, kinds)
    number = law.family + (_value_type(kinds["dtype"], kinds["out"]) == types.float32)
    parameters = context.make_tuple(builder, draw.signature.args[3], [given[n] for n in law.names])
    arguments = [*parts(context, builder, values[0], number), parameters]
    return _call(context, builder, draw, [*arguments, given["size"], given["out"]])


def _call(context: Any, builder: Any, callee: Any, arguments: list[Any]) -> Any:
    """Call a compiled function, and pass on its exception as if the caller had raised it."""
    context.add_linking_libs([callee.library])
    status, result = context.call_internal_no_propagate(
        builder, callee.fndesc, callee.signature, arguments
    )
    with cgutils.if_unlikely(builder, status.is_error):
        in_try = context.call_conv.check_try_status(builder).in_try
        with builder.if_else(in_try) as (caught, left):
            with caught:
                context.call_conv.return_status_propagate(builder, status)
            with left:
                block = builder.block
                context.call_conv.return_status_propagate(builder, status)
                _mark_as_raising(block)
    return result


def _mark_as_raising(block: Any) -> None:
    """Numba marks its own `raise` so, and can then remove the reference counts around it."""
    store = [i for i in block.instructions if isinstance(i, ir.StoreInstr)][-1]
    store.set_metadata("numba_exception_output", block.module.add_metadata([cgutils.true_bit]))


@njit
def _check_method(method: str) -> None:
    if method != "zig" and method != "inv":
        raise ValueError("method must be 'zig' or 'inv'")


_take_key = njit(brancher(Family.TAKE_KEY, KEY_TYPE.dtype))


def _lower_take_key(context: Any, builder: Any, _: Any, values: Any) -> Any:
    cursor = parts(context, builder, values[0])[0]
    return _call(context, builder, _compile(_take_key, PARTS[0]), [cursor])


def _register(name: str, lower: Callable[..., Any]) -> None:
    lower_builtin((GeneratorType, name), GeneratorType, types.VarArg(types.Any))(lower)


_register("take_key", _lower_take_key)
for _name in LAWS:
    _register(_name, partial(_lower_draw, _name))
