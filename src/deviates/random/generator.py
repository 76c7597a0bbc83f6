"""The laws that we override. Pickles name this module and its class, so neither may move."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._fill import laws
from deviates.random._arguments import Size
from deviates.random._multivariate import MultivariateGenerator

DType: TypeAlias = DTypeLike | None
Out: TypeAlias = NDArray[Any] | None


class Generator(MultivariateGenerator):
    """A `numpy.random.Generator` whose values depend on the seed and their position alone.

    Make one with `deviates.default_rng`. The methods below have NumPy's arguments, broadcasting
    and errors, and each value that they draw takes one position. All other methods are NumPy's.

    Each also takes `dtype` (float64 or float32) and `out`, an array of any strides that is filled
    in C order and returned. `dtype` defaults to that of `out`, or else to float64.
    """

    def random(
        self,
        size: Size = None,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Uniform values in [0, 1): multiples of 2^-53, or of 2^-24 in float32.

        >>> deviates.default_rng(1).random(2).round(3)
        array([0.217, 0.919])
        """
        return self._draw(laws.RANDOM, (), size, dtype, out)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Uniform values in [low, high). Rounding never gives `high`.

        >>> deviates.default_rng(1).uniform(10, 20, 2).round(2)
        array([12.17, 19.19])
        """
        return self._draw(laws.UNIFORM, (low, high), size, dtype, out)

    def standard_normal(
        self,
        size: Size = None,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Normal values of mean 0 and variance 1, made by the generator's `method`.

        `dtype` may also be float16, which is rounded from float32, or complex64 or complex128,
        where each part has variance 1/2 and takes one position.

        >>> deviates.default_rng(1).standard_normal(2).round(3)
        array([ 0.91 , -0.259])
        """
        return self._draw(self._bits._standard_normal, (), size, dtype, out)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """`loc + scale * standard_normal()`, in the same dtypes. A complex one takes complex `loc`.

        >>> deviates.default_rng(1).normal([0, 100], 2).round(2)
        array([ 1.82, 99.48])
        """
        return self._draw(self._bits._normal, (loc, scale), size, dtype, out)

    def truncated_normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        low: ArrayLike = -math.inf,
        high: ArrayLike = math.inf,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Normal values conditioned to lie in [low, high], exact for any interval.

        The bounds are in data units, not in standard deviations, and broadcast like `loc`.

        >>> deviates.default_rng(1).truncated_normal(size=2, low=40).round(3)
        array([40.003, 40.014])
        """
        return self._draw(laws.TRUNCATED_NORMAL, (loc, scale, low, high), size, dtype, out)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """exp(mean + sigma Z) for a standard normal Z.

        >>> deviates.default_rng(1).lognormal(size=2).round(3)
        array([3.958, 0.446])
        """
        return self._draw(laws.LOGNORMAL, (mean, sigma), size, dtype, out)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType = None,
        method: str = "zig",
        out: Out = None,
    ) -> Any:
        """Exponential values of mean 1, always above 0. Both of NumPy's `method`s give inversion.

        >>> deviates.default_rng(1).standard_exponential(2).round(3)
        array([0.551, 0.956])
        """
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', got {method!r}")
        return self._draw(laws.STANDARD_EXPONENTIAL, (), size, dtype, out)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Exponential values of mean `scale`.

        >>> deviates.default_rng(1).exponential(10, 2).round(2)
        array([5.51, 9.56])
        """
        return self._draw(laws.EXPONENTIAL, (scale,), size, dtype, out)

    def rayleigh(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """The length of a pair of normals whose standard deviation is `scale`.

        >>> deviates.default_rng(1).rayleigh(size=2).round(3)
        array([3.012, 0.506])
        """
        return self._draw(laws.RAYLEIGH, (scale,), size, dtype, out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Gamma values of mean `shape` and scale 1.

        >>> deviates.default_rng(1).standard_gamma(2.5, 2).round(3)
        array([3.223, 1.546])
        """
        return self._draw(laws.STANDARD_GAMMA, (shape,), size, dtype, out)

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """`scale * standard_gamma(shape)`.

        >>> deviates.default_rng(1).gamma(2.5, 10, 2).round(2)
        array([32.23, 15.46])
        """
        return self._draw(laws.GAMMA, (shape, scale), size, dtype, out)

    def chisquare(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Chi-square values with `df` degrees of freedom, which need not be whole.

        >>> deviates.default_rng(1).chisquare(3, 2).round(3)
        array([2.08 , 1.144])
        """
        return self._draw(laws.CHISQUARE, (df,), size, dtype, out)

    def standard_t(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DType = None,
        out: Out = None,
    ) -> Any:
        """Student's t values with `df` degrees of freedom. An infinite `df` gives normals.

        >>> deviates.default_rng(1).standard_t(5, 2).round(3)
        array([ 0.855, -0.335])
        """
        return self._draw(laws.STANDARD_T, (df,), size, dtype, out)
