"""Loops that run samplers over arrays: blocks, ragged ends, retries, strides and threads."""
