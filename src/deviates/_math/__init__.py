"""Elementary and special functions on lanes, from correctly rounded operations alone."""
