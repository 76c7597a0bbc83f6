"""Compiling users' functions, and the loops that call them."""

from deviates._compile.functions import Args, compile_function, prepare_args, real_shape, state_type
from deviates._compile.loops import borrowed, floats, inner, kernel
from deviates._compile.snapshots import REMEMBERED

__all__ = [
    "REMEMBERED",
    "Args",
    "borrowed",
    "compile_function",
    "floats",
    "inner",
    "kernel",
    "prepare_args",
    "real_shape",
    "state_type",
]
