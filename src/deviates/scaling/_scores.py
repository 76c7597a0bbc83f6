"""Replace each value by the normal score of its rank."""

from typing import Any

from deviates.scaling._ranks import score_in_place, tie_breaker
from deviates.scaling._table import read_table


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
    table, breaker = read_table(data), tie_breaker(ties, rng)
    for block in table.blocks():
        score_in_place(block, breaker)
    return table.result()
