"""The data of a bag.

References
----------
Rubin (1981), The Bayesian bootstrap.
"""

import numpy as np

from pymc_mallows.data.mean_ranks import nearest_mean_ranks
from pymc_mallows.data.observations import Observations
from pymc_mallows.families.mallows.extended import draw_extended

_SIMULATED_ASSESSORS = 200
_KEPT_SHARE = 1e-3  # of the first mean ranks, so that a bag is unanimous only if they are


class AssessorResampler:
    """Draws the multiplicities of the response patterns, at a cost that follows their number.

    Each assessor's weight is multiplied by an exponential number. A pattern's total then has a
    gamma law: exactly if its assessors' weights are equal, and otherwise in mean and variance.
    With ``is_whole``, unweighted assessors are drawn with replacement instead.
    """

    def __init__(self, observations: Observations, is_whole: bool) -> None:
        multiplicities = observations.pattern_multiplicities
        self._total = multiplicities.sum()
        self._shares = multiplicities / self._total
        self._is_whole = is_whole
        is_given = observations.pattern_squares > 0
        self._scale = observations.pattern_squares / np.where(is_given, multiplicities, 1.0)
        shape = multiplicities / np.where(is_given, self._scale, 1.0)
        self._shared = np.flatnonzero(~np.isclose(shape, 1))  # by several assessors
        self._shared_shape = shape[self._shared]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        if self._is_whole:
            return rng.multinomial(round(self._total), self._shares).astype(float)
        drawn = rng.standard_exponential(len(self._scale))  # much the quickest gamma law
        drawn[self._shared] = rng.standard_gamma(self._shared_shape)
        drawn *= self._scale
        drawn *= self._total / drawn.sum()
        return drawn


class MeanRanksResampler:
    """Adds normal noise with the covariance of the model's rankings, over their number.

    Those rankings are centred on the mean ranks, and not on the consensus. Two items with nearly
    equal means then change places in half of them, as they must have done in the data.
    """

    def __init__(
        self, mean_ranks: np.ndarray, n_assessors: float, theta: float, rng: np.random.Generator
    ) -> None:
        self._mean_ranks = mean_ranks
        rankings = draw_extended(rng, theta, mean_ranks.ravel(), _SIMULATED_ASSESSORS)
        deviations = rankings - rankings.mean(axis=0)
        self._factor = deviations / np.sqrt((len(rankings) - 1) * n_assessors)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal(len(self._factor)) @ self._factor
        moved = nearest_mean_ranks(self._mean_ranks.ravel() + noise)
        return _KEPT_SHARE * self._mean_ranks + (1 - _KEPT_SHARE) * moved
