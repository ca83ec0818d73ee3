"""The tests' own yardstick can fail."""

import numpy as np
import pytest

from tests.enumeration import assert_chain_mean


@pytest.mark.parametrize("mean", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("chains", [2, 4])
def test_stuck_chains_pass_for_no_mean(chains, mean):
    stuck = np.repeat(np.arange(chains)[:, None] % 2, 1000, axis=1)
    with pytest.raises(AssertionError, match="ESS"):
        assert_chain_mean(stuck, mean)


def test_independent_draws_pass_for_their_own_mean_only():
    draws = np.random.default_rng(1).random((2, 1000)) < 0.3
    assert_chain_mean(draws, 0.3)
    with pytest.raises(AssertionError):
        assert_chain_mean(draws, 0.4)
