"""One module a feature. Each has `rows()`, which yields `benchmarks.timing.Row`."""
