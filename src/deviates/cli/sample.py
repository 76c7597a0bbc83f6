"""`deviates sample`."""

import math
import sys
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from typer import Argument, Option

import deviates
from deviates._fill.laws import METHODS
from deviates._progress import progress_bar
from deviates.cli import _picture
from deviates.cli._destination import is_stream, opened
from deviates.cli._formats import Format, encode, format_of, write_header
from deviates.cli._options import SeedOption, chosen_seed, parse_count
from deviates.random import Generator, default_rng

if TYPE_CHECKING:
    from deviates.diagnostics import Histogram

# Values in memory at once. As text they are many times larger.
CHUNK, TEXT_CHUNK = 1 << 19, 1 << 14


class DType(StrEnum):
    FLOAT64 = "float64"
    FLOAT32 = "float32"
    FLOAT16 = "float16"
    COMPLEX128 = "complex128"
    COMPLEX64 = "complex64"


def command(
    n: Annotated[str, Argument(metavar="N", help="How many: 1000, 1e9, or inf for a pipe.")],
    seed: SeedOption = None,
    mean: float = 0.0,
    std: Annotated[float, Option(min=0.0, help="Standard deviation.")] = 1.0,
    dtype: DType = DType.FLOAT64,
    method: Annotated[str, Option(help=", ".join(METHODS))] = METHODS[0],
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, help="Default: standard output.")
    ] = None,
    form: Annotated[
        Format | None,
        Option(
            "--format",
            help="Default: by the suffix, or csv. u32 is N uniform words for test batteries.",
        ),
    ] = None,
    threads: Annotated[int | None, Option(help="Default: all cores.")] = None,
    plot: Annotated[
        Path | None, Option(dir_okay=False, help="Also draw the values, to a .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Write N normal values as text, .npy or raw binary."""
    count = math.inf if n == "inf" else parse_count(n)
    kind: np.dtype[Any] = np.dtype(dtype.value)
    endless = count == math.inf
    form = form or format_of(output)
    if endless and (form is Format.NPY or not is_stream(output)):
        raise ValueError("N = inf never ends, so it can only go to a pipe, and not as npy")
    if not abs(mean) + 14 * std <= float(np.finfo(kind).max):
        raise ValueError(f"--mean {mean} and --std {std} do not give finite {kind} values")
    if form is Format.U32:
        if (mean, std) != (0, 1) or dtype not in (DType.FLOAT64, DType.FLOAT32):
            raise ValueError("--format u32 takes float64 or float32, and no --mean or --std")
        count *= 8 // kind.itemsize
    if plot and output and plot.resolve() == output.resolve():
        raise ValueError(f"--plot would overwrite the values in {output}; give it another name")
    binned = _histogram(plot, mean, std, count, kind)
    # A fault in these is reported now, so that it is the only line.
    generator = partial(default_rng, method=method, threads=threads)
    generator(0)

    least_bytes = {Format.CSV: 2, Format.U32: kind.itemsize // 2}.get(form, kind.itemsize)
    with opened(output, 0 if endless else int(count) * least_bytes) as stream:
        if form is not Format.CSV and stream.isatty():
            raise ValueError(f"--format {form} is binary: give -o FILE, or send it to a pipe")
        rng = generator(chosen_seed(seed))
        if form is Format.NPY:
            write_header(stream, kind, int(count))
        buffer = np.empty(int(min(count, TEXT_CHUNK if form is Format.CSV else CHUNK)), kind)
        shown = count > buffer.size and sys.stderr.isatty() and not stream.isatty()
        with progress_bar("Sampling", None if endless else int(count), shown=shown) as advance:
            for values in _chunks(rng, mean, std, count, buffer):
                stream.write(encode(values, form))
                advance(values.size)
                if binned is not None:
                    binned.add(values.real)
    if plot and binned is not None:
        _picture.write(deviates.plots.summary(binned), plot)


def _histogram(
    plot: Path | None, mean: float, std: float, count: float, kind: np.dtype[Any]
) -> "Histogram | None":
    if plot is None:
        return None
    if not 0 < count < math.inf:
        raise ValueError("--plot needs an N above 0 and below inf")
    _picture.prepare(plot)
    return deviates.diagnostics.Histogram(mean, std * math.sqrt(0.5) if kind.kind == "c" else std)


def _chunks(
    rng: Generator, mean: float, std: float, count: float, buffer: NDArray[Any]
) -> Iterator[NDArray[Any]]:
    while count > 0:
        yield rng.normal(mean, std, out=buffer[: int(min(count, buffer.size))])
        count -= buffer.size
