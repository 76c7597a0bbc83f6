"""Compiling the drift, the diffusion and the payoff of a problem."""

import inspect
from typing import Any

import numpy as np
from numba import types

from deviates._compile import Args, compile_function, prepare_args, state_type
from deviates.sde._problem import Function, Problem

# A path as the payoff gets it, by its count of axes.
_PATHS = types.float64, types.float64[::1], types.float64[:, ::1]


def shared_args(problem: Problem) -> Args:
    """`args` for compiled code that runs on many threads at once."""
    return prepare_args(problem.args, _read_only)


def compile_equation(problem: Problem, args: Args) -> tuple[Any, Any, Any]:
    """The drift, the diffusion, and the Numba type of their first argument."""
    shape, functions = problem.x0.shape, []
    state = state_type(shape)
    for name, given in (("drift", problem.drift), ("diffusion", problem.diffusion)):
        compiled = compile_function(given, name, state, types.float64, *args.kinds)
        if compiled.shape != shape:
            need = f"a tuple of {shape[0]} numbers" if shape else "one number"
            raise TypeError(
                f"{name} must return {need}, like x0, but it returns {compiled.returns}"
            )
        functions.append(compiled.function)
    return functions[0], functions[1], state


def compile_payoff(
    payoff: Function, problem: Problem, args: Args
) -> tuple[Any, tuple[Any, ...], tuple[int, ...]]:
    """The compiled payoff, the `args` that it takes, and the shape of its result."""
    values, kinds = args if _takes_args(payoff, problem) else ((), ())
    function, returns, shape = compile_function(
        payoff, "payoff", _PATHS[len(problem.path_shape)], *kinds
    )
    if shape is None or len(shape) > 1:
        raise TypeError(
            f"payoff must return a number or a tuple of numbers, but it returns {returns}"
        )
    return function, values, shape


def _read_only(value: Any, index: int) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    elif isinstance(value, tuple):
        return tuple.__new__(type(value), [_read_only(item, index) for item in value])
    elif isinstance(value, (np.random.Generator, np.random.BitGenerator)):
        raise TypeError(
            f"args[{index}] holds a generator, which threads cannot share; "
            "give x0 one more component for each further noise"
        )
    return value


def _takes_args(payoff: Function, problem: Problem) -> bool:
    """Whether a parameter after the path has no default, or they have the model's names for args.

    Other defaults, as in `lambda path, strike=strike: ...`, are the payoff's own.
    """
    if not (count := len(problem.args)):
        return False
    own, required = _parameters(payoff)
    return required > 1 or any(
        own[1 : 1 + count] == _parameters(function)[0][2 : 2 + count] and len(own) > count
        for function in (problem.drift, problem.diffusion)
    )


def _parameters(function: Function) -> tuple[tuple[str, ...], int]:
    """The names of the positional parameters, and how many have no default, `*args` included."""
    source = getattr(function, "py_func", function)
    if not inspect.isfunction(source):
        return (), 0
    code = source.__code__
    if code.co_flags & inspect.CO_VARARGS:
        return (), code.co_argcount + 1
    return code.co_varnames[: code.co_argcount], code.co_argcount - len(source.__defaults__ or ())
