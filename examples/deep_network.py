"""Follow the size of a signal through 50 ReLU layers, under each initialisation."""

import numpy as np

import deviates
from deviates.init import he_normal, lecun_normal, xavier_normal

WIDTH, DEPTH = 512, 50

rng = deviates.default_rng(0)
batch = rng.standard_normal((32, WIDTH), np.float32)
weights = np.empty((WIDTH, WIDTH), np.float32)

# A ReLU halves the mean square. Only He's variance makes up for that.
for initialise in (he_normal, lecun_normal, xavier_normal):
    signal = batch
    for _ in range(DEPTH):
        signal = np.maximum(signal @ initialise(rng=rng, out=weights).T, 0)
    print(f"{initialise.__name__:>13}: root mean square {np.sqrt(np.mean(signal**2)):.2g}")
