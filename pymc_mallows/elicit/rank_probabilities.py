"""A prior's table of rank probabilities, by the better method for its number of items."""

import numpy as np

from pymc_mallows.families.mallows.extended import extended_rank_probabilities
from pymc_mallows.families.mallows.extended.centre import sorted_centre
from pymc_mallows.families.mallows.extended.saddle import sinkhorn_scaling

_MANY_DISTINCT_RANKS = 200  # in the centre
_LARGEST_SCALED_PROBABILITY = 0.1


def prior_rank_probabilities(eta: float, rho0: np.ndarray) -> np.ndarray:
    """The (item, rank) probabilities of an extended Mallows law.

    Where many items are each spread over many ranks, the doubly stochastic scaling of the weights
    is better and quicker than sampling. Its cumulative probabilities are off by about an eighth of
    its largest entry, and sampled ones by up to 0.02.
    """
    centre = sorted_centre(rho0)
    if len(centre.values) > _MANY_DISTINCT_RANKS:
        scaled = sinkhorn_scaling(centre, eta).matrix
        if scaled.max() <= _LARGEST_SCALED_PROBABILITY:
            return scaled.T[centre.group]
    return extended_rank_probabilities(eta, rho0)
