"""Correlated normals, X = mean + L Z, for the generator and for `MultivariateNormal`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy import empty
from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._fill.kernels import POSITION, array_kernel, claim_kernel
from deviates._fill.threads import share
from deviates._linalg.covariance import Floats, factor, real_array, require_finite
from deviates._linalg.product import ROWS, Product
from deviates.random._arguments import Shape, Size, as_shape, result_dtype
from deviates.random._base import BaseGenerator

# `normals(first, out)`, which writes reserved rows from number `first` on, and the threads to use.
Reserved: TypeAlias = tuple[Callable[[int, Floats], None], int | None]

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
        if centre.ndim > 1:
            try:
                batch = np.broadcast_shapes(centre.shape[:-1], batch)
            except ValueError:
                raise ValueError(
                    f"the batches of mean and {name} must broadcast together, got shapes "
                    f"{centre.shape[:-1]} and {batch} before the coordinates"
                ) from None
        self.mean, self.lower, self.shape = centre, lower, (*batch, d)
        self.one_mean = centre.ndim == 1
        shift = centre if self.one_mean else None
        self.product = Product(lower, lower=True, shift=shift, batch=batch)

    def draw(
        self, rng: BaseGenerator, size: Size, dtype: DTypeLike | None, out: NDArray[Any] | None
    ) -> NDArray[Any]:
        """Samples from the generator's next normals, one position a value."""
        if dtype is None and out is None and self.one_mean:
            # A small draw is mostly Python's overhead, so it calls the two kernels directly.
            if type(size) is int and size >= 0:
                x = empty((size, *self.shape))
            else:
                x = empty(self.shape if size is None else as_shape(size) + self.shape)
            if (count := x.size) <= TILE:
                array_kernel(rng._bits._standard_normal, False)(rng._cursor, x, count, ())
                self.product.kernel(x, x, count, 0, self.product.layout)
                return x
            del x
        return self.transform(partial(_reserve_normals, rng, self.shape[-1]), size, dtype, out)

    def transform(
        self,
        reserve: Callable[[int], Reserved],
        size: Size,
        dtype: DTypeLike | None,
        out: NDArray[Any] | None,
    ) -> NDArray[Any]:
        """Samples from any noise. `reserve(rows)` takes it once the arguments are known good."""
        kind = result_dtype(dtype, out)
        shape = self._result_shape(size, out)
        result = empty(shape, kind) if out is None else out
        array, d = np.asarray(result), shape[-1]
        rows, matrices = array.size // d, self.lower.size // d**2
        step = max(TILE // d, min(_LEAST_ROWS * matrices, _LARGEST_TILE // d), 1)
        flat = array.reshape(rows, d) if array.flags.c_contiguous else None
        direct = flat is not None and kind == np.float64
        means = np.broadcast_to(self.mean, self.shape).reshape(-1, d)
        normals, threads = reserve(rows)

        def work(numbers: Iterator[int]) -> None:
            buffer = empty((0 if direct else min(step, rows), d))
            for number in numbers:
                first, last = number * step, min(rows, number * step + step)
                tile = flat[first:last] if flat is not None and direct else buffer[: last - first]
                normals(first, tile)
                self.product(tile, tile, first)
                if not self.one_mean:
                    _add_in_turn(tile, means, first)
                if flat is None:
                    places = np.unravel_index(np.arange(first, last), shape[:-1] or 1)
                    np.atleast_2d(array)[places] = tile
                elif not direct:
                    flat[first:last] = tile

        share(work, -(-rows // step), threads)
        return result

    def _result_shape(self, size: Size, out: NDArray[Any] | None) -> Shape:
        shape = self.shape if size is None else as_shape(size) + self.shape
        if out is None:
            return shape
        if shape != (out.shape[-len(shape) :] if size is None else out.shape):
            wanted = f"a shape that ends in {shape}" if size is None else f"shape {shape}"
            raise ValueError(f"out must have {wanted}, got {out.shape}")
        return out.shape


def _reserve_normals(rng: BaseGenerator, d: int, rows: int) -> Reserved:
    start = claim_kernel()(rng._cursor, rows * d)

    def normals(first: int, z: Floats) -> None:
        cursor = rng._cursor.copy()
        cursor[POSITION] = start + first * d
        array_kernel(rng._bits._standard_normal, False)(cursor, z, z.size, ())

    return normals, rng.threads


def _add_in_turn(tile: Floats, means: Floats, first: int) -> None:
    """Add to row i of the tile the mean numbered `first` + i, going round the means."""
    period = len(means)
    head = means[first % period :][: len(tile)]
    tile[: len(head)] += head
    cycles, left = divmod(len(tile) - len(head), period)
    tile[len(head) : len(tile) - left].reshape(cycles, *means.shape)[...] += means
    tile[len(tile) - left :] += means[:left]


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
