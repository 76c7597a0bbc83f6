"""Moving lanes to and from memory."""

import hashlib
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.typing import NDArray

from deviates._lanes.operators import F64, U32, Lanes, Operand, branch, call, suffix, vector_type
from deviates._lanes.shapes import lane_numbers

_LINE_BITS = 512


class Memory:
    """A C array in a function that is being compiled. Nothing checks bounds but `limit`."""

    def __init__(self, builder: Any, pointer: Any, element: Any) -> None:
        self.builder, self.pointer, self.element = builder, pointer, element

    def __getitem__(self, index: Operand) -> Lanes:
        """Element `index`, for each lane of `index`."""
        builder = self.builder
        if not isinstance(index, Lanes):
            return Lanes(builder, builder.load(self._address(U32(index), self.element)))
        if index.width == 1:
            return Lanes(builder, builder.load(self._address(index.value, self.element)))
        gathered = ir.Constant(ir.VectorType(self.element, index.width), None)
        for lane in map(U32, range(index.width)):
            element = self[Lanes(builder, builder.extract_element(index.value, lane))]
            gathered = builder.insert_element(gathered, element.value, lane)
        return Lanes(builder, gathered)

    def moved(self, start: Operand) -> "Memory":
        """The same array from element `start` on."""
        index = start.value if isinstance(start, Lanes) else U32(start)
        return Memory(self.builder, self.builder.gep(self.pointer, [index]), self.element)

    def load(self, start: Lanes, width: int, limit: Lanes | None = None) -> Lanes:
        """`width` elements from `start` on. Lanes outside [0, limit) touch nothing and give 0."""
        builder = self.builder
        zeros = Lanes(builder, ir.Constant(vector_type(self.element, width), None))
        address = self._address(start.value, zeros.value.type)

        def whole() -> Any:
            return builder.load(address, align=1)

        if limit is None or width == 1:
            return Lanes(builder, whole())

        def ragged() -> Any:
            arguments = [address, U32(1), _inside(start, width, limit).value, zeros.value]
            return call(
                builder, f"llvm.masked.load.{suffix(zeros)}.p0", zeros.value.type, arguments
            )

        return Lanes(builder, branch(_all_inside(start, width, limit), whole, ragged))

    def store(self, start: Lanes, values: Lanes, limit: Lanes | None = None) -> None:
        """Write `values` from `start` on, leaving out the lanes that fall outside [0, limit)."""
        builder, values = self.builder, values.to(self.element)
        address = self._address(start.value, values.value.type)

        def whole() -> Any:
            return builder.store(values.value, address, align=1)

        if limit is None or values.width == 1:
            whole()
            return

        def ragged() -> Any:
            arguments = [values.value, address, U32(1), _inside(start, values.width, limit).value]
            return call(builder, f"llvm.masked.store.{suffix(values)}.p0", ir.VoidType(), arguments)

        branch(_all_inside(start, values.width, limit), whole, ragged)

    def prefetch(self, start: Lanes, width: int) -> None:
        """Ask for `width` elements from `start` on to be cached. They need not exist."""
        for line in range(0, width, _LINE_BITS // Lanes(self.builder, self.element(None)).size):
            address = self._address((start + line).value, ir.IntType(8))
            call(self.builder, "llvm.prefetch.p0", ir.VoidType(), [address, U32(0), U32(3), U32(1)])

    def _address(self, index: Any, pointee: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(self.pointer, [index]), pointee.as_pointer())


# Indices are unsigned, so a negative one compares above any limit.
def _inside(start: Lanes, width: int, limit: Lanes) -> Lanes:
    return start + lane_numbers(start, width) < limit


def _all_inside(start: Lanes, width: int, limit: Lanes) -> Lanes:
    return (start < limit) & (start + width <= limit)


def lookup(table: NDArray[np.float64], index: Lanes) -> Lanes:
    """`table[index]`. The table becomes a constant of the compiled code."""
    builder, data = index.builder, table.tobytes()
    name = f"deviates_table_{hashlib.sha256(data).hexdigest()[:16]}"
    if name not in builder.module.globals:
        constant = ir.Constant(ir.ArrayType(ir.IntType(8), len(data)), bytearray(data))
        variable = ir.GlobalVariable(builder.module, constant.type, name)
        variable.initializer, variable.global_constant = constant, True
        variable.linkage, variable.align = "internal", 64
    pointer = builder.bitcast(builder.module.globals[name], F64.as_pointer())
    return Memory(builder, pointer, F64)[index]
