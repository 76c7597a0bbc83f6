"""Filling one box of a larger array, with the values that a fill of the whole would put there."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from deviates._fill.arrays import BUFFERED_PIECE, Parameter
from deviates._fill.groups import Parameters, elements, load
from deviates._fill.kernels import entry_point
from deviates._fill.laws import Law
from deviates._fill.runs import filler
from deviates._fill.single import picker
from deviates._lanes import Lanes, Memory, compiled, lane_numbers, mask_bits
from deviates._lanes.runtime import ArrayData, release_gil, retake_gil, scratch, trailing_zeros
from deviates._samplers import REJECTED
from deviates._stream.counters import Stream

# A run costs at least a whole group of blocks. Below this, a block for each value is less work.
SHORTEST_RUN = 64
# Values of short runs that are computed side by side.
GATHERED = 32


def fill_box(
    law: Law,
    stream: Stream,
    start: int,
    whole: Sequence[int],
    corner: Sequence[int],
    out: NDArray[Any],
    parameters: tuple[Parameter, ...] = (),
) -> None:
    """Fill `out` on this thread, as the box from index `corner` of an array of shape `whole`.

    The first value of that array is at position `start`. The parameters broadcast to `out`, and
    nothing is checked.
    """
    if out.size == 0:
        return
    steps = [math.prod(whole[axis + 1 :]) for axis in range(len(whole))]
    first = start + sum(index * step for index, step in zip(corner, steps, strict=True))
    # Positions are consecutive from the last axis that is cut. Each axis before it makes more runs.
    cut = max((axis for axis, size in enumerate(out.shape) if size < whole[axis]), default=0)
    run = math.prod(out.shape[cut:])
    outer = np.array([(out.shape[a], steps[a]) for a in range(cut)] or [(1, 0)], np.int64)

    single, arrays = out.itemsize < 8, tuple(not isinstance(p, float) for p in parameters)
    with global_compiler_lock:  # Or every thread of a worker would compile its own copy.
        kernel = _kernel(law, single, arrays, run < min(SHORTEST_RUN, out.size))
    sources = [p for p in parameters if not isinstance(p, float)]
    # Typed as Any because NumPy's stubs misspell "contig".
    access: Any = [["writeonly", "contig"], *[["readonly", "contig"]] * len(sources)]
    with np.nditer(
        [out, *sources],
        ("buffered", "external_loop", "grow_inner"),
        access,
        [np.float32 if single else np.float64, *[np.float64] * len(sources)],
        order="C",
        casting="same_kind",
        buffersize=BUFFERED_PIECE,
    ) as pieces:
        for _ in pieces:
            piece, staged = pieces[0], map(np.ascontiguousarray, pieces[1:])
            given = tuple(p if isinstance(p, float) else next(staged) for p in parameters)
            kernel(stream, (first, run, outer), pieces.iterindex, piece, given)


@cache
def _kernel(law: Law, single: bool, arrays: tuple[bool, ...], short: bool) -> Callable[..., None]:
    """`draw(stream, box, begin, out, parameters)` writes a box's values from number `begin` on.

    `box` is the first position, the length of a run, and the size and step of each outer axis.
    """
    fill = njit((_short_runs if short else _long_runs)(law, single), inline="always")

    def draw(stream: Any, box: Any, begin: int, out: Any, parameters: Any) -> None:
        token = release_gil(True)
        fill(stream, box, begin, out, parameters)
        retake_gil(token)

    kernel: Callable[..., None] = entry_point(
        draw,
        types.UniTuple(types.uint64, 2),
        types.Tuple([types.int64, types.int64, types.int64[:, ::1]]),
        types.int64,
        (types.float32 if single else types.float64)[::1],
        types.Tuple([ArrayData(types.float64) if array else types.float64 for array in arrays]),
    )
    return kernel


@njit(inline="always")
def _start_of(row: int, box: Any) -> Any:
    """The position at which a run starts."""
    position, _, outer = box
    for axis in range(len(outer) - 1, 0, -1):
        row, index = divmod(row, outer[axis, 0])
        position += index * outer[axis, 1]
    return position + row * outer[0, 1]


def _long_runs(law: Law, single: bool) -> Callable[..., None]:
    fill_run = filler(law, single)

    @compiled(lambda parameters, _: parameters)
    def moved(given: Parameters, offset: Lanes) -> Parameters:
        return tuple(p.moved(offset) if isinstance(p, Memory) else p for p in given)

    def fill(stream: Any, box: Any, begin: int, out: Any, parameters: Any) -> None:
        row, column = divmod(begin, box[1])
        done = 0
        while done < out.size:
            count = min(box[1] - column, out.size - done)
            start = _start_of(row, box) + column
            fill_run(stream, start, out[done:], count, moved(parameters, done))
            row, column, done = row + 1, 0, done + count

    return fill


def _short_runs(law: Law, single: bool) -> Callable[..., None]:
    """Give each value a lane of its own. The few that are rejected start again alone."""
    per_block, rejects, value_at = law.per_block(single), law.rejects, picker(law, single)
    element = types.float32 if single and law.native32 else types.float64
    new_positions = scratch(types.int64, GATHERED)
    new_tile = scratch(element, GATHERED * per_block)

    @compiled(types.int64)
    def attempt(
        stream: tuple[Lanes, Lanes],
        positions: Memory,
        tile: Memory,
        out: Memory,
        done: Lanes,
        count: Lanes,
        given: Parameters,
    ) -> Lanes:
        """Returns a bit for each value that is rejected."""
        zero = done.constant(0)
        at = positions.load(zero, GATHERED, count - done)
        loaded = load(given, done, GATHERED, count)
        index = at >> (per_block.bit_length() - 1)
        tile.store(zero, law.standard(single, stream, index, loaded[: law.shapes]))
        lanes = lane_numbers(done, GATHERED)
        values = tile[lanes * per_block + (at & (per_block - 1))]
        out.store(done, law.finished(single, values, loaded), count)
        return mask_bits(values.equals(REJECTED) & (done + lanes < count))

    elements_at = compiled(types.Tuple([types.float64] * len(law.names)))(elements)

    def fill(stream: Any, box: Any, begin: int, out: Any, parameters: Any) -> None:
        positions, tile = new_positions(), new_tile()
        row, column = divmod(begin, box[1])
        start = _start_of(row, box)
        for done in range(0, out.size, GATHERED):
            for lane in range(min(GATHERED, out.size - done)):
                if column == box[1]:
                    row, column = row + 1, 0
                    start = _start_of(row, box)
                positions[lane] = start + column
                column += 1
            rejected = attempt(stream, positions, tile, out, done, out.size, parameters)
            while rejects and rejected:
                lane = trailing_zeros(rejected)
                given = elements_at(parameters, done + lane)
                out[done + lane] = value_at(stream, positions[lane], given)
                rejected &= rejected - 1

    return fill
