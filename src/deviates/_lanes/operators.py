"""`Lanes` and its lane-by-lane operations. Each one is exact or correctly rounded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, Union

from llvmlite import ir

from deviates._lanes import nvvm

U16, U32, U64 = map(ir.IntType, (16, 32, 64))
F32, F64 = ir.FloatType(), ir.DoubleType()

Operand: TypeAlias = Union["Lanes", float]
_Operator: TypeAlias = Callable[["Lanes", Operand], "Lanes"]


def vector_type(element: Any, width: int) -> Any:
    """One lane is a plain scalar, which LLVM can vectorise again inside a user's loop."""
    return element if width == 1 else ir.VectorType(element, width)


def _instruction(builder: Any, name: str, values: Sequence[Any]) -> Lanes:
    return Lanes(builder, nvvm.substitute(builder, name, values) or getattr(builder, name)(*values))


def _arithmetic(on_words: str, on_floats: str = "", *, reflected: bool = False) -> _Operator:
    def apply(self: Lanes, other: Operand) -> Lanes:
        name = on_floats if self.is_float else on_words
        values = aligned(other, self) if reflected else aligned(self, other)
        return _instruction(self.builder, name, values)

    return apply


def _comparison(symbol: str) -> _Operator:
    def apply(self: Lanes, other: Operand) -> Lanes:
        emit = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_unsigned
        return Lanes(self.builder, emit(symbol, *aligned(self, other)))

    return apply


class Lanes:
    """Floats, unsigned words or booleans, side by side, in a function that is being compiled.

    A Python number takes the type of the lanes that it meets, and one lane is repeated to meet
    many. Every comparison with NaN is false.
    """

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value
        is_vector = isinstance(value.type, ir.VectorType)
        self.width: int = value.type.count if is_vector else 1
        self.element = value.type.element if is_vector else value.type
        self.is_float = not isinstance(self.element, ir.IntType)
        self.size: int = (
            (64 if self.element == F64 else 32) if self.is_float else self.element.width
        )

    def constant(self, number: float) -> Lanes:
        """`number` as one lane of this type."""
        exact = float(number) if self.is_float else int(number) % (1 << self.size)
        return Lanes(self.builder, ir.Constant(self.element, exact))

    def repeated(self, width: int) -> Lanes:
        if self.width == width:
            return self
        if isinstance(self.value, ir.Constant):
            return Lanes(self.builder, _Splat(self.value, width))
        empty = ir.Constant(ir.VectorType(self.element, width), ir.Undefined)
        first = self.builder.insert_element(empty, self.value, U32(0))
        zeros = ir.Constant(ir.VectorType(U32, width), None)
        return Lanes(self.builder, self.builder.shuffle_vector(first, empty, zeros))

    def to(self, element: Any, *, signed: bool = False) -> Lanes:
        """Convert by value: a word to a float or to another size, or a float to another size.

        For a float32, U16 stands for float16.
        """
        if element == self.element:
            return self
        if self.element == F32 and element == U16:
            return _half_bits(self)
        if self.is_float:
            return self._cast("fpext" if element == F64 else "fptrunc", element)
        if isinstance(element, ir.IntType):
            return self._cast("zext" if element.width > self.size else "trunc", element)
        return self._cast("sitofp" if signed else "uitofp", element)

    def to_float(self, *, signed: bool = False) -> Lanes:
        """The nearest float of this word's size."""
        return self.to(F64 if self.size == 64 else F32, signed=signed)

    def bits(self) -> Lanes:
        """The word that encodes this float."""
        return self._cast("bitcast", ir.IntType(self.size))

    def from_bits(self) -> Lanes:
        """The float that this word encodes."""
        return self._cast("bitcast", F64 if self.size == 64 else F32)

    def _cast(self, instruction: str, element: Any) -> Lanes:
        emit = getattr(self.builder, instruction)
        return Lanes(self.builder, emit(self.value, vector_type(element, self.width)))

    def __neg__(self) -> Lanes:
        return _instruction(self.builder, "fneg", [self.value])

    def __abs__(self) -> Lanes:
        return _elementwise("fabs", self)

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __bool__(self) -> bool:
        raise TypeError("lanes have no value until the compiled code runs; use where()")

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("", "fdiv"), _arithmetic("", "fdiv", reflected=True)
    __floordiv__ = _arithmetic("udiv")
    __and__ = __rand__ = _arithmetic("and_")
    __or__ = __ror__ = _arithmetic("or_")
    __xor__ = __rxor__ = _arithmetic("xor")
    __lshift__, __rshift__ = _arithmetic("shl"), _arithmetic("lshr")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals = _comparison("==")


class _Splat(ir.Constant):  # type: ignore[misc]
    """A vector of one constant, formatted once: llvmlite's formatting dominates compile time."""

    def __init__(self, lane: Any, width: int) -> None:
        self.type, self.constant = ir.VectorType(lane.type, width), [lane] * width

    def get_reference(self) -> str:
        return f"<{', '.join([str(self.constant[0])] * self.type.count)}>"


