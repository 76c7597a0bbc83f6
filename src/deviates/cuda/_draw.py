"""One draw on the GPU: check the arguments, allocate, compile, claim positions, launch."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from deviates._fill.kernels import claim_kernel, stream_of
from deviates._fill.laws import Law
from deviates.cuda import _device
from deviates.cuda._body import Variant
from deviates.cuda._layout import layout_of, merge_axes
from deviates.random._arguments import Size
from deviates.random._draw import plan
from deviates.random._handoff import law_and_cursor


def draw(
    laws: Law | dict[str, Law],
    rng: Any,
    given: tuple[Any, ...],
    size: Size,
    dtype: DTypeLike | None,
    out: Any,
) -> Any:
    """The generator's next values. It moves only when all is ready to launch."""
    law, cursor = law_and_cursor(laws, rng, given, size, out)
    for name, value in zip(law.names, given, strict=True):
        if hasattr(value, "__cuda_array_interface__"):
            raise TypeError(
                f"{name} must be a number or a host array, got a {type(value).__name__} on the "
                "GPU; draw standard normals, and scale them there"
            )
    layout = None if out is None else layout_of(out)
    law, parameters, shape, kind = plan(law, given, size, dtype, layout and layout.stand_in())
    _device.require_gpu()
    if layout is None:
        out = _device.allocate(shape or (), kind)
        layout = layout_of(out)
    layout = layout.parts()
    if (count := math.prod(layout.shape)) == 0:
        return out

    with _device.queue_of(out, layout) as queue:
        uploads = [
            _device.upload(np.ascontiguousarray(p, np.float64))
            for p in parameters
            if not isinstance(p, float)
        ]
        layouts = [layout, *map(layout_of, uploads)]
        sizes, strides = merge_axes(layout.shape, [x.strides_for(layout.shape) for x in layouts])
        arrays = iter([(x.address, *steps) for x, steps in zip(layouts, strides, strict=True)])
        target = next(arrays)
        operands = tuple(p if isinstance(p, float) else next(arrays) for p in parameters)
        are_arrays = tuple(isinstance(p, tuple) for p in operands)
        itemsize = layout.dtype.itemsize
        variant = Variant(law, itemsize, len(sizes), are_arrays, dense=strides == [(itemsize,)])
        launch = _device.launcher(variant, -(-count // variant.per_block), queue)
        stream = stream_of(cursor)
        launch(stream, claim_kernel()(cursor, count), count, sizes, target, operands)
        if uploads:
            queue.synchronize()  # They are freed on return.
    return out
