"""The clusters of a mixture, and how one cluster sees the answers."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.families.mallows.distances.base import DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import pair_penalty
from pymc_mallows.families.mallows.incomplete.sums import Setting, Sums
from pymc_mallows.families.mallows.normaliser import NormaliserTable
from pymc_mallows.numerics.jit import jit_methods
from pymc_mallows.sampler.kernels.state import Assignment


@jit_methods
class Clusters(NamedTuple):
    assignment: Assignment  # the consensus and the precision of each cluster
    normaliser: NormaliserTable
    log_weights: np.ndarray
    concentration: np.ndarray  # of the weights' Dirichlet prior
    weights_are_free: np.ndarray  # (1,) bool. If not, the concentration means nothing

    def scale_weight(self, cluster: int, log_factor: float) -> None:
        """Multiply one weight by a factor, and make the weights sum to 1 again."""
        log_weights = self.log_weights
        log_weights[cluster] += log_factor
        largest = -math.inf
        for k in range(len(log_weights)):
            largest = max(largest, log_weights[k])
        total = 0.0
        for k in range(len(log_weights)):
            total += math.exp(log_weights[k] - largest)
        for k in range(len(log_weights)):
            log_weights[k] -= largest + math.log(total)


class ClusterFit(NamedTuple):
    """How well one cluster's consensus and precision suit each answer."""

    log_sums: np.ndarray  # the log of the sum of exp(-theta * distance) over the answer's rankings
    distances: np.ndarray  # the mean distance of those rankings, under the same weights


class MixedAnswers(Protocol):
    """The answers of a mixture, as a ``@jit_methods`` tuple. Each has a multiplicity."""

    def fit_cluster(self, rho: np.ndarray, theta: float, is_new_rho: bool, fit: ClusterFit) -> None:
        """Fill in ``fit``. Unless ``is_new_rho``, it holds the results for the same consensus."""


@jit_methods
class CompleteAnswers(NamedTuple):
    distance: DistanceKernels
    rankings: np.ndarray  # (answer, item) int64

    def fit_cluster(self, rho: np.ndarray, theta: float, is_new_rho: bool, fit: ClusterFit) -> None:
        if is_new_rho:
            for answer in range(len(self.rankings)):
                fit.distances[answer] = self.distance.between(self.rankings[answer], rho)
        for answer in range(len(self.rankings)):
            fit.log_sums[answer] = -theta * fit.distances[answer]


@jit_methods
class SummedAnswers(NamedTuple):
    """Incomplete answers with exact sums, among which some may be complete."""

    distance: DistanceKernels
    is_complete: np.ndarray  # (answer,)
    rankings: np.ndarray  # (answer, item): read only for the complete answers
    sums: Sums
    index_in_sums: np.ndarray  # (answer,): read only for the others
    mistake_rate: np.ndarray  # (1,)

    def fit_cluster(self, rho: np.ndarray, theta: float, is_new_rho: bool, fit: ClusterFit) -> None:
        at = Setting(rho, theta, pair_penalty(self.mistake_rate[0]))
        self.sums.begin_setting(at)
        for answer in range(len(self.rankings)):
            if self.is_complete[answer]:
                if is_new_rho:
                    fit.distances[answer] = self.distance.between(self.rankings[answer], rho)
                fit.log_sums[answer] = -theta * fit.distances[answer]
            else:
                found = self.sums.sum_answer(self.index_in_sums[answer], at, 0)
                fit.log_sums[answer] = found.log_total
                fit.distances[answer] = found.mean_distance
