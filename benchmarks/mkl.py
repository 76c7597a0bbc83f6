"""Intel MKL's vector statistics library through ctypes, with no wrapper in the way."""

import ctypes
import functools
import itertools
import sys
import timeit
from pathlib import Path

import numpy as np

# Every pseudo-random engine in mkl_vsl_defines.h.
ENGINES = {
    name: number << 20
    for name, number in {
        "MCG31": 1,
        "R250": 2,
        "MRG32K3A": 3,
        "MCG59": 4,
        "WH": 5,
        "MT19937": 8,
        "MT2203": 9,
        "SFMT19937": 13,
        "ARS5": 15,
        "PHILOX4X32X10": 16,
    }.items()
}
METHODS = {"BOXMULLER": 0, "BOXMULLER2": 1, "ICDF": 2}
LIBRARY = ctypes.CDLL(next(Path(sys.prefix, "lib").glob("libmkl_rt.so*")))


def filler(engine, method, out):
    """A call that fills `out` with standard normals."""
    stream = ctypes.c_void_p()
    if LIBRARY.vslNewStream(ctypes.byref(stream), ENGINES[engine], 1):
        raise RuntimeError(f"MKL has no {engine} here")
    double = out.dtype == np.float64
    real = ctypes.c_double if double else ctypes.c_float
    function = LIBRARY.vdRngGaussian if double else LIBRARY.vsRngGaussian
    arguments = METHODS[method], stream, out.size, out.ctypes.data_as(ctypes.c_void_p)
    fill = functools.partial(function, *arguments, real(0), real(1))
    if fill():
        raise RuntimeError(f"MKL refuses {engine} with {method}")
    return fill


@functools.cache
def fastest(dtype):
    """The engine and method that are quickest on this machine."""
    out = np.empty(1 << 16, dtype)
    return min(
        itertools.product(ENGINES, METHODS),
        key=lambda choice: min(timeit.repeat(filler(*choice, out), number=1, repeat=30)),
    )
