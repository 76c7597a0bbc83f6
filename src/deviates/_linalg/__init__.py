"""Factoring covariance matrices, and multiplying noise by the factors."""
