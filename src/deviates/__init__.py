"""Fast, reproducible Gaussian random numbers."""
