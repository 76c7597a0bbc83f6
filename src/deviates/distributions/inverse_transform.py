"""Any one-dimensional distribution, by inverting its distribution function."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from deviates._arrays import Floats, real_array
from deviates._fill.arrays import BUFFERED_PIECE
from deviates._fill.threads import share
from deviates._noise import Noise, Source, for_samples
from deviates.distributions._inversion.cumulative import Rescaled
from deviates.distributions._inversion.density import Integral
from deviates.distributions._inversion.functions import OnArrays
from deviates.distributions._inversion.given import GivenQuantiles
from deviates.distributions._inversion.table import QuantileTable, tabulate
from deviates.random import Generator
from deviates.random._arguments import Size, refuse_lone_seed, result_dtype, result_shape
from deviates.random._rows import LEAST_UNIFORM

UserFunction = Callable[[Any], Any]


class InverseTransform:
    """Samples from any one-dimensional distribution, each the quantile of one uniform.

    Give one of `dist`, `cdf`, `pdf` and `ppf`. A function may take arrays or single floats. All
    but a `ppf` are inverted once, into a table for which |cdf(ppf(u)) - u| is at most 1e-10, or
    where floats are too coarse for that, x is within a few floats of the exact quantile.

    Parameters
    ----------
    dist : continuous SciPy distribution, optional
        Such as `scipy.stats.beta(2, 5)` or `scipy.stats.Normal()`.
    cdf : callable, optional
        The distribution function. It may have jumps and level stretches.
    pdf : callable, optional
        The density.
    ppf : callable, optional
        The quantile function. It is called for every sample, and adds no error.
    support : (float, float), optional
        Where the mass lies. The default is the support of `dist`, or else the whole line.
    normalize : bool, optional
        Scale the mass within `support` to 1: for a density that lacks its constant, or to
        truncate a law. By default any other total is an error, which reveals a missed peak.

    Examples
    --------
    >>> import deviates
    >>> law = InverseTransform(pdf=lambda x: 3 * x**2, support=(0, 1))
    >>> law.ppf([0.001, 0.125]).round(8).tolist()
    [0.1, 0.5]
    >>> law.sample(deviates.default_rng(1), (2, 3)).shape
    (2, 3)
    """

    def __init__(
        self,
        dist: Any = None,
        *,
        cdf: UserFunction | None = None,
        pdf: UserFunction | None = None,
        ppf: UserFunction | None = None,
        support: tuple[float, float] | None = None,
        normalize: bool = False,
    ) -> None:
        named = {"dist": dist, "cdf": cdf, "pdf": pdf, "ppf": ppf}
        given = [name for name, value in named.items() if value is not None]
        if len(given) != 1:
            raise TypeError(
                f"give one of dist, cdf, pdf and ppf, got {' and '.join(given) or 'none'}"
            )
        name, function = given[0], named[given[0]]
        low, high = (-math.inf, math.inf) if support is None else _interval("support", support)
        if name == "dist":
            name, function, (least, most) = _read_scipy(dist, low)
            low, high = _interval(
                "the part of support within dist's", (max(low, least), min(high, most))
            )
        self._support = low, high

        self._quantiles: QuantileTable | GivenQuantiles
        if name == "ppf":
            if normalize:
                raise ValueError("normalize=True needs a cdf or a pdf; a ppf cannot be cut off")
            self._quantiles = GivenQuantiles(function, self._support)
            self._support = self._quantiles.ends
        else:
            probe = np.clip(np.linspace(-1, 1, 3) + min(max(0.0, low), high), low, high)
            kind = Integral if name == "pdf" else Rescaled
            with np.errstate(all="ignore"):
                whole = kind(OnArrays(function, name, probe), self._support, normalize)
                rows = tabulate(whole, whole.low, whole.high)
            self._quantiles = QuantileTable(rows, whole.low, whole.high)

    @property
    def support(self) -> tuple[float, float]:
        """The bounds of the distribution, which are `ppf(0)` and `ppf(1)`."""
        return self._support

    def ppf(self, u: ArrayLike) -> Any:
        """The quantiles at probabilities `u`, in float64. As in SciPy, NaN outside [0, 1]."""
        result = np.array(real_array("u", u), np.float64, order="C")
        flat, (low, high) = result.reshape(-1), self._support
        for first in range(0, len(flat), BUFFERED_PIECE):
            piece = flat[first : first + BUFFERED_PIECE]
            edges = np.flatnonzero(~((piece > 0) & (piece < 1)))
            ends, piece[edges] = piece[edges], 0.5
            self._quantiles(piece)
            if len(edges):
                piece[edges] = np.select([ends == 0, ends == 1], [low, high], np.nan)
        return result[()]

    def sample(
        self,
        rng: Source,
        size: Size = None,
        *,
        dtype: DTypeLike | None = None,
        out: NDArray[Any] | None = None,
    ) -> Any:
        """Draw `ppf(rng.random(size))`, where a uniform of 0 counts as 2^-54.

        Parameters
        ----------
        rng : generator, seed or `deviates.qmc.Sobol`
            A generator moves on by one position a value. A Sobol sequence must have d = 1.
        size : int or tuple of ints, optional
            By default the result is one float.
        dtype : {float64, float32}, optional
            float32 is rounded from float64. The default is that of `out`, or else float64.
        out : ndarray, optional
            An array of any strides to fill in C order and return.
        """
        # A small draw is mostly Python's overhead, so it skips the pieces and threads.
        if type(rng) is Generator and dtype is None and out is None:
            if size is None:
                return self._quantiles.one(rng.random() or LEAST_UNIFORM)
            if type(size) is int and size <= BUFFERED_PIECE:
                return self._few(rng, size)

        refuse_lone_seed(rng, size, out)
        kind, shape = result_dtype(dtype, out), result_shape(size, out, [])
        result = np.empty(shape or (), kind) if out is None else out
        array = np.asarray(result)
        if type(rng) is Generator and array.size <= BUFFERED_PIECE:
            array[...] = self._few(rng, array.shape)
        else:
            self._fill(array, for_samples(rng, 1, array.size))
        return result.item() if shape is None else result

    def _few(self, rng: Generator, size: Size) -> Floats:
        u = rng.random(size)
        return self._quantiles(np.maximum(u, LEAST_UNIFORM, out=u))

    def _fill(self, array: NDArray[Any], noise: Noise) -> None:
        flat = array.reshape(-1) if array.flags.c_contiguous else None
        direct = flat if array.dtype == np.float64 else None

        def work(numbers: Iterator[int]) -> None:
            for number in numbers:
                first = number * BUFFERED_PIECE
                part = slice(first, min(first + BUFFERED_PIECE, array.size))
                piece = np.empty(part.stop - first) if direct is None else direct[part]
                noise.uniforms(first, piece.reshape(-1, 1))
                self._quantiles(piece)
                if direct is None:
                    (array.flat if flat is None else flat)[part] = piece

        # A user's function need not be safe to call from two threads.
        threads = noise.threads if isinstance(self._quantiles, QuantileTable) else 1
        share(work, -(-array.size // BUFFERED_PIECE), threads)

    def __getstate__(self) -> dict[str, Any]:
        """Pickles are stored data, so they hold only the table's rows, or the `ppf` given."""
        return {"support": self._support, "quantiles": self._quantiles.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        kind = GivenQuantiles if "ppf" in state["quantiles"] else QuantileTable
        self._support, self._quantiles = state["support"], kind(**state["quantiles"])

    def __repr__(self) -> str:
        return f"InverseTransform(support={self._support})"


def _interval(name: str, bounds: Any) -> tuple[float, float]:
    try:
        low, high = map(float, bounds)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be two numbers (low, high), got {bounds!r}") from None
    if not low < high:
        raise ValueError(f"{name} must have low below high, got ({low}, {high})")
    return low, high


@np.errstate(all="ignore")
def _read_scipy(dist: Any, low: float) -> tuple[str, UserFunction, tuple[float, float]]:
    """Which function of a SciPy distribution to invert, the function, and the support."""
    if getattr(dist, "shapes", None):
        raise TypeError(f"dist lacks its parameters; pass {dist.name}({dist.shapes}), with values")
    known = all(hasattr(dist, method) for method in ("cdf", "pdf", "support"))
    if not known or (hasattr(dist, "pmf") and _has_atom(dist)):
        raise TypeError(
            f"dist must be a continuous SciPy distribution, got {type(dist).__name__}; pass a "
            "function as cdf=, pdf= or ppf=, and use rng.choice for a discrete law"
        )
    support = _interval(
        "the support of dist, with one valid value for each parameter,", dist.support()
    )
    # A subclass that defines no CDF inherits one that runs a slow quadrature for each point.
    own_cdf = getattr(getattr(dist, "dist", dist), "_cdf", None)
    slow = getattr(own_cdf, "__qualname__", "") == "rv_continuous._cdf"
    # Cut down to its upper tail, a CDF has too few digits left.
    if slow or dist.cdf(low) > 0.99:
        return "pdf", dist.pdf, support
    return "cdf", dist.cdf, support


def _has_atom(dist: Any) -> bool:
    """The density is asked first, as SciPy's `pmf` of a transformed law recurses without end."""
    median = dist.median()
    return bool(np.isinf(dist.pdf(median)).any() and np.any(dist.pmf(median)))
