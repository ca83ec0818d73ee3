"""Random numbers for kernels: SplitMix64 (Steele, Lea and Flood, 2014).

Handing a NumPy generator to Numba costs more than a whole sweep of a small model, so kernels
take a one-word stream that a generator seeds. Call the jitable functions from compiled code only.
"""

import math

import numpy as np

from pymc_mallows.numerics.jit import jitable

# The constants of SplitMix64: its state advances by the first, and the others mix the bits.
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9
_SECOND_MULTIPLIER = 0x94D049BB133111EB

_FLOAT_BITS = 52  # one fewer than a float holds, so that adding a half is exact


def new_stream(rng: np.random.Generator) -> np.ndarray:
    """A stream: an array of one uint64, which every draw advances in place."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@jitable
def random_bits(stream: np.ndarray) -> np.uint64:
    """64 random bits."""
    stream[0] += np.uint64(_GOLDEN_GAMMA)
    z = stream[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(_FIRST_MULTIPLIER)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(_SECOND_MULTIPLIER)
    return z ^ (z >> np.uint64(31))


@jitable
def uniform(stream: np.ndarray) -> float:
    """Uniform on the open interval (0, 1)."""
    bits = np.int64(random_bits(stream) >> np.uint64(64 - _FLOAT_BITS))
    return (bits + 0.5) * 2.0**-_FLOAT_BITS


@jitable
def below(stream: np.ndarray, bound: int) -> int:
    """Uniform on 0, ..., bound - 1."""
    return int(uniform(stream) * bound)


@jitable
def accept(stream: np.ndarray, gain: float) -> bool:
    """The Metropolis test: True with probability min(1, exp(gain)), and False for NaN."""
    if gain >= 0.0:
        return True
    u = uniform(stream)
    # This Taylor polynomial lies below exp(-gain), and settles most rejections more cheaply.
    lower_bound = 1.0 - gain * (1.0 - gain * (0.5 - gain / 6.0))
    return u * lower_bound < 1.0 and u < math.exp(gain)
