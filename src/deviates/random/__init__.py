"""The generator, under the names that `numpy.random` uses."""

import numpy as np

from deviates.random.bit_generator import PhiloxPCG64, Seed
from deviates.random.generator import Generator

__all__ = ["Generator", "PhiloxPCG64", "default_rng"]

STATEFUL = (np.random.Generator, np.random.BitGenerator, np.random.RandomState)


def default_rng(
    seed: Seed | np.random.Generator | np.random.BitGenerator | np.random.RandomState = None,
    *,
    method: str | None = None,
    threads: int | None = None,
) -> Generator:
    """Make a generator, as `numpy.random.default_rng` does.

    Parameters
    ----------
    seed : optional
        Whatever NumPy takes. Our own generators are returned and our own bit generators are
        wrapped. Any other generator gives up 128 bits of its output as a seed.
    method : {"box-muller", "polar", "ziggurat", "inverse"}, optional
        How normals are made. The default for a new stream is Box-Muller, which is the fastest.
    threads : int, optional
        Threads for large draws: by default `OMP_NUM_THREADS`, or else every usable core.
        Values never depend on it.

    Examples
    --------
    >>> default_rng(42).standard_normal(3).round(3)
    array([ 0.357, -0.149, -0.114])
    """
    if type(seed) is Generator and method is None and threads is None:
        return seed
    if isinstance(seed, STATEFUL):
        bits = seed.bit_generator if isinstance(seed, Generator) else seed
        if isinstance(bits, PhiloxPCG64):
            if method not in (None, bits.method):
                raise ValueError(
                    f"method={method!r} conflicts with this generator's {bits.method!r}; "
                    "make a new one from a seed"
                )
            if isinstance(seed, Generator) and threads in (None, seed.threads):
                return seed
            return Generator(bits, threads=threads)
        default_rng(0, method=method, threads=threads)  # A bad option must not use up the source.
        seed = np.random.default_rng(seed).integers(1 << 32, size=4)
    bits = PhiloxPCG64(seed) if method is None else PhiloxPCG64(seed, method=method)
    return Generator(bits, threads)