def aligned(*operands: Operand, width: int = 1) -> list[Any]:
    """The operands as LLVM values of one type and width."""
    lanes = [operand for operand in operands if isinstance(operand, Lanes)]
    width = max(width, *(operand.width for operand in lanes))
    typed = (x if isinstance(x, Lanes) else lanes[0].constant(x) for x in operands)
    return [operand.repeated(width).value for operand in typed]


def call(builder: Any, name: str, returns: Any, arguments: Sequence[Any]) -> Any:
    """Call a function by name, declaring it on first use."""
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    module = builder.module
    return builder.call(module.globals.get(name) or ir.Function(module, signature, name), arguments)


def suffix(lanes: Lanes) -> str:
    """How LLVM spells the type of `lanes` in the name of an intrinsic."""
    element = f"{'f' if lanes.is_float else 'i'}{lanes.size}"
    return element if lanes.width == 1 else f"v{lanes.width}{element}"


def split(lanes: Lanes) -> tuple[Lanes, ...]:
    """Each lane alone."""
    if lanes.width == 1:
        return (lanes,)
    extract = lanes.builder.extract_element
    return tuple(Lanes(lanes.builder, extract(lanes.value, U32(i))) for i in range(lanes.width))


def joined(singles: Sequence[Lanes]) -> Lanes:
    """Single lanes, side by side."""
    builder, value = singles[0].builder, singles[0].repeated(len(singles)).value
    for i, single in enumerate(singles[1:], 1):
        value = builder.insert_element(value, single.value, U32(i))
    return Lanes(builder, value)


def _elementwise(name: str, *operands: Operand) -> Lanes:
    builder = next(operand.builder for operand in operands if isinstance(operand, Lanes))
    values = aligned(*operands)
    if result := nvvm.substitute(builder, name, values):
        return Lanes(builder, result)
    name = f"llvm.{name}.{suffix(Lanes(builder, values[0]))}"
    return Lanes(builder, call(builder, name, values[0].type, values))


def fma(a: Operand, b: Operand, c: Operand) -> Lanes:
    """a b + c, rounded once."""
    return _elementwise("fma", a, b, c)


def sqrt(x: Lanes) -> Lanes:
    return _elementwise("sqrt", x)


def where(condition: Lanes, if_true: Operand, if_false: Operand) -> Lanes:
    """Choose lane by lane. At least one of the choices must be lanes, to give the type."""
    choices = aligned(if_true, if_false, width=condition.width)
    return Lanes(condition.builder, condition.builder.select(condition.value, *choices))


def minimum(x: Lanes, limit: Operand) -> Lanes:
    """The smaller of the two. A NaN in `x` is kept."""
    return where(x > limit, limit, x)


def maximum(x: Lanes, limit: Operand) -> Lanes:
    """The larger of the two. A NaN in `x` is kept."""
    return where(x < limit, limit, x)


def _half_bits(x: Lanes) -> Lanes:
    """The nearest float16, ties to even. NVVM has no such type, and old CPUs call a library."""
    size = abs(x)
    rebiased = size.bits() - ((127 - 15) << 23)
    normal = (rebiased + 0xFFF + ((rebiased >> 13) & 1)) >> 13
    # The last place of 0.5 in float32 is the step between subnormal float16.
    subnormal = (size + 0.5).bits() - x.constant(0.5).bits()
    beyond = where(size >= 2.0**16, normal.constant(0x7C00), 0x7E00)  # Infinity, or NaN.
    magnitude = where(size < 2.0**-14, subnormal, where(size < 2.0**16, normal, beyond))
    return (magnitude | ((x.bits() >> 16) & 0x8000)).to(U16)


def branch(condition: Lanes, likely: Callable[[], Any], unlikely: Callable[[], Any]) -> Any:
    """Run one of two emitters, by a one-lane condition, and merge the values that they return."""
    builder, results = condition.builder, []
    with builder.if_else(condition.value, likely=True) as arms:
        for arm, emit in zip(arms, (likely, unlikely), strict=True):
            with arm:
                results.append((emit(), builder.block))
    if isinstance(results[0][0].type, ir.VoidType):
        return None
    merged = builder.phi(results[0][0].type)
    for value, block in results:
        merged.add_incoming(value, block)
    return merged


def rarely(condition: Lanes, rare: Callable[[], Lanes], usual: Lanes) -> Lanes:
    """`where(condition, rare(), usual)`, skipping the work of `rare` when no lane needs it."""
    builder = condition.builder
    packed = Lanes(builder, builder.bitcast(condition.value, ir.IntType(condition.width)))
    usual = usual.repeated(max(usual.width, condition.width))
    merged = branch(
        packed.equals(0), lambda: usual.value, lambda: where(condition, rare(), usual).value
    )
    return Lanes(builder, merged)
