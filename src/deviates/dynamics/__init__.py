"""Molecular dynamics at a set temperature: Langevin's and Andersen's thermostats."""

from deviates.dynamics.runs import Run, andersen, langevin
from deviates.dynamics.velocities import andersen_update, langevin_update, maxwell_boltzmann

__all__ = [
    "Run",
    "andersen",
    "andersen_update",
    "langevin",
    "langevin_update",
    "maxwell_boltzmann",
]
