"""The formats that `deviates sample` writes."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
from numba import njit, types
from numpy.typing import NDArray

from deviates._lanes import compiled
from deviates._math.normal_cdf import ndtr
from deviates.cli._destination import is_stream


class Format(StrEnum):
    CSV = "csv"
    NPY = "npy"
    RAW = "raw"
    U32 = "u32"


_SUFFIXES = {
    ".csv": Format.CSV,
    ".txt": Format.CSV,
    ".npy": Format.NPY,
    ".bin": Format.RAW,
    ".raw": Format.RAW,
}


def format_of(path: Path | None) -> Format:
    """What the suffix names. A pipe or a device with no such suffix gets text."""
    if path and path.suffix.lower() in _SUFFIXES:
        return _SUFFIXES[path.suffix.lower()]
    if is_stream(path):
        return Format.CSV
    raise ValueError(f"name {path} with one of {', '.join(_SUFFIXES)}, or give --format")


def write_header(stream: BinaryIO, dtype: np.dtype[Any], count: int) -> None:
    """Start a .npy file."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": (count,)}
    np.lib.format.write_array_header_1_0(stream, header)


def encode(values: NDArray[Any], form: Format) -> bytes | memoryview:
    if form is Format.U32:
        words = np.empty(values.size, np.uint32 if values.dtype == np.float64 else np.uint16)
        _probabilities(values, words, 2.0 ** (8 * words.itemsize))
        return words.data
    return _lines(values) if form is Format.CSV else values.data


def _lines(values: NDArray[Any]) -> bytes:
    """Finite values, in the shortest digits that give them back. float16 has those of float32."""
    if values.dtype.kind == "c":
        pairs = values.view(values.real.dtype).reshape(-1, 2)
        return _json(pairs)[2:-2].replace(b"],[", b"\n") + b"\n"
    return _json(values)[1:-1].replace(b",", b"\n") + b"\n"


_json = partial(orjson.dumps, option=orjson.OPT_SERIALIZE_NUMPY)
_ndtr = compiled(types.float64)(ndtr)


@njit(fastmath=False, error_model="numpy")
def _probabilities(values: NDArray[Any], words: NDArray[Any], steps: float) -> None:
    for i in range(values.size):
        words[i] = np.int64(min(_ndtr(np.float64(values[i])) * steps, steps - 1))
