"""Correlated normals, X = mean + L Z, for the generator and for `MultivariateNormal`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy import empty
from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._arrays import Floats, real_array, require_finite
from deviates._fill.kernels import array_kernel, entry_point
from deviates._fill.threads import share
from deviates._lanes.runtime import ArrayData
from deviates._linalg.covariance import factor
from deviates._linalg.product import ROWS, Product
from deviates.random._arguments import Size, as_shape, result_dtype
from deviates.random._base import BaseGenerator
from deviates.random._rows import Noise, next_rows

# Values in a tile, which is multiplied while it is still in the second cache.
TILE = 1 << 15
# Rows that a tile gives each matrix, or reading the matrix would cost more than using it.
_LEAST_ROWS = 12 * ROWS
_LARGEST_TILE = 1 << 19


class AffineNormal:
    """A mean of shape (..., d) and a lower factor of shape (..., d, d), ready to be sampled."""

    def __init__(self, mean: ArrayLike, lower: Floats, name: str = "cov") -> None:
        centre, d = real_array("mean", mean).astype(np.float64), lower.shape[-1]
        require_finite("mean", centre)
        if centre.ndim == 0:
            centre = np.full(d, centre)
        if centre.shape[-1] != d:
            raise ValueError(
                f"mean and {name} must have the same length, got {centre.shape[-1]} means and "
                f"{d} coordinates in {name}"
            )
        batch = lower.shape[:-2]
        if centre.ndim > 1 and centre.shape[:-1] != batch:
            try:
                batch = np.broadcast_shapes(centre.shape[:-1], batch)
            except ValueError:
                raise ValueError(
                    f"the batches of mean and {name} must broadcast together, got shapes "
                    f"{centre.shape[:-1]} and {batch} before the coordinates"
                ) from None
        self.mean, self.lower, self.shape = centre, lower, (*batch, d)
        # One mean is added by the product. Several are laid out as one sample of the batch.
        self.means = None
        if centre.ndim > 1:
            self.means = empty(self.shape)
            self.means[...] = centre
        shift = centre if self.means is None else None
        self.product = Product(lower, lower=True, shift=shift, batch=batch)

    def draw(
        self, rng: BaseGenerator, size: Size, dtype: DTypeLike | None, out: NDArray[Any] | None
    ) -> NDArray[Any]:
        """Samples from the generator's next normals, one position a value."""
        plain = dtype is None and out is None
        if plain and (size is None or (type(size) is int and size >= 0)):
            result = empty(self.shape if size is None else (size, *self.shape))
        else:
            result = self.allocate(size, dtype, out)
        if (count := result.size) > TILE:
            return self.fill(result, rng, next_rows)
        # A small draw is mostly Python's overhead, so it calls the kernels directly.
        x = result if plain else empty(result.shape)
        array_kernel(rng._bits._standard_normal, False)(rng._cursor, x, count, ())
        self.product.kernel(x, x, count, 0, self.product.layout)
        if self.means is not None:
            _adder()(x, count, self.means, self.means.size, 0)
        if not plain:
            np.asarray(result)[...] = x
        return result

    def allocate(
        self, size: Size, dtype: DTypeLike | None, out: NDArray[Any] | None
    ) -> NDArray[Any]:
        """The array for the samples: a new one, or `out` once it is checked."""
        kind = result_dtype(dtype, out)
        shape = self.shape if size is None else as_shape(size) + self.shape
        if out is None:
            return empty(shape, kind)
        if shape != (out.shape[-len(shape) :] if size is None else out.shape):
            wanted = f"a shape that ends in {shape}" if size is None else f"shape {shape}"
            raise ValueError(f"out must have {wanted}, got {out.shape}")
        return out

    def fill(
        self, result: NDArray[Any], rng: Any, reserve: Callable[[Any, int, int], Noise]
    ) -> NDArray[Any]:
        """Samples from `reserve(rng, d, rows)`, where a row is one sample of the whole batch."""
        array, d, width = np.asarray(result), self.shape[-1], math.prod(self.shape)
        rows, matrices = array.size // d, self.lower.size // d**2
        step = max(TILE // d, min(_LEAST_ROWS * matrices, _LARGEST_TILE // d), 1)
        contiguous = array.flags.c_contiguous
        flat = array.reshape(rows, d) if contiguous or array.ndim <= 2 else None
        direct = flat if contiguous and array.dtype == np.float64 else None
        noise = reserve(rng, width, array.size // max(width, 1))

        def work(numbers: Iterator[int]) -> None:
            buffer = empty((min(step, rows) if direct is None else 0, d))
            for number in numbers:
                first, last = number * step, min(rows, number * step + step)
                tile = buffer[: last - first] if direct is None else direct[first:last]
                noise.flat_normals(first * d, tile.ravel())
                self.product(tile, tile, first)
                if self.means is not None:
                    _adder()(tile, tile.size, self.means, width, first * d % width)
                if flat is None:
                    array[np.unravel_index(np.arange(first, last), array.shape[:-1])] = tile
                elif direct is None:
                    flat[first:last] = tile

        share(work, -(-rows // step), noise.threads)
        return result


@cache
def _adder() -> Callable[..., None]:
    """Add to `x` the means from number `turn` on, going round and round them."""

    def add(x: Any, size: int, means: Any, period: int, turn: int) -> None:
        for i in range(size):
            x[i] += means[turn]
            turn = turn + 1 if turn + 1 < period else 0

    floats, count = ArrayData(types.float64), types.int64
    kernel: Callable[..., None] = entry_point(add, floats, count, floats, count, count)
    return kernel


class MultivariateGenerator(BaseGenerator):
    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "raise",
        tol: float | None = None,
        *,
        method: str = "svd",
        dtype: DTypeLike | None = None,
        out: NDArray[Any] | None = None,
    ) -> Any:
        """`mean + L @ standard_normal(d)`, where L is the lower-triangular factor of `cov`.

        The arguments are NumPy's, with three differences. An asymmetric or indefinite `cov` is
        an error by default. `tol` applies to the correlation matrix, and by default follows the
        dtype of `cov`. Every `method` gives the same samples, for a singular `cov` too.

        To draw from one distribution many times, build a `deviates.MultivariateNormal`.

        >>> import deviates
        >>> deviates.default_rng(1).multivariate_normal([0, 10], [[1, 2], [2, 9]], 5).shape
        (5, 2)
        """
        if method not in ("svd", "eigh", "cholesky"):
            raise ValueError(f"method must be 'svd', 'eigh' or 'cholesky', got {method!r}")
        if check_valid not in ("raise", "warn", "ignore"):
            raise ValueError(
                f"check_valid must be 'raise', 'warn' or 'ignore', got {check_valid!r}"
            )
        if tol is not None and not (tol := float(tol)) >= 0:
            raise ValueError(f"tol must be 0 or more, got {tol}")
        lower = factor(cov, tol=tol, check_valid=check_valid)
        return AffineNormal(mean, lower).draw(self, size, dtype, out)
