"""A mixture of latent rankings, whose assessors may change their cluster in every round."""

import math
from typing import Any, NamedTuple

import numpy as np

from pymc_mallows.numerics.stream import uniform
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import State


@likelihood
class Relabelled(NamedTuple):
    """Collapsed Gibbs sampling of the labels: any Dirichlet weights are summed out.

    Such weights must be drawn from the clusters' sizes before anything reads them again.
    """

    labelled: Any  # a ``Labelled`` whose members are a ``Latent``
    labels: np.ndarray  # (assessor,)
    offsets: np.ndarray  # (cluster, assessor): added to the log weights
    shared_terms: np.ndarray  # (cluster,) scratch
    terms: np.ndarray  # (cluster,) scratch

    def prepare(self, state: State) -> None:
        self.labelled.prepare(state)

    def refresh(self, state: State) -> None:
        latent, clusters, sizes = self.labelled
        latent.refresh(state)
        for k in range(len(sizes)):
            theta = clusters.scale[k] * state.theta[clusters.slot[k]]
            log_weight = 0.0 if clusters.concentration[0] else clusters.log_weights[k]
            self.shared_terms[k] = log_weight - clusters.normaliser.log_z(theta)
        people = latent.assessors
        for j in range(len(self.labels)):
            sizes[self.labels[j]] -= 1
            label = self.draw_label(state, j)
            sizes[label] += 1
            self.labels[j] = label
            people.row[j] = clusters.row[label]
            people.slot[j] = clusters.slot[label]
            people.scale[j] = clusters.scale[label]
        people.regroup()

    def draw_label(self, state: State, assessor: int) -> int:
        """Given the assessor's ranking, and the labels of all the others."""
        latent, clusters, sizes = self.labelled
        terms = self.terms
        largest = -math.inf
        for k in range(len(sizes)):
            rho = state.ranks[clusters.row[k]]
            far = latent.distance.between(latent.assessors.ranks[assessor], rho)
            theta = clusters.scale[k] * state.theta[clusters.slot[k]]
            terms[k] = self.shared_terms[k] + self.offsets[k, assessor] - theta * far
            largest = max(largest, terms[k])
        total = 0.0
        for k in range(len(sizes)):
            weight = sizes[k] + clusters.concentration[k] if clusters.concentration[0] else 1.0
            total += weight * math.exp(terms[k] - largest)
            terms[k] = total
        level = total * uniform(state.stream)
        label = 0
        for k in range(len(sizes) - 1):
            label += level > terms[k]
        return label

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        return self.labelled.gain(state, row, source, target, shift)

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        self.labelled.commit(state, row, source, target, shift)

    def move_mistake(self, state: State) -> None:
        self.labelled.move_mistake(state)

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        self.labelled.add_energy(state, energy)

    def log_density(self, state: State, slot: int, theta: float) -> float:
        return self.labelled.log_density(state, slot, theta)
