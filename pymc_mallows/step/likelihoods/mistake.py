"""A model's mistake rate, which the chain either samples or is given."""

from collections.abc import Sequence

import numpy as np
from pytensor.graph import Variable
from scipy import special

from pymc_mallows.distributions.mistakes import HALF_INTERVAL, MistakeProbabilityRV
from pymc_mallows.errors import RankingError
from pymc_mallows.sampler.kernels.mistake import Mistake
from pymc_mallows.step.inputs import Inputs, Point
from pymc_mallows.step.terms import Term


class MistakeRate:
    """``rate`` is the array of one number that the kernels read, and that is 0 without mistakes.

    The chain samples a ``MistakeProbability`` that is offered to it and has no other use.
    """

    def __init__(self, inputs: Inputs, term: Term, offered: Sequence[Variable]) -> None:
        graph = inputs.graph
        expression = term.extra[0]
        self._term_name = term.variable.name
        self.rate = np.zeros(1)
        self.variables = [
            rv
            for rv in graph.parents(expression).intersection(offered)
            if isinstance(rv.owner.op, MistakeProbabilityRV)
            and graph.model.rvs_to_transforms[rv] is HALF_INTERVAL
            and graph.shape(rv) == ()
            and graph.children(rv) == [term.variable]
            and graph.replay(expression, rv, np.zeros(1)) is not None
            and not graph.parents(*rv.owner.inputs)
            and rv not in graph.parents(term.centre, term.precision)
        ]
        self.is_sampled = bool(self.variables)
        self.varies = False  # whether another step changes it
        if self.is_sampled:
            [rv] = self.variables
            self._name = graph.name(rv)
            self._alpha, self._beta = map(inputs.add, rv.owner.op.dist_params(rv.owner))
        else:
            self._given = inputs.add(expression)
            self.varies = self._given.varies

    def compiled(self, n_pairs: float) -> Mistake:
        alpha = float(self._alpha.value) if self.is_sampled else 1.0
        beta = float(self._beta.value) if self.is_sampled else 1.0
        return Mistake(self.rate, self.is_sampled, alpha, beta, n_pairs)

    def read(self, point: Point) -> None:
        if self.is_sampled:
            self.rate[0] = from_log_odds(point[self._name])
            return
        self.rate[:] = self._given.value
        # The chain never evaluates logp, so it would not notice a value that makes it -inf.
        if not 0 <= self.rate[0] <= 0.5:
            raise RankingError(
                f"The mistake probability of {self._term_name!r} must be from 0 to 0.5."
            )

    def write(self, point: Point) -> None:
        if self.is_sampled:
            point[self._name] = np.array(to_log_odds(self.rate[0]), point[self._name].dtype)

    def log_prior(self, log_odds: np.ndarray) -> np.ndarray:
        """The density of a sampled rate's log odds, up to a constant."""
        rate = from_log_odds(log_odds)
        log_beta = self._alpha.value * np.log(rate) + (self._beta.value - 1) * np.log1p(-rate)
        return log_beta + special.log_expit(-log_odds)


def to_log_odds(rate: np.ndarray) -> np.ndarray:
    """The unconstrained scale of a rate between 0 and 1/2, as in a model's point."""
    return special.logit(2 * rate)


def from_log_odds(log_odds: np.ndarray) -> np.ndarray:
    return special.expit(log_odds) / 2
