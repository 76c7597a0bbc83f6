"""A rare, costly case that neither stops LLVM from vectorising a loop nor slows the vectors.

LLVM vectorises a branch by computing both sides. It does otherwise for a call to a function that
has masked vector variants, which can then skip the work when no lane needs it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from deviates._lanes.nvvm import on_gpu
from deviates._lanes.operators import U32, Lanes, rarely

_WIDTHS = (2, 4, 8, 16)


def by_call(condition: Lanes, formula: Callable[[Lanes], Lanes], x: Lanes, usual: Lanes) -> Lanes:
    """`where(condition, formula(x), usual)` on one lane. The formula's name must be unique."""
    builder, name = x.builder, f"deviates{formula.__name__}"
    if on_gpu(builder):
        return rarely(condition, lambda: formula(x), usual)

    kind = x.value.type
    scalar, inside = _define(builder.module, name, kind, [kind])
    inside.ret(formula(Lanes(inside, scalar.args[0])).value)
    variants = [_masked_variant(scalar, width) for width in _WIDTHS]
    _keep(builder.module, variants)
    names = ",".join(
        f"_ZGV_LLVM_M{width}v_{name}({variant.name})"
        for width, variant in zip(_WIDTHS, variants, strict=True)
    )

    def call() -> Lanes:
        result = builder.call(scalar, [x.value])
        # llvmlite's own `add` takes only the attributes that it knows.
        set.add(result.attributes, f'"vector-function-abi-variant"="{names}"')
        return Lanes(builder, result)

    return rarely(condition, call, usual)


def _define(module: Any, name: str, result: Any, arguments: list[Any]) -> tuple[Any, Any]:
    function = ir.Function(module, ir.FunctionType(result, arguments), name)
    function.linkage = "linkonce_odr"
    for attribute in ("noinline", "nounwind", "readnone"):
        function.attributes.add(attribute)
    return function, ir.IRBuilder(function.append_basic_block())


def _masked_variant(scalar: Any, width: int) -> Any:
    """`variant(values, mask)`, which applies the scalar function if any of the mask is set."""
    kind = ir.VectorType(scalar.args[0].type, width)
    arguments = [kind, ir.VectorType(cgutils.bool_t, width)]
    variant, builder = _define(scalar.module, f"{scalar.name}_{width}", kind, arguments)
    values, mask = variant.args
    with builder.if_then(cgutils.is_null(builder, builder.bitcast(mask, ir.IntType(width)))):
        builder.ret(values)
    for lane in map(U32, range(width)):
        result = builder.call(scalar, [builder.extract_element(values, lane)])
        values = builder.insert_element(values, result, lane)
    builder.ret(values)
    return variant


def _keep(module: Any, functions: list[Any]) -> None:
    """Stop LLVM from dropping functions that nothing calls until a loop is vectorised."""
    pointers = ir.Constant.literal_array([f.bitcast(cgutils.voidptr_t) for f in functions])
    used = ir.GlobalVariable(module, pointers.type, "llvm.compiler.used")
    used.initializer, used.linkage, used.section = pointers, "appending", "llvm.metadata"
