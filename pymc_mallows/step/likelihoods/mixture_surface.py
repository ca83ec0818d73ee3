"""A mixture's log posterior, and the moves that change all its parameters at once.

With many assessors the weights and precisions are nearly normal and strongly correlated, and they
shift by many standard deviations when a consensus changes. One variable at a time gets nowhere.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize

from pymc_mallows.permutations.sampling.mixture import Mixture, evaluate
from pymc_mallows.step.controls import Chain

SAME_HEIGHT = 1e-5  # to rounding
_PROBE = 1e-3 * np.array([[0.0], [-1.0], [1.0]])
_LEAST_CURVATURE = 0.5
_LONGEST_STEP = 1.0
_FARTHEST = 60.0  # an x beyond this is left to the slice sampler


class Spot(NamedTuple):
    """The consensuses, and ``y``: each slot's x, then any sampled log weights plus a constant."""

    ranks: np.ndarray
    y: np.ndarray


class Quadratic(NamedTuple):
    """The normal law that one Newton step from a spot takes for that of ``y``."""

    height: float  # the log posterior at the spot
    rise: float  # what the step should add to it
    mean: np.ndarray
    root: np.ndarray  # the symmetric square root of the precision matrix
    log_det: float  # of the root

    def log_density(self, y: np.ndarray) -> float:
        return self.log_det - np.square(self.root @ (y - self.mean)).sum() / 2


