"""The search for modes: climbs from dispersed starts, and then a best-first look around them."""

import heapq
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pymc_mallows.step.budget import PYTHON_CALL
from pymc_mallows.step.modes.laplace import Laplace, Position, plausible_distance
from pymc_mallows.step.modes.neighbours import neighbours
from pymc_mallows.step.modes.target import Target

NEGLIGIBLE = 10.0  # how far below the best, in log mass, a mode is not worth a jump
MOST_MODES = 64
_BARRIER = 1.0  # a neighbour is hard to reach by a swap if its best y is this much better
_HOPELESS = 25.0  # a move that loses this much is not tried again when other rows have changed
_AGREEING = 4  # so many attempts must end near the best
_NEAR = 4.0
_NEWTON_STEPS = 8
_FEWEST_STARTS = 6
_MOST_ASCENTS = 4
_ALWAYS_MAXIMISED = 8  # of the results of a look, since their best y can be far off

# Shares of the budget. They bound each stage, and most stages end sooner.
_ALL_ATTEMPTS = 0.45  # after which no new attempt begins
_CLIMBS = 0.22  # for each kind of climb in an attempt
_MAXIMISING = 0.2  # for the ends of each kind
_ASCENT = 0.05
_SHARPER_LOOK = 0.12
_LAST_LOOK = 0.25  # at least. It also gets what the others left


class End(NamedTuple):
    """Where a climb stopped."""

    position: Position
    height: float


