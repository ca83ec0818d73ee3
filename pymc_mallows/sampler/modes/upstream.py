"""Modes of a consensus and a precision that the chain cannot sample, such as ``exp(z)``."""

import functools
from typing import Protocol

import numpy as np

from pymc_mallows import costs
from pymc_mallows.sampler.modes.consensus_target import QUENCHING_POWER, ConsensusTarget
from pymc_mallows.sampler.modes.laplace import Derivatives, Position
from pymc_mallows.sampler.modes.target import STEP, Target, within_reach
from pymc_mallows.sampler.terms.base import Evaluation

_WIDEST_START = 7.0  # on the unconstrained scale, either side of the chain


class Upstream(Protocol):
    """The few continuous variables behind the precisions, which other steps sample."""

    def values(self) -> np.ndarray:
        """All of them in one vector, on their unconstrained scales."""

    def move_to(self, y: np.ndarray) -> None:
        """Give them new values, which the sampler's inputs and terms then follow."""

    def logp(self, ranks: np.ndarray, y: np.ndarray) -> float:
        """The sum of all the model's terms that involve them or the consensus."""


class UpstreamTarget(Target):
    """Its ``y`` is the upstream variables' values.

    It looks only for modes that differ in ``y``. The chain's ``own`` target finds the others.
    """

    most_starts = 8

    def __init__(self, own: ConsensusTarget, upstream: Upstream, cost: float) -> None:
        super().__init__(own.chain, own.round_cost, own.climbing_rounds)
        self._own = own
        self._upstream = upstream
        self._cost = cost

    @functools.cached_property
    def centre(self) -> np.ndarray:
        """Of the dispersed starts: where the chain is when the search first asks for one."""
        return self._upstream.values()

    def here(self, rng: np.random.Generator | None = None) -> Position:
        return Position(self.chain.state.ranks.copy(), self._upstream.values())

    def go(self, position: Position) -> None:
        self.chain.state.ranks[...] = position.ranks
        self._upstream.move_to(position.y)

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        with np.errstate(all="ignore"):
            log_posteriors = list(map(self._upstream.logp, ranks, y))
        return Evaluation(np.fmax(log_posteriors, -np.inf)[:, None])

    def cost(self) -> float:
        return self._cost

    def derivatives(self, position: Position) -> Derivatives:
        """By finite differences."""
        size = len(position.y)
        steps = STEP * np.eye(size)
        first, second = np.triu_indices(size, 1)
        offsets = np.vstack([np.zeros(size), steps, -steps, steps[first] + steps[second]])
        ranks = np.repeat(position.ranks[None], len(offsets), axis=0)
        found = self.log_posteriors(ranks, position.y + offsets)
        [centre], up, down, both = np.split(found, [1, 1 + size, 1 + 2 * size])
        with np.errstate(invalid="ignore"):
            curvature = np.diag(2 * centre - up - down)
            cross = up[first] + up[second] - centre - both
            curvature[first, second] = cross
            curvature[second, first] = cross
            return Derivatives(centre, (up - down) / (2 * STEP), curvature / STEP**2)

    def derivatives_cost(self) -> float:
        size = len(self._upstream.values())
        return 2 * costs.PYTHON_CALL + (size + 1) * (size + 2) / 2 * self.cost()

    def dispersed(self, quantile: float, rng: np.random.Generator) -> Position:
        """Which direction raises the precisions is unknown, so all but one are random."""
        direction = rng.uniform(-1, 1, len(self.centre))
        direction[rng.integers(len(direction))] = 1.0
        y = self.centre + (2 * quantile - 1) * _WIDEST_START * direction
        return Position(rng.permuted(self.chain.state.ranks, axis=1), within_reach(y))

    def advance(self, n_rounds: int) -> None:
        self._own.run_consensus(n_rounds)
        self.newton_move(self.chain.rng)

    def climb(self, start: Position) -> Position:
        self.go(start)
        for _ in range(2):
            self._own.run_consensus(self.climbing_rounds)
            self.go(self.maximise(self.near_here(), 6).peak.position)
        return self.quench()

    def climb_cost(self) -> float:
        rounds = 2 * self.climbing_rounds * self.round_cost
        return 2 * costs.PYTHON_CALL + rounds + self.cost() + 8 * self.derivatives_cost()

    def quench(self) -> Position:
        self._own.run_consensus(self.climbing_rounds // 2, QUENCHING_POWER)
        return self.near_here()
