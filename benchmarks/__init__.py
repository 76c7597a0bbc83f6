"""Speed targets, as ratios to peers timed in the same process. Run `make bench`."""
