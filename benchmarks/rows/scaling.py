"""Rescaling a table, beside scikit-learn."""

from functools import partial

import numpy as np
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler

from benchmarks.timing import Peer, Row
from deviates.scaling import Gaussianizer, gaussianize, normalize, standardize


def _row(name, ours, peer, table, target):
    theirs = Peer(type(peer).__name__, partial(peer.fit_transform, table), target)
    return Row(name, partial(ours, table), [theirs], table.size)


def rows():
    rng = np.random.default_rng(0)
    table = rng.lognormal(size=(1_000_000, 10))
    gappy = np.where(rng.random(table.shape) < 0.6, 0.0, table)
    gappy[rng.random(table.shape) < 0.01] = np.nan
    quantiles = QuantileTransformer(output_distribution="normal")

    yield _row("gaussianize, 1e6 x 10", gaussianize, quantiles, table, 4)
    yield _row("gaussianize, 1e6 x 10, 60% zeros and 1% NaN", gaussianize, quantiles, gappy, 4)
    yield _row(
        "gaussianize, 1000 x 100", gaussianize, quantiles, table[:10_000].reshape(-1, 100), 1
    )
    yield _row("Gaussianizer, 1e6 x 10", Gaussianizer().fit_transform, quantiles, table, 1)
    yield _row("standardize, 1e6 x 10", standardize, StandardScaler(), table, 1)
    yield _row("normalize, 1e6 x 10", normalize, MinMaxScaler(), table, 1)
