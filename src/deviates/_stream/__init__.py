"""From a stream and a counter to random words."""
