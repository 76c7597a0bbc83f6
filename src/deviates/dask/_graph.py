"""One draw as a graph of tasks, each of which fills its own box of the array."""

import math
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask import config
from dask.array.core import normalize_chunks
from dask.blockwise import blockwise
from dask.highlevelgraph import HighLevelGraph
from dask.layers import ArraySliceDep
from dask.tokenize import tokenize
from numpy.typing import DTypeLike, NDArray

from deviates._fill.boxes import fill_box
from deviates._fill.kernels import claim_kernel, stream_of
from deviates._fill.laws import Law
from deviates._stream.counters import POSITIONS, Stream
from deviates.random._arguments import Shape, Size, result_shape, unmasked
from deviates.random._draw import parts, plan
from deviates.random._handoff import law_and_cursor


@dataclass(frozen=True)
class _Chunk:
    """All that a task carries, apart from its box and the law's parameters."""

    law: Law
    stream: Stream
    start: int
    whole: Shape
    dtype: np.dtype[Any]

    def __call__(self, box: tuple[slice, ...], *given: Any) -> NDArray[Any]:
        out = np.empty([side.stop - side.start for side in box], self.dtype)
        law, parameters, _, _ = plan(self.law, given, None, None, out)
        corner = [side.start for side in box] + [0] * (len(self.whole) - len(box))
        fill_box(law, self.stream, self.start, self.whole, corner, parts(out), parameters)
        return out


def lazy_draw(
    laws: Law | dict[str, Law],
    rng: Any,
    given: tuple[Any, ...],
    size: Size,
    chunks: Any,
    dtype: DTypeLike | None,
) -> da.Array:
    """The generator's next values of a law, or of the one among `laws` that its method picks.

    Errors come before the generator moves, save those in the values of a parameter that is itself
    a Dask array, which are left to the tasks.
    """
    if config.get("array.query-planning", None):
        raise ValueError("Dask's array.query-planning is not supported; turn it off")
    law, cursor = law_and_cursor(laws, rng, given, size)
    given = tuple(map(_operand, law.names, given))
    shapes = [np.shape(p) for p in given]
    if any(math.isnan(sum(shape)) for shape in shapes):
        raise ValueError("a parameter has unknown chunk sizes; call its compute_chunk_sizes()")
    shape = result_shape(size, None, shapes) or ()
    # Empty stand-ins for the Dask arrays, so that all but their values is checked now.
    nothing = (0, *[1] * len(shape))
    known = tuple(np.empty(nothing, p.dtype) if isinstance(p, da.Array) else p for p in given)
    kind = plan(law, known, None, dtype).dtype
    whole = (*shape, 2) if kind.kind == "c" else shape
    if math.prod(whole) >= POSITIONS:
        raise ValueError(f"size={size} is too large: a stream has 2**63 - 1 positions")

    boxes = ArraySliceDep(_chunks(chunks, shape, kind, given))
    axes = tuple(range(len(shape)))
    given = tuple(_cut_to_match(p, boxes.chunks) for p in given)
    arrays: list[Any] = [p for p in given if isinstance(p, da.Array)]
    arguments: list[Any] = [boxes, axes]
    for p in given:
        arguments += (p.name, axes[len(axes) - p.ndim :]) if isinstance(p, da.Array) else (p, None)

    start = claim_kernel()(cursor, math.prod(whole))
    task = _Chunk(law, stream_of(cursor), start, whole, kind)
    label = f"{law.family.name.lower()}-{tokenize(task, boxes.chunks, given)}"
    layer = blockwise(
        task, label, axes, *arguments, numblocks={p.name: p.numblocks for p in arrays}
    )
    graph = HighLevelGraph.from_collections(label, layer, dependencies=arrays)
    return da.Array(graph, label, boxes.chunks, meta=np.empty((0,) * len(shape), kind))


def _operand(name: str, parameter: Any) -> Any:
    if isinstance(parameter, da.Array | float | int):
        return parameter
    array = unmasked(name, parameter)
    return array if array.ndim else array.item()


def _chunks(chunks: Any, shape: Shape, kind: np.dtype[Any], given: tuple[Any, ...]) -> Any:
    if isinstance(chunks, str) and chunks == "auto":
        # Following a parameter's chunks saves moving it between workers.
        chunks = next(
            (p.chunks for p in given if isinstance(p, da.Array) and p.shape == shape), chunks
        )
    try:
        lengths = normalize_chunks(chunks, shape, dtype=kind)
        if not all(min(axis) >= 0 and sum(axis) >= 0 for axis in lengths):
            raise ValueError("each length must be known, and 0 or more")
    except MemoryError:
        raise ValueError(
            f"chunks={chunks!r} cuts shape {shape} into more chunks than Dask can list; "
            "use larger chunks, or more axes"
        ) from None
    except (TypeError, ValueError, ArithmeticError) as error:
        raise ValueError(f"chunks={chunks!r} does not suit shape {shape}: {error}") from None
    return lengths


def _cut_to_match(parameter: Any, chunks: tuple[tuple[int, ...], ...]) -> Any:
    """An array in the result's chunks, save on the axes where it broadcasts. A number as it is."""
    if not hasattr(parameter, "shape") or isinstance(parameter, float):
        return parameter
    trailing = chunks[len(chunks) - parameter.ndim :]
    own = tuple((1,) if n == 1 else c for n, c in zip(parameter.shape, trailing, strict=True))
    if isinstance(parameter, da.Array):
        return parameter.rechunk(own)
    return da.from_array(parameter, own)
