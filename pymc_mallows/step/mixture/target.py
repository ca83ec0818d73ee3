"""A mixture's log posterior, with the assessors' clusters summed out.

With many assessors the weights and precisions are nearly normal and strongly correlated, and they
shift by many standard deviations when a consensus changes. One variable at a time gets nowhere.
"""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from pymc_mallows.sampler.kernels.mixture import Clusters, Mixture, evaluate
from pymc_mallows.step.budget import PYTHON_CALL
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.modes.laplace import Derivatives, Laplace, Position
from pymc_mallows.step.modes.search import NEGLIGIBLE
from pymc_mallows.step.modes.target import STEP, Target, within_reach

_SAME_HEIGHT = 1e-5  # to rounding
_MOST_NEIGHBOURS = 600


class MixtureView(NamedTuple):
    """What a target needs of a mixture's plug-in."""

    clusters: Clusters
    mixture: Callable[[], Mixture]
    cost: float  # of evaluating that
    rankings: np.ndarray  # one that agrees with each of its answers
    advance: Callable[[], None]  # a short run of the chain
    advance_cost: float
    redraw: Callable[[], None]  # what the chain keeps and ``mixture`` sums out


class MixtureTarget(Target):
    """Its ``y`` is each slot's x, and then any sampled log weights plus a constant.

    The constant has a normal law of its own, so that no weight needs to be a reference.
    """

    has_labels = True

    def __init__(self, chain: Chain, plugin: Plugin, view: MixtureView) -> None:
        clusters = view.clusters
        super().__init__(chain, plugin, view.advance_cost, most_rounds=1)
        self.n_precisions = len(chain.x)
        self.rugged = self.swaps_slowly = True
        self.most_starts = self.most_restarts = 4 * len(clusters.row)
        self._view = view
        self._clusters = clusters
        self._own_rows = len(set(clusters.row)) == len(clusters.row)
        self._own_slots = len(set(clusters.slot)) == len(clusters.slot)
        self._own_slots &= bool(clusters.slot.max() < len(chain.x))

    @property
    def _prior(self) -> np.ndarray:
        """The Dirichlet concentration, or nothing if the weights are not sampled."""
        concentration = self._clusters.concentration
        return concentration if concentration[0] else concentration[:0]

    def here(self, rng: np.random.Generator | None = None) -> Position:
        z = self._clusters.log_weights[: len(self._prior)]
        if len(z):
            z = z + ((rng.normal() if rng else 0.0) - z.sum()) / len(z)
        return Position(self.chain.state.ranks.copy(), np.concatenate([self.chain.x, z]))

    def go(self, position: Position) -> None:
        self.chain.place(position.ranks, position.y[: self.n_precisions])
        z = position.y[self.n_precisions :]
        if len(z):
            self._clusters.log_weights[:] = z - np.logaddexp.reduce(z)

    def cost(self) -> float:
        return self._view.cost

    def can_search(self, budget: float) -> bool:
        return True

    def redraw(self) -> None:
        self._view.redraw()

    def derivatives_cost(self) -> float:
        eigenvectors = 600 * len(self._clusters.row) ** 2
        return PYTHON_CALL + 1.5 * self._view.cost + eigenvectors

    promise_cost = derivatives_cost

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        heights = []
        for position in map(Position, ranks, y):
            log_prior = self.log_prior(position)
            heights.append(log_prior + evaluate(self._view.mixture(), self.chain.state))
        return Evaluation(np.fmax(heights, -np.inf)[:, None])

    def log_prior(self, position: Position) -> float:
        """Go to a position, and return all terms but the mixture's."""
        self.go(position)
        _, other = self.chain.other_terms(position.ranks[None], self.chain.x[None])
        return other.sum() + self._outside_slots(position)

    def _outside_slots(self, position: Position) -> float:
        log_weights = self._clusters.log_weights[: len(self._prior)]
        total = self._prior @ log_weights - position.y[self.n_precisions :].sum() ** 2 / 2
        return total + (self.chain.remainder(position.ranks) if self.chain.remainder else 0.0)

    def derivatives(self, position: Position) -> Derivatives:
        """The curvature is approximated by the spread of the assessors' scores."""
        self.go(position)
        mixture = self._view.mixture()
        clusters = self._clusters
        cache = mixture.cache
        n_slots = self.n_precisions
        probes = self.chain.x + np.array([[0.0], [-STEP], [STEP]])
        theta, (centre, down, up) = self.chain.other_terms(position.ranks[None], probes)
        height = centre.sum() + self._outside_slots(position) + evaluate(mixture, self.chain.state)

        root_counts = np.sqrt(mixture.counts)
        shares = cache.terms * root_counts
        scores = np.zeros((len(position.y), shares.shape[1]))
        growth = (theta[2] - theta[1]) / (2 * STEP)
        for k, slot in enumerate(clusters.slot):
            if slot < n_slots:
                slope = (cache.expected[k] - cache.far[k]) * (clusters.scale[k] * growth[slot])
                scores[slot] += shares[k] * slope
        prior = self._prior
        weights = np.exp(clusters.log_weights[: len(prior)])
        scores[n_slots:] = shares[: len(prior)] - np.outer(weights, root_counts)

        gradient = scores @ root_counts
        curvature = scores @ scores.T
        with np.errstate(invalid="ignore"):
            gradient[:n_slots] += (up - down)[:n_slots] / (2 * STEP)
            bend = (2 * centre - down - up)[:n_slots] / STEP**2
        gradient[n_slots:] += prior - prior.sum() * weights - position.y[n_slots:].sum()
        curvature[:n_slots, :n_slots] += np.diag(bend.clip(min=0))
        spread = np.diag(weights) - np.outer(weights, weights)
        curvature[n_slots:, n_slots:] += prior.sum() * spread + 1
        return Derivatives(np.fmax(height, -np.inf), gradient, curvature)

    def dispersed(self, quantile: float, rng: np.random.Generator) -> Position:
        """Each cluster starts at some assessor's answer, and at a precision near the present."""
        start = self.near_here()
        counts = self._counts()
        chosen = rng.choice(len(counts), len(self._clusters.row), p=counts / counts.sum())
        start.ranks[self._clusters.row] = self._view.rankings[chosen]
        y = self._evened(start.y)
        y[self.n_precisions :] = 0.0
        if len(self.chain.prior_draws) and quantile > 0.75:
            y[: self.n_precisions] = rng.choice(self.chain.prior_draws, self.n_precisions)
        return Position(start.ranks, within_reach(y))

    def _counts(self) -> np.ndarray:
        return self._view.mixture().counts

    def perturbed(self, position: Position, rng: np.random.Generator) -> Position:
        """One cluster moves to an answer, the likelier the worse it is explained."""
        self.height(position)
        fit = self._view.mixture().cache.largest
        chances = self._counts() * (fit.max() - fit + 1e-3) ** rng.choice([0, 2])
        answer = rng.choice(len(chances), p=chances / chances.sum())
        ranks = position.ranks.copy()
        ranks[rng.choice(self._clusters.row)] = self._view.rankings[answer]
        return Position(ranks, self._evened(position.y))

    def _evened(self, y: np.ndarray) -> np.ndarray:
        """Halfway to equal weights, and with the median x in every slot: a fair new start."""
        x, z = np.split(y, [self.n_precisions])
        return np.concatenate([np.full(len(x), np.median(x) if len(x) else 0), z.clip(-2, 2) / 2])

    def sharper(self, y: np.ndarray) -> list[np.ndarray]:
        return []

    def advance(self, rounds: int) -> None:
        for _ in range(rounds):
            self._view.advance()

    def climb(self, start: Position) -> Position:
        self.go(start)
        self.plugin.follow_consensus()
        return self.quench()

    def climb_cost(self) -> float:
        return 12 * (self._view.advance_cost + self.derivatives_cost())

    def quench(self) -> Position:
        """Alternate short runs with Newton steps, until the consensuses stay."""
        for _ in range(5):
            before = self.key(self.chain.state.ranks)
            self.advance(3)
            self.go(self.maximise(self.near_here(), 2)[0].position)
            if self.key(self.chain.state.ranks) == before:
                break
        return self.here()

    def longest_move(self) -> int:
        return max(_MOST_NEIGHBOURS // (2 * self.chain.state.ranks.size), 1)

    def valley_depth(self) -> float:
        return NEGLIGIBLE - 2

    def promises(self, ranks: np.ndarray, y: np.ndarray) -> np.ndarray:
        found = [self.laplace(Position(each, y)) for each in ranks]
        return np.array([each.height + each.rise for each in found])

    def key(self, ranks: np.ndarray) -> bytes:
        return b"".join(sorted(row.tobytes() for row in ranks[self._clusters.row]))

    def best_labelled(self, mode: Laplace) -> Laplace:
        if self.distinguishes(mode.position):
            for pair in itertools.combinations(range(len(self._clusters.row)), 2):
                other = self._exchanged(mode.position, np.array(pair))
                if self.height(other) > mode.height + _SAME_HEIGHT:
                    mode, _ = self.maximise(other, 5)
        return mode

    def relabelled(self, position: Position, order: np.ndarray) -> Position:
        """Cluster k takes what cluster ``order[k]`` has of its own."""
        ranks = position.ranks.copy()
        if self._own_rows:
            ranks[self._clusters.row] = ranks[self._clusters.row[order]]
        return Position(ranks, self.relabelled_y(position.y, order[None])[0])

    def relabelled_y(self, y: np.ndarray, orders: np.ndarray) -> np.ndarray:
        result = np.repeat(y[None], len(orders), axis=0)
        if self._own_slots:
            result[:, self._clusters.slot] = y[self._clusters.slot[orders]]
        if len(self._prior):
            result[:, self.n_precisions :] = y[self.n_precisions + orders]
        return result

    def aligned(self, modes: list[Laplace]) -> list[Laplace]:
        """A mode keeps its labels if other priors suit it less."""
        result = []
        for mode in modes:
            _, [order] = self.match(mode.position.ranks, modes[0].position.ranks[None])
            other = self.laplace(self.relabelled(mode.position, order))
            result.append(other if other.height > mode.height - _SAME_HEIGHT else mode)
        return result

    def match(self, ranks: np.ndarray, listed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = self._clusters.row
        squares = np.square(ranks[0]).sum()
        costs = 2 * (squares - listed[:, rows] @ ranks[rows].T)
        orders = costs.argmin(axis=2)
        clashes = (np.sort(orders) != np.arange(len(rows))).any(axis=1)
        for mode in np.flatnonzero(clashes):
            _, orders[mode] = optimize.linear_sum_assignment(costs[mode])
        return np.take_along_axis(costs, orders[:, :, None], axis=2).sum(axis=(1, 2)), orders

    def _exchanged(self, position: Position, pair: np.ndarray) -> Position:
        order = np.arange(len(self._clusters.row))
        order[pair] = order[pair[::-1]]
        return self.relabelled(position, order)

    def distinguishes(self, position: Position) -> bool:
        """Whether the labels matter, as under a prior for each cluster. Goes to the position."""
        turned = self.relabelled(position, np.roll(np.arange(len(self._clusters.row)), 1))
        return abs(self.height(turned) - self.height(position)) > _SAME_HEIGHT

    def swap_labels(self, rng: np.random.Generator) -> None:
        """Offer two clusters each other's priors."""
        old = self.here()
        if self.reaches(old):
            new = self._exchanged(old, rng.permutation(len(self._clusters.row))[:2])
            gain = self.height(new) - self.height(old)
            # Where nothing tells two clusters apart, their labels had better stay put.
            self.settle(old, new, gain if abs(gain) > _SAME_HEIGHT else -np.inf, rng)


class LatentMixtureTarget(MixtureTarget):
    """Its climbs take the latent rankings for answers. They would flatter a height, so
    ``log_likelihood`` sums them out, which is too dear for a search or for jumps."""

    def __init__(
        self,
        chain: Chain,
        plugin: Plugin,
        view: MixtureView,
        log_likelihood: Callable[[], Evaluation],
        cost: float,
    ) -> None:
        super().__init__(chain, plugin, view)
        self._log_likelihood = log_likelihood
        self._cost = cost

    def can_search(self, budget: float) -> bool:
        return False

    def cost(self) -> float:
        return self._cost

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        heights = []
        errors = []
        for position in map(Position, ranks, y):
            log_prior = self.log_prior(position)
            found = self._log_likelihood()
            heights.append(log_prior + found.shares.sum())
            errors.append(found.error)
        return Evaluation(np.fmax(heights, -np.inf)[:, None], max(errors))
