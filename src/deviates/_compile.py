"""Compiling users' functions: once for each meaning that they have, and with short errors.

Numba freezes the globals and closures that a function reads. So compiled code is looked up by a
fingerprint of the function's code and of all that it reads, helper functions included. A lambda
that is made afresh finds the code of its last copy, and a changed global gives new code.
"""

import dis
import hashlib
import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import njit, typeof, types
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target
from numba.extending import intrinsic

# Entries in each cache of compiled code, here and in the modules that build kernels on it.
REMEMBERED = 128

# Nothing in these changes between calls, and their functions are ready for Numba as they are.
_LIBRARIES = frozenset({"builtins", "cmath", "deviates", "math", "numba", "numpy", "scipy"})
# The options of a jitted function that change what it computes.
_KEPT_OPTIONS = ("boundscheck", "fastmath", "parallel")


class Compiled(NamedTuple):
    """A `nogil` Numba dispatcher, the same object for the same meaning, and its result's type."""

    function: Any
    returns: Any


def compile_function(function: Callable[..., Any], name: str, *arguments: Any) -> Compiled:
    """Compile a user's function, jitted or not, for arguments given as values or Numba types.

    `name` is what the user passed it as. Division by zero gives infinity, as in NumPy. A plain
    function checks its indices, as in Python; a jitted one does so if it was asked to.
    """
    kinds = tuple(x if isinstance(x, types.Type) else typeof(x) for x in arguments)
    if not _is_users(function):
        function = _forwarder(function, name)
    dispatcher = _dispatcher(_Held(_fingerprint(function, {}), function))
    return Compiled(dispatcher, _result_type(dispatcher, name, kinds))


def prepare_args(args: object) -> tuple[Any, ...]:
    """The user's `args` as a tuple that compiled code can take. Lists of numbers become arrays."""
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple, got {type(args).__name__}; write args=(value,)")
    return tuple(_prepare(value, f"args[{i}]") for i, value in enumerate(args))


def _prepare(value: Any, name: str) -> Any:
    if _is_users(value):
        return _dispatcher(_Held(_fingerprint(value, {}), value))
    with suppress(ValueError, NumbaError):
        is_series = hasattr(value, "__array__") and not isinstance(value, np.ndarray | np.generic)
        ready = np.asarray(value) if is_series or isinstance(value, list) else value
        if typeof(ready) != types.pyobject:
            return ready
    raise TypeError(
        f"{name} is a {type(value).__name__} that Numba cannot take; "
        "pass numbers, arrays of numbers, or tuples and named tuples of those"
    )


@intrinsic
def borrowed(_: Any, given: Any) -> Any:
    """In `@njit` code: an argument of the caller, with no reference counts on its arrays.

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


@dataclass(frozen=True)
class _Held:
    """Compares by `key`, and keeps `value` alive."""

    key: object
    value: Any = field(compare=False)


def _source(function: Any) -> FunctionType:
    return function.py_func if isinstance(function, Dispatcher) else function  # type: ignore[no-any-return]


def _in_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def _is_users(value: object) -> bool:
    """Whether this is a function that we compile from its source."""
    if isinstance(value, Dispatcher):
        return not _in_library(value.__module__)
    if not isinstance(value, FunctionType):
        return False
    # What Numba does not know of NumPy and SciPy is better reported by its name than its insides.
    return not (str(value.__module__).startswith(("numpy.", "scipy.")) or _numba_knows(value))


@lru_cache(REMEMBERED)
def _numba_knows(function: Any) -> bool:
    """Whether an `@overload`, or Numba itself, gives the function a meaning in compiled code."""
    cpu_target.typing_context.refresh()
    try:
        cpu_target.typing_context.resolve_value_type(function)
    except ValueError:
        return False
    return True


def _forwarder(function: Any, name: str) -> Callable[..., Any]:
    cpu_target.target_context.refresh()
    if callable(function) and type(function).__hash__ is not None and _numba_knows(function):
        return lambda *arguments: function(*arguments)
    raise TypeError(
        f"{name} must be a function that Numba can compile, got {function!r}; "
        "write it with def or lambda"
    )


@lru_cache(8 * REMEMBERED)
def _names(code: CodeType) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The globals that `code` and the code inside it load, and all names, attributes included."""
    loaded = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    every = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            loaded.update(_names(inner)[0])
            every.update(_names(inner)[1])
    return tuple(sorted(loaded)), tuple(sorted(every))


