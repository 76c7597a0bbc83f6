"""The generator's stream on an NVIDIA GPU, with the CPU's bits.

These kernels are compiled and checked without a GPU, and have not yet been run on one.
"""

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from deviates._fill.laws import NORMAL, RANDOM, STANDARD_NORMAL
from deviates.cuda._draw import draw
from deviates.random._arguments import Size

__all__ = ["normal", "random", "standard_normal"]


def standard_normal(
    rng: Any, size: Size = None, dtype: DTypeLike | None = None, out: Any = None
) -> Any:
    """What `rng.standard_normal` would return, in GPU memory.

    Parameters
    ----------
    rng : Generator or seed
        It moves on at once, as it would on the CPU. A refused call does not move it.
    size : int or tuple of ints, optional
    dtype : optional
        float64, float32, float16, complex128 or complex64. By default that of `out`, or float64.
    out : optional
        A CuPy, torch, Numba or other device array of any strides, to be filled in C order. The
        work is queued on its CUDA stream.

    Returns
    -------
    `out`, or else a new Numba device array, which CuPy and torch can wrap without a copy.

    Examples
    --------
    >>> standard_normal(rng, out=torch.empty(1000, device="cuda"))  # doctest: +SKIP
    """
    return draw(STANDARD_NORMAL, rng, (), size, dtype, out)


def normal(
    rng: Any,
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    size: Size = None,
    *,
    dtype: DTypeLike | None = None,
    out: Any = None,
) -> Any:
    """What `rng.normal` would return, in GPU memory. See `standard_normal`.

    `loc` and `scale` are numbers or host arrays, which broadcast.

    >>> normal(rng, 10, [1, 2, 3], size=(1000, 3))  # doctest: +SKIP
    """
    return draw(NORMAL, rng, (loc, scale), size, dtype, out)


def random(rng: Any, size: Size = None, dtype: DTypeLike | None = None, out: Any = None) -> Any:
    """What `rng.random` would return, in GPU memory, as float64 or float32. See `standard_normal`.

    >>> random(rng, 1000, "float32")  # doctest: +SKIP
    """
    return draw(RANDOM, rng, (), size, dtype, out)
