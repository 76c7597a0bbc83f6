"""Each feature through each interface, at sizes and layouts that the rows were not tuned on.

A module's `rows()` is as in `benchmarks.rows`. The target is 1 throughout: never slower.
"""
