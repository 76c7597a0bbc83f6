"""Rescale real data, column by column: to [0, 1], to unit variance, or to normal scores."""

from deviates.scaling._gaussianizer import Gaussianizer
from deviates.scaling._linear import normalize, standardize
from deviates.scaling._scores import gaussianize

__all__ = ["Gaussianizer", "gaussianize", "normalize", "standardize"]
