"""Many paths of one equation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deviates._arrays import Floats
from deviates._noise import Source, for_paths
from deviates._progress import progress_bar
from deviates._scalars import whole_number
from deviates.sde._problem import Function, pose
from deviates.sde._walker import Walker, piece_size


def solve(
    drift: Function,
    diffusion: Function,
    x0: ArrayLike,
    times: ArrayLike,
    paths: int,
    *,
    rng: Source,
    args: tuple[Any, ...] = (),
    corr: ArrayLike | None = None,
    scheme: str = "euler",
    save: str | slice | ArrayLike = "all",
    construction: str = "increments",
    progress: bool = False,
) -> Floats:
    """Simulate paths of dX = drift(X, t) dt + diffusion(X, t) dW.

    A path does not depend on the count of paths or threads. From an equal `rng`, W is what
    `processes.brownian` gives at `times - times[0]`, with `cov=corr`.

    Parameters
    ----------
    drift, diffusion : callable
        `f(x, t, *args)`, jitted or not. `x` is a float or a tuple of floats, like `x0`, and so is
        the result. Each component has a noise of its own.
    x0 : float or tuple of floats
        The state at `times[0]`.
    times : array_like
        Increasing times, with one step from each to the next.
    paths : int
    rng : generator, seed or Sobol sequence
        A generator moves on by one position. A sequence needs d = steps * components.
    args : tuple
        Numbers and arrays for both functions. They can change with no new compilation.
        Threads share the arrays, so the functions cannot write to them.
    corr : array_like, shape (components, components), optional
        The correlations of the noises. One number will do for two components.
    scheme : {"euler", "milstein"}
        Milstein's has strong order 1, where Euler's has 1/2. It is for scalar equations with a
        smooth diffusion, whose slope it takes by a central difference.
    save : "all", "last", or indices into `times`
    construction : {"increments", "bridge", "pca"}
        As in `processes.brownian`. The last two make the most of a Sobol sequence.
    progress : bool
        Show a bar on standard error.

    Returns
    -------
    ndarray, shape (paths, saved times), with a last axis of components if `x0` is a tuple
        With `save="last"` or a single integer there is no axis of time.

    Raises
    ------
    FloatingPointError
        If a path turns non-finite. The message names the path and the step.

    Examples
    --------
    >>> times = np.linspace(0, 1, 101)
    >>> x = solve(lambda x, t: -x, lambda x, t: 0.5, 1.0, times, paths=100_000, rng=1)
    >>> x.shape, round(float(x[:, -1].mean()), 2)
    ((100000, 101), 0.37)
    """
    problem = pose(drift, diffusion, x0, times, args, corr, scheme, construction, save)
    paths = whole_number("paths", paths)
    walker = Walker(problem, alone=paths == 1)
    result = np.empty((paths, problem.save.size, problem.x0.size))
    noise, direct = for_paths(rng, problem.d, paths), problem.in_order

    def work(pieces: Iterator[range], walk: Callable[..., None]) -> None:
        for piece in pieces:
            rows = result[piece.start : piece.stop]
            out = rows if direct else np.empty((len(piece), len(walker.saved), problem.x0.size))
            walk(piece, out)
            if not direct:
                rows[...] = out[:, walker.saved.searchsorted(problem.save)]

    with progress_bar("Paths", paths * problem.steps, shown=progress) as report:
        walker.run(noise, range(paths), piece_size(problem, noise, held=not direct), work, report)
    return result.reshape(paths, *problem.path_shape)
