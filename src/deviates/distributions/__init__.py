"""Distributions that are built once and sampled often."""
