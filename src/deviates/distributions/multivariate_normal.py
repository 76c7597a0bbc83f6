"""The multivariate normal distribution, factored once and sampled often."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._arrays import Floats, real_array, require_finite
from deviates._linalg.covariance import factor, square_matrices
from deviates._linalg.density import LogDensity
from deviates._noise import Source, for_samples
from deviates.random import Generator
from deviates.random._arguments import Size, refuse_lone_seed
from deviates.random._multivariate import AffineNormal


class MultivariateNormal:
    """The distribution of mean + L Z, for standard normals Z and a lower-triangular L.

    Give one of `cov`, `cholesky` and `precision`. Leading axes of it and of `mean` broadcast to
    a batch of independent distributions.

    Parameters
    ----------
    mean : array_like, shape (..., d), or one number for every coordinate
    cov : array_like, shape (..., d, d)
        The covariance, L L'. It may be singular. One that is asymmetric or indefinite by more
        than rounding is NumPy's LinAlgError, whatever the units of its coordinates.
    cholesky : array_like, shape (..., d, d)
        L itself.
    precision : array_like, shape (..., d, d)
        The inverse of the covariance. The samples are those of the covariance, to rounding.

    Examples
    --------
    >>> law = MultivariateNormal([0, 10], [[4, 2], [2, 10]])
    >>> law.cholesky
    array([[2., 0.],
           [1., 3.]])
    >>> law.sample(1, 100_000).mean(axis=0).round() + 0
    array([ 0., 10.])
    >>> float(law.logpdf([0, 10]).round(4))
    -3.6296
    """

    def __init__(
        self,
        mean: ArrayLike,
        cov: ArrayLike | None = None,
        *,
        cholesky: ArrayLike | None = None,
        precision: ArrayLike | None = None,
    ) -> None:
        forms = {"cov": cov, "cholesky": cholesky, "precision": precision}
        given = {name: matrix for name, matrix in forms.items() if matrix is not None}
        if len(given) != 1:
            found = " and ".join(given) or "none"
            raise TypeError(f"give exactly one of cov, cholesky and precision, got {found}")
        ((name, matrix),) = given.items()
        self._law = AffineNormal(mean, _FACTORS[name](matrix), name)
        self._law.mean.flags.writeable = self._law.lower.flags.writeable = False

    @classmethod
    def bivariate(cls, mean: ArrayLike, std: ArrayLike, rho: ArrayLike = 0) -> Self:
        """The Gaussian in the plane.

        Parameters
        ----------
        mean : array_like, shape (..., 2)
        std : array_like, shape (..., 2), or one number for both coordinates
            Standard deviations, not variances.
        rho : array_like, shape (...)
            The correlation, from -1 to 1.

        Examples
        --------
        >>> MultivariateNormal.bivariate([0, 0], [1, 2], rho=0.5).cov.round(9)
        array([[1., 1.],
               [1., 4.]])
        """
        sigma, r = (real_array(*named).astype(float) for named in (("std", std), ("rho", rho)))
        for name, shape in (("mean", real_array("mean", mean).shape), ("std", sigma.shape)):
            if shape[-1:] not in ((), (2,)):
                raise ValueError(f"{name} must be one number or a pair, got shape {shape}")
        require_finite("std", sigma)
        if (sigma < 0).any():
            raise ValueError(f"std must be 0 or more, got {sigma.min()}")
        if not (inside := abs(r) <= 1).all():
            raise ValueError(f"rho must be from -1 to 1, got {r[~inside][0]}")
        unit = np.zeros((*r.shape, 2, 2))
        unit[..., 0, 0], unit[..., 1, 0], unit[..., 1, 1] = 1, r, np.sqrt((1 - r) * (1 + r))
        try:
            lower = unit * sigma[..., None]
        except ValueError:
            raise ValueError(
                f"the batches of std and rho must broadcast together, got shapes "
                f"{sigma.shape[:-1]} and {r.shape}"
            ) from None
        return cls(mean, cholesky=lower)

    @property
    def mean(self) -> Floats:
        """The mean, of shape (..., d). Read-only."""
        return self._law.mean

    @property
    def cholesky(self) -> Floats:
        """The lower-triangular factor L, of shape (..., d, d). Read-only."""
        return self._law.lower

    @property
    def cov(self) -> Floats:
        """The covariance of the samples, L L'."""
        return self.cholesky @ self.cholesky.mT

    def sample(
        self,
        rng: Source,
        size: Size = None,
        *,
        dtype: DTypeLike | None = None,
        out: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Draw samples, in an array of shape (*size, *batch, d).

        Parameters
        ----------
        rng : generator, seed or `deviates.qmc.Sobol`
            A generator moves on by one position a value. A Sobol sequence gives one point to
            each sample of the whole batch, so its `d` is the count of values in such a sample.
        size : int or tuple of ints, optional
        dtype : {float64, float32}, optional
            float32 is rounded from float64. The default is that of `out`, or else float64.
        out : ndarray, optional
            An array of any strides to fill and return. Its shape stands in for `size`.
        """
        if type(rng) is Generator:
            return self._law.draw(rng, size, dtype, out)
        refuse_lone_seed(rng, size, out)
        return self._law.fill(self._law.allocate(size, dtype, out), rng, for_samples)

    def logpdf(self, x: ArrayLike) -> Any:
        """The log density at points of shape (..., d), which broadcast against the batch.

        A singular distribution lies in a subspace. The density is then that within the
        subspace, as with SciPy's `allow_singular`, and its logarithm is -inf outside.
        """
        return self._log_density(real_array("x", x))

    @cached_property
    def _log_density(self) -> LogDensity:
        return LogDensity(self.mean, self.cholesky)

    def __getstate__(self) -> dict[str, Any]:
        """Pickles are stored data, so they hold only what defines the distribution."""
        return {"mean": self.mean, "cholesky": self.cholesky}

    def __setstate__(self, state: dict[str, Any]) -> None:
        MultivariateNormal.__init__(self, **state)

    def __repr__(self) -> str:
        *batch, d = self._law.shape
        return f"<MultivariateNormal with d={d}{f', batch={tuple(batch)}' if batch else ''}>"


def _checked_factor(cholesky: ArrayLike) -> Floats:
    lower = square_matrices("cholesky", cholesky).astype(np.float64, order="C")
    require_finite("cholesky", lower)
    if np.triu(lower, 1).any():
        raise ValueError(
            "cholesky must be lower triangular, but it is not 0 above the diagonal; transpose "
            "an upper factor such as SciPy's default, and pass a covariance as cov"
        )
    return lower


def _factor_of_inverse(precision: ArrayLike) -> Floats:
    """With its coordinates reversed, the precision factors as U U' for an upper U. L is 1 / U'."""
    matrix = square_matrices("precision", precision)
    try:
        upper = factor(matrix[..., ::-1, ::-1], name="precision", definite=True)[..., ::-1, ::-1]
    except ValueError:
        factor(matrix, name="precision", definite=True)  # Raises with the caller's indices.
        raise
    return np.ascontiguousarray(np.linalg.inv(upper).mT, np.float64)


_FACTORS: dict[str, Callable[[ArrayLike], Floats]] = {
    "cov": factor,
    "cholesky": _checked_factor,
    "precision": _factor_of_inverse,
}
