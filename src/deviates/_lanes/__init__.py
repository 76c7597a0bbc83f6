"""Python operators that emit LLVM, so that one formula serves a scalar, a vector and a GPU."""

from deviates._lanes.intrinsics import compiled
from deviates._lanes.memory import Memory, lookup
from deviates._lanes.operators import (
    F32,
    F64,
    U32,
    U64,
    Lanes,
    Operand,
    fma,
    maximum,
    minimum,
    rarely,
    sqrt,
    where,
)
from deviates._lanes.shapes import halves, interleave, lane_numbers, mask_bits, pick
from deviates._lanes.weave import woven

__all__ = [
    "F32",
    "F64",
    "U32",
    "U64",
    "Lanes",
    "Memory",
    "Operand",
    "compiled",
    "fma",
    "halves",
    "interleave",
    "lane_numbers",
    "lookup",
    "mask_bits",
    "maximum",
    "minimum",
    "pick",
    "rarely",
    "sqrt",
    "where",
    "woven",
]
