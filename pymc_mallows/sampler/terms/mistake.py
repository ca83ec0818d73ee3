"""A model's mistake rate, which the chain either samples or is given."""

from typing import NamedTuple

import numpy as np
from scipy import special

from pymc_mallows.errors import RankingError
from pymc_mallows.sampler.inputs import Input
from pymc_mallows.sampler.kernels.mistake import Mistake


class BetaPrior(NamedTuple):
    """Truncated at one half."""

    alpha: Input
    beta: Input


class MistakeRate:
    """``rate`` is the array of one number that the kernels read, and that is 0 without mistakes.

    The ``source`` is the prior of a rate that the chain samples, or else the rate itself.
    """

    def __init__(self, term_name: str, source: BetaPrior | Input) -> None:
        self._term_name = term_name
        self._source = source
        self.rate = np.zeros(1)
        self.is_sampled = isinstance(source, BetaPrior)
        self.varies = not isinstance(source, BetaPrior) and source.varies

    def compiled(self, n_pairs: float) -> Mistake:
        prior = self._source
        if not isinstance(prior, BetaPrior):
            return Mistake(self.rate, is_sampled=False, alpha=1.0, beta=1.0, n_pairs=n_pairs)
        alpha = float(prior.alpha.value)
        beta = float(prior.beta.value)
        return Mistake(self.rate, is_sampled=True, alpha=alpha, beta=beta, n_pairs=n_pairs)

    def follow_input(self) -> None:
        if isinstance(self._source, BetaPrior):
            return
        self.rate[:] = self._source.value
        # The chain never evaluates logp, so it would not notice a value that makes it -inf.
        if not 0 <= self.rate[0] <= 0.5:
            raise RankingError(
                f"The mistake probability of {self._term_name!r} must be from 0 to 0.5."
            )

    def log_prior(self, log_odds: np.ndarray) -> np.ndarray:
        """The density of a sampled rate's log odds, up to a constant."""
        prior = self._source
        assert isinstance(prior, BetaPrior)
        rate = from_log_odds(log_odds)
        log_beta = prior.alpha.value * np.log(rate) + (prior.beta.value - 1) * np.log1p(-rate)
        return log_beta + special.log_expit(-log_odds)


def to_log_odds(rate: np.ndarray) -> np.ndarray:
    """The unconstrained scale of a rate between 0 and 1/2, which is also PyMC's."""
    return special.logit(2 * rate)


def from_log_odds(log_odds: np.ndarray) -> np.ndarray:
    return special.expit(log_odds) / 2
