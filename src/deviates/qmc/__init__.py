"""Quasi-Monte Carlo: normals from Sobol's sequence, and expectations with an error bar."""

from deviates.qmc._expectation import Estimate, expectation
from deviates.qmc._sobol import Sobol

__all__ = ["Estimate", "Sobol", "expectation"]
