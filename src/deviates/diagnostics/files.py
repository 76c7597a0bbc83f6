"""Users' files as iterators of arrays, in constant memory."""

import io
import math
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
import orjson
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from deviates.diagnostics.sources import BLOCK, FromText

# Characters of text read at once, which is also the limit on a line.
BATCH = 1 << 18
MOST_HEADER_LINES = 10
_STARTS_LIKE_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d")
_WITH_COMMA = re.compile(r"[-+]?[\d.]*,\d+([eE][-+]?\d+)?")
# What R, spreadsheets and pandas write for a missing value. None may pass for a header or comment.
_MISSING = re.compile(r'(?i:na|n/a|null|none)|#N/A|#[A-Z/0]+[!?]|""')
# What a spreadsheet may save where a column is too narrow. Above the values it is a comment.
_TOO_NARROW = re.compile(r'"?#{3,}"?')
# To a JSON parser this is an integer, which loses its sign.
_MINUS_ZERO = re.compile(r"-0(?!\S)")
# Such as "<0.05": more likely a damaged first value than a header.
_MARKED_NUMBER = re.compile(r"[^\d=]*\d*\.\d\d+|\W+\d[\d.,]*\W*")


def read_raw(stream: BinaryIO, dtype: DTypeLike = np.float64) -> Iterator[NDArray[Any]]:
    """Floats of `dtype` with no header, from a binary stream.

    >>> [*read_raw(io.BytesIO(np.float32([1.5, -2]).tobytes()), "float32")]
    [array([ 1.5, -2. ], dtype=float32)]
    """
    stream, dtype, size = _binary(stream), np.dtype(dtype), 0
    while data := stream.read(BLOCK * dtype.itemsize):
        size += len(data)
        if size % dtype.itemsize:
            raise ValueError(f"truncated: {size} bytes are not a whole number of {dtype} values")
        yield np.frombuffer(data, dtype)
    if not size:
        raise ValueError("the input is empty")


def read_npy(stream: BinaryIO) -> Iterator[NDArray[Any]]:
    """The numbers of a .npy file, in the order in which they are stored. Nothing is unpickled.

    >>> np.save(stream := io.BytesIO(), [1.5, -2])
    >>> [*read_npy(io.BytesIO(stream.getvalue()))]
    [array([ 1.5, -2. ])]
    """
    shape, dtype = _npy_header(_binary(stream))
    if dtype.kind not in "fiu":
        raise ValueError(f"the array holds {dtype}, and only real numbers can be tested")
    if (count := math.prod(shape)) <= 0:
        raise ValueError(f"the array is empty: its shape is {shape}")
    for start in range(0, count, BLOCK):
        wanted = min(BLOCK, count - start) * dtype.itemsize
        if len(data := stream.read(wanted)) < wanted:
            found = start + len(data) // dtype.itemsize
            raise ValueError(f"truncated: the header promises {count} values and {found} follow")
        yield np.frombuffer(data, dtype)


def _npy_header(stream: BinaryIO) -> tuple[tuple[int, ...], np.dtype[Any]]:
    if not (magic := stream.read(npy.MAGIC_LEN)):
        raise ValueError("the input is empty")
    try:
        is_first = npy.read_magic(io.BytesIO(magic)) == (1, 0)
        read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
        shape, _, dtype = read(stream)
    except (ValueError, TokenError):
        if magic.startswith(npy.MAGIC_PREFIX[: len(magic)]):
            raise ValueError("the .npy header is truncated or damaged") from None
        raise ValueError(f"not a .npy file: it starts with {magic!r}") from None
    return shape, dtype


def read_text(stream: BinaryIO, *, decimal_comma: bool = False) -> Iterator[NDArray[np.float64]]:
    r"""One column of numbers, from a binary stream of UTF-8 text or CSV.

    A header, a byte-order mark, blank lines, `#` comments, quotes and empty cells are passed over.
    A comma is a decimal mark only if `decimal_comma` is true. `check` takes them as rounded.

    >>> [*read_text(io.BytesIO(b"z\r\n0,5\r\n\r\n-1,25\r\n"), decimal_comma=True)]
    [array([ 0.5 , -1.25])]
    """
    return FromText(_batches(_binary(stream), _Column(decimal_comma)))


def _binary(stream: BinaryIO) -> BinaryIO:
    if not hasattr(stream, "read") or isinstance(stream, io.TextIOBase):
        raise TypeError(f"stream must be a binary file, as from open(path, 'rb'), got {stream!r}")
    return stream


