"""The bridge from Numba's compiled functions to functions on lanes."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from deviates._lanes.memory import Memory
from deviates._lanes.operators import Lanes


def compiled(returns: Any = types.none) -> Callable[[Callable[..., Any]], Any]:
    """Make a function on lanes callable from `@njit` code, where it is emitted in place.

    Numbers arrive as one lane, pointers and C-contiguous arrays as `Memory`, and tuples as
    tuples of those. `returns` is the Numba type of the result, or a function from the types of
    the arguments to it. The result is None, one lane, or a tuple of lanes and pointers.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = function(*_unpack(context, builder, signature.args[0], values[0]))
            if result is None:
                return context.get_dummy_value()
            if isinstance(result, Lanes):
                return result.value
            items = [x.pointer if isinstance(x, Memory) else x.value for x in result]
            return context.make_tuple(builder, signature.return_type, items)

        def typer(_: Any, *arguments: Any) -> Any:
            result = returns if isinstance(returns, types.Type) else returns(*arguments)
            return result(types.StarArgTuple.from_types(arguments)), emit

        typer.__name__, typer.__doc__ = function.__name__, function.__doc__
        return intrinsic(typer)

    return decorate


def _unpack(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        items = (builder.extract_value(value, i) for i in range(len(kind)))
        return tuple(_unpack(context, builder, *item) for item in zip(kind, items, strict=True))
    if isinstance(kind, types.Array):
        if kind.layout != "C":
            raise TypeError(f"lanes need a C-contiguous array, got {kind}")
        value = context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Array | types.CPointer):
        return Memory(builder, value, context.get_data_type(kind.dtype))
    return Lanes(builder, value)
