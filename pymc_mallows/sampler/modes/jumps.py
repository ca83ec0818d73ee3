"""Metropolis-Hastings jumps between listed modes."""

import numpy as np

from pymc_mallows.sampler.modes.laplace import Laplace, Position, plausible_distance
from pymc_mallows.sampler.modes.target import Target


class ModeJumps:
    """Carries the chain's offset from the nearest mode over to another mode.

    The items trade ranks as they do between the two modes, and ``y`` keeps its place in the normal
    approximation. A jump is refused unless the same rule leads back, which makes it reversible.
    Only the consensuses in ``rows`` take part.
    """

    def __init__(self, modes: list[Laplace], rows: np.ndarray) -> None:
        self.rows = rows
        self.ranks = np.array([mode.position.ranks[rows] for mode in modes])
        self.y = np.array([mode.position.y for mode in modes])
        self._roots = np.array([mode.root for mode in modes])
        self._log_dets = np.array([mode.log_det for mode in modes])
        log_masses = np.array([mode.log_mass for mode in modes])
        self.masses = np.exp(log_masses - log_masses.max())
        # Flatter than the masses, which count only one ranking of each mode.
        self._chances = np.sqrt(self.masses)

    def jump(self, target: Target, rng: np.random.Generator) -> bool:
        """Make one proposal, and say whether it was accepted."""
        old = target.here(rng)
        if not target.reaches(old):
            return False
        source, order = self._nearest(target, old)
        others = self._chances * (np.arange(len(self._chances)) != source)
        bounds = others.cumsum()
        goal = int(bounds.searchsorted(rng.random() * bounds[-1], "right"))

        new = self._carried(target.renumbered(old, order), source, goal)
        new = target.renumbered(new, np.argsort(order))
        back, same_order = self._nearest(target, new)
        if back != goal or (same_order != order).any() or not target.reaches(new):
            return False

        odds = self._chances * (self._chances.sum() - self._chances)
        log_hastings = np.log(odds[source] / odds[goal])
        log_jacobian = self._log_dets[source] - self._log_dets[goal]
        before, after = target.log_posteriors(
            np.array([old.ranks, new.ranks]), np.array([old.y, new.y])
        )
        return target.accept_or_reject(old, new, after - before + log_hastings + log_jacobian, rng)

    def _carried(self, position: Position, source: int, goal: int) -> Position:
        """Each item takes the rank of the item that had, in the source, its place in the goal."""
        ranks = position.ranks.copy()
        for i, row in enumerate(self.rows):
            in_same_place = self.ranks[source, i].argsort()[self.ranks[goal, i] - 1]
            ranks[row] = ranks[row, in_same_place]
        offset = self._roots[source] @ (position.y - self.y[source])
        return Position(ranks, self.y[goal] + np.linalg.solve(self._roots[goal], offset))

    def _nearest(self, target: Target, position: Position) -> tuple[int, np.ndarray]:
        """The nearest mode, and the numbering that brings the position to it.

        The ranks decide, among the modes under which ``y`` is plausible.
        """
        distances, orders = target.match(position.ranks[self.rows], self.ranks)
        y = target.renumbered_y(position.y, orders)
        offsets = np.square(self._roots @ (y - self.y)[:, :, None]).sum(axis=(1, 2)) / 2
        implausibility = np.maximum(offsets - plausible_distance(position.y), 0)
        # The last term settles a tie between two modes of one consensus.
        nearest = int(np.argmin(distances + implausibility + 1e-6 * offsets))
        return nearest, orders[nearest]
