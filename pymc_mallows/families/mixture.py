"""A finite mixture of any family."""

from dataclasses import dataclass

import numpy as np

from pymc_mallows.data.observations import Observations
from pymc_mallows.errors import RankingError
from pymc_mallows.families.base import Component, Family, Parameter, Values

WEIGHTS = Parameter("weights", core_ndim=1)
SUM_TOLERANCE = 1e-6  # of the weights


@dataclass(frozen=True)
class Mixture(Family):
    """Each assessor belongs to one cluster, and gives all their answers under its parameters.

    A component's parameter that goes ``by_cluster`` gains a cluster axis before its core axes.
    """

    component: Component

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        own = [
            parameter._replace(core_ndim=parameter.core_ndim + parameter.by_cluster)
            for parameter in self.component.parameters
        ]
        return (*own, WEIGHTS)

    def consensus(self, values: Values) -> np.ndarray:
        """With a cluster axis before the items."""
        by_cluster = [self.component.consensus(own) for own in self._each_cluster(values)]
        return np.stack(by_cluster, axis=-2)

    def draw(self, rng: np.random.Generator, values: Values, size: tuple[int, ...]) -> np.ndarray:
        bounds = np.cumsum(check_weights(values[WEIGHTS.name]), axis=-1)
        level = rng.random((*size, 1)) * bounds[..., -1:]
        labels = (level >= bounds).sum(axis=-1)
        return self.component.draw(rng, self._given_labels(values, labels), size)

    def log_joint(
        self, observations: Observations, values: Values, patterns: np.ndarray
    ) -> np.ndarray:
        """The (cluster, draw, pattern) log probability of being in a cluster and giving a pattern.

        Its softmax over the clusters is the probability of membership.
        """
        terms = [
            self.component.log_prob(observations, own, patterns)
            for own in self._each_cluster(values)
        ]
        with np.errstate(divide="ignore"):
            log_weights = np.log(values[WEIGHTS.name])
        return np.stack(terms) + np.moveaxis(log_weights, -1, 0)

    def log_prob(
        self, observations: Observations, values: Values, patterns: np.ndarray
    ) -> np.ndarray:
        return np.logaddexp.reduce(self.log_joint(observations, values, patterns))

    def complete(
        self,
        rng: np.random.Generator,
        observations: Observations,
        values: Values,
        patterns: np.ndarray,
    ) -> np.ndarray:
        log_joint = self.log_joint(observations, values, patterns)
        # The Gumbel-max trick draws each label from its probabilities of membership.
        labels = (log_joint + rng.gumbel(size=log_joint.shape)).argmax(axis=0)
        own = self._given_labels(values, labels)
        return self.component.complete(rng, observations, own, patterns)

    def cost(self, observations: Observations) -> float:
        """For each cluster."""
        return self.component.cost(observations)

    def _each_cluster(self, values: Values) -> list[Values]:
        n_clusters = values[WEIGHTS.name].shape[-1]
        return [self._given_labels(values, np.array(label)) for label in range(n_clusters)]

    def _given_labels(self, values: Values, labels: np.ndarray) -> Values:
        """The component's parameters for assessors whose labels broadcast with the batch axes."""
        chosen = {}
        for parameter in self.component.parameters:
            value = values[parameter.name]
            if parameter.by_cluster:
                value = _take_cluster(value, labels, parameter.core_ndim)
            chosen[parameter.name] = value
        return chosen


def _take_cluster(value: np.ndarray, labels: np.ndarray, core_ndim: int) -> np.ndarray:
    cluster_axis = value.ndim - core_ndim - 1
    batch = np.broadcast_shapes(value.shape[:cluster_axis], labels.shape)
    if value.shape[cluster_axis] == 1:  # the clusters share it
        labels = np.zeros_like(labels)
    whole = np.broadcast_to(value, (*batch, *value.shape[cluster_axis:]))
    return np.asarray(whole[*np.indices(batch, sparse=True), labels])


def check_weights(weights: np.ndarray) -> np.ndarray:
    adds_up = abs(weights.sum(axis=-1) - 1) < SUM_TOLERANCE
    if not ((weights >= 0).all() and adds_up.all()):
        raise RankingError("The weights w must be at least 0 and sum to 1 over the clusters.")
    return weights
