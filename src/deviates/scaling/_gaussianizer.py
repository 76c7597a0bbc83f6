"""Normal scores that are learned from one table and applied to others."""

import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from itertools import pairwise
from typing import Any, Self

import numpy as np

from deviates.random import Generator
from deviates.scaling._ranks import (
    Scored,
    ascending,
    run_starts,
    score_in_place,
    scored,
    tie_breaker,
)
from deviates.scaling._table import Array, Table, read_table

# A column's fitted values and their scores, ascending. Spread ties repeat their value.
_Knots = tuple[Array, Array]


class Gaussianizer:
    """`gaussianize` as a scikit-learn transformer, with an inverse.

    A new value is interpolated between its fitted neighbours. One beyond the fitted range gets
    the score of the nearer end.

    Parameters
    ----------
    ties : {"average", "random"}
        Equal values share the score of their mean rank, or are spread over their ranks.
    rng : seed or generator, optional
        For ``ties="random"``. With a seed, every call to `transform` starts from that seed.

    Examples
    --------
    >>> scaler = Gaussianizer().fit([1, 10, 100])
    >>> scaler.transform([10, 55, 1e9]).round(2)
    array([0.  , 0.48, 0.97])
    >>> scaler.inverse_transform([0.0])
    array([10.])
    """

    def __init__(self, *, ties: str = "average", rng: Any = None) -> None:
        self.ties, self.rng = ties, rng

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the scores of each column of `X`. `y` is ignored."""
        spread = tie_breaker(self.ties, self.rng) is not None
        table = read_table(X)
        self._learn(table, (scored(np.sort(block), spread=spread) for block in table.blocks()))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit to `X` and return its scores, which are those of `gaussianize`."""
        table, breaker = read_table(X), tie_breaker(self.ties, self.rng)
        self._learn(table, (score_in_place(block, breaker) for block in table.blocks()))
        return self._wrapped(table.result())

    def _learn(self, table: Table, blocks: Iterator[Scored]) -> None:
        if not table.columns.size:
            raise ValueError(f"X must have values to fit, got shape {table.source.shape}")
        self._knots = [knots for block in blocks for knots in _knots(*block)]
        self._labels, self.n_features_in_ = table.labels, len(table.columns)

    def transform(self, X: Any) -> Any:
        """Return the normal scores of `X`, with its shape and labels."""
        table, breaker = self._matching(X), tie_breaker(self.ties, self.rng)
        # Its own draws leave `breaker` to shuffle as it does in `fit_transform`.
        dealer = breaker and breaker.spawn(1)[0]

        def scores_of(values: Array, knots: _Knots) -> Array:
            scores = _interpolate(values, *knots)
            if dealer is not None:
                _spread(values, scores, knots, dealer)
            return scores

        return self._wrapped(self._mapped(table, scores_of, breaker))

    def inverse_transform(self, X: Any) -> Any:
        """Return the values whose scores are `X`. They stay within the fitted range."""

        def values_of(scores: Array, knots: _Knots) -> Array:
            values, fitted = knots
            # Rounded as `transform` rounds them, fitted scores lead back to exactly their values.
            return _interpolate(scores, fitted.astype(scores.dtype, copy=False), values)

        return self._mapped(self._matching(X), values_of, None)

    def _mapped(
        self, table: Table, function: Callable[[Array, _Knots], Array], rng: Generator | None
    ) -> Any:
        """Apply `function` to each column's values, sorted, since that makes searches quick."""
        knots = iter(self._knots)
        for block in table.blocks():
            for order, values in zip(*ascending(block, rng), strict=True):
                present = np.searchsorted(values, np.inf)
                block.reshape(-1)[order[:present]] = function(values[:present], next(knots))
        return table.result()

    def _matching(self, data: Any) -> Table:
        self._require_fit()
        table = read_table(data)
        if len(table.columns) != self.n_features_in_:
            raise ValueError(
                f"X must have the {self.n_features_in_} columns that were fitted, "
                f"got shape {table.source.shape}"
            )
        if None not in (table.labels, self._labels) and table.labels != self._labels:
            raise ValueError(
                f"X must have the fitted columns {self._labels} in that order, got {table.labels}"
            )
        for index, (values, _) in enumerate(self._knots):
            if not len(values) and not np.isnan(table.columns[index]).all():
                raise ValueError(f"{table.name(index)} was all NaN when fitted; fit it again")
        return table

    def _require_fit(self) -> None:
        if not hasattr(self, "n_features_in_"):
            raise ValueError("this Gaussianizer is not fitted; call fit first")

    # The rest is scikit-learn's protocol for transformers.

    @property
    def feature_names_in_(self) -> Array:
        """The fitted column labels, if they are all strings."""
        if not (self._labels and all(isinstance(label, str) for label in self._labels)):
            raise AttributeError("feature_names_in_ needs a fit to a data frame with string labels")
        return np.array(self._labels, object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments of the constructor."""
        return {"ties": self.ties, "rng": self.rng}

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor, for the next `fit`."""
        if not params.keys() <= self.get_params().keys():
            raise ValueError(f"the parameters are ties and rng, got {list(params)}")
        vars(self).update(params)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the output columns, which are those of the input."""
        self._require_fit()
        names = self._labels if input_features is None else input_features
        if names is None:
            names = [f"x{index}" for index in range(self.n_features_in_)]
        return np.fromiter(names, object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas", make `transform` return a data frame even for an array."""
        if transform not in (None, "default", "pandas"):
            raise ValueError(f'transform must be "default" or "pandas", got {transform!r}')
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # The name that `clone` copies.
        return self

    def _wrapped(self, scores: Any) -> Any:
        sklearn = sys.modules.get("sklearn")
        default = {"transform": sklearn and sklearn.get_config()["transform_output"]}
        config = getattr(self, "_sklearn_output_config", default)
        if config["transform"] != "pandas" or not isinstance(scores, np.ndarray):
            return scores
        return import_module("pandas").DataFrame(scores, columns=self.get_feature_names_out())

    def __sklearn_tags__(self) -> Any:
        tags = import_module("sklearn.utils")  # Only scikit-learn calls this method.
        return tags.Tags(
            estimator_type=None,
            target_tags=tags.TargetTags(required=False),
            transformer_tags=tags.TransformerTags(preserves_dtype=["float64", "float32"]),
            input_tags=tags.InputTags(allow_nan=True),
        )

    def __repr__(self) -> str:
        return f"Gaussianizer(ties={self.ties!r}, rng={self.rng!r})"


def _knots(values: Array, scores: Array, starts: Array) -> Iterator[_Knots]:
    kept = starts & ~np.isnan(values)
    values, scores = values[kept].astype(float, copy=False), scores[kept]
    for first, end in pairwise([0, *kept.sum(axis=1).cumsum().tolist()]):
        yield values[first:end], scores[first:end]


def _interpolate(x: Array, known_x: Array, known_y: Array) -> Array:
    """Return `numpy.interp`, without its slopes, which overflow in very large or small units."""
    if len(known_x) < 2:
        return known_y.repeat(len(x))
    x = np.clip(x.astype(known_x.dtype, copy=False), known_x[0], known_x[-1])
    above = np.searchsorted(known_x, x).clip(1)
    low, high, first, second = (
        known_x[above - 1],
        known_x[above],
        known_y[above - 1],
        known_y[above],
    )
    if max(-known_x[0], known_x[-1]) > np.finfo(known_x.dtype).max / 2:
        x, low, high = x / 2, low / 2, high / 2
    share = np.divide(x - low, high - low, out=np.zeros(len(x)), where=high > low, dtype=float)
    return np.asarray(np.clip((1 - share) * first + share * second, first, second))


def _spread(values: Array, scores: Array, knots: _Knots, rng: Generator) -> None:
    """Deal out the scores of each fitted tie evenly among the sorted `values` that equal it."""
    fitted, fitted_scores = knots
    starts = np.flatnonzero(run_starts(values))
    lengths = np.diff(starts, append=len(values))
    first = np.searchsorted(fitted, values[starts])
    choices = np.searchsorted(fitted, values[starts], side="right") - first
    offsets = rng.integers(np.maximum(choices, 1))
    run = np.arange(len(starts)).repeat(lengths)
    tied = np.flatnonzero(choices[run] > 1)
    run = run[tied]
    dealt = ((tied - starts[run]) * choices[run] + offsets[run]) // lengths[run]
    scores[tied] = fitted_scores[first[run] + dealt]
