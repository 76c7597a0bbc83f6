"""Checking a user's function and its `args`, with short errors."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import typeof, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target

from deviates._compile.decorated import numba_type
from deviates._compile.snapshots import REMEMBERED, is_users, snapshot

_REAL = (types.Float, types.Integer, types.Boolean)


class Compiled(NamedTuple):
    """A `nogil` dispatcher, the type of its result, and the `real_shape` of that."""

    function: Any
    returns: Any
    shape: tuple[int, ...] | None


class Args(NamedTuple):
    """A user's `args` as compiled code takes them, and their Numba types."""

    values: tuple[Any, ...]
    kinds: tuple[Any, ...]


def compile_function(function: Callable[..., Any], name: str, *kinds: Any) -> Compiled:
    """Compile a user's function, jitted or not, for arguments of the given Numba types.

    `name` is what the user passed it as. Division by zero gives infinity, as in NumPy. A plain
    function checks its indices, as in Python; a jitted one does so if it was asked to.
    """
    if not is_users(function):
        function = _forwarder(function, name)
    return _typed(snapshot(function), name, kinds)


def prepare_args(args: object, guard: Callable[[Any, int], Any] | None = None) -> Args:
    """Lists of numbers become arrays, and functions are jitted.

    `guard(value, index)` then has the last word on each that is more than a float.
    """
    if not isinstance(args, (tuple, list)):
        raise TypeError(f"args must be a tuple, got {type(args).__name__}; write args=(value,)")
    values, kinds = list(args), [types.float64] * len(args)
    for i, value in enumerate(args):
        if type(value) is not float:
            values[i], kinds[i] = _prepare(value, i, guard)
    return Args(tuple(values), tuple(kinds))


def _prepare(value: Any, index: int, guard: Callable[[Any, int], Any] | None) -> tuple[Any, Any]:
    with suppress(ValueError, NumbaError):
        is_series = hasattr(value, "__array__") and not isinstance(value, (np.ndarray, np.generic))
        ready = np.asarray(value) if is_series or isinstance(value, list) else value
        ready = snapshot(ready) if is_users(ready) else ready
        ready = guard(ready, index) if guard else ready
        if (kind := typeof(ready)) is not types.pyobject:
            return ready, kind
    raise TypeError(
        f"args[{index}] is a {type(value).__name__} that Numba cannot take; "
        "pass numbers, arrays of numbers, or tuples and named tuples of those"
    )


@cache
def state_type(shape: tuple[int, ...]) -> Any:
    """How a function gets a state of the shape () or (n,): as a float, or as a tuple of them."""
    return types.UniTuple(types.float64, *shape) if shape else types.float64


def _forwarder(function: Any, name: str) -> Callable[..., Any]:
    with global_compiler_lock:
        cpu_target.target_context.refresh()
    if callable(function) and type(function).__hash__ is not None and numba_type(function):
        return lambda *arguments: function(*arguments)
    raise TypeError(
        f"{name} must be a function that Numba can compile, got {function!r}; "
        "write it with def or lambda"
    )


@lru_cache(REMEMBERED)
def _typed(dispatcher: Any, name: str, kinds: tuple[Any, ...]) -> Compiled:
    source = dispatcher.py_func
    signature = inspect.signature(source)
    label = f"{name} ({source.__name__}, line {source.__code__.co_firstlineno})"
    try:
        signature.bind(*kinds)
    except TypeError:
        raise TypeError(
            f"{label} takes {signature}, but is called with {len(kinds)} arguments: "
            + ", ".join(map(str, kinds))
        ) from None
    try:
        call = typeof(dispatcher).get_call_type(cpu_target.typing_context, kinds, {})
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError, RecursionError) as error:
        raise TypeError(f"Numba cannot compile {label}: {_cause(str(error))}") from None
    return Compiled(dispatcher, call.return_type, real_shape(call.return_type))


def real_shape(kind: Any) -> tuple[int, ...] | None:
    """The shape of a real number's type or of nested tuples of them, and None for other types."""
    if isinstance(kind, types.BaseTuple):
        shapes = set(map(real_shape, kind))
        common = shapes.pop() if len(shapes) == 1 else None
        return None if common is None else (len(kind), *common)
    # np.where gives an array of no axes for a number.
    number = kind.dtype if isinstance(kind, types.Array) and kind.ndim == 0 else kind
    return () if isinstance(number, _REAL) else None


def _cause(report: str) -> str:
    """The first sentence of Numba's report that says something, and the line that it points at."""
    lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", report).splitlines()]
    telling = [line for line in lines if line and not line.startswith("Failed in ")]
    call = next((line for line in telling if line.startswith(">>> ")), None)
    cause = telling[0] if telling else "no reason given"
    if call and cause.startswith("No implementation"):
        cause = f"it has no {call.removeprefix('>>> ')}"
    pointed = (lines[i - 1] for i, line in enumerate(lines) if i and line == "^")
    return cause[:300].rstrip(".:") + next((f", in `{line}`" for line in pointed), "")
