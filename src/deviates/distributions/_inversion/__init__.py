"""The set-up of `InverseTransform`: from a density to a CDF, and from a CDF to a table."""
