import numba
import numpy as np
import pytest

from pymc_mallows.numerics.bits import count_bits

compiled = numba.njit(lambda word: count_bits(word))


@pytest.mark.parametrize("dtype", [np.uint64, np.int64])
def test_bits_are_counted_in_signed_and_unsigned_words(dtype):
    random = np.random.default_rng(0).integers(2**64, size=200, dtype=np.uint64)
    words = np.append(np.array([0, 1, 2**63, 2**64 - 1], np.uint64), random)
    assert [compiled(word) for word in words.view(dtype)] == np.bitwise_count(words).tolist()
