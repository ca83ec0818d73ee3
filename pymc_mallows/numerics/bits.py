"""Counting the bits of a word in compiled code."""

import numpy as np

from pymc_mallows.numerics.jit import jitable

_LOW_OF_TWO = np.uint64(0x5555555555555555)
_LOW_OF_FOUR = np.uint64(0x3333333333333333)
_LOW_OF_EIGHT = np.uint64(0x0F0F0F0F0F0F0F0F)
_ONE_IN_EACH_BYTE = np.uint64(0x0101010101010101)


@jitable
def count_bits(word: int | np.integer) -> int:
    """The number of ones in a 64-bit word, by sums over fields of 2, 4 and 8 bits.

    The compiler knows this very sequence of steps, and puts the processor's population count in
    its place (Warren, Hacker's Delight, chapter 5).
    """
    bits = np.uint64(word)
    twos = bits - ((bits >> np.uint64(1)) & _LOW_OF_TWO)
    fours = (twos & _LOW_OF_FOUR) + ((twos >> np.uint64(2)) & _LOW_OF_FOUR)
    eights = (fours + (fours >> np.uint64(4))) & _LOW_OF_EIGHT
    return int(np.int64((eights * _ONE_IN_EACH_BYTE) >> np.uint64(56)))
