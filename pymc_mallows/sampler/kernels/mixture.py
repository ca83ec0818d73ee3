"""A mixture in the chain, with each assessor's cluster summed out or else held fixed."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from pymc_mallows.families.mallows.distances.base import DistanceKernels
from pymc_mallows.families.mallows.incomplete.constraints import pair_penalty
from pymc_mallows.families.mallows.incomplete.sums import Setting, Sums
from pymc_mallows.families.mallows.normaliser import NormaliserTable
from pymc_mallows.numerics.jit import jit_methods, jitable, kernel
from pymc_mallows.numerics.stream import accept, uniform
from pymc_mallows.sampler.kernels.likelihood import Likelihood, likelihood
from pymc_mallows.sampler.kernels.state import State
from pymc_mallows.sampler.kernels.summed import moved

_WIDEST_STEP = 6.0  # of a log weight


class Components(Protocol):
    """The answers, as one Mallows law sees them."""

    def weigh(
        self, rho: np.ndarray, theta: float, new_rho: bool, log_sums: np.ndarray, far: np.ndarray
    ) -> None:
        """Write each answer's log of the sum of exp(-theta * distance), and its mean distance."""


@jit_methods
class CompleteComponents(NamedTuple):
    distance: DistanceKernels
    rankings: np.ndarray  # (answer, item) int64

    def weigh(
        self, rho: np.ndarray, theta: float, new_rho: bool, log_sums: np.ndarray, far: np.ndarray
    ) -> None:
        if new_rho:
            for answer in range(len(far)):
                far[answer] = self.distance.between(self.rankings[answer], rho)
        for answer in range(len(far)):
            log_sums[answer] = -theta * far[answer]


@jit_methods
class SummedComponents(NamedTuple):
    """Incomplete answers with exact sums, among which some may be complete."""

    distance: DistanceKernels
    rankings: np.ndarray  # those of the complete answers count
    sums: Sums
    place: np.ndarray  # what the sums call each answer, or -1 if it is complete
    mistake: np.ndarray  # (1,)

    def weigh(
        self, rho: np.ndarray, theta: float, new_rho: bool, log_sums: np.ndarray, far: np.ndarray
    ) -> None:
        at = Setting(rho, theta, pair_penalty(self.mistake[0]))
        self.sums.begin_setting(at)
        for answer in range(len(far)):
            if self.place[answer] >= 0:
                log_sums[answer], far[answer], _, _ = self.sums.sum_answer(
                    self.place[answer], at, 0
                )
                continue
            if new_rho:
                far[answer] = self.distance.between(self.rankings[answer], rho)
            log_sums[answer] = -theta * far[answer]


class Clusters(NamedTuple):
    """Cluster k has the consensus ``row[k]`` and the precision ``scale[k] * theta[slot[k]]``."""

    row: np.ndarray
    slot: np.ndarray
    scale: np.ndarray
    log_weights: np.ndarray
    concentration: np.ndarray  # of the weights' Dirichlet prior, or 0 if they are not sampled
    normaliser: NormaliserTable


class Cache(NamedTuple):
    """What the last evaluation found. A cluster is weighed again only when it has changed."""

    rho: np.ndarray  # (cluster, item)
    theta: np.ndarray
    log_norm: np.ndarray
    expected: np.ndarray  # the mean distance under each cluster's law
    log_sums: np.ndarray  # (cluster, answer)
    far: np.ndarray  # (cluster, answer)
    terms: np.ndarray  # (cluster, answer): the clusters' terms, as shares of the largest
    largest: np.ndarray  # (answer,): its log
    total: np.ndarray  # (answer,): the sum of the terms
    value: np.ndarray  # the log likelihood now, or NaN if unknown, and after the last proposal


class Change(NamedTuple):
    """A move in a row, and a new theta in a slot. Either may be -1 for none."""

    row: int
    source: int
    target: int
    shift: bool
    slot: int
    theta: float


_UNCHANGED = Change(-1, 0, 0, False, -1, 0.0)


def new_cache(n_clusters: int, n_items: int, n_answers: int) -> Cache:
    shapes: list[tuple[int, ...]] = [(n_clusters,)] * 3
    shapes += [(n_clusters, n_answers)] * 3
    shapes += [(n_answers,), (n_answers,), (2,)]
    return Cache(np.zeros((n_clusters, n_items), np.int64), *map(np.zeros, shapes))


@likelihood
class Mixture(NamedTuple):
    """The clusters are summed out. Labels would hold each consensus in place when N is large."""

    components: Components
    clusters: Clusters
    counts: np.ndarray  # (answer,): equal ones are adjacent
    offsets: np.ndarray  # (cluster, answer): added to the log weights
    cache: Cache
    narrowest_step: float

    def prepare(self, state: State) -> None:
        self.cache.value[0] = math.nan

    def refresh(self, state: State) -> None:
        """Random-walk steps of each log weight, of any size from the sampling error upwards."""
        log_weights, prior = self.clusters.log_weights, self.clusters.concentration
        current = math.nan
        for move in range(-1, 2 * len(prior) if prior[0] else -1):
            cluster, step = move % len(prior), 0.0
            if move >= 0:
                width = _WIDEST_STEP / min(prior[cluster], 1.0)
                width *= (self.narrowest_step / width) ** uniform(state.stream)
                step = width * (2.0 * uniform(state.stream) - 1.0)
            _tilt(log_weights, cluster, step)
            proposed = _log_likelihood(self, state, _UNCHANGED)
            for k in range(len(prior)):
                proposed += prior[k] * log_weights[k]
            if move < 0 or accept(state.stream, proposed - current):
                current = proposed
            else:
                _tilt(log_weights, cluster, -step)
            self.cache.value[0] = math.nan

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        value = self.cache.value
        for after in range(0 if math.isnan(value[0]) else 1, 2):
            change = Change(row if after else -1, source, target, shift, -1, 0.0)
            value[after] = _log_likelihood(self, state, change)
        return value[1] - value[0]

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        self.cache.value[0] = self.cache.value[1]

    def log_density(self, state: State, slot: int, theta: float) -> float:
        self.cache.value[0] = math.nan
        return _log_likelihood(self, state, Change(-1, 0, 0, False, slot, theta))


