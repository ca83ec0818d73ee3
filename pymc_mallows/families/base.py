"""The one interface of a family of models.

Summaries, LOO, prediction and mixtures ask a ``Family``, and never look inside its parameters.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pymc_mallows.data.observations import Observations
from pymc_mallows.numerics.distinct import distinct_values

type Values = Mapping[str, np.ndarray]
"""The value of each parameter by its name: batch axes first, and then its ``core_ndim`` axes."""


class Parameter(NamedTuple):
    name: str  # also that of its variable in a result of ``fit``
    core_ndim: int  # 0 for one number, and 1 for a number for each item
    by_cluster: bool = True  # whether each cluster of a mixture has its own


class Family(ABC):
    """A probability model of the answers that one assessor gives.

    The methods that take ``observations`` also take ``patterns``, the indices of some response
    patterns. Their ``values`` have the batch axes (draw, pattern). The second has length 1 for a
    parameter that all assessors share.
    """

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @abstractmethod
    def consensus(self, values: Values) -> np.ndarray:
        """The ranks of the items that the parameters imply, after any batch axes."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, values: Values, size: tuple[int, ...]) -> np.ndarray:
        """Complete rankings of the shape (*size, item). The batch axes broadcast to ``size``."""

    @abstractmethod
    def log_prob(
        self, observations: Observations, values: Values, patterns: np.ndarray
    ) -> np.ndarray:
        """The (draw, pattern) log probability that an assessor gives each pattern."""

    @abstractmethod
    def complete(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        patterns: np.ndarray,
    ) -> np.ndarray:
        """Draw the (draw, answer, item) ranking behind each answer of the patterns."""

    @abstractmethod
    def cost(self, observations: Observations) -> float:
        """Rough nanoseconds for ``log_prob`` of all the patterns at one draw."""


class Component(Family):
    """A family for one population, in which an assessor's answers are independent.

    A mixture is made of these. A subclass gives the two methods that take single answers, whose
    ``values`` have the batch axes (draw, answer).
    """

    @abstractmethod
    def answer_log_prob(
        self, observations: Observations, values: Values, answers: np.ndarray
    ) -> np.ndarray:
        """The (draw, answer) log of the total probability of the rankings that agree with it."""

    @abstractmethod
    def complete_answers(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        answers: np.ndarray,
    ) -> np.ndarray:
        """Draw a (draw, answer, item) ranking from those that agree with each answer."""

    def log_prob(
        self, observations: Observations, values: Values, patterns: np.ndarray
    ) -> np.ndarray:
        if all(value.shape[1] == 1 for value in values.values()):
            distinct = distinct_values(patterns)
            if len(distinct.first) < len(patterns):  # as when only a mixture's weights differ
                once = self.log_prob(observations, values, patterns[distinct.first])
                return once[:, distinct.inverse]
        given = observations.answers_of(patterns)
        terms = self.answer_log_prob(observations, take_patterns(values, given.owner), given.answer)
        if observations.has_one_answer_each:
            return terms
        return np.add.reduceat(terms, given.start, axis=1)

    def complete(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        patterns: np.ndarray,
    ) -> np.ndarray:
        given = observations.answers_of(patterns)
        own = take_patterns(values, given.owner)
        return self.complete_answers(rng, observations, own, given.answer)


def take_patterns(values: Values, chosen: np.ndarray | slice) -> Values:
    """Index the second batch axis of the parameters that differ between assessors."""
    return {name: x if x.shape[1] == 1 else x[:, chosen] for name, x in values.items()}
