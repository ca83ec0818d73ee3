"""The search for modes: climbs from dispersed starts, and then a best-first look around them."""

import heapq
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pymc_mallows.costs import PYTHON_CALL
from pymc_mallows.numerics.distinct import distinct_rows
from pymc_mallows.sampler.modes.laplace import Laplace, Position, plausible_distance
from pymc_mallows.sampler.modes.neighbours import neighbours
from pymc_mallows.sampler.modes.target import Target

NEGLIGIBLE = 10.0  # how far below the best, in log mass, a mode is not worth a jump
MOST_MODES = 64
_BARRIER = 1.0  # a neighbour is hard to reach by a swap if its best y is this much better
_RULED_OUT = 25.0  # a move that loses this much is not tried again when other rows have changed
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


class Endpoint(NamedTuple):
    """Where a climb stopped."""

    position: Position
    log_posterior: float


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
        self._ends: list[Endpoint] = []
        self._leads_to: dict[bytes, Laplace] = {}
        self._ruled_out: set[bytes] = set()

    def modes(self) -> list[Laplace]:
        """In the order found, so that those of independent climbs come first."""
        target = self._target
        log_posteriors = [self._attempt([self._end(target.quench())])]
        while target.is_rugged and self._spent < _ALL_ATTEMPTS * self._budget:
            if sum(found >= max(log_posteriors) - _NEAR for found in log_posteriors) >= _AGREEING:
                break
            log_posteriors.append(self._attempt([]))
        if not self._modes:
            return []
        if target.n_rows > 1 and not target.has_clusters:
            self._recombine_rows()
        # A mode with a higher precision is narrower, and invisible from a lower one.
        for y in target.sharper(self._highest().position.y):
            found = self._look_around(self._seeds(), y, np.inf, _SHARPER_LOOK * self._budget)
            for end in found[:_ALWAYS_MAXIMISED]:
                self._add(end.position)
        self._add_neighbours(max(self._budget - self._spent, _LAST_LOOK * self._budget))
        return self._modes

    def heavy_ends(self) -> list[Endpoint]:
        """After ``modes``: all that it came upon and that is not negligible, highest first."""
        ends = _highest_first(
            self._ends + [Endpoint(x.position, x.log_posterior) for x in self._modes]
        )
        return [end for end in ends if end.log_posterior > ends[0].log_posterior - NEGLIGIBLE]

    def _attempt(self, ends: list[Endpoint]) -> float:
        """Climb from scratch, and return the log posterior that this leads to."""
        target = self._target
        rng = self._rng
        affordable = _CLIMBS * self._budget / (target.climb_cost() + target.derivatives_cost())
        count = int(np.clip(affordable, _FEWEST_STARTS, max(target.most_starts, _FEWEST_STARTS)))
        quantiles = (np.arange(count) + rng.random(count)) / count
        ends += [self._climb(partial(target.dispersed, quantile, rng)) for quantile in quantiles]
        found = self._add_all(_highest_first(ends))

        # Iterated local search (Lourenco, Martin and Stutzle 2003): perturb a high end, and climb.
        distinct = {target.key(end.position.ranks): end for end in _highest_first(ends)[::-1]}
        n_restarts = min(int(_CLIMBS * self._budget / target.climb_cost()), target.most_restarts)
        for _ in range(n_restarts):
            highest = _highest_first(list(distinct.values()))
            origin = highest[min(rng.geometric(0.5), len(highest)) - 1]
            end = self._climb(partial(target.perturbed, origin.position, rng))
            key = target.key(end.position.ranks)
            if key not in distinct or end.log_posterior > distinct[key].log_posterior:
                distinct[key] = end
        ends = _highest_first(list(distinct.values()))
        self._ends += ends
        worthy = [end for end in ends if end.log_posterior > ends[0].log_posterior - NEGLIGIBLE]
        found += self._add_all(worthy[: MOST_MODES // 2])
        return self._ascend(max(found, key=lambda mode: mode.log_posterior)).log_posterior

    def _ascend(self, mode: Laplace, looks: int = _MOST_ASCENTS) -> Laplace:
        """Go on to the highest neighbour for as long as one is higher, and looks are left."""
        key = self._target.key(mode.position.ranks)
        if not looks:
            return mode
        if key not in self._leads_to:
            self._leads_to[key] = mode
            seeds = [mode.position.ranks]
            top = self._look_around(seeds, mode.position.y, 0.0, _ASCENT * self._budget)[0]
            if top.log_posterior > mode.log_posterior + 0.1:
                better = self._add(top.position)
                if better.log_posterior > mode.log_posterior:
                    self._leads_to[key] = self._ascend(better, looks - 1)
        return max(self._leads_to[key], mode, key=lambda mode: mode.log_posterior)

    def _recombine_rows(self) -> None:
        """Try each consensus that a climb found for a row, with the best of the other rows."""
        target = self._target
        found = np.array([end.position.ranks for end in self._ends])
        choices = [ranks[distinct_rows(ranks).first] for ranks in found.swapaxes(0, 1)]
        if sum(map(len, choices)) * target.estimate_cost() > self._budget:
            return
        best = self._highest().position
        for is_last_pass in (False, True):
            for row, rankings in enumerate(choices):
                ranks = np.repeat(best.ranks[None], len(rankings) + 1, axis=0)
                ranks[1:, row] = rankings
                log_posteriors = target.estimate_maxima(ranks, best.y)
                best = Position(ranks[log_posteriors.argmax()], best.y)
                if not is_last_pass:
                    continue
                for index in np.argsort(-log_posteriors)[:_ALWAYS_MAXIMISED]:
                    if log_posteriors[index] > log_posteriors.max() - NEGLIGIBLE:
                        self._add(Position(ranks[index], best.y))

    def _seeds(self) -> list[np.ndarray]:
        modes = sorted(self._modes, key=lambda mode: -mode.log_posterior)
        ends = _highest_first(self._ends)
        return [mode.position.ranks for mode in modes] + [end.position.ranks for end in ends]

    def _look_around(
        self, seeds: list[np.ndarray], y: np.ndarray, depth: float, budget: float
    ) -> list[Endpoint]:
        """Best-first search at one ``y``, highest first. It crosses valleys up to this depth.

        At a depth of 0 it only goes uphill. At any finite depth it also stops after enough heavy
        consensuses to fill the list of modes.
        """
        target = self._target
        limit = self._spent + budget
        cost = target.estimate_cost() + PYTHON_CALL / 20
        seen: dict[bytes, Endpoint] = {}
        queue: list[tuple[float, bytes]] = []

        def visit(candidates: list[np.ndarray]) -> list[Endpoint]:
            new = {key: ranks for ranks in candidates if (key := target.key(ranks)) not in seen}
            keys = list(new)[: max(int((limit - self._spent) / cost), 1)]
            self._spent += 2 * PYTHON_CALL + len(keys) * cost
            if not keys:
                return []
            maxima = target.estimate_maxima(np.array([new[key] for key in keys]), y).tolist()
            for key, maximum in zip(keys, maxima, strict=True):
                seen[key] = Endpoint(Position(new[key], y), maximum)
                heapq.heappush(queue, (-maximum, key))
            return [seen[key] for key in keys]

        visit(seeds[: int(budget / cost / 4) + 1])
        highest = -np.inf
        n_heavy = 0
        while queue and self._spent < limit and n_heavy < MOST_MODES:
            _, key = heapq.heappop(queue)
            parent = seen[key]
            if parent.log_posterior < highest - depth or (
                parent.log_posterior == highest and not depth
            ):
                break
            highest = max(highest, parent.log_posterior)
            if parent.log_posterior > highest - NEGLIGIBLE and depth < np.inf:
                n_heavy += 1
            ranks = parent.position.ranks
            near = list(neighbours(ranks, target.longest_move()))
            if target.has_clusters:
                near = [each for each in near if _change(ranks, each) not in self._ruled_out]
            for end in visit(near):
                if target.has_clusters and end.log_posterior < parent.log_posterior - _RULED_OUT:
                    self._ruled_out.add(_change(ranks, end.position.ranks))
        return _highest_first(list(seen.values()))

    def _add_neighbours(self, budget: float) -> None:
        """List what lies around the best mode, unless swaps of adjacent items readily reach it."""
        target = self._target
        self._ruled_out.clear()  # they were judged beside other consensuses than the best
        highest = self._highest()
        heavy = [
            mode for mode in self._modes if mode.log_posterior > highest.log_posterior - NEGLIGIBLE
        ]
        seeds = [mode.position.ranks for mode in target.aligned([highest, *heavy])]
        found = self._look_around(seeds, highest.position.y, target.valley_depth(), budget / 2)
        limit = self._spent + budget / 2
        self._ends += found
        for number, end in enumerate(found[:MOST_MODES]):
            is_minor = (
                end.log_posterior < self._highest().log_posterior - NEGLIGIBLE
                or self._spent > limit
            )
            if number >= _ALWAYS_MAXIMISED and (is_minor or not target.is_rugged):
                return
            if end.log_posterior > -np.inf and target.key(end.position.ranks) not in self._maxima:
                mode = self._maximise(end.position)
                if target.swaps_slowly or not self._is_connected(mode):
                    self._modes.append(mode)

    def _is_connected(self, mode: Laplace) -> bool:
        """Whether a higher maximum at a like ``y`` is one swap of adjacent items away."""
        return any(
            other.log_posterior >= mode.log_posterior and mode.distance(other.position.y) < _BARRIER
            for ranks in neighbours(mode.position.ranks, 1)
            for other in self._maxima.get(self._target.key(ranks), [])
        )

    def _highest(self) -> Laplace:
        return max(self._modes, key=lambda mode: mode.log_posterior)

    def _climb(self, propose: Callable[[], Position]) -> Endpoint:
        start = self._target.first_allowed(propose, self._origin)
        self._spent += self._target.climb_cost()
        return self._end(self._target.climb(start))

    def _end(self, position: Position) -> Endpoint:
        return Endpoint(position, self._target.log_posterior(position))

    def _add_all(self, ends: list[Endpoint]) -> list[Laplace]:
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
            if target.has_clusters or mode.distance(position.y) < plausible_distance(position.y):
                return mode
        peak = self._maximise(position)
        if not target.is_rugged:  # at like precisions, local moves connect all rankings
            known = self._modes
        is_new = all(mode.distance(peak.position.y) > _BARRIER for mode in known)
        if is_new and peak.log_posterior > -np.inf:
            self._modes.append(peak)
        return peak

    def _maximise(self, position: Position) -> Laplace:
        ascent = self._target.maximise(position, _NEWTON_STEPS)
        mode = self._target.best_numbered(ascent.peak)
        self._spent += ascent.n_trials * self._target.derivatives_cost()
        self._maxima.setdefault(self._target.key(position.ranks), []).append(mode)
        return mode


def _change(old: np.ndarray, new: np.ndarray) -> bytes:
    """What a move did, whatever the rows that it left alone."""
    changed = (old != new).any(axis=1)
    return old[changed].tobytes() + new[changed].tobytes()


def _highest_first(ends: list[Endpoint]) -> list[Endpoint]:
    return sorted(ends, key=lambda end: -end.log_posterior)
