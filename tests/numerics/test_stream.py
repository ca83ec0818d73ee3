import numba
import numpy as np
import pytest
from scipy import stats

from pymc_mallows.numerics.stream import accept, below, new_stream, random_bits, uniform

SIZE = 200_000
STEP = 0x9E3779B97F4A7C15


@numba.njit
def sample(stream, gain):
    out = np.empty((3, SIZE))
    for i in range(SIZE):
        out[0, i], out[1, i], out[2, i] = uniform(stream), below(stream, 7), accept(stream, gain)
    return out


def test_the_bits_are_splitmix64():
    stream, bits = np.zeros(1, np.uint64), numba.njit(lambda stream: random_bits(stream))
    expected = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [bits(stream) for _ in expected] == expected


def test_the_smallest_bits_do_not_give_zero():
    stream = np.array([2**64 - STEP], np.uint64)  # its next state, and so its next word, is 0
    assert sample(stream, 0.0)[0, 0] == 2.0**-53


def test_draws_are_uniform_and_uncorrelated():
    floats, integers, _ = sample(new_stream(np.random.default_rng(0)), 0.0)
    assert stats.kstest(floats, "uniform").pvalue > 1e-4
    counts = np.bincount(integers.astype(int))
    assert len(counts) == 7 and stats.chisquare(counts).pvalue > 1e-4
    assert stats.pearsonr(floats, integers).pvalue > 1e-4


@pytest.mark.parametrize("gain", [np.inf, 0.0, -0.01, -1.0, -3.0, -7.0, -1e200, -np.inf, np.nan])
def test_acceptance_rate(gain):
    rate = np.nan_to_num(np.exp(np.minimum(gain, 0)))
    accepted = sample(new_stream(np.random.default_rng(1)), gain)[2]
    assert abs(accepted.mean() - rate) <= 4.5 * np.sqrt(rate * (1 - rate) / SIZE)


def test_a_generator_seeds_a_new_stream_each_time():
    rng = np.random.default_rng(2)
    assert new_stream(rng) == new_stream(np.random.default_rng(2)) != new_stream(rng)