def _present(namespace: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: namespace[name] for name in names if name in namespace}


def _options(function: Any) -> dict[str, Any]:
    if not isinstance(function, Dispatcher):
        return {"boundscheck": True}
    return {**_present(function.targetoptions, _KEPT_OPTIONS), "locals": dict(function.locals)}


def _is_users_module(value: object) -> bool:
    return isinstance(value, ModuleType) and not _in_library(value.__name__)


def _fingerprint(value: Any, seen: dict[Any, int], names: tuple[str, ...] = ()) -> object:
    """Equal for values that compile alike. `names` are the attributes to look for in modules."""
    if isinstance(value, int | float | complex | str):
        return type(value), repr(value)
    if isinstance(value, tuple):
        return type(value), *(_fingerprint(item, seen, names) for item in value)
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if not (_is_users_module(value) or _is_users(value)):
        return _Held(id(value), value)
    place = (value, names) if isinstance(value, ModuleType) else value
    if place in seen:
        return seen[place]
    seen[place] = len(seen)
    if isinstance(value, ModuleType):
        return _fingerprint(tuple(_present(vars(value), names).items()), seen, names)
    source = _source(value)
    loaded, names = _names(source.__code__)
    read = (
        tuple(_present(source.__globals__, loaded).items()),
        tuple(cell.cell_contents for cell in source.__closure__ or ()),
        source.__defaults__,
        tuple((source.__kwdefaults__ or {}).items()),
    )
    return source.__code__, repr(_options(value)), _fingerprint(read, seen, names)


def _frozen(value: Any, made: dict[Any, Any], names: tuple[str, ...] = ()) -> Any:
    """A copy of `value` that later changes cannot reach, with users' functions jitted."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_frozen(item, made, names) for item in value])
    if isinstance(value, np.ndarray | np.generic):
        return value.copy()  # Numba would refer to a large one by its address.
    if _is_users_module(value):
        if (value, names) not in made:
            made[value, names] = module = ModuleType(value.__name__)
            for name, item in _present(vars(value), names).items():
                setattr(module, name, _frozen(item, made, names))
        return made[value, names]
    if not _is_users(value):
        return value
    if value not in made:
        _freeze_function(value, made)
    return made[value]


def _freeze_function(function: Any, made: dict[Any, Any]) -> None:
    source = _source(function)
    loaded, names = _names(source.__code__)
    cells = tuple(CellType() for _ in source.__closure__ or ())
    namespace = {"__name__": source.__module__, "__builtins__": __builtins__}
    defaults = _frozen(source.__defaults__, made, names)
    copy = FunctionType(source.__code__, namespace, source.__name__, defaults, cells)
    copy.__kwdefaults__ = source.__kwdefaults__
    # Registered before what it reads, which may lead back to it.
    made[function] = njit(
        copy,
        **{"fastmath": False, **_options(function)},
        nogil=True,
        error_model="numpy",
        forceinline=True,
    )
    for name, value in _present(source.__globals__, loaded).items():
        namespace[name] = _frozen(value, made, names)
    for cell, original in zip(cells, source.__closure__ or (), strict=True):
        cell.cell_contents = _frozen(original.cell_contents, made, names)


@lru_cache(REMEMBERED)
def _dispatcher(function: _Held) -> Any:
    return _frozen(function.value, {})


@lru_cache(REMEMBERED)
def _result_type(dispatcher: Any, name: str, kinds: tuple[Any, ...]) -> Any:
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
        return typeof(dispatcher).get_call_type(cpu_target.typing_context, kinds, {}).return_type
    except (NumbaError, UnsupportedBytecodeError, NotImplementedError) as error:
        raise TypeError(f"Numba cannot compile {label}: {_cause(str(error))}") from None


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
