"""The instructions that an NVIDIA GPU needs in place of LLVM's own, on plain LLVM values."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir

# NVVM fuses a plain multiply with the next add, and approximates under a caller's fastmath.
# It does neither to its own intrinsics, which name their rounding. It lacks LLVM's fabs.
_NAMES = {"fmul": "mul.rn", "fdiv": "div.rn", "sqrt": "sqrt.rn", "fma": "fma.rn", "fabs": "fabs"}
_U32, _U64 = ir.IntType(32), ir.IntType(64)


def on_gpu(builder: Any) -> bool:
    return bool(builder.module.triple.startswith("nvptx"))


def substitute(builder: Any, name: str, values: Sequence[Any]) -> Any:
    """Emit NVVM's form of LLVM's operation `name`. None means that LLVM's own is right here."""
    if not on_gpu(builder):
        return None
    if name in _NAMES:
        return _intrinsic(builder, _NAMES[name], values)
    if name == "fneg":  # NVVM reads LLVM 7, which has none.
        return builder.fsub(values[0].type(-0.0), values[0])
    if name == "mul" and all(map(_is_narrow, values)):
        return _wide_product(builder, values)
    return None


def _intrinsic(builder: Any, name: str, values: Sequence[Any]) -> Any:
    """Lane by lane, for they take no vectors."""
    kind = values[0].type
    if isinstance(kind, ir.VectorType):
        result = ir.Constant(kind, ir.Undefined)
        for lane in map(_U32, range(kind.count)):
            one = _intrinsic(builder, name, [builder.extract_element(x, lane) for x in values])
            result = builder.insert_element(result, one, lane)
        return result
    name = f"llvm.nvvm.{name}.{'d' if isinstance(kind, ir.DoubleType) else 'f'}"
    signature = ir.FunctionType(kind, [kind] * len(values))
    return builder.call(builder.module.declare_intrinsic(name, fnty=signature), values)


def _is_narrow(value: Any) -> bool:
    """Whether this is one 64-bit word that is plainly below 2^32: a constant, or masked by one."""
    if isinstance(value, ir.Constant):
        return bool(value.type == _U64 and value.constant < 1 << 32)
    return getattr(value, "opname", "") == "and" and any(map(_is_narrow, value.operands))


def _wide_product(builder: Any, values: Sequence[Any]) -> Any:
    """32 by 32 bits in one instruction. NVVM's own choice takes two in each round of Philox."""
    signature = ir.FunctionType(_U64, [_U32, _U32])
    multiply = ir.InlineAsm(signature, "mul.wide.u32 $0, $1, $2;", "=l,r,r")
    words = [builder.trunc(value, _U32) for value in values]
    return builder.call(multiply, words, attrs=("readnone", "nounwind"))
