"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood, 2014).

Handing a NumPy generator to Numba costs more than a whole sweep of a small model, so kernels
take a one-word stream that a generator seeds. Call the jitable functions from compiled code only.
"""

import math

import numpy as np

from pymc_mallows.numerics.jit import jitable


def new_stream(rng: np.random.Generator) -> np.ndarray:
    """Seed a stream."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@jitable
def random_bits(stream: np.ndarray) -> np.uint64:
    """64 random bits."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jitable
def uniform(stream: np.ndarray) -> float:
    """Uniform on the open interval (0, 1)."""
    return (np.int64(random_bits(stream) >> np.uint64(12)) + 0.5) * 2.0**-52


@jitable
def below(stream: np.ndarray, bound: int) -> int:
    """Uniform on 0, ..., bound - 1."""
    return int(uniform(stream) * bound)


@jitable
def accept(stream: np.ndarray, gain: float) -> bool:
    """True with probability min(1, exp(gain)), and False for NaN."""
    if gain >= 0.0:
        return True
    u = uniform(stream)
    # A polynomial bound on exp(-gain) settles most rejections without the exponential.
    return u * (1.0 - gain * (1.0 - gain * (0.5 - gain / 6.0))) < 1.0 and u < math.exp(gain)
