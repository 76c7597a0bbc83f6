"""Compiling a function once for each meaning that it has.

Numba freezes the globals and closures that a function reads. So compiled code is looked up by a
fingerprint of the function's code and of all that it reads, helper functions included. A lambda
that is made afresh finds the code of its last copy, and a changed global gives new code.
"""

import dis
import hashlib
from collections.abc import Iterable
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numba.core.dispatcher import Dispatcher
from numba.np.ufunc.dufunc import DUFunc

from deviates._compile.decorated import in_library, numba_type, renew, sources

Names: TypeAlias = tuple[str, ...]

# Entries in each cache of compiled code, here and in the modules that build kernels on it.
REMEMBERED = 128

# The options of a jitted function that change what it computes.
_KEPT_OPTIONS = ("boundscheck", "fastmath", "parallel")
_HELPERS = (FunctionType, DUFunc)
_PLAIN, _NUMPYS = (int, float, complex, str), (np.ndarray, np.generic)


def is_users(value: object) -> bool:
    """Whether this is a function that we compile from its source."""
    if isinstance(value, FunctionType):
        # What Numba does not know of NumPy and SciPy is better reported by name than by insides.
        return not (str(value.__module__).startswith(("numpy.", "scipy.")) or numba_type(value))
    return isinstance(value, Dispatcher) and not in_library(value)


def snapshot(function: Any) -> Any:
    """A `nogil` dispatcher for what a user's function means now: the same for the same meaning."""
    marks: list[object] = []
    _mark_function(function, marks, {function: 0})
    key = _Fingerprint(marks)
    key.function = function
    return _dispatcher(key)


class _Fingerprint(tuple[object, ...]):
    """Equal for functions that compile alike."""

    function: Any


class _Identity(int):
    """The `id` of a value, which it keeps alive so that no other can take that number."""

    value: Any


@lru_cache(REMEMBERED)
def _dispatcher(key: _Fingerprint) -> Any:
    return _frozen(key.function, {})


@lru_cache(8 * REMEMBERED)
def _names(code: CodeType) -> tuple[Names, Names]:
    """The globals that `code` and the code inside it load, and all names, attributes included."""
    loaded = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    every = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            loaded.update(_names(inner)[0])
            every.update(_names(inner)[1])
    return tuple(sorted(loaded)), tuple(sorted(every))


def _present(namespace: dict[str, Any], names: Names) -> dict[str, Any]:
    return {name: namespace[name] for name in names if name in namespace}


def _source(function: Any) -> Any:
    return function if isinstance(function, FunctionType) else function.py_func


def _options(function: Any) -> dict[str, Any]:
    if isinstance(function, FunctionType):
        return {"boundscheck": True}
    return {**_present(function.targetoptions, _KEPT_OPTIONS), "locals": dict(function.locals)}


def _is_users_module(value: object) -> bool:
    return isinstance(value, ModuleType) and not in_library(value.__name__)


def _is_decorated(value: object) -> bool:
    return isinstance(value, _HELPERS) and bool(sources(value))


def _mark_function(function: Any, marks: list[object], seen: dict[Any, int]) -> None:
    source = _source(function)
    loaded, names = _names(source.__code__)
    read = [*map(source.__globals__.get, loaded), source.__defaults__]
    if source.__closure__:
        read += [cell.cell_contents for cell in source.__closure__]
    if source.__kwdefaults__:
        read += source.__kwdefaults__.items()
    marks += source.__code__, source is function or repr(_options(function)), len(read)
    _mark(read, marks, seen, names)


def _mark(values: Iterable[Any], marks: list[object], seen: dict[Any, int], names: Names) -> None:
    """Add each value's part of a fingerprint. `names` are the attributes to look for in modules."""
    for value in values:
        if value is None:
            marks.append(None)
        elif isinstance(value, _PLAIN):
            marks += type(value), repr(value)
        elif isinstance(value, tuple):
            marks += type(value), len(value)
            _mark(value, marks, seen, names)
        elif isinstance(value, _NUMPYS):
            marks += type(value), value.dtype, value.shape
            marks.append(hashlib.sha256(value.tobytes()).digest())
        elif not (_is_users_module(value) or is_users(value) or _is_decorated(value)):
            identity = _Identity(id(value))
            identity.value = value
            marks += _Identity, identity
        elif (place := (value, names) if isinstance(value, ModuleType) else value) in seen:
            marks.append(seen[place])
        else:
            seen[place] = len(seen)
            if isinstance(value, ModuleType):
                _mark([tuple(_present(vars(value), names).items())], marks, seen, names)
            elif is_users(value):
                _mark_function(value, marks, seen)
            else:
                marks.append(value)  # It stands for the options of its decorator.
                for source in sources(value):
                    _mark_function(source, marks, seen)


def _frozen(value: Any, made: dict[Any, Any], names: Names = ()) -> Any:
    """A copy of `value` that later changes cannot reach, with users' functions jitted."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_frozen(item, made, names) for item in value])
    if isinstance(value, _NUMPYS):
        return value.copy()  # Numba would refer to a large one by its address.
    if _is_users_module(value):
        if (value, names) not in made:
            made[value, names] = module = ModuleType(value.__name__)
            for name, item in _present(vars(value), names).items():
                setattr(module, name, _frozen(item, made, names))
        return made[value, names]
    if not (is_users(value) or _is_decorated(value)):
        return value
    if value not in made:
        if is_users(value):
            _copy(_source(value), made, jitted_for=value)
        else:
            renew(value, made, partial(_copy, made=made))
    return made[value]


def _copy(source: Any, made: dict[Any, Any], jitted_for: Any = None) -> FunctionType:
    """A plain function like `source`, which reads frozen values."""
    loaded, names = _names(source.__code__)
    cells = tuple(CellType() for _ in source.__closure__ or ())
    namespace = {"__name__": source.__module__, "__builtins__": __builtins__}
    defaults = _frozen(source.__defaults__, made, names)
    copy = FunctionType(source.__code__, namespace, source.__name__, defaults, cells)
    copy.__kwdefaults__ = source.__kwdefaults__
    if jitted_for is not None:
        # Registered before what it reads, which may lead back to it.
        options = {"fastmath": False, **_options(jitted_for)}
        made[jitted_for] = njit(copy, **options, nogil=True, error_model="numpy", forceinline=True)
    for name, value in _present(source.__globals__, loaded).items():
        namespace[name] = _frozen(value, made, names)
    for cell, original in zip(cells, source.__closure__ or (), strict=True):
        cell.cell_contents = _frozen(original.cell_contents, made, names)
    return copy
