"""An equation, its grid and the times to keep: checked, and ready to pickle."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from deviates._compile import compile_function, prepare_args
from deviates._linalg.covariance import Floats, real_array, require_finite
from deviates.processes._arguments import correlation_factor, time_grid
from deviates.processes._constructions import Construction, construct
from deviates.sde._schemes import SCHEMES

Function: TypeAlias = Callable[..., Any]

# The step of each component is compiled apart, and its tiles are on the stack.
MOST_COMPONENTS = 100
_REAL = (types.Float, types.Integer, types.Boolean)


@dataclass(frozen=True, eq=False)
class Problem:
    """Holds the user's functions as they were given: each process compiles its own."""

    drift: Function
    diffusion: Function
    args: tuple[Any, ...]
    # Of shape () for a scalar equation, and (components,) for a tuple.
    x0: Floats
    times: Floats
    # The factor of the noises' correlations, or empty.
    lower: Floats
    scheme: str
    construction: Construction
    # Indices of times, in any order. Of shape () if a path has no axis of time.
    save: NDArray[np.intp]

    @property
    def steps(self) -> int:
        return len(self.times) - 1

    @property
    def d(self) -> int:
        """The count of noises in one path."""
        return self.steps * self.x0.size

    @property
    def path_shape(self) -> tuple[int, ...]:
        return self.save.shape + self.x0.shape

    @cached_property
    def in_order(self) -> bool:
        """Whether `save` names times as they come, and once each."""
        indices = self.save.ravel()
        return bool((indices[1:] > indices[:-1]).all())

    def shared_args(self) -> tuple[Any, ...]:
        """`args` for compiled code that runs on many threads at once."""
        return tuple(_read_only(x, f"args[{i}]") for i, x in enumerate(prepare_args(self.args)))

    def compiled(self) -> tuple[Any, Any, Any, str]:
        """The drift, the diffusion, the Numba type of their first argument, and the scheme."""
        state = types.UniTuple(types.float64, len(self.x0)) if self.x0.ndim else types.float64
        need = f"a tuple of {self.x0.size} numbers" if self.x0.ndim else "one number"
        args, functions = self.shared_args(), []
        for name, given in (("drift", self.drift), ("diffusion", self.diffusion)):
            function, returns = compile_function(given, name, state, types.float64, *args)
            if real_shape(returns) != self.x0.shape:
                raise TypeError(f"{name} must return {need}, like x0, but it returns {returns}")
            functions.append(function)
        return functions[0], functions[1], state, self.scheme


def _read_only(value: Any, name: str) -> Any:
    if isinstance(value, np.random.Generator | np.random.BitGenerator):
        raise TypeError(
            f"{name} holds a generator, which threads cannot share; "
            "give x0 one more component for each further noise"
        )
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_read_only(item, name) for item in value])
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def real_shape(kind: Any) -> tuple[int, ...] | None:
    """() for the Numba type of a real number, (n,) for a tuple of them, and else None."""
    if isinstance(kind, types.BaseTuple):
        return (len(kind),) if all(real_shape(item) == () for item in kind) else None
    # np.where gives an array of no axes for a number.
    number = kind.dtype if isinstance(kind, types.Array) and kind.ndim == 0 else kind
    return () if isinstance(number, _REAL) else None


def pose(
    drift: Function,
    diffusion: Function,
    x0: ArrayLike,
    times: ArrayLike,
    args: tuple[Any, ...],
    corr: ArrayLike | None,
    scheme: str,
    construction: str,
    save: Any,
) -> Problem:
    start, grid = _start(x0), time_grid(times)
    if len(grid) < 2:
        raise ValueError(f"times must hold the time of x0 and at least one more, got {grid}")
    if scheme not in tuple(SCHEMES):
        raise ValueError(f"scheme must be 'euler' or 'milstein', got {scheme!r}")
    if scheme == "milstein" and start.ndim:
        raise ValueError(f"scheme='milstein' needs a scalar x0, got {x0!r}; use scheme='euler'")
    lower = np.empty((0, 0)) if corr is None else _factor(corr, start.size)
    plain = construction == "increments"  # Spares a long path one pass over its times.
    order = Construction() if plain else construct(construction, np.diff(grid))
    return Problem(drift, diffusion, args, start, grid, lower, scheme, order, _indices(save, grid))


def _start(x0: ArrayLike) -> Floats:
    start = real_array("x0", x0).astype(np.float64)
    if start.ndim > 1 or not 1 <= start.size <= MOST_COMPONENTS:
        raise ValueError(
            f"x0 must be a number or a tuple of 1 to {MOST_COMPONENTS} components, which all "
            f"paths share, got shape {start.shape}"
        )
    require_finite("x0", start)
    return start


def _factor(corr: ArrayLike, components: int) -> Floats:
    matrix = real_array("corr", corr)
    if matrix.ndim == 0 and components == 2:
        matrix = np.array([[1, matrix], [matrix, 1]])
    if matrix.shape != (components, components):
        raise ValueError(
            f"corr must be {components} by {components}, with a row for each component of x0, "
            f"got shape {matrix.shape}"
        )
    return correlation_factor(matrix)


def _indices(save: Any, times: Floats) -> NDArray[np.intp]:
    every = np.arange(len(times))
    if isinstance(save, str) and save in ("all", "last"):
        return every if save == "all" else np.asarray(every[-1])
    try:
        chosen = np.asarray(every[list(save) if isinstance(save, tuple) else save])
        if chosen.ndim <= 1 and chosen.size:
            return chosen
    except (IndexError, ValueError):
        pass
    raise ValueError(
        f"save must be 'all', 'last', or one or more indices into the {len(times)} times, "
        f"got {save!r:.100}"
    )
