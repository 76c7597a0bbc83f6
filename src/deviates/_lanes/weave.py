"""Shuffling two independent calculations together, so that the processor sees both at once."""

from collections.abc import Callable
from typing import Any, TypeVar

First = TypeVar("First")
Second = TypeVar("Second")


def woven(
    builder: Any, straight: Callable[[], First], other: Callable[[], Second]
) -> tuple[First, Second]:
    """Run two emitters, and spread the instructions of the first evenly among the second's.

    Neither may use the other's results or write to memory, and the first may not branch. If the
    second does, the first goes before its first branch or after its last, where there is more.
    """
    opening = builder.block
    begin = len(opening.instructions)
    first = straight()
    threads = opening.instructions[begin:]
    del opening.instructions[begin:]
    builder.position_at_end(opening)
    second = other()

    closing = builder.block
    phis = sum(instruction.opname == "phi" for instruction in closing.instructions)
    # LLVM wants a block's phis first and its branch last.
    block, start, stop = max(
        (opening, begin, len(opening.instructions) - opening.is_terminated),
        (closing, begin if closing is opening else phis, len(closing.instructions)),
        key=lambda span: span[2] - span[1],
    )
    ranks = {
        id(instruction): (number + 0.5) / len(part)
        for part in (threads, block.instructions[start:stop])
        for number, instruction in enumerate(part)
    }
    both = threads + block.instructions[start:stop]
    block.instructions[start:stop] = sorted(both, key=lambda instruction: ranks[id(instruction)])
    builder.position_at_end(closing)
    return first, second
