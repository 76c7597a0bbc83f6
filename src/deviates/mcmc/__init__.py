"""Markov chain Monte Carlo for densities with a gradient."""

from deviates.mcmc.fit import DivergenceWarning, Fit, Summary
from deviates.mcmc.sampler import hmc

__all__ = ["DivergenceWarning", "Fit", "Summary", "hmc"]