class Search:
    """Finds local maxima in the consensuses and ``y`` together, in about ``budget`` nanoseconds."""

    def __init__(self, target: Target, budget: float, rng: np.random.Generator) -> None:
        self._target = target
        self._budget = budget
        self._rng = rng
        self._origin = target.near_here()
        self._spent = 0.0
        self._maxima: dict[bytes, list[Laplace]] = {}  # one set of consensuses may have several
        self._modes: list[Laplace] = []  # those of them that are worth listing
        self._ends: list[End] = []
        self._leads_to: dict[bytes, Laplace] = {}
        self._hopeless: set[bytes] = set()

    def modes(self) -> list[Laplace]:
        """In the order found, so that those of independent climbs come first."""
        target = self._target
        heights = [self._attempt([self._end(target.quench())])]
        while target.rugged and self._spent < _ALL_ATTEMPTS * self._budget:
            if sum(height >= max(heights) - _NEAR for height in heights) >= _AGREEING:
                break
            heights.append(self._attempt([]))
        if not self._modes:
            return []
        if target.n_rows > 1 and not target.has_labels:
            self._graft()
        # A mode with a higher precision is narrower, and invisible from a lower one.
        for y in target.sharper(self._highest().position.y):
            found = self._look_around(self._seeds(), y, np.inf, _SHARPER_LOOK * self._budget)
            for end in found[:_ALWAYS_MAXIMISED]:
                self._add(end.position)
        self._add_neighbours(max(self._budget - self._spent, _LAST_LOOK * self._budget))
        return self._modes

    def heavy_ends(self) -> list[End]:
        """After ``modes``: all that it came upon and that is not negligible, highest first."""
        ends = _highest_first(self._ends + [End(x.position, x.height) for x in self._modes])
        return [end for end in ends if end.height > ends[0].height - NEGLIGIBLE]

    def _attempt(self, ends: list[End]) -> float:
        """Climb from scratch, and return the height that this leads to."""
        target = self._target
        rng = self._rng
        affordable = _CLIMBS * self._budget / (target.climb_cost() + target.derivatives_cost())
        count = int(np.clip(affordable, _FEWEST_STARTS, max(target.most_starts, _FEWEST_STARTS)))
        quantiles = (np.arange(count) + rng.random(count)) / count
        ends += [self._climb(partial(target.dispersed, quantile, rng)) for quantile in quantiles]
        found = self._add_all(_highest_first(ends))

        # Iterated local search: perturb one of the highest ends, and climb again.
        distinct = {target.key(end.position.ranks): end for end in _highest_first(ends)[::-1]}
        for _ in range(
            min(int(_CLIMBS * self._budget / target.climb_cost()), target.most_restarts)
        ):
            highest = _highest_first(list(distinct.values()))
            origin = highest[min(rng.geometric(0.5), len(highest)) - 1]
            end = self._climb(partial(target.perturbed, origin.position, rng))
            key = target.key(end.position.ranks)
            if key not in distinct or end.height > distinct[key].height:
                distinct[key] = end
        ends = _highest_first(list(distinct.values()))
        self._ends += ends
        worthy = [end for end in ends if end.height > ends[0].height - NEGLIGIBLE]
        found += self._add_all(worthy[: MOST_MODES // 2])
        return self._ascend(max(found, key=lambda mode: mode.height)).height

    def _ascend(self, mode: Laplace, looks: int = _MOST_ASCENTS) -> Laplace:
        """Go on to the highest neighbour for as long as one is higher, and looks are left."""
        key = self._target.key(mode.position.ranks)
        if not looks:
            return mode
        if key not in self._leads_to:
            self._leads_to[key] = mode
            seeds = [mode.position.ranks]
            top = self._look_around(seeds, mode.position.y, 0.0, _ASCENT * self._budget)[0]
            if top.height > mode.height + 0.1:
                better = self._add(top.position)
                if better.height > mode.height:
                    self._leads_to[key] = self._ascend(better, looks - 1)
        return max(self._leads_to[key], mode, key=lambda mode: mode.height)

    def _graft(self) -> None:
        """Try each consensus that a climb found for a row, with the best of the other rows."""
        target = self._target
        found = np.array([end.position.ranks for end in self._ends])
        choices = [np.unique(found[:, row], axis=0) for row in range(target.n_rows)]
        if sum(map(len, choices)) * target.promise_cost() > self._budget:
            return
        best = self._highest().position
        for is_last_pass in (False, True):
            for row, rankings in enumerate(choices):
                ranks = np.repeat(best.ranks[None], len(rankings) + 1, axis=0)
                ranks[1:, row] = rankings
                heights = target.promises(ranks, best.y)
                best = Position(ranks[heights.argmax()], best.y)
                for index in np.argsort(-heights)[: _ALWAYS_MAXIMISED * is_last_pass]:
                    if heights[index] > heights.max() - NEGLIGIBLE:
                        self._add(Position(ranks[index], best.y))

    def _seeds(self) -> list[np.ndarray]:
        modes = sorted(self._modes, key=lambda mode: -mode.height)
        ends = _highest_first(self._ends)
        return [mode.position.ranks for mode in modes] + [end.position.ranks for end in ends]

    def _look_around(
        self, seeds: list[np.ndarray], y: np.ndarray, depth: float, budget: float
    ) -> list[End]:
        """Best-first search at one ``y``, highest first. It crosses valleys up to this depth.

        At a depth of 0 it only goes uphill. At any finite depth it also stops after enough heavy
        consensuses to fill the list of modes.
        """
        target = self._target
        limit = self._spent + budget
        cost = target.promise_cost() + PYTHON_CALL / 20
        seen: dict[bytes, End] = {}
        queue: list[tuple[float, bytes]] = []

        def visit(candidates: list[np.ndarray]) -> list[End]:
            new = {key: ranks for ranks in candidates if (key := target.key(ranks)) not in seen}
            keys = list(new)[: max(int((limit - self._spent) / cost), 1)]
            self._spent += 2 * PYTHON_CALL + len(keys) * cost
            if not keys:
                return []
            promises = target.promises(np.array([new[key] for key in keys]), y).tolist()
            for key, promise in zip(keys, promises, strict=True):
                seen[key] = End(Position(new[key], y), promise)
                heapq.heappush(queue, (-promise, key))
            return [seen[key] for key in keys]

        visit(seeds[: int(budget / cost / 4) + 1])
        highest = -np.inf
        n_heavy = 0
        while queue and self._spent < limit and n_heavy < MOST_MODES:
            parent = seen[heapq.heappop(queue)[1]]
            if parent.height < highest - depth or (parent.height == highest and not depth):
                break
            highest = max(highest, parent.height)
            n_heavy += parent.height > highest - NEGLIGIBLE and depth < np.inf
            ranks = parent.position.ranks
            near = list(neighbours(ranks, target.longest_move()))
            if target.has_labels:
                near = [each for each in near if _change(ranks, each) not in self._hopeless]
            for end in visit(near):
                if target.has_labels and end.height < parent.height - _HOPELESS:
                    self._hopeless.add(_change(ranks, end.position.ranks))
        return _highest_first(list(seen.values()))

    def _add_neighbours(self, budget: float) -> None:
        """List what lies around the best mode, unless swaps of adjacent items readily reach it."""
        target = self._target
        self._hopeless.clear()  # they were judged beside other consensuses than the best
        highest = self._highest()
        heavy = [mode for mode in self._modes if mode.height > highest.height - NEGLIGIBLE]
        seeds = [mode.position.ranks for mode in target.aligned([highest, *heavy])]
        found = self._look_around(seeds, highest.position.y, target.valley_depth(), budget / 2)
        limit = self._spent + budget / 2
        self._ends += found
        for number, end in enumerate(found[:MOST_MODES]):
            is_minor = end.height < self._highest().height - NEGLIGIBLE or self._spent > limit
            if number >= _ALWAYS_MAXIMISED and (is_minor or not target.rugged):
                return
            if end.height > -np.inf and target.key(end.position.ranks) not in self._maxima:
                mode = self._maximise(end.position)
                if target.swaps_slowly or not self._is_connected(mode):
                    self._modes.append(mode)

    def _is_connected(self, mode: Laplace) -> bool:
        """Whether a higher maximum at a like ``y`` is one swap of adjacent items away."""
        return any(
            other.height >= mode.height and mode.distance(other.position.y) < _BARRIER
            for ranks in neighbours(mode.position.ranks, 1)
            for other in self._maxima.get(self._target.key(ranks), [])
        )

    def _highest(self) -> Laplace:
        return max(self._modes, key=lambda mode: mode.height)

    def _climb(self, propose: Callable[[], Position]) -> End:
        start = self._target.first_allowed(propose, self._origin)
        self._spent += self._target.climb_cost()
        return self._end(self._target.climb(start))

    def _end(self, position: Position) -> End:
        return End(position, self._target.height(position))

    def _add_all(self, ends: list[End]) -> list[Laplace]:
        """The first few, and then as many as a share of the budget allows."""
        limit = self._spent + _MAXIMISING * self._budget
        return [
            self._add(end.position)
            for number, end in enumerate(ends)
            if number < _FEWEST_STARTS or self._spent < limit
        ]

    def _add(self, position: Position) -> Laplace:
        """The maximum in ``y`` that a position leads to. It is listed if it is new."""
        target = self._target
        known = list(self._maxima.get(target.key(position.ranks), []))
        for mode in known:
            if target.has_labels or mode.distance(position.y) < plausible_distance(position.y):
                return mode
        peak = self._maximise(position)
        if not target.rugged:  # at like precisions, local moves connect all rankings
            known = self._modes
        is_new = all(mode.distance(peak.position.y) > _BARRIER for mode in known)
        if is_new and peak.height > -np.inf:
            self._modes.append(peak)
        return peak

    def _maximise(self, position: Position) -> Laplace:
        mode, trials = self._target.maximise(position, _NEWTON_STEPS)
        mode = self._target.best_labelled(mode)
        self._spent += trials * self._target.derivatives_cost()
        self._maxima.setdefault(self._target.key(position.ranks), []).append(mode)
        return mode


def _change(old: np.ndarray, new: np.ndarray) -> bytes:
    """What a move did, whatever the rows that it left alone."""
    changed = (old != new).any(axis=1)
    return old[changed].tobytes() + new[changed].tobytes()


def _highest_first(ends: list[End]) -> list[End]:
    return sorted(ends, key=lambda end: -end.height)
