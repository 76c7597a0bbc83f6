"""Scalar draws whose shape changes from one to the next, as in a Gibbs sampler.

Their values cannot be drawn ahead, but most of the work comes before a sampler looks at the
shape. That part gives pairs of floats for each position, and those are made in bulk.
"""

from dataclasses import replace
from typing import Any

from numba import njit, types

from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._fill.single import picker
from deviates._lanes import Lanes, Memory, compiled
from deviates._samplers import REJECTED, box_muller, gamma, student_t

PAIRS = 128
# The floats that `lone_picker` keeps: for each of a sampler's two functions at most, PAIRS pairs.
ROOM = 4 * PAIRS
_SHAPELESS: dict[Any, Any] = {
    gamma.sample: (box_muller.sample, gamma.log_uniforms),
    gamma.sample_chisquare: (box_muller.sample, gamma.log_uniforms),
    student_t.sample: (student_t.shapeless,),
}


@compiled(types.CPointer(types.float64))
def _second_half(pairs: Memory) -> Lanes:
    return Lanes(pairs.builder, pairs.moved(ROOM // 2).pointer)


def lone_picker(law: Law, single: bool) -> Any:
    """`value_at(stream, position, shapes, pairs, held, dense)` gives `picker`'s value, and `held`.

    `pairs` points to ROOM floats. `held` says whose they are, or is 0, and the caller keeps it for
    the next call. They are renewed only if `dense` says that nearby positions are being drawn.
    """
    from_scratch = picker(law, single)

    def plain(stream: Any, position: int, shapes: Any, pairs: Any, held: int, dense: bool) -> Any:
        return from_scratch(stream, position, shapes), held

    if law.sample not in _SHAPELESS:
        return njit(plain, inline="always")

    # As a law with two values a block, this puts the pair of position p at 2 p and 2 p + 1.
    fills = [filler(Law(law.family, part)) for part in _SHAPELESS[law.sample]]
    parts, fill_first, fill_last = len(fills), fills[0], fills[-1]
    resumed = replace(law, sample=lambda words, shape, *known: law.sample(words, shape, known))

    @compiled(types.float64)
    def first_attempt(
        stream: tuple[Lanes, Lanes], position: Lanes, shape: Lanes, pairs: Memory
    ) -> Lanes:
        at = (position & (PAIRS - 1)) << 1
        known = [pairs[at + (2 * PAIRS * part + i)] for part in range(parts) for i in range(2)]
        return resumed.standard(False, stream, position, (shape, *known))

    def ahead(stream: Any, position: int, shapes: Any, pairs: Any, held: int, dense: bool) -> Any:
        first = position & -PAIRS
        if held != first + PAIRS and dense and position < 1 << 61:  # Beyond, 2 p nears overflow.
            fill_first(stream, 2 * first, pairs, 2 * PAIRS, ())
            if parts == 2:
                fill_last(stream, 2 * first, _second_half(pairs), 2 * PAIRS, ())
            held = first + PAIRS
        value = REJECTED
        if held == first + PAIRS:
            value = first_attempt(stream, position, shapes[0], pairs)
        return from_scratch(stream, position, shapes) if value == REJECTED else value, held

    return njit(ahead, inline="always")
