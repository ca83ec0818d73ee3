"""A mixture in the chain, with each assessor's label summed out.

The log likelihood is the sum over the answers of the log of a sum over the clusters. A proposal
costs a pass over all the answers, but no labels hold a consensus in place.
"""

import math
from typing import NamedTuple

import numpy as np

from pymc_mallows.numerics.jit import jitable, jitable_out_of_line, kernel
from pymc_mallows.numerics.stream import accept, uniform
from pymc_mallows.sampler.kernels.clusters import ClusterFit, Clusters, MixedAnswers
from pymc_mallows.sampler.kernels.likelihood import likelihood
from pymc_mallows.sampler.kernels.state import Move, State
from pymc_mallows.sampler.kernels.summed import MEMO

_WIDEST_STEP = 6.0  # of a log weight
_LARGEST_PRODUCT = 1e250
_NEGLIGIBLE_EXPONENT = -40.0


class Cache(NamedTuple):
    """What the last evaluation found. A cluster is fitted again only when it has changed."""

    is_valid: np.ndarray  # (cluster,): clear it when the answers or the mistake rate change
    rho: np.ndarray  # (cluster, item): the consensus that each cluster was fitted at
    theta: np.ndarray  # (cluster,): and its precision
    log_z: np.ndarray  # (cluster,)
    expected_distance: np.ndarray  # (cluster,): under its law. Only ``memberships`` sets it
    log_sums: np.ndarray  # (cluster, answer), as in ``ClusterFit``
    distances: np.ndarray  # (cluster, answer), as in ``ClusterFit``
    largest: np.ndarray  # (answer,): the largest log of a cluster's weight times its probability
    terms: np.ndarray  # (cluster, answer): each such product, over the largest
    total: np.ndarray  # (answer,): the sum of the terms


@likelihood
class Unlabelled(NamedTuple):
    answers: MixedAnswers
    clusters: Clusters
    multiplicities: np.ndarray  # (answer,): it is quickest if equal ones are adjacent
    offsets: np.ndarray  # (cluster, answer): added to the log weights, if assessors have their own
    narrowest_step: float  # of a log weight
    cache: Cache
    memo: np.ndarray  # (1,) of MEMO
    trial_rho: np.ndarray  # (cluster, item): where ``_log_likelihood`` evaluates
    trial_theta: np.ndarray  # (cluster,)

    def prepare(self, state: State) -> None:
        self.memo[0].is_known = False

    def resample_own(self, state: State) -> None:
        """Random-walk steps of each log weight, of any size from the sampling error upwards."""
        clusters = self.clusters
        if not clusters.weights_are_free[0]:
            return
        self.memo[0].is_known = False
        self.try_state(state)
        current = self.log_posterior_of_weights()
        n_clusters = len(clusters.log_weights)
        for turn in range(2 * n_clusters):
            cluster = turn % n_clusters
            widest = _WIDEST_STEP / min(clusters.concentration[cluster], 1.0)
            width = widest * (self.narrowest_step / widest) ** uniform(state.stream)
            step = width * (2.0 * uniform(state.stream) - 1.0)
            clusters.scale_weight(cluster, step)
            proposed = self.log_posterior_of_weights()
            if accept(state.stream, proposed - current):
                current = proposed
            else:
                clusters.scale_weight(cluster, -step)

    def log_posterior_of_weights(self) -> float:
        """On the scale of the log weights, whose Jacobian cancels the Dirichlet's minus one."""
        total = _log_likelihood(self)
        for k in range(len(self.trial_theta)):
            total += self.clusters.concentration[k] * self.clusters.log_weights[k]
        return total

    def log_ratio(self, state: State, move: Move) -> float:
        memo = self.memo[0]
        self.try_state(state)
        if not memo.is_known:
            memo.current = _log_likelihood(self)
            memo.is_known = True
        for k in range(len(self.trial_theta)):
            if self.clusters.assignment.row[k] == move.row:
                move.write_moved(state.ranks[move.row], self.trial_rho[k])
        memo.proposed = _log_likelihood(self)
        return memo.proposed - memo.current

    def accept(self, state: State, move: Move) -> None:
        self.memo[0].current = self.memo[0].proposed

    def nonlinear_part(self, state: State, slot: int, theta: float) -> float:
        assignment = self.clusters.assignment
        self.memo[0].is_known = False
        self.try_state(state)
        for k in range(len(self.trial_theta)):
            if assignment.slot[k] == slot:
                self.trial_theta[k] = assignment.scale[k] * theta
        return _log_likelihood(self)

    def try_state(self, state: State) -> None:
        """Set the trial parameters to the chain's."""
        assignment = self.clusters.assignment
        for k in range(len(self.trial_theta)):
            self.trial_theta[k] = assignment.precision(state, k)
            for item in range(state.ranks.shape[1]):
                self.trial_rho[k, item] = state.ranks[assignment.row[k], item]


