"""What one GPU thread does. Nothing here is particular to CUDA, so it also runs on a CPU."""

from functools import cache
from typing import Any, NamedTuple, TypeAlias

from numba import njit, types

from deviates._fill.laws import Law
from deviates._lanes import F64, Lanes, compiled, mask_bits, where
from deviates._lanes.operators import U16, joined, split
from deviates._samplers import REJECTED
from deviates._stream.counters import ATTEMPTS

Several: TypeAlias = tuple[Lanes, ...]


class Variant(NamedTuple):
    """What a kernel is compiled for. `arrays` says which parameters are not plain numbers.

    `dense` promises one axis with no gaps, and no arrays among the parameters.
    """

    law: Law
    itemsize: int
    ndim: int
    arrays: tuple[bool, ...]
    dense: bool

    @property
    def per_block(self) -> int:
        return self.law.per_block(self.itemsize < 8)

    @property
    def signature(self) -> tuple[Any, ...]:
        """The types of (stream, start, count, shape, out, parameters).

        An array is its address, then its strides in bytes. Those of parameters hold float64.
        """
        array = types.UniTuple(types.int64, 1 + self.ndim)
        return (
            types.UniTuple(types.uint64, 2),
            types.int64,
            types.int64,
            types.UniTuple(types.int64, self.ndim),
            array,
            types.Tuple([array if is_array else types.float64 for is_array in self.arrays]),
        )


@cache
def thread_body(variant: Variant) -> Any:
    """The `@njit` function `body(thread, threads, *arguments)`; see `Variant.signature`.

    A thread takes every `threads`-th block, so that neighbours write neighbouring memory.
    """
    law, itemsize, per_block = variant.law, variant.itemsize, variant.per_block
    single, rejects, shift = itemsize < 8, law.rejects, per_block.bit_length() - 1
    block = types.UniTuple(types.float32 if single and law.native32 else types.float64, per_block)

    @compiled(block)
    def first_attempt(stream: tuple[Lanes, Lanes], index: Lanes) -> Several:
        return split(law.standard(single, stream, index, ()))

    @compiled(block)
    def retry(stream: tuple[Lanes, Lanes], index: Lanes, attempt: Lanes, old: Several) -> Several:
        new = split(law.standard(single, stream, index, (), attempt))
        return tuple(where(x.equals(REJECTED), y, x) for x, y in zip(old, new, strict=True))

    @compiled(types.boolean)
    def any_rejected(values: Several) -> Lanes:
        return mask_bits(joined(values).equals(REJECTED)) > 0

    def finished(values: Lanes, parameters: Several) -> Lanes:
        values = law.finished(single, values, parameters)
        return values.to(U16) if itemsize == 2 else values

    @compiled()
    def store(
        values: Several, offset: Lanes, count: Lanes, shape: Several, out: Several, given: Any
    ) -> None:
        builder = offset.builder
        if variant.dense:
            out = out[0], offset.constant(itemsize)

        def one_by_one() -> None:
            for lane, value in enumerate(values):
                # Words are unsigned, so an offset before the start compares above any count.
                with builder.if_then((offset + lane < count).value):
                    index = _unravelled(offset + lane, shape)
                    parameters = tuple(
                        _load(_address(p, index)) if isinstance(p, tuple) else p for p in given
                    )
                    _store(_address(out, index), finished(value, parameters))

        if not variant.dense:
            return one_by_one()
        address = _address(out, [offset])
        aligned = (address & (itemsize * per_block - 1)).equals(0)
        inside = (offset < count) & (offset + per_block <= count)
        with builder.if_else((aligned & inside).value, likely=True) as (then, otherwise):
            with then:
                _store(address, finished(joined(values), given))
            with otherwise:
                one_by_one()
        return None

    def body(
        thread: int,
        threads: int,
        stream: Any,
        start: int,
        count: int,
        shape: Any,
        out: Any,
        parameters: Any,
    ) -> None:
        offset = thread * per_block - (start & (per_block - 1))
        while offset < count:
            index = (start + offset) >> shift
            values, attempt = first_attempt(stream, index), 1
            while rejects and any_rejected(values) and attempt < ATTEMPTS:
                values, attempt = retry(stream, index, attempt, values), attempt + 1
            store(values, offset, count, shape, out, parameters)
            offset += threads * per_block

    return njit(body, inline="always", fastmath=False)


def _unravelled(offset: Lanes, shape: Several) -> list[Lanes]:
    index: list[Lanes] = []
    for size in shape[:0:-1]:
        outer = offset // size
        index.insert(0, offset - outer * size)
        offset = outer
    return [offset, *index]


def _address(array: Several, index: list[Lanes]) -> Lanes:
    return sum((i * stride for i, stride in zip(index, array[1:], strict=True)), array[0])


def _load(address: Lanes) -> Lanes:
    builder = address.builder
    return Lanes(builder, builder.load(builder.inttoptr(address.value, F64.as_pointer())))


def _store(address: Lanes, values: Lanes) -> None:
    """One store, which needs an address that is a multiple of its whole size."""
    pointer = address.builder.inttoptr(address.value, values.value.type.as_pointer())
    address.builder.store(values.value, pointer, align=values.width * values.size // 8)
