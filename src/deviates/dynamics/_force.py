"""Compiling a user's force, and catching one whose result would never reach the particles."""

import dis
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np
from numba import types

from deviates._arrays import Floats, aligned_zeros
from deviates._compile import REMEMBERED, Args, compile_function

_SYSTEM = types.float64[:, ::1]


def first_forces(force: Callable[..., Any], x: Floats, args: Args) -> tuple[Any, Floats]:
    """The compiled `force` and its value at `x`, unless it forgets to fill its output."""
    f = aligned_zeros(x.shape)
    compiled = compile_function(force, "force", _SYSTEM, _SYSTEM, *args.kinds).function
    result = compiled(x, f, *args.values)
    returned = result is not None and result is not f and np.shape(result) == f.shape
    if (returned and not f.any()) or _rebinds_output(compiled.py_func.__code__):
        raise TypeError(
            f"force ({compiled.__name__}) leaves its second argument unfilled; "
            "write `out[:] = forces` or `out += forces`, not `return forces` or `out = ...`"
        )
    return compiled, f


@lru_cache(REMEMBERED)
def _rebinds_output(code: CodeType) -> bool:
    """Whether `out` is assigned to before it is read, or is assigned a sum, product or the like."""
    out, read, fresh = code.co_varnames[1:2], False, False
    for instruction in dis.get_instructions(code):
        # From Python 3.13 on, one instruction can name two variables: STORE_FAST_LOAD_FAST.
        actions = instruction.opname.replace("_DEREF", "_FAST").split("_FAST")[:-1]
        names = instruction.argval if len(actions) == 2 else [instruction.argval]
        for action, name in zip(actions, names, strict=False):
            if (name,) == out:
                if "STORE" in action and (fresh or not read):
                    return True
                read = True
        fresh = instruction.opname == "UNARY_NEGATIVE" or (
            instruction.opname == "BINARY_OP" and instruction.argrepr in ("+", "-", "*", "/")
        )
    return False
