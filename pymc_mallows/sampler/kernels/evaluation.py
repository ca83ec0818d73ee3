"""A likelihood's value away from the chain, for the search for modes and the jumps."""

import numpy as np

from pymc_mallows.numerics.jit import jitable, kernel
from pymc_mallows.sampler.kernels.likelihood import Compiled, Likelihood
from pymc_mallows.sampler.kernels.state import State


def log_likelihoods(likelihood: Compiled, ranks: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """For (m, row, item) consensuses and (m, slot) precisions, each slot's share of the log.

    The normalisers are left out, as in the chain. The likelihood must be a sum over the slots.
    """
    scratch = State(
        ranks=np.zeros(ranks.shape[1:], np.int64),
        order=np.zeros(ranks.shape[1:], np.int64),
        theta=np.zeros(theta.shape[1]),
        stream=np.zeros(1, np.uint64),
    )
    shares = np.zeros(theta.shape)
    _fill(likelihood, scratch, np.array(ranks, order="C"), np.array(theta, order="C"), shares)
    return shares


@kernel
def _fill(
    likelihood: Compiled, state: State, ranks: np.ndarray, theta: np.ndarray, shares: np.ndarray
) -> None:
    for i in range(len(shares)):
        _fill_one(likelihood, state, ranks[i], theta[i], shares[i])  # type: ignore[arg-type]


@jitable
def _fill_one(
    likelihood: Likelihood, state: State, ranks: np.ndarray, theta: np.ndarray, shares: np.ndarray
) -> None:
    for row in range(ranks.shape[0]):
        for item in range(ranks.shape[1]):
            state.ranks[row, item] = ranks[row, item]
    state.update_order()
    likelihood.prepare(state)
    likelihood.add_distances(state, shares)
    for slot in range(len(shares)):
        distance = shares[slot]
        shares[slot] = likelihood.nonlinear_part(state, slot, theta[slot]) - theta[slot] * distance
