"""The log density of a normal distribution, from its lower factor."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deviates._arrays import Floats
from deviates._linalg.covariance import factor
from deviates._linalg.product import Product

# Values whitened at a time.
_PIECE = 1 << 17
# The distance from a singular law's subspace, in standard deviations, that passes as rounding.
_THICKNESS = 1e-7


class LogDensity:
    """For a mean of shape (..., d) and a lower factor of shape (..., d, d), of any rank."""

    def __init__(self, mean: Floats, lower: Floats) -> None:
        if not lower.diagonal(axis1=-2, axis2=-1).all():
            lower = _with_empty_columns(lower)
        diagonal = abs(lower.diagonal(axis1=-2, axis2=-1))
        self.mean, self.determined = mean, diagonal == 0
        self.singular = bool(self.determined.any())
        self.batch = np.broadcast_shapes(mean.shape[:-1], lower.shape[:-2])
        # With a 1 for each missing pivot, the inverse gives the noise of the free coordinates,
        # and for each of the others its distance from the value that they determine.
        filled = lower + self.determined[..., None] * np.eye(lower.shape[-1])
        self.inverse = np.linalg.inv(filled.mT).mT
        self.whiten = Product(self.inverse, lower=True, batch=self.batch)

        log_volume = np.array(np.log(diagonal + self.determined).sum(axis=-1))
        if self.singular:
            self.thickness = _THICKNESS * abs(lower).max(axis=-1)
            for index in map(tuple, np.argwhere(self.determined.any(axis=-1))):
                columns = lower[index][:, ~self.determined[index]]
                log_volume[index] = np.log(abs(np.diag(np.linalg.qr(columns, mode="r")))).sum()
        rank = lower.shape[-1] - self.determined.sum(axis=-1)
        self.peak = -0.5 * math.log(2 * math.pi) * rank - log_volume

    def __call__(self, x: NDArray[Any]) -> Any:
        d = self.mean.shape[-1]
        if x.shape[-1:] != (d,):
            raise ValueError(f"x must have {d} coordinates on its last axis, got shape {x.shape}")
        with np.errstate(invalid="ignore", over="ignore"):
            if self.batch or x.size > _PIECE:
                return self._in_pieces(x, d)
            return self._evaluate(x.reshape(-1, d), self.whiten).reshape(x.shape[:-1])[()]

    def _in_pieces(self, x: NDArray[Any], d: int) -> Floats:
        try:
            shape = np.broadcast_shapes(x.shape[:-1], self.batch)
        except ValueError:
            raise ValueError(
                f"x of shape {x.shape} does not broadcast against the batch of shape "
                f"{self.batch}; x[..., None, :] gives each point to every member of a batch"
            ) from None
        batch = shape[len(shape) - len(self.batch) :]
        whiten = (
            self.whiten if batch == self.batch else Product(self.inverse, lower=True, batch=batch)
        )
        count = math.prod(shape[: len(shape) - len(batch)])
        points = np.broadcast_to(x, (*shape, d)).reshape(count, *batch, d)
        result = np.empty((count, *batch))
        step = max(1, _PIECE // max(1, d * math.prod(batch)))
        for first in range(0, count, step):
            result[first : first + step] = self._evaluate(points[first : first + step], whiten)
        return result.reshape(shape)

    def _evaluate(self, x: NDArray[Any], whiten: Product) -> Floats:
        z = np.subtract(x, self.mean, order="C", dtype=np.float64)
        whiten(z, z)
        outside = None
        if self.singular:
            epsilon = np.finfo(x.dtype if x.dtype.kind == "f" else float).eps
            rounding = np.matvec(abs(self.inverse), 4 * epsilon * (abs(x) + abs(self.mean)))
            outside = (self.determined & (abs(z) > self.thickness + rounding)).any(axis=-1)
            z *= ~self.determined
        result: Floats = self.peak - 0.5 * np.einsum("...i,...i", z, z)
        # An infinite coordinate makes a NaN where it meets a zero.
        if np.count_nonzero(lost := np.isnan(result)):
            result[lost & ~np.isnan(x).any(axis=-1)] = -np.inf
        if outside is not None:
            result[outside & ~lost] = -np.inf
        return result


def _with_empty_columns(lower: Floats) -> Floats:
    """An equivalent factor whose column is all zeros wherever its diagonal is."""
    untidy = (lower.any(axis=-2) & (lower.diagonal(axis1=-2, axis2=-1) == 0)).any(axis=-1)
    tidy = lower.copy()
    tidy[untidy] = factor(lower[untidy] @ lower[untidy].mT)
    return tidy
