"""A mixture's log posterior, with the assessors' labels summed out.

With many assessors the weights and precisions are nearly normal and strongly correlated, and they
shift by many standard deviations when a consensus changes. One variable at a time gets nowhere.
"""

import itertools

import numpy as np
from scipy import optimize

from pymc_mallows import costs
from pymc_mallows.sampler.kernels.unlabelled import Unlabelled, memberships
from pymc_mallows.sampler.mixture.term import MixtureTerm
from pymc_mallows.sampler.modes.laplace import Derivatives, Laplace, Position
from pymc_mallows.sampler.modes.search import NEGLIGIBLE
from pymc_mallows.sampler.modes.target import STEP, Match, Target, within_reach
from pymc_mallows.sampler.terms.base import Evaluation

_ROUNDING = 1e-5  # two log posteriors this close are the same


class MixtureTarget(Target):
    """Its ``y`` is each sampled slot's x, and then any free log weights plus a constant.

    The constant has a standard normal law of its own, so that no weight needs to be a reference.
    It is conditional on any latent rankings, which stand in for the answers.
    """

    is_rugged = True
    has_clusters = True
    swaps_slowly = True
    most_neighbours = 600

    def __init__(self, term: MixtureTerm) -> None:
        super().__init__(term.chain, term.advance_cost(), most_rounds=1)
        self.most_starts = 4 * term.n_clusters
        self.most_restarts = 4 * term.n_clusters
        self._term = term
        self._weights = term.weights
        self._n_precisions = len(self.chain.x)
        self._rows = term.clusters.assignment.row
        self._slots = term.clusters.assignment.slot

    @property
    def _n_weights(self) -> int:
        """In ``y``."""
        return self._term.n_clusters if self._weights.is_free[0] else 0

    def _mixture(self) -> Unlabelled:
        return self._term.unlabelled

    def here(self, rng: np.random.Generator | None = None) -> Position:
        logs = self._weights.log[: self._n_weights]
        if len(logs):
            total = rng.normal() if rng else 0.0
            logs = logs + (total - logs.sum()) / len(logs)
        return Position(self.chain.state.ranks.copy(), np.concatenate([self.chain.x, logs]))

    def go(self, position: Position) -> None:
        self.chain.place(position.ranks, position.y[: self._n_precisions])
        if self._n_weights:
            self._weights.set_unnormalised(position.y[self._n_precisions :])

    def arrays(self) -> dict[str, np.ndarray]:
        return self._term.arrays()

    # The log posterior.

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        log_posteriors = []
        errors = []
        for position in map(Position, ranks, y):
            self.go(position)
            slots = self.chain.slot_terms(position.ranks[None], self.chain.x[None])
            likelihood = self._log_likelihood()
            others = slots.logp.sum() + self._terms_without_slots(position)
            log_posteriors.append(others + likelihood.shares.sum())
            errors.append(likelihood.error)
        return Evaluation(np.fmax(log_posteriors, -np.inf)[:, None], max(errors))

    def _log_likelihood(self) -> Evaluation:
        """Where the chain is."""
        return Evaluation(np.array(memberships(self._mixture(), self.chain.state).log_likelihood))

    def _terms_without_slots(self, position: Position) -> float:
        """The prior of the weights and their constant, and any remainder."""
        free = slice(self._n_weights)
        total = float(self._weights.concentration[free] @ self._weights.log[free])
        total -= position.y[self._n_precisions :].sum() ** 2 / 2
        remainder = self.chain.remainder
        return total + remainder.logp(position.ranks) if remainder else total

    def cost(self) -> float:
        return self._term.cost.evaluation

    def derivatives(self, position: Position) -> Derivatives:
        """The likelihood's curvature is taken to be the sum of its scores' outer products.

        That is the approximation of Berndt, Hall, Hall and Hausman (1974).
        """
        self.go(position)
        mixture = self._mixture()
        probes = self.chain.x + np.array([[0.0], [-STEP], [STEP]])
        slots = self.chain.slot_terms(position.ranks[None], probes)
        centre, down, up = slots.logp
        _, theta_down, theta_up = slots.theta
        found = memberships(mixture, self.chain.state)
        log_posterior = centre.sum() + self._terms_without_slots(position) + found.log_likelihood

        root_counts = np.sqrt(mixture.multiplicities)
        theta_slopes = (theta_up - theta_down) / (2 * STEP)
        scores = self._scores(mixture, found.probabilities * root_counts, root_counts, theta_slopes)
        gradient = scores @ root_counts
        curvature = scores @ scores.T

        # The slots' priors and linear terms, by finite differences.
        sampled = slice(self._n_precisions)
        with np.errstate(invalid="ignore"):
            gradient[sampled] += (up - down)[sampled] / (2 * STEP)
            bend = (2 * centre - down - up)[sampled] / STEP**2
        curvature[sampled, sampled] += np.diag(bend.clip(min=0))

        # The Dirichlet prior, and the normal law of the constant.
        free = slice(self._n_precisions, None)
        concentration = self._weights.concentration[: self._n_weights]
        weights = np.exp(self._weights.log[: self._n_weights])
        gradient[free] += concentration - concentration.sum() * weights - position.y[free].sum()
        covariance = np.diag(weights) - np.outer(weights, weights)
        curvature[free, free] += concentration.sum() * covariance + 1
        return Derivatives(np.fmax(log_posterior, -np.inf), gradient, curvature)

    def _scores(
        self,
        mixture: Unlabelled,
        in_cluster: np.ndarray,
        root_counts: np.ndarray,
        theta_slopes: np.ndarray,
    ) -> np.ndarray:
        """The (coordinate, entry) slopes of each entry's log probability, times ``root_counts``.

        ``in_cluster`` has the membership probabilities times the same, and ``theta_slopes`` the
        slope of each slot's theta in its x.
        """
        cache = mixture.cache
        scale = mixture.clusters.assignment.scale
        scores = np.zeros((self._n_precisions + self._n_weights, len(root_counts)))
        for k, slot in enumerate(self._slots):
            if slot < self._n_precisions:
                in_theta = cache.expected_distance[k] - cache.distances[k]
                scores[slot] += in_cluster[k] * (in_theta * (scale[k] * theta_slopes[slot]))
        weights = np.exp(self._weights.log[: self._n_weights])
        scores[self._n_precisions :] = in_cluster[: self._n_weights] - np.outer(
            weights, root_counts
        )
        return scores

    def derivatives_cost(self) -> float:
        curvature = costs.mixture_curvature(self._term.n_clusters)
        return costs.PYTHON_CALL + 1.5 * self._evaluation_with_derivatives_cost() + curvature

    def _evaluation_with_derivatives_cost(self) -> float:
        return self.cost()

    # The search.

    def dispersed(self, quantile: float, rng: np.random.Generator) -> Position:
        """Each cluster starts at some assessor's answer, and at a precision near the present."""
        start = self.near_here()
        counts = self._term.data.multiplicities
        chosen = rng.choice(len(counts), self._term.n_clusters, p=counts / counts.sum())
        start.ranks[self._rows] = self._term.data.rankings[chosen]
        y = self._evened(start.y)
        y[self._n_precisions :] = 0.0
        prior_draws = self.chain.priors.prior_draws
        if len(prior_draws) and quantile > 0.75:
            y[: self._n_precisions] = rng.choice(prior_draws, self._n_precisions)
        return Position(start.ranks, within_reach(y))

    def perturbed(self, position: Position, rng: np.random.Generator) -> Position:
        """One cluster moves to an answer. Half the time, badly explained answers are favoured."""
        self.log_posterior(position)  # which fills the cache
        explained = self._mixture().cache.largest
        shortfall = explained.max() - explained + 1e-3
        chances = self._term.data.multiplicities * shortfall ** rng.choice([0, 2])
        entry = rng.choice(len(chances), p=chances / chances.sum())
        ranks = position.ranks.copy()
        ranks[rng.choice(self._rows)] = self._term.data.rankings[entry]
        return Position(ranks, self._evened(position.y))

    def _evened(self, y: np.ndarray) -> np.ndarray:
        """Halfway to equal weights, and with the median x in every slot: a fair new start."""
        x, logs = np.split(y, [self._n_precisions])
        median = np.median(x) if len(x) else 0.0
        return np.concatenate([np.full(len(x), median), logs.clip(-2, 2) / 2])

    def advance(self, n_rounds: int) -> None:
        for _ in range(n_rounds):
            self._term.advance()

    def climb(self, start: Position) -> Position:
        self.go(start)
        self._term.scatter_latent()
        return self.quench()

    def climb_cost(self) -> float:
        return 12 * (self.round_cost + self.derivatives_cost())

    def quench(self) -> Position:
        """Alternate short runs with Newton steps, until the consensuses stay."""
        for _ in range(5):
            before = self.key(self.chain.state.ranks)
            self.advance(3)
            self.go(self.maximise(self.near_here(), 2).peak.position)
            if self.key(self.chain.state.ranks) == before:
                break
        return self.here()

    def valley_depth(self) -> float:
        return NEGLIGIBLE - 2

    def estimate_maxima(self, ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
        found = [self.laplace(Position(each, y)) for each in ranks]
        return np.array([each.log_posterior + each.predicted_gain for each in found])

    def estimate_cost(self) -> float:
        return self.derivatives_cost()

    # The numbering of the clusters.

    def key(self, ranks: np.ndarray) -> bytes:
        return b"".join(sorted(row.tobytes() for row in ranks[self._rows]))

    def best_numbered(self, mode: Laplace) -> Laplace:
        if not self.numbering_matters(mode.position):
            return mode
        for pair in itertools.combinations(range(self._term.n_clusters), 2):
            other = self._exchanged(mode.position, np.array(pair))
            if self.log_posterior(other) > mode.log_posterior + _ROUNDING:
                mode = self.maximise(other, 5).peak
        return mode

    def renumbered(self, position: Position, order: np.ndarray) -> Position:
        ranks = position.ranks.copy()
        if self._are_distinct(self._rows):
            ranks[self._rows] = ranks[self._rows[order]]
        return Position(ranks, self.renumbered_y(position.y, order[None])[0])

    def renumbered_y(self, y: np.ndarray, orders: np.ndarray) -> np.ndarray:
        result = np.repeat(y[None], len(orders), axis=0)
        if self._are_distinct(self._slots) and self._slots.max() < self._n_precisions:
            result[:, self._slots] = y[self._slots[orders]]
        if self._n_weights:
            result[:, self._n_precisions :] = y[self._n_precisions + orders]
        return result

    def _are_distinct(self, places: np.ndarray) -> bool:
        """Only what no two clusters share can change places with them."""
        return len(set(places.tolist())) == self._term.n_clusters

    def aligned(self, modes: list[Laplace]) -> list[Laplace]:
        """A mode keeps its numbering if other priors suit it less."""
        result = []
        for mode in modes:
            [order] = self.match(mode.position.ranks, modes[0].position.ranks[None]).orders
            other = self.laplace(self.renumbered(mode.position, order))
            result.append(other if other.log_posterior > mode.log_posterior - _ROUNDING else mode)
        return result

    def match(self, ranks: np.ndarray, listed: np.ndarray) -> Match:
        squares = np.square(ranks[0]).sum()  # the same for every ranking
        distances = 2 * (squares - listed[:, self._rows] @ ranks[self._rows].T)
        orders = distances.argmin(axis=2)
        clashes = (np.sort(orders) != np.arange(self._term.n_clusters)).any(axis=1)
        for mode in np.flatnonzero(clashes):
            _, orders[mode] = optimize.linear_sum_assignment(distances[mode])
        chosen = np.take_along_axis(distances, orders[:, :, None], axis=2)
        return Match(chosen.sum(axis=(1, 2)), orders)

    def numbering_matters(self, position: Position) -> bool:
        """It does under a prior for each cluster, for example. It goes to the position."""
        turned = self.renumbered(position, np.roll(np.arange(self._term.n_clusters), 1))
        return abs(self.log_posterior(turned) - self.log_posterior(position)) > _ROUNDING

    def swap_clusters(self, rng: np.random.Generator) -> None:
        """A Metropolis move that offers two clusters each other's priors."""
        old = self.here()
        if not self.reaches(old):
            return
        new = self._exchanged(old, rng.permutation(self._term.n_clusters)[:2])
        log_ratio = self.log_posterior(new) - self.log_posterior(old)
        if abs(log_ratio) <= _ROUNDING:  # nothing tells them apart, so they may stay as they are
            log_ratio = -np.inf
        self.accept_or_reject(old, new, log_ratio, rng)

    def _exchanged(self, position: Position, pair: np.ndarray) -> Position:
        order = np.arange(self._term.n_clusters)
        order[pair] = order[pair[::-1]]
        return self.renumbered(position, order)
