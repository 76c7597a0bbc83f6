"""Random values with no state: a key and an index name each one.

Each function is one straight run of scalar LLVM, so it compiles for any target, CUDA included.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

from numba import njit, types
from numba.core.errors import TypingError
from numba.extending import overload

from deviates._fill.elementwise import INLINED
from deviates._fill.laws import RANDOM, STANDARD_NORMAL, Law
from deviates._lanes import Lanes, compiled, pick
from deviates._stream.counters import POSITIONS, derive
from deviates._stream.families import Family

Key: TypeAlias = tuple[int, int]
KEY_TYPE = types.UniTuple(types.int64, 2)
_KEY_NEEDED = "key must be the two int64 that rng.take_key() or jit.substream() returns"


def normal_at(key: Key, i: int) -> float:
    """Standard normal number `i` of the stream that `key` names, by Box-Muller.

    Parameters
    ----------
    key : tuple of two int64
        From `Generator.take_key` or `substream`.
    i : int
        Any int64. Equal arguments give equal values, on any thread or device.

    Examples
    --------
    >>> import deviates
    >>> key = deviates.default_rng(1).take_key()
    >>> normal_at(key, 7) == normal_at(key, 7) != normal_at(key, 8)
    True
    """
    return float(_from_python(normal_at, key, i, "i"))


def uniform_at(key: Key, i: int) -> float:
    """Uniform number `i` of the stream, in [0, 1). It is independent of every `normal_at`.

    Examples
    --------
    >>> import deviates
    >>> 0 <= uniform_at(deviates.default_rng(1).take_key(), 7) < 1
    True
    """
    return float(_from_python(uniform_at, key, i, "i"))


def substream(key: Key, j: int) -> Key:
    """The key of sub-stream `j`, which is independent of its parent and of every other.

    Examples
    --------
    >>> import deviates
    >>> key = deviates.default_rng(1).take_key()
    >>> len({key, substream(key, 0), substream(key, 1), substream(substream(key, 0), 0)})
    4
    """
    child: Key = _from_python(substream, key, j, "j")
    return child


def _from_python(function: Callable[..., Any], key: Key, index: int, name: str) -> Any:
    try:
        first, second = map(operator.index, key)
    except (TypeError, ValueError):
        raise TypeError(f"{_KEY_NEEDED}, got {key!r}") from None
    if not (-POSITIONS <= first < POSITIONS and -POSITIONS <= second < POSITIONS):
        raise ValueError(f"{_KEY_NEEDED}, got {key!r}")
    if not hasattr(index, "__index__"):
        raise TypeError(f"{name} must be an integer, got {index!r}")
    if not -POSITIONS <= index < POSITIONS:
        raise ValueError(f"{name} must fit in an int64, got {index}")
    return _dispatcher(function)((first, second), operator.index(index))


@cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    return njit(lambda key, index: function(key, index))


def _value_of(law: Law) -> Any:
    @compiled(types.float64)
    def value(key: tuple[Lanes, Lanes], i: Lanes) -> Lanes:
        return pick(law.standard(False, key, i >> 1, ()), i & 1)

    return value


@compiled(KEY_TYPE)
def _child(key: tuple[Lanes, Lanes], j: Lanes) -> tuple[Lanes, Lanes]:
    return derive(key, Family.SUBSTREAM, j)


def _require_types(key: Any, index: Any, name: str) -> None:
    is_pair = (isinstance(key, types.BaseTuple) and len(key) == 2) and all(
        isinstance(word, types.Integer) and word.bitwidth == 64 for word in key
    )
    if not is_pair:
        raise TypingError(f"{_KEY_NEEDED}, got {key}")
    if not isinstance(index, types.Integer):
        raise TypingError(f"{name} must be an integer, got {index}")


def _register_value(function: Callable[..., Any], law: Law) -> None:
    value = _value_of(law)

    @overload(function, target="generic", jit_options=INLINED)
    def choose(key, i):  # type: ignore[no-untyped-def]
        _require_types(key, i, "i")
        return lambda key, i: value(key, types.int64(i))


_register_value(normal_at, STANDARD_NORMAL["box-muller"])
_register_value(uniform_at, RANDOM)


@overload(substream, target="generic", jit_options=INLINED)
def _choose_substream(key, j):  # type: ignore[no-untyped-def]
    _require_types(key, j, "j")
    return lambda key, j: _child(key, types.int64(j))
