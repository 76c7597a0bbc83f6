"""What `deviates check` and `deviates plot` can read: a method, a teaching engine or a file."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from typer import Option

from deviates._fill.laws import METHODS
from deviates._progress import progress_bar
from deviates.cli._options import chosen_seed, parse_count, refuse
from deviates.random import default_rng

ENGINES = ("neave", "minstd", "randu")
SOURCES = (
    f"a method ({', '.join(METHODS)}), numpy, a teaching engine ({', '.join(ENGINES)}), "
    "a file, or - for standard input"
)
# Raw floats are full of control bytes. Any doubt goes to the text reader, which names what it
# cannot read, whereas all bytes pass for floats.
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]|\x00{4}")


class RealType(StrEnum):
    FLOAT64 = "float64"
    FLOAT32 = "float32"
    FLOAT16 = "float16"


class Layout(StrEnum):
    CSV = "csv"
    NPY = "npy"
    RAW = "raw"


CountOption = Annotated[
    str | None, Option("-n", metavar="N", help="How many values, like 1e6. Default: all, or 1e8.")
]
MeanOption = Annotated[float, Option(help="The mean that the values should have.")]
StdOption = Annotated[float, Option(help="The standard deviation that they should have.")]
TypeOption = Annotated[
    RealType | None, Option(help="Of a method's values or of raw floats. Default: float64.")
]
MethodOption = Annotated[
    str | None, Option(help="For a teaching engine: box-muller (default), polar or inverse.")
]
LayoutOption = Annotated[
    Layout | None, Option("--format", help="Default: by the suffix, or else the first bytes.")
]
CommaOption = Annotated[bool, Option("--decimal-comma", help="Read 0,5 in text as 0.5.")]


def teaching_engine(name: str, seed: int | None) -> Any:
    from deviates.diagnostics import LCG

    if name not in ENGINES:
        raise ValueError(f"{name!r} is not a teaching engine; choose from {', '.join(ENGINES)}")
    return getattr(LCG, name)(1 if seed is None else seed)


@dataclass
class Input:
    """A source by name, with the options that say how to read it."""

    name: str
    n: str | None
    seed: int | None
    mean: float
    std: float
    dtype: RealType | None
    method: str | None
    layout: Layout | None
    decimal_comma: bool

    @contextmanager
    def opened(self) -> Iterator[Iterator[NDArray[Any]]]:
        """The values, marked if they come from text."""
        from deviates.diagnostics.sources import DEFAULT_N, FromText, blocks

        count, layout = None if self.n is None else parse_count(self.n), None
        if self.method and self.name not in ENGINES:
            raise ValueError(
                f"--method is for teaching engines; for our {self.method} values, "
                f"name the source {self.method} and omit --method"
            )
        with ExitStack() as stack:
            if self.name in (*METHODS, "numpy", *ENGINES):
                refuse(self.name, format=self.layout, decimal_comma=self.decimal_comma or None)
                source, count = self._sampler(), DEFAULT_N if count is None else count
            else:
                refuse("a file or a pipe", seed=self.seed)
                stream = stack.enter_context(self._stream())
                layout = self.layout or _layout_of(Path(self.name), stream)
                source = self._read(stream, layout)
            shown = sys.stderr.isatty() and (count is None or count > DEFAULT_N)
            advance = stack.enter_context(progress_bar("Reading", count, shown=shown))

            def values() -> Iterator[NDArray[Any]]:
                for block in blocks(source, count):
                    yield block
                    advance(block.size)

            yield FromText(values()) if layout is Layout.CSV else values()

    def _sampler(self) -> Any:
        if self.name in ENGINES:
            refuse(self.name, dtype=self.dtype)
            engine = teaching_engine(self.name, self.seed)
            draw: Any = partial(engine.standard_normal, method=self.method or METHODS[0])
        else:
            if self.name != "numpy":
                rng = default_rng(chosen_seed(self.seed), method=self.name)
                return partial(rng.normal, self.mean, self.std, dtype=self.dtype)
            if self.dtype is RealType.FLOAT16:
                raise ValueError("NumPy has no float16 normals; choose float64 or float32")
            theirs = np.random.default_rng(chosen_seed(self.seed))
            draw = partial(theirs.standard_normal, dtype=np.dtype(self.dtype))
        return lambda size: self.mean + self.std * draw(size)

    def _stream(self) -> io.BufferedReader:
        if self.name == "-":
            if sys.stdin.isatty():
                raise ValueError(f"nothing is piped in; name {SOURCES}")
            return open(sys.stdin.fileno(), "rb", closefd=False)
        if not Path(self.name).exists():
            raise ValueError(f"there is no file {self.name!r}; name {SOURCES}")
        return Path(self.name).open("rb")

    def _read(self, stream: io.BufferedReader, layout: Layout) -> Iterator[NDArray[Any]]:
        from deviates.diagnostics import read_npy, read_raw, read_text

        if layout is not Layout.RAW:
            refuse(f"{layout} input", dtype=self.dtype)
        if layout is not Layout.CSV:
            refuse(f"{layout} input", decimal_comma=self.decimal_comma or None)
        try:
            if layout is Layout.CSV:
                yield from read_text(stream, decimal_comma=self.decimal_comma)
            elif layout is Layout.NPY:
                yield from read_npy(stream)
            else:
                yield from read_raw(stream, np.dtype(self.dtype))
        except ValueError as error:
            where = "standard input" if self.name == "-" else self.name
            raise ValueError(f"{where}: {error}") from None


def _layout_of(path: Path, stream: io.BufferedReader) -> Layout:
    """A pipe has no suffix, and `deviates sample` may send any of the layouts down it."""
    head = stream.peek()
    if path.suffix.lower() == ".npy" or head.startswith(np.lib.format.MAGIC_PREFIX):
        return Layout.NPY
    if path.suffix.lower() in (".bin", ".raw"):
        return Layout.RAW
    if str(path) != "-" and path.is_file():
        return Layout.CSV
    return Layout.RAW if _BINARY.search(head) else Layout.CSV
