"""How the probabilities of statements respond to the law's natural parameters.

An extended Mallows law is P(rho) proportional to exp(tilt . rho), with tilt = 2 eta rho0 up to a
constant. Items of one group share a tilt, and group 0 keeps the tilt 0.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from pymc_mallows.elicit.statements import Events
from pymc_mallows.families.mallows.extended import law
from pymc_mallows.families.mallows.extended.centre import sorted_centre

_TINY = 1e-12


class Response(NamedTuple):
    """A law's divergence from the uniform one, and the logits of the events.

    ``slopes()`` gives the Jacobians, by the groups' tilts, of their total ranks and of the logits.
    Their first columns, for group 0, are not used.
    """

    divergence: float
    logits: np.ndarray
    slopes: Callable[[], tuple[np.ndarray, np.ndarray]]


def centre_and_precision(tilt: np.ndarray) -> tuple[np.ndarray, float]:
    """Of all (rho0, eta) with this law, the one with the least eta."""
    n, offsets = len(tilt), tilt - tilt.mean()
    room = np.cumsum(np.arange(1, n) - (n + 1) / 2)
    eta = float((np.cumsum(np.sort(offsets))[:-1] / room).max()) / 2
    if eta < 1e-14:
        return np.full(n, (n + 1) / 2), 0.0
    return (n + 1) / 2 + offsets / (2 * eta), eta


def event_probabilities(events: Events, rho0: np.ndarray, eta: float) -> np.ndarray:
    """The probabilities of the events under an extended Mallows law."""
    return _solve(events, rho0, eta)[0]


def logits_of(probabilities: np.ndarray) -> np.ndarray:
    return special.logit(probabilities.clip(_TINY, 1 - _TINY))


def _solve(events: Events, rho0: np.ndarray, eta: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The events' probabilities, the (item, rank) table and the entropy, from one recursion."""
    centre = sorted_centre(rho0)
    solved = law.solution(centre, eta)
    by_rank = law.rank_probabilities(solved, centre)
    pairwise = law.pairwise_probabilities(solved, centre) if events.is_pair.any() else None
    entropy = solved.log_total + eta * np.vdot(solved.placements(centre), centre.placement_excess)
    return events.probabilities(by_rank, pairwise), by_rank, float(entropy)


class Tilts:
    """The responses of the laws that share one grouping of the items."""

    def __init__(self, events: Events, group: np.ndarray) -> None:
        self.events, self.group, self.sizes = events, group, np.bincount(group)
        self.ranks = np.arange(events.n_items) - (events.n_items - 1) / 2
        # The exact recursion has a state for each count of items left in each group.
        self.is_cheap = np.log(self.sizes + 1).sum() + 2 * np.log(len(self.sizes)) < np.log(2e5)

    def exact(self, tilt: np.ndarray) -> Response:
        """The true values. Their slopes are true too, where finite differences are cheap."""
        divergence, values = self._exact_values(tilt)

        def slopes() -> tuple[np.ndarray, np.ndarray]:
            if not self.is_cheap:
                return self.approximate(tilt).slopes()
            step = 1e-3 / len(self.ranks)
            moved = [self._exact_values(tilt + move)[1] for move in step * np.eye(len(tilt))[1:]]
            jacobian = (np.array([values, *moved]) - values).T / step
            return jacobian[: len(tilt)], jacobian[len(tilt) :]

        return Response(divergence, values[len(tilt) :], slopes)

    def approximate(self, tilt: np.ndarray) -> Response:
        """Mean-field values: the doubly stochastic scaling stands for the rank probabilities."""
        events, mass = self.events, self._balance(tilt)
        table = mass / self.sizes[:, None]
        first, second = self.group[events.item], self.group[events.other]
        own, others = table[first], table[second] * events.is_pair[:, None]
        # An event's odds are the ratio of two sums over the ranks of its one or two items.
        pair = events.is_pair[:, None]
        good = own * np.where(pair, _after(others), events.window)
        bad = own * np.where(pair, _before(others), ~events.window)
        for_, against = (x.sum(axis=1, keepdims=True) + _TINY**2 for x in (good, bad))

        def slopes() -> tuple[np.ndarray, np.ndarray]:
            change = self._changes(mass)
            by_other = others * (_before(own) / for_ - _after(own) / against)
            by_logit = change(first, good / for_ - bad / against) + change(second, by_other)
            return change(np.arange(len(tilt)), mass * self.ranks), by_logit

        divergence = special.xlogy(mass, table * events.n_items).sum()
        return Response(divergence, np.log((for_ + _TINY**2) / against)[:, 0], slopes)

    def _exact_values(self, tilt: np.ndarray) -> tuple[float, np.ndarray]:
        """The divergence, and the groups' total ranks followed by the logits."""
        chances, by_rank, entropy = _solve(self.events, *centre_and_precision(tilt[self.group]))
        totals = np.bincount(self.group, by_rank @ self.ranks)
        return special.gammaln(len(by_rank) + 1) - entropy, np.append(totals, logits_of(chances))

    def _balance(self, tilt: np.ndarray) -> np.ndarray:
        """The (group, rank) shares, by Newton's method from the solution at large tilts."""
        order = np.argsort(tilt)
        handovers = np.cumsum(self.sizes[order])[:-1] - self.events.n_items / 2
        shifts = np.log(self.sizes)
        shifts[order[1:]] -= np.cumsum(np.diff(tilt[order]) * handovers)

        def shares(shifts: np.ndarray) -> tuple[np.ndarray, float]:
            logs = np.outer(tilt, self.ranks) + shifts[:, None]
            peaks = logs.max(axis=0)
            weights = np.exp(logs - peaks)
            totals = weights.sum(axis=0)
            return weights / totals, (peaks + np.log(totals)).sum() - self.sizes @ shifts

        mass, cost = shares(shifts)
        for _ in range(50):
            if np.abs(gap := self.sizes - mass.sum(axis=1)).max() < 1e-6:
                break
            step = np.linalg.solve(_curvature(mass), gap)
            step /= max(1.0, np.abs(step).max() / 20)
            while (trial := shares(shifts + step))[1] > cost + 1e-9 * (1 + abs(cost)):
                step /= 2
            shifts, (mass, cost) = shifts + step, trial
        return mass

    def _changes(self, mass: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """For weights on the log shares of some groups, the slopes of their sums by the tilts."""
        moments = mass * self.ranks
        by_group = -np.linalg.solve(_curvature(mass), np.diag(moments.sum(1)) - mass @ moments.T)
        by_rank = -moments.T - mass.T @ by_group

        def change(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
            slopes = weights.sum(axis=1, keepdims=True) * by_group[groups] + weights @ by_rank
            slopes[np.arange(len(groups)), groups] += weights @ self.ranks
            return slopes

        return change


def _curvature(mass: np.ndarray) -> np.ndarray:
    return np.diag(mass.sum(axis=1) + 1e-9) - mass @ mass.T


def _before(table: np.ndarray) -> np.ndarray:
    return np.pad(table.cumsum(axis=1)[:, :-1], ((0, 0), (1, 0)))


def _after(table: np.ndarray) -> np.ndarray:
    return _before(table[:, ::-1])[:, ::-1]
