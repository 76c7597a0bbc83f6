"""`sde.expectation`, with ranges of paths as tasks."""

from copy import copy
from dataclasses import replace
from typing import Any
from uuid import uuid4

import cloudpickle
from dask.delayed import Delayed
from dask.task_spec import DataNode, Task, TaskRef
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import ArrayLike

from deviates._noise import Source
from deviates._scalars import whole_number
from deviates.sde._expectation import Plan, Tally
from deviates.sde._problem import Function, pose

# By default a task has about this many noises, a fraction of a second, within these counts.
_TASK_NOISES = 1 << 28
_USUAL_TASKS = 64, 1 << 16
MOST_TASKS = 1_000_000
_FAN_IN = 32


def expectation(
    payoff: Function,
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
    replicates: int = 16,
    tasks: int | None = None,
    compute: bool = True,
) -> Any:
    """What `deviates.sde.expectation` gives, computed by the current Dask client or scheduler.

    Parameters
    ----------
    tasks : int, optional
        The most ranges to cut the paths into, up to a million. By default from 64 to 65,536, by
        the amount of work. The result does not depend on it.
    compute : bool
        If false, return a `dask.delayed` estimate of the model as it is now. `rng` moves on now in
        either case.
    payoff, drift, diffusion, x0, times, paths, rng, args, corr, scheme, save, construction
    replicates
        As in `deviates.sde.expectation`. Each worker process compiles the functions once.

    Examples
    --------
    >>> drift, diffusion = lambda x, t: 0, lambda x, t: 1
    >>> above = expectation(lambda path: path[-1] > 1, drift, diffusion, 0, [0, 1], 10**6, rng=1)
    >>> round(above.mean, 2)
    0.16
    """
    if tasks is not None and (tasks := whole_number("tasks", tasks, 1)) > MOST_TASKS:
        raise ValueError(f"tasks must be at most {MOST_TASKS}, got {tasks}")
    if not compute:
        # A copy of all that the functions read, or in a sweep each would see the loop's last value.
        model = cloudpickle.dumps((payoff, drift, diffusion, x0, times, args))
        payoff, drift, diffusion, x0, times, args = cloudpickle.loads(model)
    problem = pose(drift, diffusion, x0, times, args, corr, scheme, construction, save)
    plan = _on_one_thread(Plan.reserve(payoff, problem, paths, rng, replicates))
    if tasks is None:
        wanted = plan.paths * problem.d * len(plan.noises) // _TASK_NOISES
        tasks = min(max(wanted, _USUAL_TASKS[0]), _USUAL_TASKS[1])
    estimate = _graph(plan, tasks)
    return estimate.compute() if compute else estimate


def _on_one_thread(plan: Plan) -> Plan:
    noises = [copy(noise) for noise in plan.noises]
    for noise in noises:
        noise.threads = 1
    return replace(plan, noises=noises)


def _graph(plan: Plan, tasks: int) -> Delayed:
    """Tallies of whole pieces, so that the cuts change no bit, merged in a tree."""
    token, graph = uuid4().hex, dict[Any, Any]()

    def add(name: str, function: Any, *arguments: Any) -> TaskRef:
        key = f"{name}-{token}", len(graph)
        graph[key] = Task(key, function, *arguments)
        return TaskRef(key)

    shared = TaskRef(f"plan-{token}")
    graph[shared.key] = DataNode(shared.key, plan)
    size = -(-plan.paths // (tasks * plan.piece)) * plan.piece
    level = [
        add("paths", _tally, shared, first, min(first + size, plan.paths))
        for first in range(0, plan.paths, size)
    ]
    while len(level) > 1:
        groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
        level = [add("merge", Plan.merge, *group) for group in groups]
    return Delayed(add("estimate", Plan.estimate, shared, level[0]).key, graph)


def _tally(plan: Plan, first: int, stop: int) -> Tally:
    with global_compiler_lock:  # Or every thread of a worker would compile its own copy.
        plan.tally(range(0))
    return plan.tally(range(first, stop))