class Surface:
    def __init__(self, chain: Chain, mixture: Mixture) -> None:
        self.chain, self.mixture = chain, mixture
        self._clusters, self._n_slots = mixture.clusters, len(chain.x)
        self._root_counts = np.sqrt(mixture.counts)
        rows, slots = self._clusters.row, self._clusters.slot
        self._own_rows = len(set(rows)) == len(rows)
        self._own_slots = len(set(slots)) == len(slots) and slots.max() < self._n_slots

    @property
    def _prior(self) -> np.ndarray:
        return self._clusters.concentration[: None if self._clusters.concentration[0] else 0]

    def here(self, rng: np.random.Generator | None = None) -> Spot:
        """With ``rng``, the constant is drawn from the normal law that the surface gives it."""
        z = self._clusters.log_weights[: len(self._prior)]
        if len(z):
            z = z + ((rng.normal() if rng else 0.0) - z.sum()) / len(z)
        return Spot(self.chain.state.ranks.copy(), np.concatenate([self.chain.x, z]))

    def go(self, spot: Spot) -> None:
        x, z = spot.y[: self._n_slots], spot.y[self._n_slots :]
        self.chain.place(spot.ranks, x)
        if len(z):
            self._clusters.log_weights[:] = z - np.logaddexp.reduce(z)

    def reaches(self, spot: Spot) -> bool:
        return bool((abs(spot.y[: self._n_slots]) < _FARTHEST).all())

    def near_here(self) -> Spot:
        """For the search: here, but with any x that a vague prior has carried off brought back."""
        ranks, y = self.here()
        y[: self._n_slots] = y[: self._n_slots].clip(-_FARTHEST / 2, _FARTHEST / 2)
        return Spot(ranks, y)

    def height(self, spot: Spot) -> float:
        """Go to a spot, and return its log posterior."""
        return self.log_prior(spot) + evaluate(self.mixture, self.chain.state)

    def log_prior(self, spot: Spot) -> float:
        """Go to a spot, and return all terms but the mixture's."""
        self.go(spot)
        return self.chain.other_terms(self.chain.x[None])[1].sum() + self._weights_prior(spot)

    def _weights_prior(self, spot: Spot) -> float:
        log_weights = self._clusters.log_weights[: len(self._prior)]
        return self._prior @ log_weights - spot.y[self._n_slots :].sum() ** 2 / 2

    def quadratic(self, spot: Spot) -> Quadratic:
        """Go to a spot, and approximate the curvature by the spread of the assessors' scores."""
        self.go(spot)
        clusters, cache, n_slots = self._clusters, self.mixture.cache, self._n_slots
        theta, other = self.chain.other_terms(self.chain.x + _PROBE)
        height = (
            other[0].sum() + self._weights_prior(spot) + evaluate(self.mixture, self.chain.state)
        )
        shares = cache.terms * self._root_counts
        scores = np.zeros((len(spot.y), shares.shape[1]))
        growth = (theta[2] - theta[1]) / (2 * _PROBE[2])
        for k, slot in enumerate(clusters.slot):
            if slot < n_slots:
                slope = (cache.expected[k] - cache.far[k]) * (clusters.scale[k] * growth[slot])
                scores[slot] += shares[k] * slope
        prior, weights = self._prior, np.exp(clusters.log_weights[: len(self._prior)])
        scores[n_slots:] = shares[: len(prior)] - np.outer(weights, self._root_counts)

        gradient, precision = scores @ self._root_counts, scores @ scores.T
        gradient[:n_slots] += ((other[2] - other[1]) / (2 * _PROBE[2]))[:n_slots]
        gradient[n_slots:] += prior - prior.sum() * weights - spot.y[n_slots:].sum()
        bend = ((2 * other[0] - other[1] - other[2]) / _PROBE[2] ** 2)[:n_slots]
        precision[:n_slots, :n_slots] += np.diag(bend.clip(min=0))
        spread = np.diag(weights) - np.outer(weights, weights)
        precision[n_slots:, n_slots:] += prior.sum() * spread + 1
        if not np.isfinite(precision.sum() + gradient.sum()):  # at the edge of a prior's support
            gradient, precision = np.zeros(len(gradient)), np.eye(len(gradient))

        values, vectors = np.linalg.eigh(precision)
        values = values.clip(min=_LEAST_CURVATURE)
        step = vectors @ (gradient @ vectors / values)
        step /= max(abs(step).max(initial=0) / _LONGEST_STEP, 1)
        root = vectors * np.sqrt(values) @ vectors.T
        return Quadratic(height, gradient @ step / 2, spot.y + step, root, np.log(values).sum() / 2)

    def summit(self, spot: Spot, steps: int) -> tuple[Spot, Quadratic]:
        """Climb in ``y`` alone, and stay there."""
        best = self.quadratic(spot)
        aim = best.mean
        for _ in range(steps):
            if best.rise < 0.02 or not self.reaches(trial := Spot(spot.ranks, aim)):
                break
            if (found := self.quadratic(trial)).height > best.height:
                spot, best, aim = trial, found, found.mean
            else:
                aim = (3 * spot.y + aim) / 4
        self.go(spot)
        return spot, best

    def newton_move(self, rng: np.random.Generator) -> None:
        """Metropolis-Hastings with the Newton step's normal law (Gamerman 1997)."""
        old = self.here(rng)
        if not (len(old.y) and self.reaches(old)):
            return
        before = self.quadratic(old)
        noise = np.linalg.solve(before.root, rng.normal(size=len(old.y)))
        if self.reaches(new := Spot(old.ranks, before.mean + noise)):
            after = self.quadratic(new)
            gain = after.height + after.log_density(old.y)
            self.settle(old, gain - before.height - before.log_density(new.y), rng)

    def settle(self, old: Spot, gain: float, rng: np.random.Generator) -> None:
        """Accept the move that has been made, or go back."""
        if not gain > -rng.standard_exponential():
            self.go(old)

    def relabelled(self, spot: Spot, order: np.ndarray) -> Spot:
        """Cluster k takes what cluster ``order[k]`` has of its own."""
        ranks, y = spot.ranks.copy(), spot.y.copy()
        rows, slots = self._clusters.row, self._clusters.slot
        if self._own_rows:
            ranks[rows] = ranks[rows[order]]
        if self._own_slots:
            y[slots] = y[slots[order]]
        if len(self._prior):
            y[self._n_slots :] = y[self._n_slots + order]
        return Spot(ranks, y)

    def nearest(self, spot: Spot, ranks: np.ndarray) -> tuple[int, np.ndarray]:
        """Which of some sets of consensuses is nearest, and the labels that bring a spot to it."""
        rows = self._clusters.row
        overlaps = ranks[:, rows] @ spot.ranks[rows].T
        matches = [optimize.linear_sum_assignment(x, maximize=True) for x in overlaps]
        best = int(np.argmax([x[match].sum() for x, match in zip(overlaps, matches, strict=True)]))
        return best, matches[best][1]

    def evened(self, y: np.ndarray) -> np.ndarray:
        """Halfway to equal weights, and with the median x in every slot: a fair new start."""
        x, z = y[: self._n_slots], y[self._n_slots :]
        return np.concatenate([np.full(len(x), np.median(x) if len(x) else 0), z.clip(-2, 2) / 2])

    def exchanged(self, spot: Spot, pair: np.ndarray) -> Spot:
        order = np.arange(len(self._clusters.row))
        order[pair] = order[pair[::-1]]
        return self.relabelled(spot, order)

    def distinguishes(self, spot: Spot) -> bool:
        """Whether the labels matter, as under a prior for each cluster. Goes to the spot."""
        turned = self.relabelled(spot, np.roll(np.arange(len(self._clusters.row)), 1))
        return abs(self.height(turned) - self.height(spot)) > SAME_HEIGHT

    def swap_labels(self, rng: np.random.Generator) -> None:
        """Offer two clusters each other's priors."""
        if self.reaches(old := self.here()):
            new = self.exchanged(old, rng.permutation(len(self._clusters.row))[:2])
            gain = -self.height(old) + self.height(new)
            # Where nothing tells two clusters apart, their labels had better stay put.
            self.settle(old, gain if abs(gain) > SAME_HEIGHT else -np.inf, rng)
