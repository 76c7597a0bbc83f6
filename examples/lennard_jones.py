"""Melt a Lennard-Jones crystal and hold the fluid at a set temperature, in reduced units."""

import numpy as np

import deviates

CELLS, DENSITY, KT, CUTOFF = 3, 0.8, 1.2, 2.5
PARTICLES = 4 * CELLS**3
BOX = (PARTICLES / DENSITY) ** (1 / 3)


def nearest_image(separation):
    return separation - BOX * np.rint(separation / BOX)


def force(x, out):
    for i in range(len(x)):
        for j in range(i):
            dx = nearest_image(x[i, 0] - x[j, 0])
            dy = nearest_image(x[i, 1] - x[j, 1])
            dz = nearest_image(x[i, 2] - x[j, 2])
            square = dx * dx + dy * dy + dz * dz
            if square < CUTOFF**2:
                sixth = 1 / square**3
                push = 24 * sixth * (2 * sixth - 1) / square
                for k, separation in enumerate((dx, dy, dz)):
                    out[i, k] += push * separation
                    out[j, k] -= push * separation


# A face-centred cubic lattice: the points of a grid whose indices have an even sum.
grid = np.indices((2 * CELLS,) * 3).reshape(3, -1).T
lattice = grid[grid.sum(axis=1) % 2 == 0] * BOX / (2 * CELLS)

bath = {"dt": 0.004, "friction": 1.0, "kT": KT, "rng": deviates.default_rng(7)}
melted = deviates.dynamics.langevin(force, lattice, steps=4000, **bath)
run = deviates.dynamics.langevin(force, melted.x, v0=melted.v, steps=20_000, save_every=100, **bath)

first, second = np.triu_indices(PARTICLES, 1)
separations = nearest_image(run.trajectory[:, first] - run.trajectory[:, second])
distances = np.linalg.norm(separations, axis=-1)
counts, edges = np.histogram(distances, bins=50, range=(0, CUTOFF))
radial = counts / (distances.size * 4 / 3 * np.pi * np.diff(edges**3) / BOX**3)

print(f"{PARTICLES} particles at density {DENSITY}")
print(f"temperature  {run.temperature.mean():.3f}, set to {KT}")
print(f"g(r) peaks at {radial.max():.2f}, near r = {edges[radial.argmax() :][:2].mean():.2f}")
