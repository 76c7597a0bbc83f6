"""Replace each value by the normal score of its rank."""

from typing import Any

import numpy as np

from deviates.random import Generator
from deviates.scaling._ranks import ascending, scored_runs, tie_breakers
from deviates.scaling._table import Array, read_table


def gaussianize(data: Any, *, ties: str = "average", rng: Any = None) -> Any:
    """Make each column standard normal, keeping its order.

    The value of rank r among n becomes the normal quantile of (r - 1/2) / n.

    Parameters
    ----------
    data : array_like, Series or DataFrame
        One column, or a table with a row for each observation. NaN is skipped and kept.
    ties : {"average", "random"}
        Equal values share the score of their mean rank, or take their ranks in a random order.
    rng : seed or generator, optional
        For ``ties="random"``.

    Returns
    -------
    ndarray, Series or DataFrame
        Of the same shape and labels. A constant column gives zeros.

    Examples
    --------
    >>> gaussianize([1000, 1, 5, 5]).round(2)
    array([ 1.15, -1.15,  0.  ,  0.  ])
    """
    table = read_table(data)
    breakers = tie_breakers(ties, rng, len(table.columns))
    for column, breaker in zip(table.columns, breakers, strict=True):
        _score_in_place(column, breaker)
    return table.result()


def _score_in_place(column: Array, rng: Generator | None) -> None:
    order, values = ascending(column, rng)
    edges, scores = scored_runs(values, spread=rng is not None)
    if len(scores) < len(values):
        edges = np.diff(edges)
        scores = scores.astype(column.dtype, copy=False).repeat(edges)
    column[order] = scores
