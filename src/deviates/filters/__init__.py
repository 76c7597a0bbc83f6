"""Estimating a hidden state from a series of noisy observations."""

from deviates.filters.linear import Estimates, LinearGaussian, Simulation
from deviates.filters.particle import ParticleEstimates, particle_filter

__all__ = ["Estimates", "LinearGaussian", "ParticleEstimates", "Simulation", "particle_filter"]