def _batches(stream: BinaryIO, column: "_Column") -> Iterator[NDArray[np.float64]]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        while batch := text.read(BATCH):
            if len(rest := text.readline(BATCH)) == BATCH:
                raise ValueError(f"a line has over {BATCH} characters; put one number on each")
            yield column.parse(batch + rest)
    except UnicodeDecodeError:
        raise ValueError(
            "this is not UTF-8 text: save it as CSV UTF-8, or read binary floats with --format raw"
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # Or it would close the caller's stream.
    if not column.started:
        raise ValueError(column.no_numbers() if column.header else "the input is empty")


class _Column:
    """Parses batches of whole lines, and remembers where in the file it is."""

    def __init__(self, decimal_comma: bool) -> None:
        self.decimal_comma, self.started = decimal_comma, False
        self.header: list[str] = []
        self.lines = self.gap = 0

    def parse(self, batch: str) -> NDArray[np.float64]:
        first, end = [], 0
        while not self.started and end < len(batch):
            start, end = end, batch.find("\n", end) + 1 or len(batch)
            first = self._line_by_line(batch[start:end])
        return np.concatenate([first, self._body(batch[end:])])

    def _body(self, text: str) -> NDArray[np.float64] | list[float]:
        if not (self.decimal_comma and "." in text):
            with suppress(ValueError):  # Most batches hold bare numbers and nothing else.
                values = _bare_numbers(text.replace(",", ".") if self.decimal_comma else text)
                self.lines += text.count("\n")
                return values
        return self._line_by_line(text)

    def _line_by_line(self, text: str) -> list[float]:
        lines = text.removesuffix("\n").split("\n")
        first, self.lines = self.lines + 1, self.lines + len(lines)
        values = (self._value(line.strip(), number) for number, line in enumerate(lines, first))
        return [value for value in values if value is not None]

    def no_numbers(self) -> str:
        return f"found no numbers, only text such as {self.header[0][:40]!r}"

    def _value(self, line: str, number: int) -> float | None:
        cell = line.strip(" \t,;")
        # A comma that touches the first digit may be a decimal mark with no 0 before it.
        cell = line.rstrip(" \t,;") if re.match(r",\d+\W*$", line) else cell
        if cell == '""' and not self.started:
            self.gap = number  # Harmless between a title and the column's name.
            return None
        if _MISSING.fullmatch(cell) or (self.started and _TOO_NARROW.fullmatch(cell)):
            raise _missing(number, line)
        cell = cell.strip('"').strip().replace("\N{MINUS SIGN}", "-")
        if not cell or cell.startswith("#"):
            return None
        # pandas names a column "0" unless told otherwise.
        if number == 1 and cell in ("0", ",0"):
            self.header.append(line)
            return None
        try:
            if self.decimal_comma and "." in cell:
                raise ValueError
            value = float(cell.replace(",", ".") if self.decimal_comma else cell)
        except ValueError:
            if self.started or _STARTS_LIKE_NUMBER.match(cell) or _MARKED_NUMBER.fullmatch(cell):
                raise ValueError(f"line {number}: {line[:40]!r} {self._fault(cell)}") from None
            self.gap = 0
            self.header.append(line)
            if len(self.header) > MOST_HEADER_LINES:
                raise ValueError(self.no_numbers()) from None
            return None
        if self.gap:
            raise _missing(self.gap, '""')
        self.started = True
        return value

    def _fault(self, cell: str) -> str:
        if self.decimal_comma and re.fullmatch(r"[-+\deE]*\.[-+\deE]*", cell):
            return "has a decimal point, but decimal commas were asked for"
        if _WITH_COMMA.fullmatch(cell) and "." not in cell:
            groups = "; if it groups thousands, remove it" if re.search(r",\d{3}$", cell) else ""
            return f"has a comma: if it is a decimal comma, say so (--decimal-comma){groups}"
        if len(re.split(r"[\s,;|]+", cell)) > 1 and re.search(r"\d", cell):
            return "is not one number; keep one column, with no index, units or digit groups"
        return "is not a number" + ("" if self.started else "; if it is a header, start it with #")


def _bare_numbers(text: str) -> NDArray[np.float64]:
    """One number on each line that is not blank, or a ValueError."""
    if '"' in text and '""' not in text:
        text = text.replace('"', " ")
    # A JSON parser is four times as fast as `float`, but it refuses such as "+1", ".5" and "nan".
    if not any(mark in text for mark in ",tf"):  # It would accept two columns, true and false.
        with suppress(ValueError, struct.error):
            numbers = orjson.loads("[" + text.rstrip().replace("\n", ",") + "]")
            values = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))
            if values.all() or not _MINUS_ZERO.search(text):
                return values
    return np.fromiter(map(float, filter(None, text.split("\n"))), np.float64)


def _missing(number: int, line: str) -> ValueError:
    return ValueError(f"line {number}: {line[:40]!r} is an empty or missing value; remove it")
