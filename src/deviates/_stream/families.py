"""Every use of a stream's counters. Two families never share a random bit.

These numbers are stored data: add to them, and never change one.
"""

from enum import IntEnum, unique


@unique
class Family(IntEnum):
    """Ten bits of the counter. A law's number is even, and the next one is its float32 family."""

    UNIFORM = 0
    BOX_MULLER = 2
    POLAR = 4
    ZIGGURAT = 6
    INVERSE = 8
    EXPONENTIAL = 10
    RAYLEIGH = 12
    LOGNORMAL = 14
    GAMMA = 16
    CHISQUARE = 18
    STUDENT_T = 20
    TRUNCATED_NORMAL = 22

    # Ways of deriving one stream from another.
    JUMP = 512
    SIMULATION = 513  # Slot 0 for many paths, and slot 1 for thermostats.
    TAKE_KEY = 514
    SUBSTREAM = 515
    CHAIN = 516
