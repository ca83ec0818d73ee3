"""Modes of a consensus and a precision that the chain cannot sample, such as ``exp(z)``."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import pytensor.tensor as pt
from pytensor.graph import Variable

from pymc_mallows.step.budget import PYTHON_CALL
from pymc_mallows.step.controls import Chain
from pymc_mallows.step.graph import ModelGraph, is_latent, plain
from pymc_mallows.step.inputs import UNCOMPILED, Point, PointFunction
from pymc_mallows.step.likelihoods.base import Evaluation, Plugin
from pymc_mallows.step.modes.laplace import Derivatives, Position
from pymc_mallows.step.modes.target import STEP, Target, within_reach
from pymc_mallows.step.terms import Term

_MOST_COORDINATES = 4
_WIDEST_START = 7.0  # on the unconstrained scale, either side of the chain


class Upstream:
    """The free variables behind a block's precisions, and all terms of logp that involve them or
    the consensus. It is evaluated seldom, and so is not compiled."""

    def __init__(self, graph: ModelGraph, consensus: Variable, variables: list[Variable]) -> None:
        self.consensus_name = graph.name(consensus)
        self.names = [graph.name(rv) for rv in variables]
        moved = [consensus, *variables]
        children = itertools.chain.from_iterable(map(graph.children, moved))
        logps = graph.model.logp(list(dict.fromkeys([*moved, *children])), sum=False)
        self.logp = PointFunction([pt.add(0.0, *(plain(x).sum() for x in logps))], UNCOMPILED)

    @classmethod
    def read(
        cls, graph: ModelGraph, consensus: Variable, terms: Sequence[Term]
    ) -> "Upstream | None":
        """None unless the variables are continuous and few."""
        parents = graph.parents(*(term.precision for term in terms))
        variables = [rv for rv in graph.model.free_RVs if rv in parents]
        size = sum(math.prod(graph.shape(rv)) for rv in variables)
        if (
            not 0 < size <= _MOST_COORDINATES
            or any(rv.dtype != "float64" for rv in variables)
            # Their answers' terms are marginal, so a move would leave such rankings behind.
            or any(map(is_latent, graph.model.free_RVs))
        ):
            return None
        return cls(graph, consensus, variables)


class UpstreamTarget(Target):
    """Its ``y`` is the upstream variables' values, which it changes in the step's point.

    It looks only for modes that differ in ``y``. The block's own target finds the others.
    """

    def __init__(
        self,
        chain: Chain,
        upstream: Upstream,
        point: Callable[[], Point],
        reread: Callable[[], None],
        own: Target,
        cost: float,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(chain, Plugin(), own.round_cost, own.climbing_rounds)
        self.rugged = False
        self.most_starts = 8
        self.most_restarts = 0
        self._upstream = upstream
        self._point = point
        self._reread = reread
        self._cost = cost
        self._centre = self.here().y
        self._rng = rng

    def here(self, rng: np.random.Generator | None = None) -> Position:
        point = self._point()
        y = np.concatenate([point[name].ravel() for name in self._upstream.names])
        return Position(self.chain.state.ranks.copy(), y)

    def go(self, position: Position) -> None:
        self.chain.state.ranks[...] = position.ranks
        self._point().update(self._values(position.y))
        self._reread()

    def _values(self, y: np.ndarray) -> Point:
        shapes = [self._point()[name].shape for name in self._upstream.names]
        parts = np.split(y.copy(), np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return dict(zip(self._upstream.names, map(np.reshape, parts, shapes), strict=True))

    def cost(self) -> float:
        return self._cost

    def evaluate(self, ranks: np.ndarray, y: np.ndarray) -> Evaluation:
        name = self._upstream.consensus_name
        point = self._point()
        heights = []
        with np.errstate(all="ignore"):
            for position in map(Position, ranks, y):
                consensus = {name: position.ranks.reshape(point[name].shape)}
                heights += self._upstream.logp(point | self._values(position.y) | consensus)
        return Evaluation(np.fmax(heights, -np.inf)[:, None])

    def derivatives(self, position: Position) -> Derivatives:
        size = len(position.y)
        steps = STEP * np.eye(size)
        first, second = np.triu_indices(size, 1)
        offsets = np.vstack([np.zeros(size), steps, -steps, steps[first] + steps[second]])
        ranks = np.repeat(position.ranks[None], len(offsets), axis=0)
        heights = self.heights(ranks, position.y + offsets)
        [centre], up, down, both = np.split(heights, [1, 1 + size, 1 + 2 * size])
        with np.errstate(invalid="ignore"):
            curvature = np.diag(2 * centre - up - down)
            cross = up[first] + up[second] - centre - both
            curvature[first, second] = curvature[second, first] = cross
            return Derivatives(centre, (up - down) / (2 * STEP), curvature / STEP**2)

    def derivatives_cost(self) -> float:
        size = len(self.here().y)
        return 2 * PYTHON_CALL + (size + 1) * (size + 2) / 2 * self.cost()

    def dispersed(self, quantile: float, rng: np.random.Generator) -> Position:
        """Which direction raises the precisions is unknown, so all but one are random."""
        here = self.here()
        direction = rng.uniform(-1, 1, len(here.y))
        direction[rng.integers(len(direction))] = 1.0
        y = self._centre + (2 * quantile - 1) * _WIDEST_START * direction
        return Position(rng.permuted(here.ranks, axis=1), within_reach(y))

    def advance(self, rounds: int) -> None:
        self.chain.run_consensus(rounds, 1.0)
        self.newton_move(self._rng)

    def climb(self, start: Position) -> Position:
        self.go(start)
        for _ in range(2):
            self.chain.run_consensus(self.climbing_rounds, 1.0)
            self.go(self.maximise(self.near_here(), 6)[0].position)
        return self.quench()

    def climb_cost(self) -> float:
        return super().climb_cost() + 8 * self.derivatives_cost()

    def can_search(self, budget: float) -> bool:
        return True