@kernel
def evaluate(mixture: Mixture, state: State) -> float:
    """The log likelihood. It leaves the membership probabilities in the cache's ``terms``."""
    result, cache = _log_likelihood(mixture, state, _UNCHANGED), mixture.cache
    for k in range(len(cache.expected)):
        cache.expected[k], terms = mixture.clusters.normaliser.mean(cache.theta[k]), cache.terms[k]
        for answer in range(len(terms)):
            terms[answer] /= cache.total[answer]
    return result


@kernel
def draw_labels(stream: np.ndarray, chances: np.ndarray, count: int, shares: np.ndarray) -> None:
    """Put one assessor in a cluster for each of the first ``count`` answers."""
    for answer in range(count):
        rest, label = uniform(stream), 0
        for k in range(len(chances) - 1):
            rest -= chances[k, answer]
            label += rest > 0.0
        shares[label, answer] = 1.0


@jitable
def _log_likelihood(mixture: Mixture, state: State, change: Change) -> float:
    row, source, target, shift, slot, theta = change
    clusters, cache = mixture.clusters, mixture.cache
    for k in range(len(clusters.row)):
        new_rho = False
        for item in range(cache.rho.shape[1]):
            rank = state.ranks[clusters.row[k], item]
            if clusters.row[k] == row:
                rank = moved(rank - 1, source, target, shift) + 1
            new_rho |= rank != cache.rho[k, item]
            cache.rho[k, item] = rank
        own = theta if clusters.slot[k] == slot else state.theta[clusters.slot[k]]
        own *= clusters.scale[k]
        if new_rho or own != cache.theta[k]:
            cache.theta[k], cache.log_norm[k] = own, clusters.normaliser.log_z(own)
            mixture.components.weigh(cache.rho[k], own, new_rho, cache.log_sums[k], cache.far[k])
    return _sum_clusters(cache, clusters.log_weights, mixture.offsets, mixture.counts)


@jitable
def _sum_clusters(
    cache: Cache, log_weights: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> float:
    largest, total = cache.largest, cache.total
    for answer in range(len(total)):
        largest[answer], total[answer] = -math.inf, 0.0
    for k in range(len(log_weights)):
        terms, log_sums, offset = cache.terms[k], cache.log_sums[k], offsets[k]
        base = log_weights[k] - cache.log_norm[k]
        for answer in range(len(total)):
            term = terms[answer] = base + offset[answer] + log_sums[answer]
            largest[answer] = term if term > largest[answer] else largest[answer]
    for k in range(len(log_weights)):
        terms = cache.terms[k]
        for answer in range(len(total)):
            term = terms[answer] = _exp_of_negative(terms[answer] - largest[answer])
            total[answer] += term

    # One logarithm serves a whole run of answers that have the same count.
    result, logs, product, count = 0.0, 0.0, 1.0, counts[0]
    for answer in range(len(total)):
        if (counts[answer] != count) | (product > 1e250):
            result += count * (logs + math.log(product))
            logs, product, count = 0.0, 1.0, counts[answer]
        logs += largest[answer]
        product *= total[answer]
    return result + count * (logs + math.log(product))


@jitable
def _exp_of_negative(x: float) -> float:
    """Right to 1e-13, and 0 below -40. Unlike ``math.exp``, a loop over this is vectorised."""
    y = (x if x > -40.0 else -40.0) / 256.0
    power = 1 / 720 + y * (1 / 5040 + y * (1 / 40320))
    power = 1.0 + y * (1.0 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120 + y * power)))))
    for _ in range(8):
        power *= power
    return power if x > -40.0 else 0.0


@jitable
def _tilt(log_weights: np.ndarray, cluster: int, step: float) -> None:
    """Add to one log weight, and make the weights sum to 1 again."""
    log_weights[cluster] += step
    largest, total = -math.inf, 0.0
    for k in range(len(log_weights)):
        largest = max(largest, log_weights[k])
    for k in range(len(log_weights)):
        total += math.exp(log_weights[k] - largest)
    for k in range(len(log_weights)):
        log_weights[k] -= largest + math.log(total)


@likelihood
class Labelled(NamedTuple):
    """Each assessor stays in one cluster, so a proposal need not visit every answer."""

    members: Likelihood  # without normalisers
    clusters: Clusters
    sizes: np.ndarray

    def prepare(self, state: State) -> None:
        self.members.prepare(state)

    def refresh(self, state: State) -> None:
        self.members.refresh(state)

    def gain(self, state: State, row: int, source: int, target: int, shift: bool) -> float:
        return self.members.gain(state, row, source, target, shift)

    def commit(self, state: State, row: int, source: int, target: int, shift: bool) -> None:
        self.members.commit(state, row, source, target, shift)

    def move_mistake(self, state: State) -> None:
        self.members.move_mistake(state)

    def add_energy(self, state: State, energy: np.ndarray) -> None:
        self.members.add_energy(state, energy)

    def log_density(self, state: State, slot: int, theta: float) -> float:
        clusters, total = self.clusters, 0.0
        for k in range(len(self.sizes)):
            if clusters.slot[k] == slot:
                total -= self.sizes[k] * clusters.normaliser.log_z(clusters.scale[k] * theta)
        return total
