"""An equation, its grid and the times to keep: checked, and ready to pickle."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deviates._arrays import Floats, real_array, require_finite
from deviates.processes._arguments import correlation_factor, time_grid
from deviates.processes._constructions import Construction, construct
from deviates.sde._schemes import SCHEMES

Function: TypeAlias = Callable[..., Any]

# The step of each component is compiled apart, and its tiles are on the stack.
MOST_COMPONENTS = 100


class Problem(NamedTuple):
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
    # Whether `save` names times as they come, and once each.
    in_order: bool

    @property
    def steps(self) -> int:
        return len(self.times) - 1

    @property
    def d(self) -> int:
        """The count of noises in one path."""
        return (len(self.times) - 1) * self.x0.size

    @property
    def path_shape(self) -> tuple[int, ...]:
        return self.save.shape + self.x0.shape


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
    saved = _indices(save, len(grid))
    return Problem(drift, diffusion, args, start, grid, lower, scheme, order, *saved)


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


def _indices(save: Any, times: int) -> tuple[NDArray[np.intp], bool]:
    """The indices that `save` names, and whether they rise."""
    if isinstance(save, str) and save in ("all", "last"):
        return np.arange(times) if save == "all" else np.array(times - 1), True
    try:
        chosen = np.asarray(np.arange(times)[list(save) if isinstance(save, tuple) else save])
        if chosen.ndim <= 1 and chosen.size:
            return chosen, chosen.size == 1 or bool((chosen[1:] > chosen[:-1]).all())
    except (IndexError, ValueError):
        pass
    raise ValueError(
        f"save must be 'all', 'last', or one or more indices into the {times} times, "
        f"got {save!r:.100}"
    )
