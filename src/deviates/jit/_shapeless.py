"""Scalar draws whose shape changes from one to the next, as in a Gibbs sampler.

Their values cannot be drawn ahead, but most of the work comes before a sampler looks at the
shape. That part gives a pair of floats for each position, and those are made in bulk.
"""

from dataclasses import replace
from typing import Any

from numba import njit, types

from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._fill.single import picker
from deviates._lanes import Lanes, compiled
from deviates._samplers import REJECTED, gamma, student_t

PAIRS = 128
_SHAPELESS: dict[Any, Any] = {
    gamma.sample: gamma.shapeless,
    gamma.sample_chisquare: gamma.shapeless,
    student_t.sample: student_t.shapeless,
}


def lone_picker(law: Law, single: bool) -> Any:
    """`value_at(stream, position, shapes, pairs, held, dense)` gives `picker`'s value, and `held`.

    `pairs` points to PAIRS pairs. `held` says whose they are, or is 0, and the caller keeps it for
    the next call. They are renewed only if `dense` says that nearby positions are being drawn.
    """
    from_scratch = picker(law, single)

    def plain(stream: Any, position: int, shapes: Any, pairs: Any, held: int, dense: bool) -> Any:
        return from_scratch(stream, position, shapes), held

    if law.sample not in _SHAPELESS:
        return njit(plain, inline="always")

    # As a law with two values a block, this puts the pair of position p at 2 p and 2 p + 1.
    fill = filler(Law(law.family, _SHAPELESS[law.sample]))
    resumed = replace(law, sample=lambda words, shape, *pair: law.sample(words, shape, pair))

    @compiled(types.float64)
    def first_attempt(stream: tuple[Lanes, Lanes], position: Lanes, *given: Lanes) -> Lanes:
        return resumed.standard(False, stream, position, given)

    def ahead(stream: Any, position: int, shapes: Any, pairs: Any, held: int, dense: bool) -> Any:
        first, at = position & -PAIRS, 2 * (position & (PAIRS - 1))
        if held != first + PAIRS and dense and position < 1 << 61:  # Beyond, 2 p nears overflow.
            fill(stream, 2 * first, pairs, 2 * PAIRS, ())
            held = first + PAIRS
        value = REJECTED
        if held == first + PAIRS:
            value = first_attempt(stream, position, shapes[0], pairs[at], pairs[at + 1])
        return from_scratch(stream, position, shapes) if value == REJECTED else value, held

    return njit(ahead, inline="always")
