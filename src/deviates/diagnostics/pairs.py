"""Consecutive pairs as points of the plane, whose radius is Rayleigh and whose angle is uniform."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from deviates.diagnostics.histogram import TILE
from deviates.diagnostics.significance import LEAST_EXPECTED, Finding, goodness_of_fit, worst_of

# Rings are steps of the squared radius, out to a radius of 8.
RINGS_PER_UNIT = 32
RINGS = 64 * RINGS_PER_UNIT
SECTORS = 256
# The tail starts at a radius of 3. Its bands are 2 wide in the squared radius, so that each
# holds 1/e as many points as the one inside it.
TAIL = 9 * RINGS_PER_UNIT
RINGS_PER_BAND = 2 * RINGS_PER_UNIT
BANDS = math.ceil((RINGS - TAIL) / RINGS_PER_BAND)


class Pairs:
    """Counts of the points (z0, z1), (z2, z3), ... by ring, by sector, and in the tail by both."""

    def __init__(self) -> None:
        self.rings = np.zeros(RINGS, np.int64)
        self.sectors = np.zeros(SECTORS, np.int64)
        self.tail = np.zeros((BANDS, SECTORS), np.int64)

    def add(self, z: NDArray[np.float64]) -> None:
        _count(z, self.rings, self.sectors, self.tail, *np.empty((2, TILE), np.uint32))

    def findings(self) -> dict[str, Finding]:
        outside = np.exp(-np.arange(RINGS) / (2 * RINGS_PER_UNIT))
        ring_mass = -np.diff(outside, append=0.0)
        sector_mass, radii, angles = _sector_mass(), [], []
        # A fault may begin at any depth, and the many points just inside would drown it.
        for band in range(BANDS):
            first = TAIL + band * RINGS_PER_BAND
            if self.rings[first:].sum() < 2 * LEAST_EXPECTED:
                break
            note = f"radius above {math.sqrt(first / RINGS_PER_UNIT):.2f}"
            radius = goodness_of_fit(self.rings[first:], ring_mass[first:])
            angle = goodness_of_fit(self.tail[band:].sum(axis=0), sector_mass)
            radii.append(radius._replace(note=note))
            angles.append(angle._replace(note=note))
        return {
            "pair radius": goodness_of_fit(self.rings, ring_mass),
            "pair angle": goodness_of_fit(self.sectors, sector_mass),
            "pair radius, tail": worst_of(radii),
            "pair angle, tail": worst_of(angles),
        }


def _sector_mass() -> NDArray[np.float64]:
    """Sectors are equal steps of y / (|x| + |y|), which needs no arctangent for each point."""
    height = np.linspace(-1, 1, SECTORS // 2 + 1)
    return np.tile(np.diff(np.arctan2(height, 1 - abs(height))) / (2 * np.pi), 2)


@njit(nogil=True, fastmath=False, error_model="numpy")
def _count(
    z: NDArray[np.float64],
    rings: NDArray[np.int64],
    sectors: NDArray[np.int64],
    tail: NDArray[np.int64],
    ring: NDArray[np.uint32],
    sector: NDArray[np.uint32],
) -> None:
    for start in range(0, z.size, 2 * TILE):
        tile = z[start : start + 2 * TILE]
        for i in range(tile.size // 2):
            x, y = tile[2 * i], tile[2 * i + 1]
            square = (x * x + y * y) * RINGS_PER_UNIT
            ring[i] = np.int32(square if square < RINGS else RINGS - 1.0)
            height = y / (abs(x) + abs(y))
            height = height if abs(height) <= 1.0 else 0.0  # The origin gives NaN.
            turn = (1.0 + height if x >= 0.0 else 3.0 - height) * (SECTORS / 4)
            sector[i] = np.int32(turn if turn < SECTORS else SECTORS - 1.0)
        for i in range(tile.size // 2):
            rings[ring[i]] += 1
            sectors[sector[i]] += 1
            if ring[i] >= TAIL:
                tail[np.int64(ring[i] - TAIL) // RINGS_PER_BAND, sector[i]] += 1
