"""What a run of Hamiltonian Monte Carlo gives back."""

from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deviates._arrays import Floats
from deviates._extras import require


class DivergenceWarning(RuntimeWarning):
    """Some trajectories broke down, so the draws may miss a part of the distribution."""


class Summary(NamedTuple):
    """Statistics of the draws, each an array with a value for each coordinate. Prints as a table.

    `mcse` is the Monte Carlo error of the mean. `r_hat` is rank-normalised, and should be below
    1.01; it is NaN for a single chain.
    """

    mean: Floats
    sd: Floats
    mcse: Floats
    ess_bulk: Floats
    ess_tail: Floats
    r_hat: Floats

    def __repr__(self) -> str:
        formats = (".4g", ".4g", ".2g", ".0f", ".0f", ".3f")
        rows = [["", *self._fields]]
        for i, values in enumerate(zip(*self, strict=True)):
            rows.append([f"x[{i}]", *map(format, values, formats)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The draws after warm-up, and how they were made.

    Attributes
    ----------
    draws : ndarray, shape (chain, draw, dimension)
    logp, diverging, steps : ndarray, shape (chain, draw)
        Each draw's log density, whether its trajectory diverged, and its count of gradients.
    acceptance : ndarray, shape (chain,)
        The mean probability of acceptance.
    step_size, trajectory_length : ndarray, shape (chain,)
        The centres of their jitter.
    inverse_mass : ndarray, shape (chain, dimension) or (chain, dimension, dimension)
    """

    draws: Floats
    logp: Floats
    diverging: NDArray[np.bool_]
    steps: NDArray[np.int64]
    acceptance: Floats
    step_size: Floats
    trajectory_length: Floats
    inverse_mass: Floats

    @property
    def divergences(self) -> NDArray[np.intp]:
        """The count of divergent trajectories in each chain."""
        return np.asarray(np.count_nonzero(self.diverging, axis=1))

    def summary(self) -> Summary:
        """Means, errors, effective sample sizes and R-hat. It needs the `mcmc` extra."""
        require("arviz_stats", extra="mcmc")
        array_stats = import_module("arviz_stats.base").array_stats

        # ArviZ takes draws of a tiny range for constant, whatever their units.
        mean, sd = self.draws.mean(axis=(0, 1)), self.draws.std(axis=(0, 1))
        series = np.moveaxis((self.draws - mean) / np.where(sd > 0, sd, 1), 2, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return Summary(
                mean,
                sd,
                sd * array_stats.mcse(series, method="mean"),
                array_stats.ess(series, method="bulk"),
                array_stats.ess(series, method="tail", prob=(0.05, 0.95)),
                array_stats.rhat(series),
            )

    def __repr__(self) -> str:
        chains, draws, d = self.draws.shape
        return (
            f"<Fit: {chains} chains of {draws} draws in {d} dimensions, "
            f"acceptance {self.acceptance.mean():.2f}, {self.divergences.sum()} divergences>"
        )
