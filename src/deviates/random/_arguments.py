"""Checking the arguments of a draw, with NumPy's rules for shapes and its kinds of error."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from deviates._arrays import real_array
from deviates._fill.arrays import BUFFERED_PIECE, Parameter
from deviates._fill.laws import Law

Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Shape: TypeAlias = tuple[int, ...]

NATIVE = (np.dtype(np.float64), np.dtype(np.float32))
ALL_DTYPES = (*NATIVE, np.dtype(np.float16), np.dtype(np.complex128), np.dtype(np.complex64))


def result_dtype(
    dtype: DTypeLike | None, out: object, allowed: tuple[np.dtype[Any], ...] = NATIVE
) -> np.dtype[Any]:
    """`dtype`, or else that of `out`, or else float64. `out` must be a writable array of it."""
    chosen = np.dtype(dtype)
    if out is not None:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"out must be a NumPy array, got {type(out).__name__}")
        if dtype is not None and chosen != out.dtype:
            raise TypeError(f"dtype={chosen} conflicts with out, which is {out.dtype}; omit dtype")
        if not out.flags.writeable:
            raise ValueError("out is read-only; pass a writable array")
        chosen = out.dtype
    if chosen not in allowed:
        raise TypeError(f"Unsupported dtype {chosen}; choose from {', '.join(map(str, allowed))}")
    return chosen


def as_shape(size: SupportsIndex | Iterable[SupportsIndex]) -> Shape:
    try:
        many = isinstance(size, tuple) or np.iterable(size)
        shape = tuple(map(operator.index, size if many else [size]))  # type: ignore[arg-type]
    except TypeError:
        raise TypeError(f"size must be an integer or a tuple of integers, got {size!r}") from None
    if shape and min(shape) < 0:
        raise ValueError(f"negative dimensions are not allowed, got size={size}")
    return shape


def result_shape(size: Size, out: NDArray[Any] | None, shapes: Sequence[Shape]) -> Shape | None:
    """The shape that parameters of `shapes` must broadcast to. None stands for a scalar."""
    shape = None if size is None else as_shape(size)
    if out is not None:
        if shape not in (None, out.shape):
            raise ValueError(f"size must match out.shape, got size={size} and shape {out.shape}")
        shape = out.shape
    common: Shape = ()
    for other in shapes:
        if other and other != common:
            common = np.broadcast_shapes(common, other) if common else other
    if shape is None:
        return common or None
    if common == shape[len(shape) - len(common) :]:
        return shape
    lengths = zip(reversed(common), reversed(shape), strict=False)
    if len(common) > len(shape) or any(given not in (1, wanted) for given, wanted in lengths):
        raise ValueError(
            f"Output size {shape} is not compatible with broadcast dimensions of inputs {common}"
        )
    return shape


def refuse_lone_seed(rng: object, size: Size, out: object, given: Iterable[object] = ()) -> None:
    """In `law.sample(1000)` the number stands where the seed goes, but it is meant as the size."""
    lone = size is None and out is None and isinstance(rng, (int, np.integer))
    if lone and all(map(np.isscalar, given)):
        raise TypeError(
            f"the first argument is rng, so {rng} would be a seed, and there is no size; put a "
            f"generator first, or for one draw from that seed pass deviates.default_rng({rng})"
        )


def unmasked(name: str, value: Any) -> NDArray[Any]:
    """A plain array. What lies under a mask is no parameter."""
    array = np.asarray(value)
    if array is not value and isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values; fill them, as with {name}.filled(np.nan)")
    return array


def real(name: str, value: Any) -> Parameter:
    """A float, or an array of real numbers that is converted later, piece by piece."""
    if isinstance(value, (float, int)):
        return float(value)
    plain = type(value) is np.ndarray and value.dtype.kind == "f"
    if not plain:
        value = real_array(name, unmasked(name, value) if isinstance(value, np.ndarray) else value)
    return value if value.ndim else float(value)


def enforce_rules(law: Law, single: bool, parameters: Sequence[Parameter]) -> None:
    """Raise, naming an element of the parameters, if the law refuses any."""
    whole, ends = dict(zip(law.names, parameters, strict=True)), {}
    for rule, rounded in law.checks(single):
        operands = [whole[name] for name in rule.names]
        if len(operands) == 1:
            [name] = rule.names
            if name not in ends:
                ends[name] = _ends(whole[name])
            operands = [ends[name]]
        with np.errstate(all="ignore"):
            for piece in _pieces(operands):
                broken = rule.broken(*([x.astype(np.float32) for x in piece] if rounded else piece))
                if np.count_nonzero(broken):
                    first = (x.flat[broken.argmax()] for x in np.broadcast_arrays(*piece))
                    got = " and ".join(f"{n}={x}" for n, x in zip(rule.names, first, strict=True))
                    raise rule.error(f"{rule.fault}: got {got}, but {rule.need}")


def _ends(parameter: Parameter) -> Parameter:
    """The least and greatest of many finite values. A rule on one parameter needs no others."""
    if isinstance(parameter, float) or parameter.size <= BUFFERED_PIECE:
        return parameter
    ends = np.array([parameter.min(), parameter.max()])
    return ends if np.isfinite(ends).all() else parameter


def _pieces(operands: Sequence[Parameter]) -> Iterable[Sequence[NDArray[np.float64]]]:
    """Matching parts of the operands as float64, in bounded memory."""
    if np.broadcast(*operands).size <= BUFFERED_PIECE:
        return [[np.asarray(x, np.float64) for x in operands]]
    pieces = np.nditer(
        operands,
        ("buffered", "external_loop"),
        op_dtypes=[np.float64] * len(operands),
        casting="same_kind",
        buffersize=BUFFERED_PIECE,
    )
    return pieces if len(operands) > 1 else zip(pieces)  # type: ignore[return-value]