def new_unlabelled(
    answers: MixedAnswers,
    clusters: Clusters,
    multiplicities: np.ndarray,
    offsets: np.ndarray,
    n_items: int,
) -> Unlabelled:
    n_clusters, n_answers = offsets.shape
    cache = Cache(
        is_valid=np.zeros(n_clusters, bool),
        rho=np.zeros((n_clusters, n_items), np.int64),
        theta=np.zeros(n_clusters),
        log_z=np.zeros(n_clusters),
        expected_distance=np.zeros(n_clusters),
        log_sums=np.zeros(offsets.shape),
        distances=np.zeros(offsets.shape),
        largest=np.zeros(n_answers),
        terms=np.zeros(offsets.shape),
        total=np.zeros(n_answers),
    )
    return Unlabelled(
        answers=answers,
        clusters=clusters,
        multiplicities=multiplicities,
        offsets=offsets,
        narrowest_step=min(3 / math.sqrt(multiplicities.sum()), 2.0),
        cache=cache,
        memo=np.zeros(1, MEMO),
        trial_rho=np.zeros((n_clusters, n_items), np.int64),
        trial_theta=np.zeros(n_clusters),
    )


class Memberships(NamedTuple):
    """A mixture at the chain's state."""

    log_likelihood: float
    probabilities: np.ndarray  # (cluster, answer). The next use of the mixture overwrites them


def memberships(mixture: Unlabelled, state: State) -> Memberships:
    return Memberships(_evaluate(mixture, state), mixture.cache.terms)


@kernel
def _evaluate(mixture: Unlabelled, state: State) -> float:
    """The log likelihood. It also scales the cache's ``terms`` to sum to 1 for each answer."""
    mixture.try_state(state)
    log_likelihood = _log_likelihood(mixture)
    cache = mixture.cache
    for k in range(len(cache.terms)):
        cache.expected_distance[k] = mixture.clusters.normaliser.mean(cache.theta[k])
        terms = cache.terms[k]
        for answer in range(len(terms)):
            terms[answer] /= cache.total[answer]
    return log_likelihood


@jitable_out_of_line
def _log_likelihood(mixture: Unlabelled) -> float:
    """At the trial parameters."""
    cache = mixture.cache
    for k in range(len(cache.theta)):
        is_new_rho = not cache.is_valid[k]
        for item in range(cache.rho.shape[1]):
            is_new_rho |= mixture.trial_rho[k, item] != cache.rho[k, item]
            cache.rho[k, item] = mixture.trial_rho[k, item]
        theta = mixture.trial_theta[k]
        if is_new_rho or theta != cache.theta[k]:
            cache.is_valid[k] = True
            cache.theta[k] = theta
            cache.log_z[k] = mixture.clusters.normaliser.log_z(theta)
            fit = ClusterFit(cache.log_sums[k], cache.distances[k])
            mixture.answers.fit_cluster(cache.rho[k], theta, is_new_rho, fit)
    _sum_over_clusters(cache, mixture.clusters.log_weights, mixture.offsets)
    return _sum_over_answers(cache, mixture.multiplicities)


@jitable
def _sum_over_clusters(cache: Cache, log_weights: np.ndarray, offsets: np.ndarray) -> None:
    """Log-sum-exp. The answers are in the inner loops, so that those are vectorised."""
    largest = cache.largest
    total = cache.total
    for answer in range(len(total)):
        largest[answer] = -math.inf
        total[answer] = 0.0
    for k in range(len(log_weights)):
        terms = cache.terms[k]
        log_sums = cache.log_sums[k]
        offset = offsets[k]
        shared = log_weights[k] - cache.log_z[k]
        for answer in range(len(total)):
            term = shared + offset[answer] + log_sums[answer]
            terms[answer] = term
            largest[answer] = term if term > largest[answer] else largest[answer]
    for k in range(len(log_weights)):
        terms = cache.terms[k]
        for answer in range(len(total)):
            term = exp_of_negative(terms[answer] - largest[answer])
            terms[answer] = term
            total[answer] += term


@jitable
def _sum_over_answers(cache: Cache, multiplicities: np.ndarray) -> float:
    """One logarithm serves a whole run of answers that have the same multiplicity."""
    result = 0.0
    multiplicity = multiplicities[0]
    sum_of_largest = 0.0
    product = 1.0
    for answer in range(len(multiplicities)):
        if (multiplicities[answer] != multiplicity) | (product > _LARGEST_PRODUCT):
            result += multiplicity * (sum_of_largest + math.log(product))
            multiplicity = multiplicities[answer]
            sum_of_largest = 0.0
            product = 1.0
        sum_of_largest += cache.largest[answer]
        product *= cache.total[answer]
    return result + multiplicity * (sum_of_largest + math.log(product))


@jitable
def exp_of_negative(x: float) -> float:
    """Right to 1e-13, and 0 below -40. Unlike ``math.exp``, a loop over this is vectorised.

    It is Taylor's series for exp(x / 256), squared eight times.
    """
    y = (x if x > _NEGLIGIBLE_EXPONENT else _NEGLIGIBLE_EXPONENT) / 256.0
    power = 1 / 720 + y * (1 / 5040 + y * (1 / 40320))
    power = 1.0 + y * (1.0 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * power)))))
    for _ in range(8):
        power *= power
    return power if x > _NEGLIGIBLE_EXPONENT else 0.0
