"""Looking behind `@vectorize`, `@overload` and `@register_jitable`, and applying them afresh.

Numba compiles such a helper once for all its callers, so only a new one sees a changed global.
Its source is reached through private names of Numba's, which are all in this file.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from numba import vectorize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import overload
from numba.np.ufunc.dufunc import DUFunc

# Nothing in these changes between calls, and their functions are ready for Numba as they are.
_LIBRARIES = frozenset({"builtins", "cmath", "deviates", "math", "numba", "numpy", "scipy"})


def in_library(value: object) -> bool:
    """Whether a function, or the module of this name, is none of the user's."""
    module = value if isinstance(value, str) else value.__module__ or ""
    return module.partition(".")[0] in _LIBRARIES


@lru_cache(1024)
def numba_type(function: Any) -> Any:
    """The type that an `@overload`, or Numba itself, gives a function in compiled code, or None."""
    with global_compiler_lock:  # Two threads cannot read Numba's registries at once.
        cpu_target.typing_context.refresh()
        try:
            return cpu_target.typing_context.resolve_value_type(function)
        except ValueError:
            return None


@lru_cache(1024)
def sources(helper: Any) -> tuple[Any, ...]:
    """The Python functions that give a helper its meaning, if the user has decorated it."""
    if isinstance(helper, DUFunc):
        return () if in_library(source := helper._dispatcher.py_func) else (source,)
    templates = getattr(numba_type(helper), "templates", ())
    choosers = tuple(getattr(template, "_overload_func", None) for template in templates)
    if in_library(helper) or None in choosers:
        return ()
    # The chooser of `register_jitable` is Numba's, and hands back the helper itself.
    return tuple(helper if in_library(chooser) else chooser for chooser in choosers)


def renew(helper: Any, made: dict[Any, Any], copy: Callable[[Any], Any]) -> None:
    """Set `made[helper]` to a new helper that does the same with a `copy` of each source."""
    if isinstance(helper, DUFunc):
        state = helper._reduce_states()
        signatures, source = state["siglist"] if state["frozen"] else [], state["dispatcher"]
        options = {**source.targetoptions, "identity": helper.identity}
        made[helper] = vectorize(signatures, **options)(copy(source.py_func))
        return

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        return helper(*arguments, **keywords)

    made[helper] = stand_in
    for template in numba_type(helper).templates:
        overload(  # Numba's cache on disk would hand back the old values.
            stand_in,
            {**template._jit_options, "forceinline": True, "cache": False},
            strict=False,
            prefer_literal=template.prefer_literal,
            **template.metadata,
        )(_copying(template._overload_func, copy))


def _copying(chooser: Any, copy: Callable[[Any], Any]) -> Any:
    def choose(*kinds: Any, **keywords: Any) -> Any:
        chosen = chooser(*kinds, **keywords)
        return (
            (chosen[0], copy(chosen[1])) if isinstance(chosen, tuple) else chosen and copy(chosen)
        )

    return choose
