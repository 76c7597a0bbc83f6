"""The generator's laws, as lazy arrays."""

import math
from typing import Any, TypeAlias

from dask.array import Array
from numpy.typing import ArrayLike, DTypeLike

from deviates._fill import laws
from deviates.dask._graph import lazy_draw
from deviates.random._arguments import Size

DType: TypeAlias = DTypeLike | None


def standard_normal(rng: Any, size: Size, chunks: Any = "auto", dtype: DType = None) -> Array:
    """Normal values of mean 0 and variance 1, made by the generator's `method`.

    Parameters
    ----------
    rng : Generator or seed
        It moves on now, as `rng.standard_normal(size, dtype)` would move it.
    size : int or tuple of ints
    chunks : optional
        Anything that Dask takes. The values never depend on it.
    dtype : optional
        float64, float32, float16, complex128 or complex64.

    Examples
    --------
    >>> import deviates
    >>> lazy = standard_normal(deviates.default_rng(1), (4, 6), chunks=(3, 2))
    >>> bool((lazy.compute() == deviates.default_rng(1).standard_normal((4, 6))).all())
    True
    """
    return lazy_draw(laws.STANDARD_NORMAL, rng, (), size, chunks, dtype)


def normal(
    rng: Any,
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """`loc + scale * standard_normal()`, in the same dtypes.

    >>> normal(1, [0, 100], 2, size=(1000, 2), chunks=(300, 1)).mean(axis=0).compute().round()[1]
    np.float64(100.0)
    """
    return lazy_draw(laws.NORMAL, rng, (loc, scale), size, chunks, dtype)


def random(rng: Any, size: Size, chunks: Any = "auto", dtype: DType = None) -> Array:
    """Uniform values in [0, 1)."""
    return lazy_draw(laws.RANDOM, rng, (), size, chunks, dtype)


def uniform(
    rng: Any,
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """Uniform values in [low, high)."""
    return lazy_draw(laws.UNIFORM, rng, (low, high), size, chunks, dtype)


def truncated_normal(
    rng: Any,
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    low: ArrayLike = -math.inf,
    high: ArrayLike = math.inf,
    dtype: DType = None,
) -> Array:
    """Normal values conditioned to lie in [low, high]. The bounds are in data units."""
    return lazy_draw(laws.TRUNCATED_NORMAL, rng, (loc, scale, low, high), size, chunks, dtype)


def lognormal(
    rng: Any,
    mean: ArrayLike = 0.0,
    sigma: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """exp(mean + sigma Z) for a standard normal Z."""
    return lazy_draw(laws.LOGNORMAL, rng, (mean, sigma), size, chunks, dtype)


def standard_exponential(rng: Any, size: Size, chunks: Any = "auto", dtype: DType = None) -> Array:
    """Exponential values of mean 1."""
    return lazy_draw(laws.STANDARD_EXPONENTIAL, rng, (), size, chunks, dtype)


def exponential(
    rng: Any,
    scale: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """Exponential values of mean `scale`."""
    return lazy_draw(laws.EXPONENTIAL, rng, (scale,), size, chunks, dtype)


def rayleigh(
    rng: Any,
    scale: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """The length of a pair of normals whose standard deviation is `scale`."""
    return lazy_draw(laws.RAYLEIGH, rng, (scale,), size, chunks, dtype)


def standard_gamma(
    rng: Any, shape: ArrayLike, size: Size = None, chunks: Any = "auto", dtype: DType = None
) -> Array:
    """Gamma values of mean `shape` and scale 1."""
    return lazy_draw(laws.STANDARD_GAMMA, rng, (shape,), size, chunks, dtype)


def gamma(
    rng: Any,
    shape: ArrayLike,
    scale: ArrayLike = 1.0,
    size: Size = None,
    chunks: Any = "auto",
    *,
    dtype: DType = None,
) -> Array:
    """`scale * standard_gamma(shape)`."""
    return lazy_draw(laws.GAMMA, rng, (shape, scale), size, chunks, dtype)


def chisquare(
    rng: Any, df: ArrayLike, size: Size = None, chunks: Any = "auto", *, dtype: DType = None
) -> Array:
    """Chi-square values with `df` degrees of freedom."""
    return lazy_draw(laws.CHISQUARE, rng, (df,), size, chunks, dtype)


def standard_t(
    rng: Any, df: ArrayLike, size: Size = None, chunks: Any = "auto", *, dtype: DType = None
) -> Array:
    """Student's t values with `df` degrees of freedom."""
    return lazy_draw(laws.STANDARD_T, rng, (df,), size, chunks, dtype)
